"""The calendar of a synthetic series: its weekends, holidays, paydays and terms."""

import numpy as np

from chronocli.series.spans import DAY, YEAR
from chronocli.training.prior.dice import Dice


class Days:
    """Arrays with an entry for each calendar day. `of_point` turns one into an array for each point."""

    def __init__(self, dice: Dice, clock: np.ndarray) -> None:
        self.dice, self.of_point = dice, clock // DAY - clock[0] // DAY
        number = clock[0] // DAY + np.arange(self.of_point.max() + 1)
        month = number.astype("M8[D]").astype("M8[M]")
        self.count, self.weekday, self.month = len(number), (number + 3) % 7, month.astype(int) % 12
        self.date = number - month.astype("M8[D]").astype(int)
        self.left = (month + 1).astype("M8[D]").astype(int) - number
        self.season = number * (DAY / YEAR)
        weekend = [(5, 6), (5, 6), (5, 6), (5, 6), (6,), (4, 5)][dice.rng.integers(6)]
        self.weekend = (self.weekday >= weekend[0]) & (self.weekday <= weekend[-1])
        self.holiday = dice.rng.random(self.count) < dice.between(0, 0.012)
        for _ in dice.times(0, 9 * dice.chance(0.8)):
            self.holiday |= self.yearly_day()

    def yearly_day(self) -> np.ndarray:
        """A fixed date, or such as the second Monday of a month."""
        rng = self.dice.rng
        month, date = self.month == rng.integers(12), rng.integers(28)
        if self.dice.chance(0.55):
            return month & (self.date >= date) & (self.date <= date + (0, 0, 0, 1, 2, 6)[rng.integers(6)])
        return month & (self.date // 7 == date // 7) & (self.weekday == date % 7)

    def yearly_peak(self) -> np.ndarray:
        """1 on a day of each year, with a build-up before it and a fall after it."""
        dice = self.dice
        marked = self.yearly_day().astype(float)
        marked *= np.exp(dice.scale(0.05, 0.4) * dice.noise(self.count)) / max(marked[:366].sum(), 1)
        apart = np.arange(-40, 41)
        shape = np.exp(-((np.abs(apart) / np.where(apart < 0, dice.scale(0.3, 12), dice.scale(0.3, 5))) ** 0.8))
        return np.convolve(marked, shape)[40:-40]

    def paydays(self) -> np.ndarray:
        dice, marked = self.dice, np.zeros(self.count)
        for _ in dice.times(1, 2):
            kind = dice.between(0, 1)
            after = self.left - 1 if kind < 0.35 else self.date - (0 if kind < 0.6 else dice.rng.integers(28))
            marked += (after >= 0) * np.exp(-np.abs(after) / dice.scale(0.1, 3))
        return marked

    def terms(self, longest: float = 0.4) -> np.ndarray:
        """1 in breaks that come back at about the same weeks each year, and last up to this share of it."""
        dice = self.dice
        season, breaks = self.season - (self.weekday / 365 if dice.chance(0.6) else 0), np.zeros(self.count)
        for _ in dice.times(1, 3):
            breaks = np.maximum(breaks, (season - dice.between(0, 1)) % 1 < dice.scale(0.02, longest))
        return breaks
