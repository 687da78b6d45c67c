"""What each reading should have been: seasonal baselines, and a one-step forecast cheap enough for every row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.trailing import BLOCK, previous, stages, trailing, trailing_mean, trailing_median
from chronocli.series.readings import Readings
from chronocli.series.spans import DAY, WEEK, add_months

LEVEL = 256  # readings whose median is the level
RECENT = 9  # and the recent level
JUDGED_OVER = 256  # readings whose misses weigh the simple forecasts and give the interval
MOST_CATEGORIES = 12


@dataclass(frozen=True, eq=False)
class Expected:
    baselines: list[np.ndarray]  # the level, and for each cycle the median at the same point of its last turns
    forecast: np.ndarray


def expected(readings: Readings, spacing: np.ndarray, calendar: bool) -> Expected:
    """The forecast is a mean of simple ones, weighted by their recent accuracy."""
    value = readings.value
    level, last = trailing_median(value, readings, LEVEL), previous(value, readings)
    recent = trailing_median(value, readings, RECENT)
    baselines, simple = [level], [last, recent, level]
    for turns in _cycles(readings, spacing, calendar):
        baselines.append(_median_at(value, turns))
        simple += [baselines[-1], *(start + _median_at(value - start, turns) for start in (last, recent))]
    error = np.array([trailing_mean(np.abs(value - each), readings, JUDGED_OVER, skip=1, least=4) for each in simple])
    error[np.isnan(simple)] = np.nan
    weight = np.nan_to_num(np.square(np.square((np.fmin.reduce(error) + 1e-300) / (error + 1e-300))))
    weight[0] += 1e-9  # the last reading, until another has a record
    return Expected(baselines, last + (weight * np.nan_to_num(simple - last)).sum(axis=0) / weight.sum(axis=0))


def interval(readings: Readings, forecast: np.ndarray) -> np.ndarray:
    """(3, row): the forecast, between ends that held 95% of the latest readings."""
    misses = trailing(readings.value - forecast, readings, JUDGED_OVER, skip=1, least=4)
    low, high = misses.quantile(0.025, "lower").to_numpy(), misses.quantile(0.975, "higher").to_numpy()
    return forecast + np.stack([low.clip(max=0), np.zeros(len(low)), high.clip(0)])


def known_effect(readings: Readings) -> np.ndarray:
    """What the columns, which are known ones, add to each reading, by a regression of changes on changes.

    The first block is fitted on itself, so it is there to compare later readings with, and is not to be judged.
    """
    columns, effect = readings.columns, np.zeros(len(readings))
    many = [name for name in columns.select_dtypes("category") if len(columns[name].cat.categories) > MOST_CATEGORIES]
    if len(many) == columns.shape[1]:
        return effect
    known = pd.get_dummies(columns.drop(columns=many), dtype=float).to_numpy(float)
    for fitted, served in stages(readings, BLOCK):
        usual = np.nanmedian(np.where(np.isnan(known[fitted]).all(axis=0), 0, known[fitted]), axis=0)
        changes = np.nan_to_num(np.diff(known[fitted], axis=0))
        slopes = np.linalg.lstsq(changes, np.diff(readings.value[fitted]))[0]
        rows = slice(fitted.start, served.stop) if fitted.stop - fitted.start == BLOCK else served
        effect[rows] = np.nan_to_num(known[rows] - usual) @ slopes
    return effect


def _cycles(readings: Readings, spacing: np.ndarray, calendar: bool) -> Iterator[np.ndarray]:
    """For each cycle, (turn, row): the row at the same point of an earlier turn, or -1."""
    lags, clock = [(_cycle_lags(readings), 3)], readings.clock
    if calendar:
        lags += [(_rows_at(readings, clock - DAY, spacing), 5), (_rows_at(readings, clock - WEEK, spacing), 3)]
        for months in (1, 12) if (coarse := spacing > DAY / 2).any() else ():
            then = add_months(clock, -months)
            alike = coarse & (add_months(then, months) == clock)  # 28 March is no month's end, unlike 28 February
            lags += [(np.where(alike, _rows_at(readings, then, spacing), -1), 3)]
    for lag, count in lags:
        if lag.max() >= 0:
            turns = [lag]
            while len(turns) < count:
                turns.append(np.where(turns[-1] >= 0, lag[turns[-1]], -1))
            yield np.stack(turns)


def _rows_at(readings: Readings, clock: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """For each row, the earlier row of its series that was read at about this time, or -1."""
    rows, latest = np.empty(len(readings), np.int64), clock + spacing // 2
    for start, end in pairwise(readings.offsets.tolist()):
        rows[start:end] = np.maximum.accumulate(readings.clock[start:end]).searchsorted(latest[start:end], "right")
    first = readings.offsets[readings.series]
    rows += first - 1
    found = (rows >= first) & (rows < np.arange(len(rows))) & (clock - readings.clock[rows] < 2 * spacing)
    return np.where(found, rows, -1)


def _cycle_lags(readings: Readings) -> np.ndarray:
    """For each row, the one a turn earlier in the strongest cycle that is counted in readings, or -1."""
    rows = np.full(len(readings), -1)
    for fitted, served in stages(readings, 2 * BLOCK):
        values, count = readings.value[fitted], fitted.stop - fitted.start
        ordered = np.sort(values)
        values = values.clip(ordered[count // 200 + 1], ordered[-count // 200 - 1])
        values = (values - values.mean()) / (np.ptp(values) or 1)
        covariance = np.fft.irfft(np.abs(np.fft.rfft(values, 2 * count)) ** 2)[: count // 3]
        # A cycle's autocorrelation climbs back from a dip, unlike that of a trend.
        lag = int((rise := covariance - np.minimum.accumulate(covariance)).argmax())
        if rise[lag] > 0.4 * covariance[0]:
            rows[served] = np.arange(served.start, served.stop) - lag
    return rows


def _median_at(values: np.ndarray, turns: np.ndarray) -> np.ndarray:
    seen = np.append(values, np.nan)[turns]
    count = np.count_nonzero(~np.isnan(seen), axis=0)
    for lower, upper in combinations(range(len(seen)), 2):  # quicker than `sort` for so few; blanks go last too
        seen[lower], seen[upper] = np.fmin(seen[lower], seen[upper]), np.maximum(seen[lower], seen[upper])
    rows = np.arange(len(values))
    return (seen[(count - 1) // 2, rows] + seen[count // 2, rows]) / 2
