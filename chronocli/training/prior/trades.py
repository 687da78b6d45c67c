"""Made-up series in the manner of common trades: demand, sales, attention, economy and climate.

`made_up.py` mixes habits freely. Here each trade keeps to the proportions that are usual for it.
"""

from collections.abc import Callable

import numpy as np

from chronocli.data.units import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, YEAR
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.made_up import Family, as_read
from chronocli.training.prior.shapes import Days, at_phase, cycle_shape, seasons

Drawn = tuple[np.ndarray, np.ndarray]  # the values, and what known columns and the clock would lead one to expect


def demand(dice: Dice, clock: np.ndarray, spacing: int) -> Drawn:
    """Traffic, visits or load: a daily shape with days of rest, moved by weather and incidents."""
    days, count = Days(dice, clock), len(clock)
    day, hours = days.of_row, HOUR / spacing
    detail, floor = min(dice.scale(3, 16), DAY / spacing / 2), dice.scale(0.02, 3)
    workday = cycle_shape(dice, detail)
    rest_day = np.roll(workday, int(dice.between(0, 60))) * dice.between(0.3, 1) + dice.between(0, 0.6) * cycle_shape(
        dice, 3
    )
    shapes = np.stack([each - each.min() for each in (workday, rest_day)])
    shapes = (shapes / shapes.mean(1, keepdims=True) + floor) * [[1], [dice.between(0.5, 1.1)]]
    own = dice.scale(0.01, 0.15) * np.stack([cycle_shape(dice, 4) + dice.rng.normal() for _ in range(7)])
    holiday = days.holiday * dice.between(0.4, 1)
    for _ in range(int(dice.scale(3, 30))):
        holiday = np.maximum(holiday, days.yearly_day(dice) * dice.between(0.4, 1.3))
    point = clock % DAY * shapes.shape[1] // DAY

    def pattern(resting: np.ndarray) -> np.ndarray:
        return (
            shapes[0, point] ** (1 - resting[day])
            * shapes[1, point] ** resting[day]
            * np.exp(own[days.weekday[day], point])
        )

    size = dice.scale(0.02, 0.3) / (1 + floor) ** 0.5
    weather = size * dice.scale(0.3, 3.5) * dice.wander(count, dice.scale(6, 80) * hours, True, dice.chance(0.5))
    weather *= 1 + dice.between(0, 0.6) * at_phase(cycle_shape(dice, 2), clock / DAY)
    moves = dice.scale(0.1, 3) * seasons(dice, clock, spacing) + _level(dice, clock, spacing, dice.scale(0.2, 4))
    moves += dice.scale(0.2, 1) * dice.wander(count, dice.scale(0.5, 8) * hours, True) + dice.scale(
        0.15, 1
    ) * dice.noise(count, True)
    moves += dice.scale(0.1, 0.8) * dice.wander(days.count, dice.scale(0.3, 10), True)[day]
    if dice.chance(0.4):  # a stock, such as a car park's: smooth through the day, and each day a little different
        moves = 0.3 * moves + dice.scale(0.3, 1.2) * dice.wander(count, dice.scale(3, 15) * hours, True, True)
    for _ in range(dice.rng.integers(0, 3)):  # busy and quiet spells of days or weeks
        moves += dice.scale(0.2, 1.5) * dice.drift(np.arange(count), dice.scale(2, 60) * DAY / spacing)
    for _ in range(2):
        drift = dice.drift(np.arange(count), dice.scale(5, 120) * DAY / spacing)
        moves += dice.scale(0.1, 0.8) * drift * at_phase(cycle_shape(dice, detail), clock / DAY)
    dips = dice.events(count, dice.scale(0.005, 0.1) * spacing / DAY, dice.scale(1, 12) * hours)
    jams = dice.events(count, dice.scale(0.1, 2) * spacing / DAY, dice.scale(0.2, 3) * hours) * dice.chance(0.3)
    upsets = np.log1p(dice.scale(0.3, 6) * jams) - np.tanh(0.3 * dips)
    values = pattern(np.maximum(days.weekend, holiday)) * np.exp(np.clip(size * moves + weather + upsets, -5, 5))
    told = np.maximum(days.weekend, (holiday > 0.5) * dice.chance(0.5))
    return values, pattern(told) * np.exp(weather * dice.between(0.4, 1))


def sales(dice: Dice, clock: np.ndarray, spacing: int) -> Drawn:
    """Counts with weekdays, promotions and a level that wanders."""
    days, count = Days(dice, clock), len(clock)
    week = dice.scale(0.05, 0.4) * dice.rng.normal(size=7)[days.weekday[days.of_row]]
    promoted = dice.wander(count // 7 + 2, dice.scale(0.5, 3))[
        np.arange(count) // int(dice.between(7, 15))
    ] > dice.between(0, 1.4)
    lift = promoted * dice.scale(0.2, 1.5) * dice.chance(0.8)
    moves = (
        week
        + lift * (1 + dice.between(0, 0.5) * dice.wander(count, 12))
        + dice.scale(0.02, 0.3) * seasons(dice, clock, spacing)
    )
    moves += _level(dice, clock, spacing, dice.scale(0.05, 0.5)) + dice.scale(0.03, 0.3) * dice.wander(
        count, dice.scale(1, 20)
    )
    moves += dice.rng.normal(0, 0.6) * days.holiday[days.of_row]
    evenness = dice.scale(1.5, 40)
    rate = dice.scale(0.3, 60) * np.exp(moves.clip(-5, 5)) * dice.rng.gamma(evenness, 1 / evenness, count)
    return dice.rng.poisson(rate).astype(float), np.exp(0.6 * week + lift * dice.between(0.5, 1.5))


def attention(dice: Dice, clock: np.ndarray, spacing: int) -> Drawn:
    """Page views, or their logarithm: seasons, sudden interest that fades, and a level that does not return."""
    days, count = Days(dice, clock), len(clock)
    weekday, season = days.weekday[days.of_row], seasons(dice, clock, spacing)
    busy = np.maximum(season, 0) * dice.between(0, 1)
    week = dice.scale(0.03, 0.2) * (dice.rng.normal(size=7)[weekday] + 2 * busy * dice.noise(7, True)[weekday])
    news = dice.scale(0.2, 1) * dice.events(count, dice.scale(0.005, 0.06) * (1 + 2 * busy), dice.scale(0.7, 4))
    moves = dice.scale(0.03, 0.7) * season + _level(dice, clock, spacing, dice.scale(0.1, 0.7)) + week + news
    moves += dice.scale(0.03, 0.2) * (dice.wander(count, dice.scale(0.5, 10), True) + 0.5 * dice.noise(count))
    return (moves + 8, week) if dice.chance(0.4) else (np.exp(moves.clip(-9, 9)), np.exp(week))


def economy(dice: Dice, clock: np.ndarray, spacing: int) -> Drawn:
    """Turnover or trips: a wandering level with spells of growth, a season in proportion, and sampling noise."""
    count, years = len(clock), spacing / YEAR
    growth = dice.rng.normal(0.02, 0.03) + dice.scale(0.005, 0.06) * dice.wander(count, dice.scale(1, 8) / years)
    season = dice.scale(0.02, 0.4) * seasons(dice, clock, spacing) * (spacing < YEAR)
    moves = np.cumsum(growth) * years + dice.scale(0.01, 0.12) * np.cumsum(dice.noise(count, True)) * years**0.5
    moves += season + dice.scale(0.01, 0.35) * dice.noise(count, dice.chance(0.3))
    return np.exp(moves.clip(-9, 9)), np.exp(season)


def climate(dice: Dice, clock: np.ndarray, spacing: int) -> Drawn:
    """Temperature or a concentration: a smooth, steady season, short-lived weather, and at times a steady rise."""
    count, years = len(clock), (clock - clock[0]) / YEAR
    season = at_phase(cycle_shape(dice, 1), clock / YEAR)
    season = season + dice.scale(0.03, 0.4) * at_phase(cycle_shape(dice, 4), clock / YEAR)
    weather = dice.wander(count, dice.scale(1, 25) * DAY / spacing, dice.chance(0.3)) + dice.between(
        0, 0.7
    ) * dice.noise(count)
    moves = dice.scale(0.08, 0.7) * weather + dice.scale(0.01, 0.2) * dice.drift(
        np.arange(count), dice.scale(0.2, 3) * YEAR / spacing
    )
    rise = dice.scale(0.05, 1.5) * years * (1 + dice.between(0, 0.02) * years) * dice.chance(0.3)
    return season + moves + rise + dice.scale(2, 100) * dice.chance(0.8), season


def _level(dice: Dice, clock: np.ndarray, spacing: int, yearly_move: float) -> np.ndarray:
    walk = np.cumsum(dice.noise(len(clock), True)) * (spacing / YEAR) ** 0.5
    return yearly_move * (walk + dice.rng.normal(0, 0.3) * (clock - clock[0]) / YEAR)


# trade: (how often it is drawn, its spacings, its shortest and longest history)
_TRADES: dict[Callable[[Dice, np.ndarray, int], Drawn], tuple[float, list[int], float, float]] = {
    demand: (
        0.44,
        [5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, 30 * MINUTE, HOUR, HOUR, HOUR, HOUR],
        4 * WEEK,
        8 * YEAR,
    ),
    sales: (0.14, [DAY], 20 * WEEK, 6 * YEAR),
    attention: (0.14, [DAY], YEAR, 10 * YEAR),
    economy: (0.14, [WEEK, MONTH, MONTH, 3 * MONTH, 3 * MONTH, YEAR], 4 * YEAR, 30 * YEAR),
    climate: (0.14, [DAY, DAY, WEEK, 2 * WEEK, MONTH, MONTH], 3 * YEAR, 14 * YEAR),
}


def draw_trade(dice: Dice) -> tuple[Family, Callable[[], tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """A family of one trade, and a way to draw its series."""
    trade = list(_TRADES)[dice.rng.choice(len(_TRADES), p=[share for share, *_ in _TRADES.values()])]
    _, spacings, shortest, longest = _TRADES[trade]
    spacing = int(dice.rng.choice(spacings))
    rows = int(
        np.clip(
            dice.scale(shortest, longest) / spacing, dice.between(12, 40), min(36_000, 36_000 * spacing // HOUR + 6000)
        )
    )
    horizon = dice.scale(3 * HOUR, 4 * DAY) if spacing < DAY else dice.scale(7, 100) * DAY * (spacing / DAY) ** 0.6
    guided = dice.chance(0.45 if trade is demand else 0.55 if trade is sales else 0)
    family = Family(spacing, rows, max(round(horizon / spacing), 2), True, 0, guided)

    def draw() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        clock = (int(dice.between(4e8, 1.7e9)) * SECOND // spacing + np.arange(rows)) * spacing
        if dice.chance(0.5 if trade is climate else 0.15) and spacing != DAY:
            clock = clock + (dice.rng.uniform(-1, 1, rows) * dice.scale(0.05, 0.49) * spacing).astype(np.int64)
        values, expected = trade(dice, clock, spacing)
        return as_read(dice, family, clock, values, expected * values.mean() / expected.mean() if guided else expected)

    return family, draw
