"""The weekdays and times of day at which a series is read."""

import numpy as np

from chronocli.data.units import DAY

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
LONG_OUTAGE = 8  # days
SUREST = 0.998  # the highest rate of reading that is believed
RARE = 0.3  # of the usual rate
DOUBT = 3.5  # luck closes a slot in about one series in e to this power


def weekday_of(days: np.ndarray) -> np.ndarray:
    """0 for Monday."""
    return (days + 3) % 7


def usual_rate(hits: np.ndarray, chances: np.ndarray) -> float:
    """How often a slot that is in use gets its reading."""
    if chances.max() < 2:
        return SUREST
    return float(np.clip((hits * (hits - 1)).sum() / max((hits * (chances - 1)).sum(), 1), 0.01, SUREST))


def is_closed(hits: np.ndarray, chances: np.ndarray, rate: float) -> np.ndarray:
    """Which slots are read far less often than is usual, by more than luck explains."""
    share = hits / np.maximum(chances, 1)
    surprise = hits * np.log(np.maximum(share, 1e-9) / rate) + (chances - hits) * np.log(
        np.maximum(1 - share, 1e-9) / (1 - rate)
    )
    return (share < RARE * rate) & (surprise > np.log(hits.size) + DOUBT)


def open_weekdays(days: np.ndarray) -> tuple[np.ndarray, float]:
    """From the distinct days with a reading: which weekdays are in use, and how often those are read."""
    gaps = np.diff(days, append=days[-1] + 1)
    if gaps.max() == 1:
        return np.ones(7, bool), 1.0
    gaps[gaps > max(LONG_OUTAGE, 6 * np.sort(gaps)[len(gaps) // 2])] = 1  # an outage shows nothing about weekdays
    weekday = weekday_of(days)
    chances = ((gaps[:, None] + 6 - (np.arange(7) - weekday[:, None]) % 7) // 7).sum(axis=0)
    hits = np.bincount(weekday, minlength=7)
    rate = usual_rate(hits, chances)
    closed = is_closed(hits, chances, rate) & ((chances > 1) | (np.arange(7) >= 5))  # one missed day is an outage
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
    weekdays = open_weekdays(day[opens])[0]
    if weekdays.all() and (hits >= RARE * chances).all():
        return np.ones((7, slots), bool)
    daily_hits, daily_chances = hits.sum(axis=0), chances.sum(axis=0)
    enough = chances.max() > 1
    rate = usual_rate(hits, chances) if enough else usual_rate(daily_hits, daily_chances)
    closed_daily = is_closed(daily_hits, daily_chances, rate) & (daily_chances > 1)
    kept = (hits >= 3) & (hits >= 0.7 * chances)  # a late evening once a week
    closed = (closed_daily & ~kept) | (is_closed(hits, chances, rate) & (chances > 1))
    return ~closed & weekdays[:, None]
