"""Alarms on a terminal: a plot around the latest, the alarms, and their counts by series."""

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType

from chronocli.analysis.anomalies.findings import KINDS, Findings
from chronocli.display.plot import Plot, Trace, time_axis
from chronocli.display.tables import frame_table, plain, text_table
from chronocli.series.naming import series_name, series_title
from chronocli.text import counted

MOST_ALARMS = 20
MOST_SERIES = 12
PLOTTED_BEFORE, PLOTTED_AFTER = 90, 30  # rows


def anomalies_view(findings: Findings, *, only: bool, whole: bool) -> Group:
    """Unless `whole`, it lists only the latest alarms."""
    readings, alarms = findings.readings, np.flatnonzero(findings.alarm)
    if not len(readings):
        return Group(plain("No reading was scored."))
    by_time = np.argsort(readings.time[alarms], kind="stable")
    parts: list[RenderableType] = [_plot(findings, alarms[by_time[-1]] if len(alarms) else len(readings) - 1), ""]
    if whole:
        table = findings.table(only)
        parts += [frame_table(table, most=len(table)), ""]
    elif len(alarms):
        title = f"The latest {MOST_ALARMS} alarms" if len(alarms) > MOST_ALARMS else ""
        latest = _brief(findings, alarms).take(by_time[-MOST_ALARMS:])
        parts += [frame_table(latest, title=title), ""]
    if len(alarms) > MOST_ALARMS and readings.series_count > 1:
        parts += [_counts(findings, alarms), ""]
    scored = counted(int(np.isfinite(readings.value).sum()), "reading")
    parts.append(plain(f"{counted(len(alarms), 'alarm') if len(alarms) else 'No alarm'} in {scored}."))
    if not whole and (not only or len(alarms) > MOST_ALARMS):
        parts.append(plain("--format table, --output FILE or a pipe gets every row.", "dim"))
    return Group(*parts)


def _brief(findings: Findings, alarms: np.ndarray) -> pd.DataFrame:
    """The alarms at the width of a terminal: the interval stands for the forecast, and other series are counted."""
    table, labels = findings.table(only=True), len(findings.schema.key_names) + 1
    value, _, _, _, kind, low, high, *also = table.columns[labels:]
    brief = table[[*table.columns[:labels], kind, value, low, high]]
    if findings.also.size:
        counts = np.bincount(findings.also[0], minlength=len(findings.score))[alarms]
        brief[also[0]] = [f"{count:,} more" if count else "" for count in counts]
    return brief


def _plot(findings: Findings, row: int) -> Plot:
    readings = findings.readings
    series = readings.series[row]
    first, end = readings.offsets[series : series + 2]
    rows = np.arange(max(row - PLOTTED_BEFORE, first), min(row + PLOTTED_AFTER, end))
    x, value = time_axis(readings.clock[rows], findings.schema.calendar), readings.value[rows]
    marked, height = findings.alarm[rows], np.where(np.isnan(value), findings.band[rows, 1], value)
    traces = [Trace("readings", "readings", x, value), Trace("marks", "alarms", x[marked], height[marked])]
    return Plot(series_title(readings.keys.iloc[series], findings.schema), traces)


def _counts(findings: Findings, alarms: np.ndarray) -> RenderableType:
    readings = findings.readings
    counts = np.zeros((readings.series_count, len(KINDS)), int)
    np.add.at(counts, (readings.series[alarms], findings.kind.codes[alarms]), 1)
    alarmed = int(counts.any(axis=1).sum())
    shown = np.argsort(-counts.sum(axis=1), kind="stable")[: min(alarmed, MOST_SERIES)]
    cells = [[series_name(readings.keys.iloc[series]), *map("{:,}".format, counts[series])] for series in shown]
    title = f"Alarms in {alarmed:,} of {readings.series_count:,} series" + ": the most" * (alarmed > len(shown))
    return text_table(["series", *KINDS], cells, title=title)
