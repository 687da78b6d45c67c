"""The times of one synthetic series, and the random processes that run over them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chronocli.series.spans import DAY, HOUR, YEAR
from chronocli.training.prior.course import Course
from chronocli.training.prior.days import Days
from chronocli.training.prior.dice import Dice


@dataclass(frozen=True, eq=False)
class Scene:
    course: Course
    clock: np.ndarray  # of each point
    spacing: int
    cycle: int = 0  # a period that is not the calendar's
    guided: bool = False  # whether it has known columns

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
        return Days(self.course.dice, self.clock)

    @cached_property
    def daily(self) -> Course:
        return self.course.by(self.days.of_point)

    @cached_property
    def weekday(self) -> np.ndarray:
        return self.days.weekday[self.days.of_point]

    @property
    def known(self) -> Course:
        """For what known columns tell, if there are any."""
        return self.course.fixed if self.guided else self.course


Drawn = tuple[np.ndarray, np.ndarray]  # at each point: the value, and what known columns and the clock would suggest
Maker = Callable[[Dice, Scene], Drawn]


@dataclass(frozen=True)
class Family:
    """What a batch of synthetic series share, as the series of one file do."""

    make: Maker
    spacing: int
    rows: int
    horizon: int  # in steps
    calendar: bool = True
    cycle: int = 0
    guided: bool = False
    jittered: float = 0.25  # the share of its series whose times are uneven
    late_shifts: float = 0.15  # the share that get a fresh level shift to ask about
    fitted: bool = False  # whether the guide is fitted to the first rows, and not given by `make`

    @property
    def has_guide(self) -> bool:
        return self.guided or self.fitted
