"""The weekdays and times of day at which a series is read."""

import numpy as np

from chronocli.data.units import DAY

LONG_OUTAGE = 8  # days


def weekday_of(days: np.ndarray) -> np.ndarray:
    """0 for Monday."""
    return (days + 3) % 7


def usual_rate(hits: np.ndarray, chances: np.ndarray) -> float:
    """How often a slot that is in use gets its reading."""
    return (
        float(np.clip((hits * (hits - 1)).sum() / max((hits * (chances - 1)).sum(), 1), 0.01, 0.998))
        if chances.max() > 1
        else 0.998
    )


def is_closed(hits: np.ndarray, chances: np.ndarray, rate: float, doubt: float) -> np.ndarray:
    """Which slots are read far less often than is usual, by more than luck explains."""
    share = hits / np.maximum(chances, 1)
    surprise = hits * np.log(np.maximum(share, 1e-9) / rate) + (chances - hits) * np.log(
        np.maximum(1 - share, 1e-9) / (1 - rate)
    )
    return (share < 0.3 * rate) & (surprise > np.log(hits.size) + doubt)


def open_weekdays(days: np.ndarray) -> tuple[np.ndarray, float]:
    """From the distinct days with a reading: which weekdays are in use, and how often those are read."""
    gaps = np.diff(days, append=days[-1] + 1)
    if gaps.max() == 1:
        return np.ones(7, bool), 1.0
    gaps = np.where(
        gaps
        > max(LONG_OUTAGE, 8 * gaps.mean() if gaps.max() < 3 * LONG_OUTAGE else 0, 6 * np.sort(gaps)[len(gaps) // 2]),
        1,
        gaps,
    )
    weekday = weekday_of(days)
    chances = ((gaps[:, None] + 6 - (np.arange(7) - weekday[:, None]) % 7) // 7).sum(axis=0)
    hits = np.bincount(weekday, minlength=7)
    rate = usual_rate(hits, chances)
    closed = is_closed(hits, chances, rate, 3.5) & ((chances > 1) | (np.arange(7) >= 5))  # one missed day is an outage
    return ~closed, rate


def open_slots(clock: np.ndarray, slot: np.ndarray, slots: int) -> np.ndarray:
    """(weekday, slot) whether it is in use, from each visit's slot of the day."""
    day = clock // DAY
    opens = np.diff(day, prepend=day[0] - 1) > 0
    weekday = weekday_of(day)
    position = day * slots + slot
    fresh = np.diff(position, prepend=position[0] - 1) != 0
    hits = np.bincount((weekday * slots + slot)[fresh], minlength=7 * slots).reshape(7, slots)
    chances = np.repeat(np.bincount(weekday[opens], minlength=7)[:, None], slots, axis=1)
    chances[weekday[0], : slot[0]] -= 1  # before the first visit, and after the last
    chances[weekday[-1], slot[-1] + 1 :] -= 1
    chances = np.maximum(chances, hits)
    daily_hits, daily_chances = hits.sum(axis=0), chances.sum(axis=0)
    enough = chances.max() > 1
    rate = usual_rate(hits, chances) if enough else usual_rate(daily_hits, daily_chances)
    closed_daily = is_closed(daily_hits, daily_chances, rate, 3.5) & (daily_chances > 1)
    kept = (hits >= 3) & (hits >= 0.7 * chances)  # a late evening once a week
    closed = (closed_daily & ~kept) | (is_closed(hits, chances, rate, 3.5) & (chances > 1))
    return ~closed & open_weekdays(day[opens])[0][:, None]
