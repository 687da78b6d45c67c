"""Each series' points for the page, thinned so that its size does not grow with the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.findings import Findings
from chronocli.analysis.overview import Overview
from chronocli.display.plot import after_gaps
from chronocli.series.clock import holidays_between
from chronocli.series.merge import match_keys
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY
from chronocli.series.spans import DAY, SECOND

HISTORY_POINTS, FORECAST_POINTS, MARKS = 64_000, 10_000, 2000  # shared among the series
MOST_POINTS = 12_000  # of one series, so that it pans smoothly
MOST_KNOWN, MOST_PLANS = 3, 6

Columns = dict[str, np.ndarray]


def x_values(clock: np.ndarray, calendar: bool) -> np.ndarray:
    """The local clock in milliseconds, or the file's own numbers."""
    return clock / (1000 if calendar else SECOND)


def drawn_known(overview: Overview) -> list[str]:
    """The known columns that get a strip under the chart."""
    numbers = overview.shown.columns.select_dtypes("number")
    return [name for name in overview.forecast.schema.roles.known if name in numbers and name != HOLIDAY][:MOST_KNOWN]


def plan_names(overview: Overview) -> list[str]:
    return list(overview.forecast.request.scenarios())[:MOST_PLANS]


def series_points(overview: Overview) -> list[dict[str, Columns]]:
    """For each series, the columns of each layer of the charts. `forecast` is the first plan's."""
    shown, forecast, schema = overview.shown, overview.forecast, overview.forecast.schema
    answer, count, known, plans = forecast.answer, shown.series_count, drawn_known(overview), plan_names(overview)
    assert forecast.known is not None
    figures, scenario = forecast.values(), forecast.request.settings.scenario
    names, values = ["x", "y", *list(figures)[1:]], np.array(list(figures.values()))
    x, owner = x_values(schema.clock(shown).local(answer.time), schema.calendar), match_keys(answer.keys, shown.keys)
    plan = np.zeros(len(x), int) if scenario is None else pd.Index(plans).get_indexer(answer.keys[scenario])
    most, most_ahead = min(HISTORY_POINTS // count, MOST_POINTS), FORECAST_POINTS // count // len(plans)
    found = []
    for series, past in enumerate(_past_forecasts(overview, FORECAST_POINTS // count)):
        layers = {"history": _history(shown, shown.value, series, most, schema.calendar), "past": past}
        layers["anomalies"] = _marks(overview.findings, series, MARKS // count)
        for place, name in enumerate(known):
            earlier = shown.columns[name].to_numpy()
            layers[f"known{place}"] = _history(shown, earlier, series, most // 8, schema.calendar)
        for number in range(len(plans)):
            rows = np.flatnonzero((owner == series) & (plan == number))
            rows = rows[np.argsort(x[rows], kind="stable")]
            ahead = _thinned(x[rows], values[: 1 if number else None, rows], most_ahead)
            layers[f"plan{number}" if number else "forecast"] = dict(zip(names, ahead, strict=False))
            for place, name in enumerate(known):
                given = _thinned(x[rows], forecast.known[name].to_numpy()[None, rows], most_ahead // 2)
                layers[f"known{place}plan{number}"] = dict(zip("xy", given, strict=True))
        found.append(layers)
    return found


def holiday_points(overview: Overview) -> Columns | None:
    shown, schema = overview.shown, overview.forecast.schema
    if not schema.settings.holidays:
        return None
    end = schema.clock(shown).local(overview.forecast.answer.time).max(initial=shown.clock.max())
    days, names = holidays_between(schema.settings.holidays, shown.clock.min(), end)
    start = x_values(days * DAY - DAY // 2 * schema.time.dates_only, True)  # a date is drawn at its midnight
    return {"x0": start, "x1": start + x_values(np.array(DAY), True), "name": names.astype(object)}


def _history(shown: Readings, values: np.ndarray, series: int, most: int, calendar: bool) -> Columns:
    """Half of the points are the latest values, whole. The other half stand for all earlier ones."""
    rows, half = np.arange(*shown.offsets[series : series + 2]), most // 2
    rows = rows[np.isfinite(shown.value[rows] + values[rows])]
    parts = [rows] if len(rows) <= most else [rows[:-half], rows[-half:]]
    points = [_thinned(x_values(shown.clock[part], calendar), values[None, part], most // len(parts)) for part in parts]
    return dict(zip("xy", np.hstack(points), strict=True))


def _past_forecasts(overview: Overview, most: int) -> Iterator[Columns]:
    """For each series, the forecast of each held-out reading that was made furthest ahead."""
    held, shown = overview.explanation.held_out, overview.shown
    x, forecast, owner = np.zeros((3, 0))
    if held is not None:
        scored = held.scored
        order = np.argsort(scored.outcomes.origin, kind="stable")
        first = order[np.unique(scored.row[order], return_index=True)[1]]
        x, forecast = (
            x_values(scored.readings.clock[scored.row[first]], scored.schema.calendar),
            scored.outcomes.forecast[first],
        )
        owner = match_keys(scored.readings.keys, shown.keys)[scored.series[first]]
    for series in range(shown.series_count):
        yield dict(zip("xy", _thinned(x[owner == series], forecast[None, owner == series], most), strict=True))


def _marks(findings: Findings, series: int, most: int) -> Columns:
    """The latest alarms. A silence stands where a reading was expected."""
    alarms = np.flatnonzero(findings.alarm & (findings.readings.series == series))[-most:]
    read, x = findings.readings.value[alarms], x_values(findings.readings.clock[alarms], findings.schema.calendar)
    return {"x": x, "y": np.where(np.isnan(read), findings.band[alarms, 1], read)}


def _thinned(x: np.ndarray, values: np.ndarray, most: int) -> np.ndarray:
    """(1 + row of values, point). Each run of points leaves its lowest and its highest, so that no peak is lost."""
    if len(x) > (most := max(most, 2)):
        run = -(-len(x) // (most // 2))
        runs = np.pad(values[0], (0, -len(x) % run), "edge").reshape(-1, run)
        kept = np.unique(np.stack([runs.argmin(1), runs.argmax(1)]) + run * np.arange(len(runs)))
        x, values = x[kept], values[:, kept]
    return np.insert(np.vstack([x, values]), after_gaps(x), np.nan, axis=1)  # a NaN breaks the line
