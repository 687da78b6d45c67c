"""Floors and ceilings for which a series' own readings give evidence."""

import numpy as np

from chronocli.features.faults import Counters
from chronocli.features.history import NEGATIVE_SHARE, count_between, restarted
from chronocli.features.origins import ROWS_BACK
from chronocli.features.summaries import average
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import ranges

_RETURNS = 5
_TIME_AT_BOUND = 0.02
_NEAR = 0.05  # of a mean step; a forecast this near a bound that readings sit at is at it
_CONSTANT = 50  # equal readings make a constant
_RISES = 25  # with no fall make a running total; a third as many do if it also rests
_NOISE_ROWS = 300
_ODDS_FOR_FLOOR = 2.0  # as a logarithm; most that have never been negative cannot be, unless they head there
_ROWS_AT_ONCE = 1_000_000


def shown_bounds(quantiles: np.ndarray, readings: Readings, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
    """(3, query): floors, ceilings, and how near one counts as at it; and whether each is of a running total."""
    series = readings.series_of(queries.row)
    seen = readings.row_after(series, queries.origin)
    bounds, rising = np.array([[-np.inf], [np.inf], [0]]).repeat(len(queries), 1), np.zeros(len(queries), bool)
    asked, part = np.unique(series, return_inverse=True)
    starts = readings.offsets[asked + 1]
    np.minimum.at(starts, part, seen - ROWS_BACK)
    starts = np.maximum(starts, readings.offsets[asked])
    counts = readings.offsets[asked + 1] - starts
    group = np.cumsum(counts) // _ROWS_AT_ONCE
    for each in np.unique(group):
        rows = ranges(starts[group == each], counts[group == each])
        rows = rows[~np.isnan(readings.value[rows])]
        which = np.flatnonzero(group[part] == each)
        start, cutoff = np.searchsorted(rows, [readings.offsets[series[which]], seen[which]])
        which, start, cutoff = (array[cutoff > start] for array in (which, start, cutoff))
        if len(which):
            cutoff, at, shared = np.unique(cutoff, return_index=True, return_inverse=True)
            offsets = np.unique(np.append(np.searchsorted(rows, starts[group == each]), len(rows)))
            in_doubt = np.bincount(shared, quantiles[which, 0] < 0.2 * quantiles[which, MEDIAN]) > 0
            found = _shown(readings.clock[rows], readings.value[rows], offsets, start[at], cutoff, in_doubt)
            bounds[:, which], rising[which] = found[0][:, shared], found[1][shared]
    return bounds, rising


def never_falling(quantiles: np.ndarray, readings: Readings, queries: Queries, rising: np.ndarray) -> np.ndarray:
    """The forecasts of a running total from one origin rise with time."""
    which = np.flatnonzero(rising)
    series = readings.series_of(queries.row[which])
    order = np.lexsort((queries.row[which], queries.origin[which], series))
    which, series = which[order], series[order]
    changes = np.flatnonzero((np.diff(series) != 0) | (np.diff(queries.origin[which]) != 0)) + 1
    quantiles[which] = restarted(np.maximum.accumulate, quantiles[which], np.r_[0, changes, len(which)], float)
    return quantiles


@np.errstate(all="ignore")
def _shown(
    clock: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    start: np.ndarray,
    cutoff: np.ndarray,
    in_doubt: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    counters, count = Counters(clock, values, offsets), cutoff - start
    rises, falls = (count_between(rows, start, cutoff) for rows in (counters.rises, counters.falls))
    constant = (rises + falls == 0) & (count > _CONSTANT)
    floor, ceiling = (side * _record(side * values, offsets, start, cutoff, constant) for side in (-1, 1))
    near = np.zeros(len(cutoff))
    if len(sitting := np.flatnonzero(np.isfinite(floor) | np.isfinite(ceiling))):
        rows = np.maximum(cutoff[sitting] - 1 - np.arange(49)[:, None], start[sitting])
        near[sitting] = _NEAR * np.abs(np.diff(values[rows], axis=0)).mean(0)
    positive = count_between(np.flatnonzero(values < 0), start, cutoff) < NEGATIVE_SHARE * count
    sits_at_zero = count_between(np.flatnonzero(values == 0), start, cutoff) >= np.minimum(
        2 + _TIME_AT_BOUND * count, 12
    )
    unsure = np.flatnonzero(positive & ~sits_at_zero & in_doubt)
    for some in np.array_split(unsure, len(unsure) // 4096 + 1):
        positive[some] = _odds_for_floor(values, start[some], cutoff[some]) > 0
    floor = np.where(positive, np.maximum(floor, 0), floor)
    rising = (falls == 0) | counters.restarts(start, cutoff)
    rising &= (rises >= _RISES) | (3 * rises >= _RISES) & (count - rises - falls > 3)
    floor = np.where(rising, values[cutoff - 1], floor)
    return np.stack([floor, np.where(rising, np.inf, np.maximum(ceiling, floor)), near * ~rising]), rising


def _odds_for_floor(values: np.ndarray, start: np.ndarray, cutoff: np.ndarray) -> np.ndarray:
    """The log odds of noise that grows with the root of the level, as a count's does, to even noise."""
    rows = cutoff - 1 - np.arange(_NOISE_ROWS)[:, None]
    latest = np.where(rows >= start, values[rows.clip(0)].clip(0), np.nan)
    level = (latest[2:] + latest[1:-1] + latest[:-2]) / 3
    noise = np.abs(latest[1:-1] - level)
    noise = np.minimum(noise, 8 * average(noise)) + 1e-9 * average(level)  # a straight line has even noise
    root = np.sqrt(level + 0.01 * average(level))
    each = np.log(average(noise) / average(noise / root)) - average(np.log(root))
    heading_down = (level[0] < 0.4 * average(level)) & (average(noise) < 0.2 * average(level))
    return np.nan_to_num(each * (~np.isnan(noise)).sum(0)) + np.where(heading_down, -0.5, _ODDS_FOR_FLOOR)


def _record(
    values: np.ndarray, offsets: np.ndarray, start: np.ndarray, cutoff: np.ndarray, constant: np.ndarray
) -> np.ndarray:
    """The highest value before each cutoff, if the series keeps coming back to it; else infinity."""
    record = restarted(np.maximum.accumulate, values, offsets, float)
    broken, hit = record != np.roll(record, 1), values == record
    broken[offsets[:-1]] = True
    set_at, hit_at, returned_at = map(np.flatnonzero, (broken, hit, hit & ~np.roll(hit, 1)))
    since = set_at[np.searchsorted(set_at, cutoff) - 1]
    # A slowly rising series also rests on its record, but has not done so for most of its life.
    old = cutoff - since >= (cutoff - start) / 2
    often = count_between(hit_at, since, cutoff) >= _TIME_AT_BOUND * (cutoff - since)
    returned = count_between(returned_at, since + 1, cutoff) >= _RETURNS
    return np.where(old & often & returned | constant, values[since], np.inf)
