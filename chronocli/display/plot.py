"""A small line plot that fits the terminal, with or without colour and Unicode."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from chronocli.display.tables import plain
from chronocli.series.spans import SECOND

Look = Literal["band", "readings", "forecast", "marks"]
# Its colour, and its character where there is no colour. Later looks are drawn over earlier ones.
LOOKS: dict[Look, tuple[str, str]] = {
    "band": ("blue", "."),
    "readings": ("green", "*"),
    "forecast": ("yellow", "o"),
    "marks": ("red", "X"),
}
ASCII_FRAME = str.maketrans("┌┐└┘─│", "++++-|")
HEIGHT = 10
WIDEST = 110
LONG_GAP = 4  # usual steps


@dataclass(frozen=True, eq=False)
class Trace:
    """Readings and forecasts are lines, marks are points, and a band is two rows of values: low and high."""

    look: Look
    label: str
    x: np.ndarray  # (point,) from `time_axis`, or plain numbers
    y: np.ndarray  # (point,), or (2, point) for a band


def time_axis(clock: np.ndarray, calendar: bool) -> np.ndarray:
    """Local times as a plot's x values."""
    return np.asarray(clock, np.int64).view("M8[us]") if calendar else clock / SECOND


@dataclass(frozen=True, eq=False)
class Plot:
    """A rich renderable. NaN values are left out, and a plot with no points shows nothing."""

    title: str
    traces: list[Trace]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        import uniplot

        traces = [trace for look in LOOKS for trace in self.traces if trace.look == look and np.isfinite(trace.y).any()]
        if not traces:
            return
        xs, ys = zip(*map(_points, traces), strict=True)
        colours, characters = zip(*(LOOKS[trace.look] for trace in traces), strict=True)
        coloured = console.color_system is not None and not console.no_color
        width = min(options.max_width, WIDEST)
        drawn = uniplot.plot_to_string(
            list(ys),
            list(xs),
            lines=[trace.look != "marks" and len(trace.x) > 1 for trace in traces],
            legend_labels=[trace.label for trace in traces],
            color=list(colours) if coloured else False,
            character_set="braille" if coloured and not options.ascii_only else "ascii",
            force_ascii_characters=list(characters),
            x_gridlines=[],
            y_gridlines=[],
            height=HEIGHT,
            width=max(width - 16, 20),
        )
        yield plain(self.title, "bold")
        yield Text.from_ansi(drawn.translate(ASCII_FRAME) if options.ascii_only else drawn, no_wrap=True)


def after_gaps(x: np.ndarray) -> np.ndarray:
    """The points that follow a gap too long to draw a line across."""
    steps = np.diff(x)
    is_gap = steps > LONG_GAP * np.quantile(steps, 0.9, method="lower") if len(steps) else np.zeros(0, bool)
    return np.flatnonzero(is_gap) + 1


def _points(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    """A NaN breaks the line: at each long gap, and between the two edges of a band."""
    edges = np.atleast_2d(np.asarray(trace.y, float))
    known = np.isfinite(edges).all(axis=0)
    x, edges = trace.x[known], edges[:, known]
    breaks = np.append(after_gaps(x), len(x))
    x, edges = np.insert(x, breaks, x[breaks - 1]), np.insert(edges, breaks, np.nan, axis=1)
    return np.tile(x, len(edges)), edges.ravel()
