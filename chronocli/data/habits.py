"""When one series is usually read, learned from its own visits."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.data.months import Monthly, learn_monthly
from chronocli.data.opening import open_slots, open_weekdays, weekday_of
from chronocli.data.units import DAY, HOUR, MINUTE, SECOND, WEEK

ROUND_STEPS = np.array(
    [count * 10**power for power in range(6) for count in (1, 2, 5)]
    + [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12, 24)]
)
WEEKS_SEEN = 8
FEWEST_VISITS = 60
PHASE_VISITS = 200


@dataclass(frozen=True, eq=False)
class Beat:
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


Habit = Beat | Monthly


def every(step: int, time: int) -> Beat:
    return Beat(int(step), np.array([time % step]))


def middle(values: np.ndarray) -> int:
    return int(np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2])


def nearest_round(length: float) -> int:
    return int(ROUND_STEPS[np.abs(np.log(ROUND_STEPS / max(length, 1))).argmin()])


def learn_habit(clock: np.ndarray, calendar: bool) -> Habit:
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


def _by_days(clock: np.ndarray) -> Habit:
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
        return Beat(DAY, np.array([time_of_day]), is_open[:, None])
    return every((gap if gap < 6 else round(gap / 7) * 7) * DAY, days[-1] * DAY + time_of_day)


def _within_days(clock: np.ndarray, steps: np.ndarray, step: int) -> Beat:
    latest = steps[-PHASE_VISITS:]
    typical = latest[np.abs(latest - step) < step / 2]
    mean = typical.mean() if len(typical) else step
    period = step if DAY % step == 0 and np.mean(latest % step == 0) > 0.8 else nearest_round(mean)
    phase, away = _phase(clock[-PHASE_VISITS:], period)
    on_grid = away <= (period // 4 if middle(away) else 0)
    if on_grid.mean() < 0.97 and (slots := _times_of_day(clock, steps)) is not None:
        beat = Beat(DAY, slots, lead=max(0, int(DAY - slots[-1] + slots[0]) // 2 - int(slots[0])))
    elif on_grid.mean() >= 0.75 and len(on_grid) > 8:
        beat = Beat(period, np.array([phase]), lead=period // 2 - phase if period >= MINUTE else 0)
    elif len(typical) >= 0.7 * len(latest) and typical.std() < 0.15 * mean:  # it drifts, or has an odd step
        grain = 10 ** max(int(np.log10(mean)) - 3, 0) if mean < 10 * SECOND else SECOND
        own = step if np.mean(latest == step) > 0.8 else round(mean / grain) * grain
        beat = every(period if abs(mean / period - 1) < 0.02 else own, clock[-1])
    else:
        beat = every(period, 0)
    never_pauses = len(beat.phases) == 1 and steps.max() <= 1.25 * beat.period
    if never_pauses or clock[-1] - clock[0] < DAY:
        return beat
    width = (
        max(beat.period, MINUTE)
        if DAY % beat.period == 0
        else int(ROUND_STEPS[np.searchsorted(ROUND_STEPS, max(beat.period, MINUTE))])
    )
    count = len(beat.phases) if len(beat.phases) > 1 else DAY // width
    is_open = open_slots(clock + beat.lead, beat.slot_of(clock, count), count)
    return replace(beat, is_open=is_open) if is_open.any() and not is_open.all() else beat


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
