"""Arrays laid out so that the mean over any span of time costs two binary searches."""

from collections.abc import Callable

import numpy as np


def restarted(running: Callable[[np.ndarray], np.ndarray], values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A running sum or maximum that starts anew with each series, so that none can disturb another."""
    return np.concatenate([running(part) for part in np.split(values, offsets[1:-1])])


class Sums:
    """Numbers for each row, with their running totals."""

    def __init__(self, values: np.ndarray, offsets: np.ndarray) -> None:
        self.values = values
        self._through = restarted(lambda part: part.cumsum(0, float), values, offsets)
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
        clock = restarted(np.maximum.accumulate, clock, offsets)  # an hour that repeats stands still
        first, last = clock[offsets[:-1]], clock[offsets[1:] - 1]
        self.offsets = offsets
        self.shift = np.cumsum(last - first + 1) - last  # key = clock + shift
        self.key = clock + np.repeat(self.shift, np.diff(offsets))

    def row_after(self, key: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The first row later than `key`, held within rows `start` to `stop`."""
        return np.minimum(np.maximum(np.searchsorted(self.key, key, "right"), start), stop)
