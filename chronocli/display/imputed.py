"""Filled readings on a terminal: a plot of the longest gap, the first values, and their counts by series."""

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType

from chronocli.analysis.impute.imputed import Fills, Imputed
from chronocli.analysis.impute.sides import gaps_around
from chronocli.display.plot import Plot, Trace, time_axis
from chronocli.display.tables import frame_table, plain, text_table
from chronocli.display.text import figure
from chronocli.series.naming import series_name, series_title
from chronocli.text import counted

MOST_FILLS = 12
MOST_SERIES = 12
AROUND = 36  # rows plotted on each side of a gap
LONGEST_PLOTTED = 1000


def imputed_view(imputed: Imputed, *, whole: bool) -> Group:
    """Unless `whole`, it lists only the first values, without the file's other columns."""
    fills, table = imputed.fills, imputed.table
    estimated = np.flatnonzero(~np.isnan(fills.band80[0]))
    parts: list[RenderableType] = [_plot(fills, estimated), ""] if len(estimated) else []
    if whole:
        parts += [frame_table(table, most=len(table)), ""]
    elif len(fills.rows):
        parts += [_first_values(fills), ""]
    if len(estimated) > MOST_FILLS and fills.readings.series_count > 1:
        parts += [_counts(fills, estimated), ""]
    parts.append(plain(f"Filled {np.count_nonzero(imputed.filled):,} of {counted(len(table), 'row')}."))
    if not whole:
        parts.append(plain("--format table, --output FILE or a pipe gets the whole table.", "dim"))
    return Group(*parts)


def _plot(fills: Fills, estimated: np.ndarray) -> Plot:
    readings, calendar = fills.readings, fills.schema.calendar
    estimated = estimated[np.argsort(fills.rows[estimated], kind="stable")]
    rows = fills.rows[estimated]
    gap = np.maximum(gaps_around(readings, rows).before, readings.offsets[readings.series[rows]] - 1)
    longest = rows[gap == np.bincount(gap + 1).argmax() - 1][:LONGEST_PLOTTED]
    series = readings.series[longest[0]]
    first, end = readings.offsets[series : series + 2]
    shown = np.arange(max(longest[0] - AROUND, first), min(longest[-1] + AROUND, end))
    inside = estimated[(rows >= shown[0]) & (rows <= shown[-1])]
    x = time_axis(readings.clock[fills.rows[inside]], calendar)
    traces = [
        Trace("band", "80% interval", x, fills.band80[:, inside]),
        Trace("readings", "readings", time_axis(readings.clock[shown], calendar), readings.value[shown]),
        Trace("marks", "filled", x, fills.values[inside]),
    ]
    return Plot(series_title(readings.keys.iloc[series], fills.schema), traces)


def _first_values(fills: Fills) -> RenderableType:
    readings, rows = fills.readings, fills.rows[:MOST_FILLS]
    clock = fills.schema.clock(readings)
    figures = {name: values[:MOST_FILLS] for name, values in {"value": fills.values, **fills.bands}.items()}
    keys = readings.keys.take(readings.series[rows]).reset_index(drop=True)
    table = pd.concat([keys, pd.DataFrame({"time": clock.texts(readings.time[rows]), **figures})], axis=1)
    return frame_table(table, title=f"The first {MOST_FILLS} values" if len(fills.rows) > MOST_FILLS else "")


def _counts(fills: Fills, estimated: np.ndarray) -> RenderableType:
    readings = fills.readings
    widths = pd.Series(np.ptp(fills.band80[:, estimated], axis=0)).groupby(readings.series[fills.rows[estimated]])
    counts, mean = widths.size().nlargest(MOST_SERIES), widths.mean()
    cells = [[series_name(readings.keys.iloc[each]), f"{counts[each]:,}", figure(mean[each])] for each in counts.index]
    title = f"Filled in {len(mean):,} of {readings.series_count:,} series" + ": the most" * (len(mean) > len(counts))
    return text_table(["series", "values", "80% width"], cells, title=title)
