"""The readings that queries may see, indexed so that the mean over any span of time costs two binary searches."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from chronocli.features.outliers import replace_outliers

NEGATIVE_SHARE = 0.002  # fewer negative readings than this are taken for faults of the sensor


def restarted(running: Callable[..., np.ndarray], values: np.ndarray, offsets: np.ndarray, kind: type) -> np.ndarray:
    """A running sum or maximum that starts anew with each series, so that none can disturb another."""
    found: np.ndarray = np.empty(values.shape, kind)
    for start, stop in pairwise(offsets.tolist()):
        running(values[start:stop], 0, kind, found[start:stop])
    return found


def count_between(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How many of some ascending rows lie in each range."""
    return np.searchsorted(rows, high) - np.searchsorted(rows, low)


class Sums:
    """Numbers for each row, with their running totals."""

    def __init__(self, values: np.ndarray, offsets: np.ndarray) -> None:
        self.values = values
        self._through = restarted(np.add.accumulate, values, offsets, float)
        self._before = np.roll(self._through, 1, axis=0)
        self._before[offsets[:-1]] = 0

    def mean(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The mean of rows `low` to `high - 1` of one series; NaN where there are none."""
        total = self._through.take(high - 1, 0, mode="clip") - self._before.take(low, 0, mode="clip")
        count = high - low if self.values.ndim == 1 else (high - low)[..., None]
        return np.where(count > 0, total / np.maximum(count, 1), np.nan)


class Timeline:
    """The local times of many series as one sorted array of keys: each series' times, moved past the one before."""

    def __init__(self, clock: np.ndarray, offsets: np.ndarray) -> None:
        clock = restarted(np.maximum.accumulate, clock, offsets, np.int64)  # an hour that repeats stands still
        first, last = clock[offsets[:-1]], clock[offsets[1:] - 1]
        self.offsets = offsets
        self.shift = np.cumsum(last - first + 1) - last  # key = clock + shift
        self.key = clock + np.repeat(self.shift, np.diff(offsets))

    def row_after(self, key: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The first row later than `key`, held within rows `start` to `stop`."""
        return np.minimum(np.maximum(np.searchsorted(self.key, key, "right"), start), stop)


class History(Timeline):
    """The readings of some series, none of them blank, with outliers replaced."""

    def __init__(self, clock: np.ndarray, values: np.ndarray, fitted: np.ndarray | None, offsets: np.ndarray) -> None:
        super().__init__(clock, offsets)
        sound = replace_outliers(values, clock, offsets)
        self._outlier, self._negative = sound != values, np.flatnonzero(sound < 0)
        self.zero = sound[offsets[:-1]]  # sums count from here, which keeps the digits of 5e9 ± 40
        moved = sound - np.repeat(self.zero, np.diff(offsets))
        steps = np.abs(np.diff(moved, prepend=0))
        steps[offsets[:-1]] = 0
        self.value, self.steps = Sums(moved, offsets), Sums(steps, offsets)
        self.has_regression = fitted is not None
        if fitted is not None:
            self.fitted, self.fitted_square = Sums(fitted, offsets), Sums(fitted**2, offsets)
            self.fitted_product = Sums(fitted * moved, offsets)

    def is_positive(self, start: np.ndarray, cutoff: np.ndarray) -> np.ndarray:
        return count_between(self._negative, start, cutoff) < NEGATIVE_SHARE * (cutoff - start)

    def before_outliers(self, series: np.ndarray, cutoff: np.ndarray) -> np.ndarray:
        """`cutoff`, moved back past outliers. As the latest reading, a stand-in would pass for a change of level."""
        for _ in range(2):  # a third in a row is no outlier
            cutoff = cutoff - (self._outlier[cutoff - 1] & (cutoff - 1 > self.offsets[series]))
        return cutoff
