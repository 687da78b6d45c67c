"""Floors and ceilings that a series keeps hitting."""

import numpy as np

from chronocli.features.sums import restarted

NEGATIVE_SHARE = 0.002  # fewer than this are taken for faults of the sensor
_RETURNS = 5
_TIME_AT_BOUND = 0.02
_CONSTANT = 50  # equal readings make a constant


class Bounds:
    def __init__(self, values: np.ndarray, offsets: np.ndarray) -> None:
        self._negative, self._moves = np.flatnonzero(values < 0), np.flatnonzero(values != np.roll(values, 1))
        self._lows, self._highs = _Records(-values, offsets), _Records(values, offsets)

    def shown_by(self, start: np.ndarray, cap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The floor and the ceiling that a series' rows before `cap` show; infinite where they show none."""
        constant = (_count(self._moves, start + 1, cap) == 0) & (cap - start > _CONSTANT)
        floor = -self._lows.ceiling(start, cap, constant)
        floor = np.where(
            _count(self._negative, start, cap) < NEGATIVE_SHARE * (cap - start), np.maximum(floor, 0), floor
        )
        return floor, np.maximum(self._highs.ceiling(start, cap, constant), floor)


class _Records:
    """The rows at which each series sets its highest value so far, is at it, and comes back to it."""

    def __init__(self, values: np.ndarray, offsets: np.ndarray) -> None:
        record = restarted(np.maximum.accumulate, values, offsets)
        broken, hit = record != np.roll(record, 1), values == record
        broken[offsets[:-1]] = True
        self.values = values
        self.set, self.hit, self.returned = map(np.flatnonzero, (broken, hit, hit & ~np.roll(hit, 1)))

    def ceiling(self, start: np.ndarray, cap: np.ndarray, constant: np.ndarray) -> np.ndarray:
        since = self.set[np.searchsorted(self.set, cap) - 1]
        # A slowly rising counter also rests on its record, but has not done so for most of its life.
        old = cap - since >= (cap - start) / 2
        often = _count(self.hit, since, cap) >= _TIME_AT_BOUND * (cap - since)
        returned = _count(self.returned, since + 1, cap) >= _RETURNS
        return np.where(old & often & returned | constant, self.values[since], np.inf)


def _count(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.searchsorted(rows, high) - np.searchsorted(rows, low)
