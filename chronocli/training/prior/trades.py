"""Synthetic series of what people do, each in the proportions that are usual for its trade."""

import numpy as np

from chronocli.series.spans import WEEK, YEAR
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.scene import Drawn, Scene
from chronocli.training.prior.shapes import at_phase, cycle_shape, level, long_memory, reshaping, seasons, unrest


def demand(dice: Dice, scene: Scene) -> Drawn:
    """Traffic, visits or load: a daily shape with days of rest, moved by weather and incidents."""
    course, days, hour = scene.course, scene.days, scene.hour
    detail, floor = min(dice.scale(3, 16), scene.day / 2), dice.scale(0.02, 3)
    holiday = days.holiday * dice.between(0.4, 1)
    for _ in range(int(dice.scale(3, 25))):
        holiday = np.maximum(holiday, days.yearly_day() * dice.between(0.4, 1.3))
    holiday = np.maximum(holiday, days.terms(0.06) * dice.between(0.2, 0.8) * dice.chance(0.4))
    working, resting = _week(dice, scene, detail, floor)

    size = dice.scale(0.015, 0.3) / (1 + floor) ** 0.5
    weather = size * dice.scale(0.3, 3.5) * scene.known.wander(dice.scale(6, 80) * hour, True, dice.chance(0.5))
    weather *= 1 + dice.between(0, 0.6) * at_phase(cycle_shape(dice, 2), scene.time_of_day)
    moves = _brief_moves(dice, scene) + _lasting_moves(dice, scene, detail)
    dips = course.events(dice.scale(0.005, 0.1) / scene.day, dice.scale(1, 12) * hour)
    upsets = -np.tanh(dice.scale(0.05, 0.4) * dips)
    if dice.chance(0.3):
        jam = dice.scale(0.3, 6)
        upsets += np.log1p(jam * course.events(dice.scale(0.1, 2) / scene.day, dice.scale(0.2, 3) * hour))

    # A day of rest may begin the evening before, and its habits run into the next night.
    day = (days.of_point + scene.time_of_day - dice.between(0.3, 0.65)).clip(0, days.count - 1)
    day = np.floor(day) + np.clip((day % 1 - 0.5) * dice.scale(2, 12) + 0.5, 0, 1)
    rest, told = (
        np.interp(day, np.arange(days.count), np.maximum(days.weekend, each))
        for each in (holiday, (holiday > 0.5) * dice.chance(0.5))
    )
    values = np.exp(working + rest * resting + np.clip(size * moves + weather + upsets, -5, 5))
    return values, np.exp(working + told * resting + weather * dice.between(0.4, 1))


def _brief_moves(dice: Dice, scene: Scene) -> np.ndarray:
    course, hour = scene.course, scene.hour
    moves = dice.scale(0.2, 1) * course.wander(dice.scale(0.5, 8) * hour, True, dice.chance(0.3))
    moves += dice.scale(0.08, 1) * course.noise(True)
    moves += dice.scale(0.1, 0.8) * scene.daily.wander(dice.scale(0.3, 10), True)
    if dice.chance(0.35):  # a stock, such as a car park's: smooth through the day, and each day a little different
        moves = 0.3 * moves + dice.scale(0.3, 1.2) * course.wander(dice.scale(3, 15) * hour, True, True)
    return moves * unrest(dice, course, 6 * hour, 30 * scene.day) ** 0.6


def _lasting_moves(dice: Dice, scene: Scene, detail: float) -> np.ndarray:
    moves = dice.scale(0.1, 3) * seasons(dice, scene) + dice.scale(0.2, 4) * level(dice, scene)
    for _ in dice.times(0, 2):  # busy and quiet spells of days or weeks
        moves += dice.scale(0.2, 1.5) * scene.course.wander(dice.scale(2, 60) * scene.day, True)
    moves += dice.scale(0.15, 1.2) * reshaping(dice, scene, detail)
    if dice.chance(0.4):
        size, memory = dice.scale(0.15, 0.8), dice.scale(0.5, 4) * scene.hour
        moves += size * scene.course.echo(memory, round(scene.day) * (7 if dice.chance(0.4) else 1))
    odd = (np.abs(scene.daily.wander(dice.scale(0.3, 2))) - dice.between(1.3, 2.6)).clip(0)  # a fair, a match, a strike
    return moves + dice.scale(1, 6) * odd * (reshaping(dice, scene, 3) + dice.rng.normal(-0.4, 0.5))


def _week(dice: Dice, scene: Scene, detail: float, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The log of a working day's pattern, and what a day of rest adds to it."""
    workday = cycle_shape(dice, detail)
    rest_day = np.roll(workday, int(dice.between(0, 60))) * dice.between(0.3, 1) + dice.between(0, 0.6) * cycle_shape(
        dice, 3
    )
    working, resting = (np.log((each - each.min()) / -each.min() + floor) for each in (workday, rest_day))
    resting = (resting - working + np.log(dice.between(0.4, 1.15))) * (1 if dice.chance(0.85) else dice.between(0, 0.3))
    turns = scene.time_of_day + dice.scale(0.001, 0.02) * np.sin(2 * np.pi * (scene.years + dice.between(0, 1)))
    week = np.fft.irfft(np.fft.rfft(dice.noise(720))[:30] / np.hypot(1, np.arange(30) / dice.scale(2, 15)), 720)
    own = dice.scale(0.01, 0.15) * at_phase(week / week.std(), scene.clock % WEEK / WEEK)
    return at_phase(working, turns) + own, at_phase(resting, turns)


def sales(dice: Dice, scene: Scene) -> Drawn:
    """Counts with weekdays, promotions and a level that wanders."""
    course, days = scene.course, scene.days
    week = dice.scale(0.05, 0.4) * dice.noise(7)[scene.weekday]
    offers = course.by(course.step // int(dice.between(7, 15)))
    promoted = (offers.fixed if scene.guided else offers).wander(dice.scale(0.5, 3)) > dice.between(0, 1.4)
    if dice.chance(0.15):  # in turn, as a chain's flyers are
        promoted = course.step // 7 % dice.rng.integers(2, 5) == 0
    lift = promoted * dice.scale(0.2, 1.5) * dice.chance(0.8)
    moves = week + lift * (1 + dice.between(0, 0.5) * course.wander(12)) + dice.scale(0.02, 0.3) * seasons(dice, scene)
    moves += dice.scale(0.05, 0.5) * level(dice, scene) + dice.scale(0.03, 0.3) * course.wander(dice.scale(1, 20))
    moves += (dice.rng.normal(0, 0.6) * days.holiday + dice.scale(0.1, 1) * dice.chance(0.3) * days.yearly_peak())[
        days.of_point
    ]
    if dice.chance(0.15):
        moves += dice.scale(0.1, 1) * days.paydays()[days.of_point]
    evenness = dice.scale(0.8, 80)
    rate = dice.scale(0.3, 100) * np.exp(moves.clip(-5, 5)) * dice.rng.gamma(evenness, 1 / evenness, len(course))
    return dice.rng.poisson(rate).astype(float), np.exp(0.6 * week + lift * dice.between(0.5, 1.5))


def business(dice: Dice, scene: Scene) -> Drawn:
    """A day's passengers, output or power: a firm weekly pattern, with holidays and closures that end."""
    course, days, day = scene.course, scene.days, scene.days.of_point
    depth = dice.scale(0.05, 1.5) * dice.sign(0.85)
    closed = days.terms(0.1)[day] * dice.between(0.3, 1.2) * dice.chance(0.5)
    closed += np.tanh(2 * course.spells(dice.scale(0.002, 0.02), dice.scale(2, 15))) * dice.chance(0.4)
    week = dice.scale(0.02, 0.25) * depth * dice.noise(7)[scene.weekday]
    rest = np.maximum(days.weekend, days.holiday * dice.between(0.5, 1.1))[day]
    size = dice.scale(0.01, 0.2)
    weather = size * dice.scale(0.3, 2) * scene.known.wander(dice.scale(1, 8), True, dice.chance(0.4))
    moves = long_memory(dice, course, 0.3, 100, dice.between(-0.25, 0.2)) * (1 + dice.between(0, 1.5) * rest)
    moves += dice.scale(0.3, 4) * seasons(dice, scene) + dice.scale(0.2, 3) * level(dice, scene)
    moves += dice.scale(0.1, 2) * course.wander(dice.scale(20, 300)) * days.weekend[day]
    if dice.chance(0.2):
        moves += dice.scale(1, 15) * days.paydays()[day]
    values = np.exp(np.clip(week - depth * np.maximum(rest, closed) + size * moves + weather, -6, 6))
    return values, np.exp(
        week - depth * (rest if dice.chance(0.5) else days.weekend[day]) + weather * dice.between(0.4, 1)
    )


def payments(dice: Dice, scene: Scene) -> Drawn:
    """A steady day's takings, which paydays and month ends lift far above the noise."""
    course, days = scene.course, scene.days
    marked = days.paydays() if dice.chance(0.4) else (days.paydays() + days.paydays() * dice.chance(0.5) >= 1)
    lift = dice.scale(2, 40) * marked[days.of_point] * np.exp(dice.scale(0.01, 0.2) * course.noise())
    moves = course.noise(dice.chance(0.3)) + dice.scale(0.05, 2) * course.wander(dice.scale(1, 200))
    week = dice.scale(0.3, 5) * dice.noise(7)[scene.weekday] * dice.chance(0.5)
    return dice.scale(10, 200) + lift + moves + week, week


def attention(dice: Dice, scene: Scene) -> Drawn:
    """Page views, or their logarithm: seasons, sudden interest that fades, and a level that does not return."""
    course, season = scene.course, seasons(dice, scene)
    busy = np.maximum(season, 0) * dice.between(0, 1)
    week = dice.scale(0.03, 0.2) * (dice.noise(7)[scene.weekday] + 2 * busy * dice.noise(7, True)[scene.weekday])
    news = dice.scale(0.2, 1) * course.events(dice.scale(0.005, 0.06), dice.scale(0.7, 4)) * (1 + busy)
    news = np.log1p(2 * news + dice.scale(0.1, 2) * course.events(dice.scale(0.001, 0.01), dice.scale(4, 30)))
    for _ in dice.times(1, 2) if dice.chance(0.35) else ():
        news += np.log1p(dice.scale(0.5, 40) * scene.days.yearly_peak())[scene.days.of_point]
    moves = dice.scale(0.03, 0.7) * season + dice.scale(0.1, 0.7) * level(dice, scene) + week + news
    moves += dice.scale(0.03, 0.2) * (course.wander(dice.scale(0.5, 10), True) + 0.5 * course.noise())
    return (moves + 8, week) if dice.chance(0.3) else (np.exp(moves.clip(-9, 9)), np.exp(week))


def economy(dice: Dice, scene: Scene) -> Drawn:
    """Turnover or trips: a wandering level with spells of growth, a season in proportion, and sampling noise."""
    course, year = scene.course, scene.year
    growth = dice.rng.normal(0.02, 0.025) * dice.scale(0.7, 2.5) + dice.scale(0.005, 0.06) * course.fixed.wander(
        dice.scale(0.5, 8) * year
    )
    season = dice.scale(0.01, 0.4) * seasons(dice, scene) * (scene.spacing < YEAR) * dice.chance(0.85)
    if scene.spacing == WEEK and dice.chance(0.5):
        peaks = np.convolve(scene.days.yearly_peak() + scene.days.yearly_peak(), np.ones(7), "same")
        season += np.log1p(dice.scale(0.02, 0.4) * peaks)[scene.days.of_point]
    steady = dice.scale(0.15, 1) if dice.chance(0.4) else 1
    moves = dice.scale(0.015, 0.17) * course.walk(True) / year**0.5 + dice.scale(0.007, 0.35) * course.noise(
        dice.chance(0.3)
    )
    if dice.chance(0.5):
        moves += dice.scale(0.01, 0.1) * course.wander(dice.scale(0.1, 3) * year, True, dice.chance(0.6))
    moves = steady * moves + season + np.cumsum(growth[: course.rows])[course.step] / year
    return np.exp(moves.clip(-9, 9)), np.exp(season)


def price(dice: Dice, scene: Scene) -> Drawn:
    """A market's walk, with calm and stormy spells, or a posted price that follows one."""
    course, size = scene.course, dice.scale(0.04, 0.5)
    moves = dice.noise(course.rows, True) * unrest(dice, course, 10, 300)[: course.rows] / scene.year**0.5
    moves = np.convolve(moves, dice.between(0, 0.7) ** np.arange(9))[: course.rows] if dice.chance(0.3) else moves
    moves = size * (np.cumsum(moves)[course.step] + 0.6 * level(dice, scene) + dice.between(-0.1, 0.5) * scene.years)
    values = np.exp(moves.clip(-9, 9))
    return values, np.ones(len(course))
