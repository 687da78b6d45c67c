"""The repeating parts of a made-up series: daily shapes, weekdays, seasons and special days."""

import numpy as np

from chronocli.data.units import DAY, YEAR
from chronocli.training.prior.dice import Dice

_POINTS = 720
_PHASE = np.arange(_POINTS) / _POINTS


def cycle_shape(dice: Dice, detail: float) -> np.ndarray:
    """One turn of a cycle with unit variance: waves, rush hours or opening hours, of up to `detail` harmonics."""
    kind = dice.between(0, 1)
    if kind < 0.55 or detail < 3:
        harmonic = np.arange(1, int(max(detail, 1)) + 1)[:, None]
        sizes = dice.rng.normal(size=harmonic.shape) / harmonic ** dice.between(0.6, 2.5)
        shape = (sizes * np.sin(2 * np.pi * (harmonic * _PHASE + dice.rng.random(harmonic.shape)))).sum(0)
        shape = np.exp(shape / shape.std() * dice.between(0.3, 1.2)) if dice.chance(0.25) else shape
    else:
        opens, lasts = dice.between(0, 1), dice.between(0.25, 0.75)
        inside = lasts / 2 - np.abs((_PHASE - opens + 0.5) % 1 - 0.5)
        shape = np.tanh(inside * detail * dice.between(1, 5)) * dice.between(0.1, 1)
        for _ in range(dice.rng.integers(0, 4)):
            apart = (_PHASE - opens - lasts * dice.between(-0.5, 0.5) + 0.5) % 1 - 0.5
            shape = shape + dice.between(0.3, 2) * np.exp(-((apart / dice.between(0.25 / detail, 0.12)) ** 2))
    return (shape - shape.mean()) / (shape.std() + 1e-9)


def at_phase(shape: np.ndarray, turns: np.ndarray) -> np.ndarray:
    return shape[(turns % 1 * _POINTS).astype(int) % _POINTS]


class Days:
    """The calendar days that a series runs over. `of_row` turns an array for each day into one for each row."""

    def __init__(self, dice: Dice, clock: np.ndarray) -> None:
        self.of_row = clock // DAY - clock[0] // DAY
        number = clock[0] // DAY + np.arange(self.of_row[-1] + 1)
        month = number.astype("M8[D]").astype("M8[M]")
        self.count, self.weekday, self.month = len(number), (number + 3) % 7, month.astype(int) % 12
        self.date = number - month.astype("M8[D]").astype(int)
        self.left = (month + 1).astype("M8[D]").astype(int) - number
        self.season = number * (DAY / YEAR)
        weekend = [(5, 6), (5, 6), (5, 6), (5, 6), (6,), (4, 5)][dice.rng.integers(6)]
        self.weekend, self.holiday = np.isin(self.weekday, weekend), self._holidays(dice)

    def _holidays(self, dice: Dice) -> np.ndarray:
        holiday = dice.rng.random(self.count) < dice.between(0, 0.012)
        for _ in range(dice.rng.integers(0, 10) * dice.chance(0.8)):
            holiday |= self.yearly_day(dice)
        return holiday

    def yearly_day(self, dice: Dice) -> np.ndarray:
        """A fixed date, or such as the second Monday of a month."""
        month, date = self.month == dice.rng.integers(12), dice.rng.integers(28)
        if dice.chance(0.55):
            return month & (self.date >= date) & (self.date <= date + dice.rng.choice([0, 0, 0, 1, 2, 6]))
        return month & (self.date // 7 == date // 7) & (self.weekday == date % 7)

    def paydays(self, dice: Dice) -> np.ndarray:
        marked = np.zeros(self.count)
        for _ in range(dice.rng.integers(1, 3)):
            kind = dice.between(0, 1)
            after = self.left - 1 if kind < 0.35 else self.date - (0 if kind < 0.6 else dice.rng.integers(28))
            marked += (after >= 0) * np.exp(-np.abs(after) / dice.scale(0.1, 3))
        return marked

    def terms(self, dice: Dice) -> np.ndarray:
        """1 in breaks that come back at about the same weeks each year."""
        season, breaks = self.season - (self.weekday / 365 if dice.chance(0.6) else 0), np.zeros(self.count)
        for _ in range(dice.rng.integers(1, 4)):
            breaks = np.maximum(breaks, (season - dice.between(0, 1)) % 1 < dice.scale(0.02, 0.4))
        return breaks


def habits(dice: Dice, clock: np.ndarray, spacing: int, days: Days) -> tuple[np.ndarray, np.ndarray]:
    """What the days and weeks do to a series read daily or more often, and the part that holidays account for."""
    day, steps = days.of_row, np.arange(len(clock))
    pattern, on_holidays = np.zeros(len(clock)), np.zeros(len(clock))
    if spacing < DAY and dice.chance(0.88):
        detail = min(dice.scale(1.5, 16), DAY / spacing / 2)
        turns = clock % DAY / DAY + dice.scale(0.001, 0.015) * dice.wander(days.count, dice.scale(0.3, 60))[day]
        shape = cycle_shape(dice, detail)
        pattern = at_phase(shape, turns) - shape.min() * dice.chance(0.7)
        if dice.chance(0.65):
            other = np.roll(shape, int(dice.between(0, 60))) + dice.between(0, 0.9) * cycle_shape(dice, min(detail, 4))
            other = (other - other.min()) / other.std() * dice.between(0.1, 1.1) + pattern.min()
            change = at_phase(other, turns) - pattern
            on_holidays = change * (days.holiday & ~days.weekend)[day] * dice.between(0.3, 1)
            pattern = pattern + change * days.weekend[day]
            pattern = pattern * (1 + dice.scale(0.01, 0.2) * dice.rng.normal(size=7)[days.weekday[day]])
            for weekday in range(7):  # a Friday evening is not a Monday's
                own = at_phase(cycle_shape(dice, min(detail, 5)), turns) * (days.weekday == weekday)[day]
                pattern += dice.scale(0.02, 0.3) * own
        # The shape itself drifts, over days or with the seasons.
        steady = dice.scale(0.2, 1)
        for _ in range(dice.rng.integers(0, 4)):
            drift = dice.drift(steps, dice.scale(0.5, 100) * DAY / spacing)
            pattern += steady * dice.scale(0.05, 0.5) * drift * at_phase(cycle_shape(dice, detail), turns)
        strength = np.exp(steady * dice.scale(0.04, 0.5) * dice.drift(steps, dice.scale(0.2, 30) * DAY / spacing))
        strength *= np.exp(dice.scale(0.005, 0.2) * dice.noise(days.count, heavy=True))[day] * dice.scale(0.25, 4)
        pattern, on_holidays = pattern * strength, on_holidays * strength
    elif dice.chance(0.75):
        off = dice.rng.normal(1, 1)
        week = (dice.rng.normal(size=7) * dice.between(0, 1))[days.weekday] - off * days.weekend
        if dice.chance(0.35):
            changing = days.terms(dice) if dice.chance(0.5) else dice.wander(days.count, dice.scale(20, 300))
            week += dice.between(0.2, 1.2) * changing * dice.rng.normal(size=7)[days.weekday]
        size = dice.scale(0.05, 1.5)
        pattern, on_holidays = size * week[day], -size * off * (days.holiday & ~days.weekend)[day]
    if dice.chance(0.3):
        breaks = days.terms(dice)[day] * dice.between(-0.7, 0.7)
        pattern = pattern * (1 + breaks) + breaks * dice.scale(0.1, 2)
    if dice.chance(0.1):
        pattern += days.paydays(dice)[day] * dice.scale(0.3, 6) * dice.rng.choice([1, 1, 1, -1])
    for _ in range(dice.rng.integers(1, 6) * dice.chance(0.2)):
        pattern += days.yearly_day(dice)[day] * dice.rng.normal(0.5, 1.5)
    return pattern, on_holidays


def seasons(dice: Dice, clock: np.ndarray, spacing: int) -> np.ndarray:
    years, steps = clock / YEAR, np.arange(len(clock))
    detail = min(dice.scale(1.2, 6) if dice.chance(0.65) else dice.scale(4, 40), YEAR / spacing / 2)
    pattern = at_phase(cycle_shape(dice, detail), years)
    pattern = pattern * np.exp(dice.scale(0.01, 0.25) * dice.drift(steps, dice.scale(0.5, 8) * YEAR / spacing))
    if dice.chance(0.4):
        drift = dice.drift(steps, dice.scale(1, 10) * YEAR / spacing)
        pattern += dice.scale(0.05, 0.6) * drift * at_phase(cycle_shape(dice, detail), years)
    return pattern
