"""The history before each origin as a row of equal patches, in step with its cycle, so that moments can be compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chronocli.features.evidence import Asked, Evidence
from chronocli.features.origins import Origins
from chronocli.features.scales import PAST, TimeScales
from chronocli.series.spans import DAY, WEEK, YEAR

AHEAD = 72  # a lead is at most one and a half reaches
_PER_REACH = 48.5
_PER_CYCLE = np.array([*range(2, 33), 36, 48, 52, 72, 96, 144, 288])  # few, so that origins share one
_ORIGINS_AT_ONCE = 96  # small enough for the processor's cache


@dataclass(frozen=True, eq=False)
class Strips:
    """Arrays of (origin, patch), oldest patch first, in local units. An empty patch holds the reading before it."""

    values: np.ndarray
    guide: np.ndarray | None
    read: np.ndarray  # whether the patch holds a reading
    first: np.ndarray  # (origin, 1): the first patch that does
    period: int  # in patches; 0 for none
    long_period: int  # the week of a daily cycle, or the year of a weekly one


@dataclass(frozen=True, eq=False)
class Paths:
    """Arrays of (several, origin, patch ahead)."""

    candidates: np.ndarray
    facts: np.ndarray
    guide_shares: np.ndarray  # (1, ...): how much of the guide at the time asked to add to the first candidate


def along_strips(o: Origins, asked: Asked, scales: TimeScales, look: Callable[[Strips], Paths]) -> Evidence:
    """What `look` makes of each origin's strip, read off at each question's lead."""
    width, period, long_period = _patching(o, scales)
    each, kind = asked.origin, period * PAST + long_period
    place = ((asked.lead + (width - o.spacing)[each] / 2) / width[each] - 1).clip(0, AHEAD - 1.001)
    before, share = place.astype(int), (place % 1).astype(np.float32)
    parts, order, position = [], [], np.zeros(len(o), int)
    for alike in (np.flatnonzero(kind == one) for one in np.unique(kind)):
        for some in np.array_split(alike, (len(alike) - 1) // _ORIGINS_AT_ONCE + 1):
            paths = look(_strips(o.take(some), width[some], int(period[some[0]]), int(long_period[some[0]])))
            position[:], position[some] = -1, np.arange(len(some))
            order.append(mine := np.flatnonzero(position[each] >= 0))
            cell = position[each[mine]] * AHEAD + before[mine]
            lines = np.vstack([paths.guide_shares, paths.candidates, paths.facts]).reshape(-1, len(some) * AHEAD)
            parts.append(lines.take(cell, 1) * (1 - share[mine]) + lines.take(cell + 1, 1) * share[mine])
    found = np.hstack(parts)[:, np.argsort(np.concatenate(order))]
    (guide_share,), candidates, facts = np.split(found, [1, 1 + len(paths.candidates)])
    candidates[0] += np.where(guide_share != 0, guide_share * asked.guide, 0)
    return Evidence(candidates=[candidates], facts=[facts, 2 * guide_share])


def _patching(o: Origins, scales: TimeScales) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each origin, the width of a patch, and its short and long period in patches."""
    width = o.spacing * np.ceil(o.reach / o.spacing / _PER_REACH)
    cycle = np.zeros(len(o), np.int64)
    if scales.calendar:
        width = np.where((width > 1.2 * DAY) & (width < WEEK), WEEK, width)
        cycle = np.select([width < 0.4 * DAY, width < 0.5 * WEEK, width < 0.6 * YEAR], [DAY, WEEK, YEAR], 0)
    cycle = np.where(width < scales.cycle / 2, scales.cycle, cycle)
    fits = cycle / width
    period = _PER_CYCLE[np.abs(fits[:, None] - _PER_CYCLE).argmin(1)] * (fits > 1.8) * (fits < 1.5 * _PER_CYCLE[-1])
    long_period = np.select([cycle == DAY, cycle == WEEK], [7, 52], 0) * period
    return np.where(period, cycle / np.maximum(period, 1), width), period, long_period * (long_period < 0.6 * PAST)


def _strips(o: Origins, width: np.ndarray, period: int, long_period: int) -> Strips:
    store, start, cap = o.store, o.start[:, None], o.cap[:, None]
    back = np.minimum(np.arange(PAST, -1, -1) * width[:, None], (o.age + o.spacing)[:, None] * 1.01 + 1)
    cuts = store.row_after((o.now + o.spacing // 2)[:, None] - back.astype(np.int64), start, cap)
    cuts[:, -2] = np.minimum(cuts[:, -2], o.cap - 1)
    read, high = cuts[:, 1:] > cuts[:, :-1], np.maximum(cuts[:, 1:], start + 1)
    low = np.minimum(cuts[:, :-1], high - 1)
    values = o.local(store.value.mean(low, high).T).T.clip(-40, 40)
    guide = np.nan_to_num(o.guide_mean(low.T, high.T).T).clip(-40, 40) if store.guided else None
    return Strips(values, guide, read, read.argmax(1)[:, None], period, long_period)
