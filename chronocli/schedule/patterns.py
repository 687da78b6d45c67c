"""Sampling patterns: the rules by which a series has been read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, month_of, month_start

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


Rule = Callable[[np.ndarray], np.ndarray]  # months since 1970 -> days since 1970
ROLLS: tuple[Literal["forward", "backward"], ...] = ("forward", "backward")
RECENT = 36


@dataclass(frozen=True, eq=False)
class Monthly:
    last_month: int
    months: int  # between readings
    rules: tuple[Rule, ...]
    time_of_day: int
    open_months: np.ndarray  # (12,)

    @property
    def step(self) -> int:
        return self.months * MONTH // len(self.rules)

    def between(self, after: int, until: int) -> np.ndarray:
        first, last = (month_of([after, until]) - self.last_month) // self.months
        months = self.last_month + self.months * np.arange(first - 1, last + 2)
        days = np.concatenate([rule(months[self.open_months[months % 12]]) for rule in self.rules])
        clock = np.unique(days) * DAY + self.time_of_day
        return clock[(clock > after) & (clock <= until)]


def _on_day(day: int, months: np.ndarray) -> np.ndarray:
    """Day 31 is the last of any month."""
    return np.minimum(month_start(months) // DAY + day, month_start(months + 1) // DAY) - 1


def _on_workday(day: int, roll: Literal["forward", "backward"], months: np.ndarray) -> np.ndarray:
    return np.busday_offset(_on_day(day, months).view("M8[D]"), 0, roll).view(np.int64)


def _on_weekday(day: int, weekday: int, months: np.ndarray) -> np.ndarray:
    """The last such weekday up to that day of the month."""
    days = _on_day(day, months)
    return days - (weekday_of(days) - weekday) % 7


def learn_monthly(days: np.ndarray, time_of_day: int) -> Monthly | None:
    """None unless the days follow the month, or come once in every so many."""
    months = month_of(days * DAY)
    day = np.where(days == _on_day(31, months), 31, days - month_start(months) // DAY + 1)
    gaps = np.diff(np.unique(months[-RECENT:]))
    step = int(np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) else 1
    seen = np.bincount(months % 12, minlength=12) > 0
    open_months = (
        seen if step == 1 and months[-1] - months[0] >= 24 and len(months) >= 2 * seen.sum() else np.ones(12, bool)
    )
    days, months, day = days[-RECENT:], months[-RECENT:], day[-RECENT:]
    counts = np.bincount(day, minlength=32)
    pattern = partial(Monthly, int(months[-1]), step, time_of_day=time_of_day, open_months=open_months)
    if len(days) > 1.5 * (len(gaps) + 1):  # such as the 15th and the last
        usual = np.flatnonzero(counts >= max(0.6 * (len(gaps) + 1), 2))
        return (
            pattern(tuple(partial(_on_day, int(each)) for each in usual))
            if counts[usual].sum() >= 0.85 * len(days)
            else None
        )
    usual_day, weekday = int(counts.argmax()), int(np.bincount(weekday_of(days)).argmax())
    rules: list[Rule] = [partial(_on_day, each) for each in (usual_day, int(day.min()))]
    if counts.max() < len(days):
        if (np.diff(days) == days[-1] - days[-2]).mean() > 0.95 and len(days) > 2:
            return None  # a fixed step, such as four weeks
        rules += [partial(_on_workday, each, roll) for each in (usual_day, 1, 31) for roll in ROLLS]
        rules += [partial(_on_weekday, each, weekday) for each in (7, 14, 21, 28, 31)]
    shares = [np.mean(rule(months) == days) for rule in rules]
    if max(shares) >= 0.7:
        return pattern((rules[int(np.argmax(shares))],))
    if len(days) == len(gaps) + 1 >= 4 and np.mean(gaps == step) >= 0.8:
        return pattern((partial(_on_day, int(np.median(day))),))
    return None


ROUND_STEPS = np.array(
    [count * 10**power for power in range(6) for count in (1, 2, 5)]
    + [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12, 24)]
)
WEEKS_SEEN = 8
FEWEST_VISITS = 60
PHASE_VISITS = 200


@dataclass(frozen=True, eq=False)
class Periodic:
    """Times at set phases of a period, within opening hours."""

    period: int
    phases: np.ndarray  # ascending, within the period
    is_open: np.ndarray | None = None  # (weekday, slot of the day)
    lead: int = 0  # a slot's readings may come this long before it starts

    @property
    def step(self) -> int:
        """The least time between two readings."""
        return (
            self.period
            if len(self.phases) == 1
            else int(np.diff(self.phases, append=self.phases[0] + self.period).min())
        )

    def between(self, after: int, until: int) -> np.ndarray:
        """Whether open or not."""
        starts = np.arange(after // self.period, until // self.period + 1) * self.period
        times = (starts[:, None] + self.phases).ravel()
        return times[(times > after) & (times <= until)]

    def slot_of(self, clock: np.ndarray, slots: int) -> np.ndarray:
        if len(self.phases) > 1:
            return np.searchsorted((self.phases[1:] + self.phases[:-1]) // 2, (clock + self.lead) % DAY - self.lead)
        return (clock + self.lead) % DAY // (DAY // slots)

    def opens(self, clock: np.ndarray) -> np.ndarray:
        if self.is_open is None:
            return np.ones(len(clock), bool)
        return self.is_open[weekday_of((clock + self.lead) // DAY), self.slot_of(clock, self.is_open.shape[1])]


Pattern = Periodic | Monthly


def every(step: int, time: int) -> Periodic:
    return Periodic(int(step), np.array([time % step]))


def middle(values: np.ndarray) -> int:
    return int(np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2])


def nearest_round(length: float) -> int:
    return int(ROUND_STEPS[np.abs(np.log(ROUND_STEPS / max(length, 1))).argmin()])


def learn_pattern(clock: np.ndarray, calendar: bool) -> Pattern:
    """From two or more ascending visits."""
    recent = max(len(clock) - np.searchsorted(clock, clock[-1] - WEEKS_SEEN * WEEK), FEWEST_VISITS)
    clock = clock[-recent:]
    steps = clock[1:] - clock[:-1]
    step = middle(steps[-500:])
    if not calendar or (step < 28 * DAY and (steps == step).all()):
        return every(step, clock[-1])
    per_day = len(clock) / (np.count_nonzero(np.diff(clock // DAY)) + 1)
    return _by_days(clock) if step > 0.75 * DAY or (step > HOUR and per_day < 1.2) else _within_days(clock, steps, step)


def _phase(clock: np.ndarray, period: int) -> tuple[int, np.ndarray]:
    """Where in the period visits fall, made as round as their scatter allows, and how far each is from there."""
    within = clock % period
    if (within == within[-1]).all():
        return int(within[-1]), np.zeros(len(clock), np.int64)
    centre = int(np.angle(np.exp(2j * np.pi / period * within).sum()) / (2 * np.pi) * period)
    away = (within - centre + period // 2) % period - period // 2
    centre += middle(away)
    scatter = middle(np.abs(away - middle(away)))
    grains = ROUND_STEPS[(max(8 * scatter, 1) >= ROUND_STEPS) & (period % ROUND_STEPS == 0)]
    if scatter and abs((centre + period // 2) % period - period // 2) <= min(4 * scatter, period // 5):
        centre = 0
    phase = round(centre / grains[-1]) * int(grains[-1]) % period
    return phase, np.abs((within - phase + period // 2) % period - period // 2)


def _by_days(clock: np.ndarray) -> Pattern:
    time_of_day, away = _phase(clock, DAY)
    near_midnight = min(time_of_day, DAY - time_of_day) < 2 * HOUR
    days = np.unique((clock - time_of_day + DAY // 2) // DAY if near_midnight else clock // DAY)
    steps = np.diff(clock)
    if len(days) < 2 or (middle(away) > 3 * HOUR and np.mean(np.abs(steps / middle(steps) - 1) < 0.02) > 0.8):
        return every(middle(steps), clock[-1])  # such as every 36 hours
    gaps = np.diff(days)
    gap = middle(gaps)
    if gap >= 9 and (monthly := learn_monthly(days, time_of_day)):
        return monthly
    if gap > 1 and np.mean(gaps % gap == 0) >= 0.8:
        return every(gap * DAY, int(np.bincount(days[-9:] % gap).argmax()) * DAY + time_of_day)
    is_open, rate = open_weekdays(days)
    if gap <= 7 and (rate >= 0.6 or np.mean(gaps == 1) >= 0.15 or is_open.sum() == 1):
        return Periodic(DAY, np.array([time_of_day]), is_open[:, None])
    return every((gap if gap < 6 else round(gap / 7) * 7) * DAY, days[-1] * DAY + time_of_day)


def _within_days(clock: np.ndarray, steps: np.ndarray, step: int) -> Periodic:
    latest = steps[-PHASE_VISITS:]
    typical = latest[np.abs(latest - step) < step / 2]
    mean = typical.mean() if len(typical) else step
    period = step if DAY % step == 0 and np.mean(latest % step == 0) > 0.8 else nearest_round(mean)
    phase, away = _phase(clock[-PHASE_VISITS:], period)
    on_grid = away <= (period // 4 if middle(away) else 0)
    if on_grid.mean() < 0.97 and (slots := _times_of_day(clock, steps)) is not None:
        periodic = Periodic(DAY, slots, lead=max(0, int(DAY - slots[-1] + slots[0]) // 2 - int(slots[0])))
    elif on_grid.mean() >= 0.75 and len(on_grid) > 8:
        periodic = Periodic(period, np.array([phase]), lead=period // 2 - phase if period >= MINUTE else 0)
    elif len(typical) >= 0.7 * len(latest) and typical.std() < 0.15 * mean:  # it drifts, or has an odd step
        grain = 10 ** max(int(np.log10(mean)) - 3, 0) if mean < 10 * SECOND else SECOND
        own = step if np.mean(latest == step) > 0.8 else round(mean / grain) * grain
        periodic = every(period if abs(mean / period - 1) < 0.02 else own, clock[-1])
    else:
        periodic = every(period, 0)
    never_pauses = len(periodic.phases) == 1 and steps.max() <= 1.25 * periodic.period
    if never_pauses or clock[-1] - clock[0] < DAY:
        return periodic
    width = (
        max(periodic.period, MINUTE)
        if DAY % periodic.period == 0
        else int(ROUND_STEPS[np.searchsorted(ROUND_STEPS, max(periodic.period, MINUTE))])
    )
    count = len(periodic.phases) if len(periodic.phases) > 1 else DAY // width
    is_open = open_slots(clock + periodic.lead, periodic.slot_of(clock, count), count)
    return replace(periodic, is_open=is_open) if is_open.any() and not is_open.all() else periodic


def _times_of_day(clock: np.ndarray, steps: np.ndarray) -> np.ndarray | None:
    """The times around which visits gather day after day, such as 08:00, 12:30 and 19:00, if they do."""
    shortest, days = int(np.quantile(steps, 0.1)), np.count_nonzero(np.diff(clock // DAY)) + 1
    if days < 3 or shortest < 5 * MINUTE:
        return None
    within = np.sort(clock % DAY)
    groups = np.split(within, np.flatnonzero(np.diff(within) > shortest / 4) + 1)
    groups = [group for group in groups if len(group) >= max(3, days / 10) and np.ptp(group) < 0.75 * shortest]
    if len(groups) < 2 or sum(map(len, groups)) < 0.9 * len(clock):
        return None
    return np.unique([_phase(group, DAY)[0] for group in groups])
