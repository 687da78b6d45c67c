"""What the other series say of each row: a regression on the few that move most like its own."""

import numpy as np
import pandas as pd

from chronocli.series.readings import Readings
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import DAY, HOUR, MONTH, WEEK, month_of

CANDIDATES = 32  # series, the nearest by name, so that the cost is in line with the number of series
NEIGHBOURS = 8
FEWEST = 24  # readings beside a neighbour's
LEAST_EXPLAINED = 0.15  # of the variance
LEVEL_OVER = 501  # readings


def neighbours_effect(readings: Readings, wanted: np.ndarray, calendar: bool) -> np.ndarray:
    """(row,) how far the neighbours move each row of the wanted series from its usual; NaN where they say nothing."""
    read, spacing = readings.take(~np.isnan(readings.value)), usual_spacing(readings)
    deviation, effect = _deviations(read, spacing, calendar), np.full(len(readings), np.nan)
    usable = np.flatnonzero(np.diff(read.offsets) >= FEWEST)

    def deviation_at(series: int, time: np.ndarray) -> np.ndarray:
        """On the line between two readings, if one of them is near."""
        own = slice(*read.offsets[series : series + 2])
        times = read.time[own]
        after = times.searchsorted(time).clip(1, len(times) - 1)
        near = np.minimum(np.abs(times[after] - time), np.abs(time - times[after - 1])) < 0.6 * spacing[series]
        return np.where(near, np.interp(time, times, deviation[own]), np.nan)

    for at in np.flatnonzero(np.isin(usable, wanted)) if len(usable) > 1 else ():
        rows, own = (slice(*each.offsets[usable[at] : usable[at] + 2]) for each in (readings, read))
        first = np.clip(at - CANDIDATES // 2, 0, max(len(usable) - CANDIDATES - 1, 0))
        candidates = usable[first : first + CANDIDATES + 1]
        others = np.stack([deviation_at(each, readings.time[rows]) for each in candidates if each != usable[at]])
        effect[rows] = _regression(deviation[own], others, ~np.isnan(readings.value[rows]))
    return effect


def _deviations(read: Readings, spacing: np.ndarray, calendar: bool) -> np.ndarray:
    """From each series' level and its calendar profile, which its own past already shows."""
    step, clock, counts = spacing[read.series], read.clock, np.diff(read.offsets)
    off = np.empty(len(read))
    for first, count in zip(read.offsets[:-1].tolist(), counts.tolist(), strict=True):
        values = pd.Series(read.value[first : first + count])
        off[first : first + count] = values - values.rolling(min(LEVEL_OVER, count // 3 + 1), 1, center=True).mean()
    if not calendar:
        return off
    age = (read.time[read.offsets[read.series + 1] - 1] - read.time[read.offsets[read.series]]).clip(1)
    hour = np.where(age > 8 * WEEK, clock % WEEK, clock % DAY) // HOUR
    slot = np.select([age < 4 * DAY, step < WEEK / 2, age > 48 * MONTH], [0, hour, month_of(clock) % 12], 0)
    return off - pd.Series(off).groupby([read.series, slot]).transform("mean").to_numpy()


def _regression(target: np.ndarray, others: np.ndarray, is_read: np.ndarray) -> np.ndarray:
    """Of the read rows' `target` on (series, row) `others`, for all rows. Each row uses the neighbours that it has."""
    table = np.vstack([target, others[:, is_read]])
    seen = ~np.isnan(table)
    table = np.nan_to_num(table)
    scale = np.abs(table).sum(axis=1) / seen.sum(axis=1).clip(1) + 1e-300
    table = (table / scale[:, None]).clip(-10, 10)  # an outlier sets no slope
    covariance, pairs = table @ table.T / len(target), seen.sum(axis=1)
    explained = covariance[0] ** 2 / (covariance[0, 0] * np.diag(covariance) + 1e-300)
    explained[(pairs < FEWEST) | (explained * pairs < 12)] = 0  # as much comes by chance
    useful = 1 + np.flatnonzero((explained[1:] > 0) & ~np.isnan(others[:, ~is_read]).all(axis=1))
    chosen = useful[np.argsort(-explained[useful], kind="stable")[:NEIGHBOURS]]
    inputs, effect = others[chosen - 1] / scale[chosen, None], np.full(len(is_read), np.nan)
    pattern = 2 ** np.arange(len(chosen)) @ ~np.isnan(inputs)
    for each in np.unique(pattern[pattern > 0]):
        has, rows = (each >> np.arange(len(chosen))) % 2 == 1, pattern == each
        among, toward = covariance[np.ix_(chosen[has], chosen[has])], covariance[0, chosen[has]]
        slopes = np.linalg.solve(among + np.diag(np.diag(among)) * FEWEST / 2 / len(target), toward)
        if slopes @ toward > LEAST_EXPLAINED * covariance[0, 0]:
            effect[rows] = scale[0] * slopes @ inputs[np.ix_(has, rows)]
    return effect
