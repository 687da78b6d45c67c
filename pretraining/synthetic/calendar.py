"""The times of one synthetic series, and its calendar: weekends, holidays, paydays and terms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chronocli.series.spans import DAY, HOUR, YEAR
from pretraining.synthetic.processes import Process, Random


class Days:
    """Arrays with an entry for each calendar day. `of_point` turns one into an array for each point."""

    def __init__(self, random: Random, clock: np.ndarray) -> None:
        self.random, self.of_point = random, clock // DAY - clock[0] // DAY
        number = clock[0] // DAY + np.arange(self.of_point.max() + 1)
        month = number.astype("M8[D]").astype("M8[M]")
        self.count, self.weekday, self.month = len(number), (number + 3) % 7, month.astype(int) % 12
        self.date = number - month.astype("M8[D]").astype(int)
        self.left = (month + 1).astype("M8[D]").astype(int) - number
        self.season = number * (DAY / YEAR)
        weekend = [(5, 6), (5, 6), (5, 6), (5, 6), (6,), (4, 5)][random.rng.integers(6)]
        self.weekend = (self.weekday >= weekend[0]) & (self.weekday <= weekend[-1])
        self.holiday = random.rng.random(self.count) < random.between(0, 0.012)
        for _ in random.times(0, 9 * random.chance(0.8)):
            self.holiday |= self.yearly_day()

    def yearly_day(self) -> np.ndarray:
        """A fixed date, or such as the second Monday of a month."""
        rng = self.random.rng
        month, date = self.month == rng.integers(12), rng.integers(28)
        if self.random.chance(0.55):
            return month & (self.date >= date) & (self.date <= date + (0, 0, 0, 1, 2, 6)[rng.integers(6)])
        return month & (self.date // 7 == date // 7) & (self.weekday == date % 7)

    def yearly_peak(self) -> np.ndarray:
        """1 on a day of each year, with a build-up before it and a fall after it."""
        random = self.random
        marked = self.yearly_day().astype(float)
        marked *= np.exp(random.scale(0.05, 0.4) * random.noise(self.count)) / max(marked[:366].sum(), 1)
        apart = np.arange(-40, 41)
        shape = np.exp(-((np.abs(apart) / np.where(apart < 0, random.scale(0.3, 12), random.scale(0.3, 5))) ** 0.8))
        return np.convolve(marked, shape)[40:-40]

    def paydays(self) -> np.ndarray:
        random, marked = self.random, np.zeros(self.count)
        for _ in random.times(1, 2):
            kind = random.between(0, 1)
            after = self.left - 1 if kind < 0.35 else self.date - (0 if kind < 0.6 else random.rng.integers(28))
            marked += (after >= 0) * np.exp(-np.abs(after) / random.scale(0.1, 3))
        return marked

    def terms(self, longest: float = 0.4) -> np.ndarray:
        """1 in breaks that come back at about the same weeks each year, and last up to this share of it."""
        random = self.random
        season, breaks = self.season - (self.weekday / 365 if random.chance(0.6) else 0), np.zeros(self.count)
        for _ in random.times(1, 3):
            breaks = np.maximum(breaks, (season - random.between(0, 1)) % 1 < random.scale(0.02, longest))
        return breaks


@dataclass(frozen=True, eq=False)
class Timeline:
    process: Process
    clock: np.ndarray  # of each point
    spacing: int
    cycle: int = 0  # a period that is not the calendar's
    known_covariates: bool = False  # whether it has known columns

    @property
    def hour(self) -> float:
        """In steps, as are `day` and `year`."""
        return HOUR / self.spacing

    @property
    def day(self) -> float:
        return DAY / self.spacing

    @property
    def year(self) -> float:
        return YEAR / self.spacing

    @cached_property
    def time_of_day(self) -> np.ndarray:
        return self.clock % DAY / DAY

    @cached_property
    def years(self) -> np.ndarray:
        return (self.clock - self.clock[0]) / YEAR

    @cached_property
    def days(self) -> Days:
        return Days(self.process.random, self.clock)

    @cached_property
    def daily(self) -> Process:
        return self.process.by(self.days.of_point)

    @cached_property
    def weekday(self) -> np.ndarray:
        return self.days.weekday[self.days.of_point]

    @property
    def known(self) -> Process:
        """For what known columns tell, if there are any."""
        return self.process.fixed if self.known_covariates else self.process


Drawn = tuple[np.ndarray, np.ndarray]  # at each point: the value, and what known columns and the clock would suggest
Maker = Callable[[Random, Timeline], Drawn]


@dataclass(frozen=True)
class Family:
    """What a batch of synthetic series share, as the series of one file do."""

    make: Maker
    spacing: int
    rows: int
    horizon: int  # in steps
    calendar: bool = True
    cycle: int = 0
    known_covariates: bool = False
    jittered: float = 0.25  # the share of its series whose times are uneven
    late_shifts: float = 0.15  # the share that get a fresh level shift to ask about
    fitted: bool = False  # whether the regression is fitted to the first rows, and not given by `make`

    @property
    def has_regression(self) -> bool:
        return self.known_covariates or self.fitted
