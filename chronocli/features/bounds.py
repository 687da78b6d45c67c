"""Floors and ceilings that a series keeps hitting."""

import numpy as np

from chronocli.features.store import Store, restarted

_NEGATIVE_SHARE = 0.002  # fewer than this are taken for faults of the sensor
_RETURNS = 5
_CONSTANT = 50  # equal readings make a constant
_TIME_AT_BOUND = 0.02


def bounds(store: Store, series: np.ndarray, cap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The floor and the ceiling that the rows before each `cap` show; infinite where they show none."""
    start = store.offsets[series]
    negative = _count(store.tamed < 0, start, cap) / (cap - start)
    floor = -_ceiling(-store.tamed, store.offsets, start, cap)
    floor = np.where(negative < _NEGATIVE_SHARE, np.maximum(floor, 0), floor)
    return floor, np.maximum(_ceiling(store.tamed, store.offsets, start, cap), floor)


def _count(flags: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(flags)
    return np.searchsorted(rows, high) - np.searchsorted(rows, low)


def _ceiling(values: np.ndarray, offsets: np.ndarray, start: np.ndarray, cap: np.ndarray) -> np.ndarray:
    record = restarted(np.maximum.accumulate, values, offsets)
    broken = record != np.roll(record, 1)
    broken[offsets[:-1]] = True
    records = np.flatnonzero(broken)
    since = records[np.searchsorted(records, cap) - 1]
    hit = values == record
    # A slowly rising counter also rests on its record, but has not done so for most of its life.
    old = cap - since >= (cap - start) / 2
    often = _count(hit, since, cap) >= _TIME_AT_BOUND * (cap - since)
    returned = _count(hit & ~np.roll(hit, 1), since + 1, cap) >= _RETURNS
    never_left = _count(values == np.roll(values, 1), start + 1, cap) >= np.maximum(cap - start - 1, _CONSTANT)
    return np.where(old & often & returned | never_left, record[cap - 1], np.inf)
