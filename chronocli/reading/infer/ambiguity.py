"""Files that can be meant in two ways: a last period that looks unfinished, and periods with no row that may be 0."""

import numpy as np

from chronocli.errors import warn
from chronocli.series.merge import readings_of
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures
from chronocli.series.spacing import NEVER, distinct, last_read, ranges, some_series
from chronocli.series.spans import DAY, HOUR, MONTH, WEEK, YEAR, month_of, span_of

SERIES_SEEN, ROWS_SEEN = 500, 400  # the latest rows of each
LEAST_FALL = 0.2  # as a logarithm
DEVIATIONS = 4
LEAST_ABSENT = 0.1  # the share of periods


def check_last_period(readings: Readings, schema: Schema, name: str) -> None:
    """Warns if the last total is further below what was due than the usual noise, and nearly every earlier dip."""
    step, settings = schema.time.spacing, schema.settings
    if settings.per or settings.last_period or not schema.calendar or step < HOUR:
        return
    recent = _recent(readings)
    latest = last_read(recent).max(initial=NEVER)
    recent = _recent(without_closures(recent))
    recent = readings_of(recent, last_read(recent) == latest)
    are_measures = (recent.value < 0).any() or ((recent.clock % DAY).any() and (recent.value % 1).any())
    if not len(recent) or are_measures:
        return
    position = np.searchsorted(distinct(recent.time), recent.time)
    totals = np.bincount(position, recent.value) / np.bincount(position)
    if len(totals) < 13 or np.mean(totals == 0) > 0.02 + 1 / len(totals):
        return
    logs = np.log(np.maximum(totals, 0.01 * np.median(totals)))
    lags = {1, *(round(cycle / step) for cycle in (DAY, WEEK, YEAR))}
    misses = [_misses(logs, lag) for lag in sorted(lags) if 0 < lag <= len(logs) - 12]
    miss = min(misses, key=lambda each: np.mean(np.abs(each[:-1])))
    usual = max(DEVIATIONS * 1.48 * np.median(np.abs(miss[:-1])), -1.25 * np.quantile(miss[:-1], 0.01), LEAST_FALL)
    if miss[-1] < -usual:
        warn(
            f"{name}: the last period, {schema.clock(readings).text(latest)}, holds {np.exp(miss[-1]):.0%} of what was "
            "due. If it is unfinished, train with --last-period drop; if it is whole, with --last-period keep."
        )


def _misses(logs: np.ndarray, lag: int) -> np.ndarray:
    """Of a forecast by the value a season before, moved as the three values before it were."""
    changes = logs[lag:] - logs[:-lag]
    return changes[3:] - np.median(np.lib.stride_tricks.sliding_window_view(changes[:-1], 3), axis=1)


def check_absent_periods(readings: Readings, schema: Schema, name: str) -> None:
    """Warns if values come near 0 but never reach it, while periods lack a row here and there: a list of sales."""
    settings = schema.settings
    if settings.per or settings.combine in ("mean", "last") or not schema.calendar:
        return
    recent = _recent(readings)
    if len(recent) < 10 or (least := recent.value.min()) <= 0 or (least != 1 and least > np.median(recent.value) / 2):
        return
    times = distinct(recent.clock)
    if len(times) < 10 or (times % HOUR).any():
        return
    months = month_of(times)
    monthly = len(distinct(months)) == len(times) and np.diff(times).min() >= 28 * DAY
    step = int(np.gcd.reduce(np.diff(months))) * MONTH if monthly else int(np.gcd.reduce(np.diff(times)))
    if step < DAY and ((recent.value % 1).any() or least > 2):  # a sensor with outages
        return
    span = span_of(step)
    number = month_of(recent.clock) // span.months if span.months else recent.clock // step
    used = len(distinct(times % WEEK)) * step / WEEK if step < WEEK else 1  # nights and days off are not absent
    first, last = recent.offsets[:-1], recent.offsets[1:] - 1
    gaps = np.flatnonzero((np.diff(number) > 1) & (np.diff(recent.series) == 0))
    absent = 1 - len(recent) / (used * (number[last] - number[first] + 1).sum())
    by_chance = np.sum(np.diff(number) == 1) >= (1 - absent) * len(recent) / 2 - 2  # and not by a timetable
    if absent >= LEAST_ABSENT and len(gaps) >= max(5, len(recent) / 50) and by_chance:
        example = schema.clock(recent).text(span.add(recent.time[gaps[-1]]))
        warn(
            f"{name}: no value is 0, and {absent:.0%} of periods have no row, such as {example}. If those mean 0, "
            f"pass --combine sum --per {span}; if they are unknown, --combine mean."
        )


def _recent(readings: Readings) -> Readings:
    """The latest readings of some series that have any."""
    series = some_series(readings, SERIES_SEEN)
    counts = np.minimum(np.diff(readings.offsets)[series], ROWS_SEEN)
    rows = ranges(readings.offsets[series + 1] - counts, counts)
    recent = readings.take(rows[~np.isnan(readings.value[rows])])
    return readings_of(recent, np.diff(recent.offsets) > 0)
