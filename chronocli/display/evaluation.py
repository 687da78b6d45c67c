"""What `score`, `backtest` and `compare` show on a terminal."""

from typing import TYPE_CHECKING

import numpy as np
from rich.console import Group, RenderableType

from chronocli.display.plot import Plot, Trace, time_axis
from chronocli.display.report import report_table, total_remarks
from chronocli.display.tables import plain, text_table
from chronocli.display.text import figure
from chronocli.scoring.breakdown import WHOLE, Scored
from chronocli.scoring.metrics import Figures, Report, baseline_deviations, caveats
from chronocli.series.naming import series_title
from chronocli.text import counted

if TYPE_CHECKING:
    from chronocli.analysis.compare import Contender

MOST_SERIES = 8


def remarks(scored: Scored) -> list[str]:
    """The baselines' deviations, and what a reader needs to weigh the report."""
    deviations = sorted(baseline_deviations(scored.outcomes).items(), key=lambda baseline: baseline[1])
    listed = ", ".join(f"{name} {figure(deviation, 3)}" for name, deviation in deviations)
    gain = [f"Gain is over the best baseline. Their average deviations (MAE): {listed}."] if listed else []
    return gain + total_remarks(scored.total) + caveats(scored.report()[WHOLE])


def score_view(scored: Scored, report: Report, by: str | None) -> Group:
    whole = scored.report() if by else {}
    return Group(report_table(report | whole, by or "", "Deviation report"), *map(plain, remarks(scored)))


def backtest_view(scored: Scored) -> Group:
    cutoffs = len(np.unique(scored.outcomes.origin))
    title = f"Backtest from {counted(cutoffs, 'cutoff')}"
    parts: list[RenderableType] = [report_table(scored.report("lead") | scored.report(), "lead", title)]
    if len(by_series := scored.report("series")) > 1:
        worst = sorted(by_series, key=lambda name: -by_series[name]["deviation"])[:MOST_SERIES]
        title = "By series" if len(worst) == len(by_series) else f"The worst {len(worst)} of {len(by_series):,} series"
        parts += ["", report_table({name: by_series[name] for name in worst}, "series", title)]
    return Group(*parts, "", _backtest_plot(scored), *map(plain, remarks(scored)))


def _backtest_plot(scored: Scored) -> Plot:
    """The series with the most forecasts. Where horizons overlap, the latest forecast of each reading."""
    series = np.bincount(scored.series).argmax()
    own = np.flatnonzero(scored.series == series)[::-1]
    own = own[np.unique(scored.row[own], return_index=True)[1]]
    shown, x = scored.outcomes.take(own), time_axis(scored.readings.clock[scored.row[own]], scored.schema.calendar)
    traces = [
        Trace("band", "80% interval", x, shown.intervals["80"].T),
        Trace("readings", "readings", x, shown.truth),
        Trace("forecast", "forecast", x, shown.forecast),
    ]
    return Plot(series_title(scored.readings.keys.iloc[series], scored.schema), traces)


def comparison_view(contenders: list["Contender"], seeds: int) -> Group:
    def cell(row: Figures) -> str:
        average, std, low, high = (figure(row[f"deviation{part}"], 3) for part in ("", "_std", "_low", "_high"))
        return f"{average} / {std}\n({low}, {high})"

    def judged(each: "Contender") -> str:
        if each.p_value is None:
            return each.verdict
        return f"{'+' * (each.difference > 0)}{figure(each.difference, 2)} {each.verdict}\np = {each.p_value:.2g}"

    rows = [[f"{each.arch}\n{each.encoding}", *map(cell, each.report.values()), judged(each)] for each in contenders]
    title = f"Average deviation (MAE) / its std (95% CI), over {counted(seeds, 'seed')}"
    legend = "The last column pairs each model's test deviations with those of the reference, the best on validation."
    table = text_table(["model", *contenders[0].report, "difference"], rows, title=title)
    return Group(table, plain(legend, "dim"))
