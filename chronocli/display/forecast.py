"""A forecast on a terminal: a plot, a table, and how well the model did on its test."""

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType

from chronocli.display.plot import Plot, Trace, time_axis
from chronocli.display.report import report_table
from chronocli.display.tables import MOST_ROWS, frame_table, plain, text_table
from chronocli.display.text import figure
from chronocli.forecasting.forecast import Forecast
from chronocli.scoring.metrics import Report, caveats
from chronocli.series.merge import match_keys
from chronocli.series.naming import series_name, series_title

FIRST_ROWS = 12  # of the one series that stands for many
MOST_SERIES = 12
LOOK_BACK = 2  # a plot's history, in lengths of its forecast
FEWEST_PLOTTED, MOST_PLOTTED = 20, 2000


def forecast_view(forecast: Forecast, table: pd.DataFrame, report: Report, *, whole: bool) -> Group:
    """Unless `whole`, a long forecast is cut short, and one of many series is summarised."""
    parts: list[RenderableType] = []
    keys = forecast.answer.keys
    series = (
        keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        if keys.shape[1]
        else np.zeros(len(keys), int)
    )
    has_rows_per_series = forecast.answer.quantiles is not None and len(table) > series.max(initial=0) + 1
    if has_rows_per_series:
        parts += [_plot(forecast, np.flatnonzero(series == 0)), ""]
    if has_rows_per_series and series.any() and len(table) > MOST_ROWS and not whole:
        first = table[series == 0].drop(columns=list(keys))
        parts += [frame_table(first, most=FIRST_ROWS), "", _summary(forecast, series)]
    else:
        parts.append(frame_table(table, most=len(table) if whole else MOST_ROWS))
    test = report["test"]
    return Group(*parts, "", report_table({"test": test}), *map(plain, caveats(test)))


def _plot(forecast: Forecast, rows: np.ndarray) -> Plot:
    answer, readings, calendar = forecast.answer, forecast.history, forecast.schema.calendar
    rows = rows[np.argsort(answer.time[rows], kind="stable")]
    x, key = time_axis(forecast.schema.clock(readings).local(answer.time[rows]), calendar), answer.keys.iloc[rows[:1]]
    traces = [
        Trace("band", "80% interval", x, np.stack([forecast.at_level(0.1)[rows], forecast.at_level(0.9)[rows]])),
        Trace("forecast", "forecast", x, forecast.at_level(0.5)[rows]),
    ]
    if forecast.line is not None:  # totals are on another scale than readings
        series = match_keys(key, readings.keys)[0]
        own = np.arange(*readings.offsets[series : series + 2])
        start, end = answer.time[rows[[0, -1]]]
        own = own[np.isfinite(readings.value[own]) & (readings.time[own] <= end)]
        recent = np.count_nonzero(readings.time[own] >= start - LOOK_BACK * (end - start))
        own = own[-np.clip(recent, max(FEWEST_PLOTTED, LOOK_BACK * len(rows)), MOST_PLOTTED) :]
        traces.append(Trace("readings", "readings", time_axis(readings.clock[own], calendar), readings.value[own]))
    return Plot(series_title(key.iloc[0], forecast.schema), traces)


def _summary(forecast: Forecast, series: np.ndarray) -> Group:
    answer = forecast.answer
    columns = {"median": forecast.at_level(0.5), "width": forecast.at_level(0.9) - forecast.at_level(0.1)}
    figures = {
        "lowest": ("median", "min"),
        "average": ("median", "mean"),
        "highest": ("median", "max"),
        "80% width": ("width", "mean"),
    }
    if answer.chance is not None:
        columns["chance"], figures["top chance"] = answer.chance, ("chance", "max")
    groups = pd.DataFrame(columns).groupby(series)
    summary = groups.agg(**figures)
    if answer.chance is not None:
        summary = summary.sort_values("top chance", ascending=False, kind="stable")
    first_rows, sizes = np.unique(series, return_index=True)[1], groups.size()
    cells = [
        [series_name(answer.keys.iloc[first_rows[number]]), f"{sizes[number]:,}", *map(figure, row)]
        for number, row in summary.head(MOST_SERIES).iterrows()
    ]
    shown = f"{len(cells)} of {len(summary):,} series" if len(cells) < len(summary) else f"{len(summary)} series"
    return Group(
        text_table(["series", "rows", *figures], cells, title=f"The forecasts of {shown}"),
        plain(f"--format table, --output FILE or a pipe gets all {len(series):,} rows.", "dim"),
    )
