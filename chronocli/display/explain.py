"""What `explain` and `encode` show on a terminal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from chronocli.analysis.explain.heat_map import HeatMap
from chronocli.analysis.explain.importance import Importance
from chronocli.analysis.explain.periods import Period
from chronocli.analysis.explain.responses import Effect, Response
from chronocli.analysis.explain.summary import Explanation
from chronocli.display.plot import Plot, Trace
from chronocli.display.tables import frame_table, plain, text_table
from chronocli.display.text import figure
from chronocli.schedule.patterns import WEEKDAYS
from chronocli.scoring.metrics import caveats

MOST_PERIODS = 8
MOST_INPUTS = 20
SHADES, ASCII_SHADES = "·░▒▓█", ".:+*#"
STRENGTH = "Strength is the share of the readings' variance that a wave explains."
NOTHING_HELD_OUT = "No reading was held out of training, so the inputs were not measured."


def explanation_view(explanation: Explanation) -> Group:
    parts: list[RenderableType] = []
    if explanation.periods:
        parts += [period_table(explanation.periods), plain(STRENGTH, "dim"), ""]
    if explanation.inputs:
        parts.append(input_table(explanation.inputs))
    parts += [plain(remark, "dim") for remark in input_remarks(explanation)]
    if explanation.effects:
        parts += ["", _effect_table(explanation.effects)]
    if explanation.responses:
        parts += ["", _response_table(explanation.responses)]
    if explanation.heat_map:
        parts += ["", _Shaded(explanation.heat_map)]
    return Group(*parts, "", _losses(explanation.model.losses))


def period_table(periods: list[Period]) -> Table:
    rows = [(period.name, period.strength) for period in periods[:MOST_PERIODS]]
    if rest := periods[MOST_PERIODS:]:
        rows.append((f"{len(rest)} more", sum(period.strength for period in rest)))
    return text_table(["period", "strength"], [(name, f"{share:.1%}") for name, share in rows], title="Learned periods")


def input_table(inputs: list[Importance]) -> Table:
    headers = ["input", "kind", "verdict", "MAE\nwithout it", "rise", "95% CI of rise"]
    return text_table(headers, map(_input_cells, inputs[:MOST_INPUTS]), title="What each input adds", left=3)


def _effect_table(effects: list[Effect]) -> Table:
    rows = [(each.name, figure(each.change, 3), "" if each.share is None else f"{each.share:+.0%}") for each in effects]
    title = "Special days and rare values" + (
        f": the largest {MOST_INPUTS} of {len(rows)}" if len(rows) > MOST_INPUTS else ""
    )
    return text_table(["effect of", "change", "share"], rows[:MOST_INPUTS], title=title)


def _response_table(responses: list[Response]) -> Table:
    rows = [
        (curve.column * (not place), value if isinstance(value, str) else figure(value, 3), figure(mean, 4))
        for curve in responses
        for place, (value, mean) in enumerate(zip(curve.values, curve.forecasts, strict=True))
    ]
    return text_table(["known column", "held at", "mean forecast"], rows, title="Response curves")


def input_remarks(explanation: Explanation) -> list[str]:
    if (held := explanation.held_out_figures()) is None:
        return [NOTHING_HELD_OUT]
    method = (
        f"These weights learned from the rows up to {held['after']}. With every input, their MAE "
        f"in {held['readings']:,} forecasts of later rows is {figure(held['deviation'], 3)}."
    )
    unlisted = len(explanation.inputs) - MOST_INPUTS
    rest = [f"chrono explain --format json lists {unlisted:,} more inputs."] if unlisted > 0 else []
    return [method, *rest, *caveats(held)]


def encoded_view(first_rows: pd.DataFrame, features: list[str]) -> Group:
    """Dozens of columns do not fit a terminal, so it gets their names and a taste."""
    shown = first_rows[[first_rows.columns[0], *features[:4]]].head(5)
    hint = "--output FILE or a pipe gets every row, with the file's own columns and these."
    return Group(frame_table(shown, digits=3), "", plain(f"Time features: {' '.join(features)}"), plain(hint, "dim"))


def _input_cells(each: Importance) -> list[str]:
    if each.verdict == "unused":
        return [each.input, each.kind, each.verdict, "", "", ""]
    rise, low, high = (
        "-" if share is None else f"{share:+z.{int(abs(share) < 0.1)}%}" for share in (each.rise, each.low, each.high)
    )
    return [each.input, each.kind, each.verdict, figure(each.deviation, 3), rise, f"{low} to {high}"]


@dataclass(frozen=True)
class _Shaded:
    """A heat map in five shades, which needs no colour."""

    heat: HeatMap

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        means, labels = self.heat.means, self.heat.labels
        shades = ASCII_SHADES if options.ascii_only else SHADES
        width = int(np.clip((options.max_width - 4) // len(labels), 1, 5))
        edges = np.linspace(np.nanmin(means), np.nanmax(means), len(shades) + 1)
        shade = np.where(np.isnan(means), -1, np.searchsorted(edges[1:-1], means))
        stride = -(-(len(labels[-1]) + 1) // width)  # on a narrow terminal, not every label has room
        yield plain(f"Weekday by {self.heat.across}: {self.heat.unit}", "bold")
        yield Text("    " + "".join(label.ljust(width * stride) for label in labels[::stride]).rstrip())
        for weekday, row in zip(WEEKDAYS, shade, strict=True):
            yield Text.assemble(f"{weekday} ", ("".join(f"{shades} "[each] * width for each in row), "cyan"))
        # Enough digits to tell the edges apart, even at 5e9 plus or minus 40.
        digits = 2 + int(np.log10(np.abs(edges).max() / (edges[1] - edges[0]))) if edges[1] > edges[0] else 3
        legend = [f"{mark * 2} from {figure(edge, max(digits, 3))}" for mark, edge in zip(shades, edges, strict=False)]
        yield plain("    " + "  ".join(legend), "dim")


def _losses(losses: list[dict[str, float]]) -> RenderableType:
    if not losses:
        return plain("This model is the pretrained network alone, so it has no loss curves.", "dim")
    step, train, validation = (np.array([loss[name] for loss in losses]) for name in ("step", "train", "validation"))
    traces = [Trace("readings", "train", step, train), Trace("forecast", "validation", step, validation)]
    return Plot("Pinball loss by training step", traces)
