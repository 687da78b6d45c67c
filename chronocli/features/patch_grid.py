"""The history before each origin as a grid of equal patches, in step with its cycle, to compare moments."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from chronocli.features.feature_set import FeatureSet
from chronocli.features.origins import PATCHES_BACK, Leads, Origins
from chronocli.series.spans import DAY, WEEK, YEAR

AHEAD = 72  # a lead is at most one and a half horizons
_PER_HORIZON = 48.5
_PER_CYCLE = np.array([*range(2, 33), 36, 48, 52, 72, 96, 144, 288])  # few, so that origins share one
_ORIGINS_AT_ONCE = 96  # small enough for the processor's cache


@dataclass(frozen=True, eq=False)
class PatchGrid:
    """Arrays of (origin, patch), oldest patch first, in local units. An empty patch holds the reading before it."""

    values: np.ndarray
    fitted: np.ndarray | None
    read: np.ndarray  # whether the patch holds a reading
    first: np.ndarray  # (origin, 1): the first patch that does
    period: int  # in patches; 0 for none
    long_period: int  # the week of a daily cycle, or the year of a weekly one


def along_grids(o: Origins, leads: Leads, look: Callable[[PatchGrid], FeatureSet]) -> FeatureSet:
    """What `look` makes of each origin's grid, as (..., origin, patch ahead), read off at each query's lead."""
    width, period, long_period = _patching(o)
    each, kind = leads.origin, period * PATCHES_BACK + long_period
    place = ((leads.lead + (width - o.spacing)[each] / 2) / width[each] - 1).clip(0, AHEAD - 1.001)
    before, share = place.astype(int), (place % 1).astype(np.float32)
    parts, order, position = [], [], np.zeros(len(o), int)
    for alike in (np.flatnonzero(kind == one) for one in np.unique(kind)):
        for some in np.array_split(alike, (len(alike) - 1) // _ORIGINS_AT_ONCE + 1):
            paths = look(_grid(o.take(some), width[some], int(period[some[0]]), int(long_period[some[0]])))
            position[:], position[some] = -1, np.arange(len(some))
            order.append(mine := np.flatnonzero(position[each] >= 0))
            parts.append(
                paths.map(partial(_read_off, cell=position[each[mine]] * AHEAD + before[mine], share=share[mine]))
            )
    return FeatureSet.joined(parts).for_each(np.argsort(np.concatenate(order)))


def _read_off(paths: np.ndarray, cell: np.ndarray, share: np.ndarray) -> np.ndarray:
    paths = paths.reshape(*paths.shape[:-2], -1)
    return paths.take(cell, -1) * (1 - share) + paths.take(cell + 1, -1) * share


def _patching(o: Origins) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each origin, the width of a patch, and its short and long period in patches."""
    width = o.spacing * np.ceil(o.horizon / o.spacing / _PER_HORIZON)
    cycle = np.zeros(len(o), np.int64)
    if o.scales.calendar:
        width = np.where((width > 1.2 * DAY) & (width < WEEK), WEEK, width)
        cycle = np.select([width < 0.4 * DAY, width < 0.5 * WEEK, width < 0.6 * YEAR], [DAY, WEEK, YEAR], 0)
    cycle = np.where(width < o.scales.cycle / 2, o.scales.cycle, cycle)
    fits = cycle / width
    period = _PER_CYCLE[np.abs(fits[:, None] - _PER_CYCLE).argmin(1)] * (fits > 1.8) * (fits < 1.5 * _PER_CYCLE[-1])
    long_period = np.select([cycle == DAY, cycle == WEEK], [7, 52], 0) * period
    return (
        np.where(period, cycle / np.maximum(period, 1), width),
        period,
        long_period * (long_period < 0.6 * PATCHES_BACK),
    )


def _grid(o: Origins, width: np.ndarray, period: int, long_period: int) -> PatchGrid:
    history, start, cutoff = o.history, o.start[:, None], o.cutoff[:, None]
    back = np.minimum(np.arange(PATCHES_BACK, -1, -1) * width[:, None], (o.age + o.spacing)[:, None] * 1.01 + 1)
    cuts = history.row_after((o.now + o.spacing // 2)[:, None] - back.astype(np.int64), start, cutoff)
    cuts[:, -2] = np.minimum(cuts[:, -2], o.cutoff - 1)
    read, high = cuts[:, 1:] > cuts[:, :-1], np.maximum(cuts[:, 1:], start + 1)
    low = np.minimum(cuts[:, :-1], high - 1)
    values = o.local(history.value.mean(low, high).T).T.clip(-40, 40)
    fitted = np.nan_to_num(o.fitted_mean(low.T, high.T).T).clip(-40, 40) if history.has_regression else None
    return PatchGrid(values, fitted, read, read.argmax(1)[:, None], period, long_period)
