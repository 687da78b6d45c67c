"""The habit of a series that is read on set days of the month."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from chronocli.data.opening import weekday_of
from chronocli.data.spans import month_of, month_start
from chronocli.data.units import DAY, MONTH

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
    habit = partial(Monthly, int(months[-1]), step, time_of_day=time_of_day, open_months=open_months)
    if len(days) > 1.5 * (len(gaps) + 1):  # such as the 15th and the last
        usual = np.flatnonzero(counts >= max(0.6 * (len(gaps) + 1), 2))
        return (
            habit(tuple(partial(_on_day, int(each)) for each in usual))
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
        return habit((rules[int(np.argmax(shares))],))
    if len(days) == len(gaps) + 1 >= 4 and np.mean(gaps == step) >= 0.8:
        return habit((partial(_on_day, int(np.median(day))),))
    return None
