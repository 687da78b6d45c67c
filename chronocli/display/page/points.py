"""Each series' points for the page, thinned so that its size does not grow with the data."""

import numpy as np

from chronocli.analysis.anomalies.findings import Findings
from chronocli.analysis.overview import Overview
from chronocli.display.plot import after_gaps
from chronocli.forecasting.settings import PredictSettings
from chronocli.series.merge import match_keys
from chronocli.series.readings import Readings
from chronocli.series.spans import SECOND

HISTORY_POINTS, FORECAST_POINTS, MARKS = 64_000, 10_000, 2000  # shared among the series
MOST_POINTS = 12_000  # of one series, so that it pans smoothly

Columns = dict[str, np.ndarray]


def x_values(clock: np.ndarray, calendar: bool) -> np.ndarray:
    """The local clock in milliseconds, or the file's own numbers."""
    return clock / (1000 if calendar else SECOND)


def series_points(overview: Overview) -> list[dict[str, Columns]]:
    """For each series, the columns of each layer of the forecast chart."""
    shown, forecast, calendar = overview.shown, overview.forecast, overview.forecast.schema.calendar
    count, names = shown.series_count, ["y", *PredictSettings().bands()]
    values = forecast.table().iloc[:, -len(names) :].to_numpy(float).T
    x, owner, found = (
        x_values(forecast.schema.clock(shown).local(forecast.answer.time), calendar),
        match_keys(forecast.answer.keys, shown.keys),
        [],
    )
    for series in range(count):
        ahead = _thinned(x[owner == series], values[:, owner == series], FORECAST_POINTS // count)
        history = _history(shown, series, min(HISTORY_POINTS // count, MOST_POINTS), calendar)
        marks = _marks(overview.findings, series, MARKS // count)
        found.append({"history": history, "forecast": dict(zip(["x", *names], ahead, strict=True)), "anomalies": marks})
    return found


def _history(shown: Readings, series: int, most: int, calendar: bool) -> Columns:
    """Half of the points are the latest readings, whole. The other half stand for all earlier ones."""
    rows, half = np.arange(*shown.offsets[series : series + 2]), most // 2
    rows = rows[np.isfinite(shown.value[rows])]
    parts = [rows] if len(rows) <= most else [rows[:-half], rows[-half:]]
    points = [
        _thinned(x_values(shown.clock[part], calendar), shown.value[None, part], most // len(parts)) for part in parts
    ]
    return dict(zip("xy", np.hstack(points), strict=True))


def _marks(findings: Findings, series: int, most: int) -> Columns:
    """The latest alarms. A silence stands where a reading was expected."""
    alarms = np.flatnonzero(findings.alarm & (findings.readings.series == series))[-most:]
    read, x = findings.readings.value[alarms], x_values(findings.readings.clock[alarms], findings.schema.calendar)
    return {"x": x, "y": np.where(np.isnan(read), findings.band[alarms, 1], read)}


def _thinned(x: np.ndarray, values: np.ndarray, most: int) -> np.ndarray:
    """(1 + row of values, point). Each run of points leaves its lowest and its highest, so that no peak is lost."""
    if len(x) > most:
        run = -(-len(x) // (most // 2))
        runs = np.pad(values[0], (0, -len(x) % run), "edge").reshape(-1, run)
        kept = np.unique(np.stack([runs.argmin(1), runs.argmax(1)]) + run * np.arange(len(runs)))
        x, values = x[kept], values[:, kept]
    return np.insert(np.vstack([x, values]), after_gaps(x), np.nan, axis=1)  # a NaN breaks the line
