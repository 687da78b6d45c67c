"""Synthetic series of what people do, each in the proportions that are usual for its trade."""

import numpy as np

from chronocli.series.spans import WEEK, YEAR
from pretraining.synthetic.calendar import Drawn, Timeline
from pretraining.synthetic.processes import Random
from pretraining.synthetic.shapes import at_phase, cycle_shape, level, long_memory, reshaping, seasons, volatility


def demand(random: Random, timeline: Timeline) -> Drawn:
    """Traffic, visits or load: a daily shape with days of rest, moved by weather and incidents."""
    process, days, hour = timeline.process, timeline.days, timeline.hour
    detail, floor = min(random.scale(3, 16), timeline.day / 2), random.scale(0.02, 3)
    holiday = days.holiday * random.between(0.4, 1)
    for _ in range(int(random.scale(3, 25))):
        holiday = np.maximum(holiday, days.yearly_day() * random.between(0.4, 1.3))
    holiday = np.maximum(holiday, days.terms(0.06) * random.between(0.2, 0.8) * random.chance(0.4))
    working, resting = _week(random, timeline, detail, floor)

    size = random.scale(0.015, 0.3) / (1 + floor) ** 0.5
    weather = size * random.scale(0.3, 3.5) * timeline.known.ar1(random.scale(6, 80) * hour, True, random.chance(0.5))
    weather *= 1 + random.between(0, 0.6) * at_phase(cycle_shape(random, 2), timeline.time_of_day)
    moves = _brief_moves(random, timeline) + _lasting_moves(random, timeline, detail)
    dips = process.events(random.scale(0.005, 0.1) / timeline.day, random.scale(1, 12) * hour)
    upsets = -np.tanh(random.scale(0.05, 0.4) * dips)
    if random.chance(0.3):
        jam = random.scale(0.3, 6)
        upsets += np.log1p(jam * process.events(random.scale(0.1, 2) / timeline.day, random.scale(0.2, 3) * hour))

    # A day of rest may begin the evening before, and its habits run into the next night.
    day = (days.of_point + timeline.time_of_day - random.between(0.3, 0.65)).clip(0, days.count - 1)
    day = np.floor(day) + np.clip((day % 1 - 0.5) * random.scale(2, 12) + 0.5, 0, 1)
    rest, told = (
        np.interp(day, np.arange(days.count), np.maximum(days.weekend, each))
        for each in (holiday, (holiday > 0.5) * random.chance(0.5))
    )
    values = np.exp(working + rest * resting + np.clip(size * moves + weather + upsets, -5, 5))
    return values, np.exp(working + told * resting + weather * random.between(0.4, 1))


def _brief_moves(random: Random, timeline: Timeline) -> np.ndarray:
    process, hour = timeline.process, timeline.hour
    moves = random.scale(0.2, 1) * process.ar1(random.scale(0.5, 8) * hour, True, random.chance(0.3))
    moves += random.scale(0.08, 1) * process.noise(True)
    moves += random.scale(0.1, 0.8) * timeline.daily.ar1(random.scale(0.3, 10), True)
    if random.chance(0.35):  # a stock, such as a car park's: smooth through the day, and each day a little different
        moves = 0.3 * moves + random.scale(0.3, 1.2) * process.ar1(random.scale(3, 15) * hour, True, True)
    return moves * volatility(random, process, 6 * hour, 30 * timeline.day) ** 0.6


def _lasting_moves(random: Random, timeline: Timeline, detail: float) -> np.ndarray:
    moves = random.scale(0.1, 3) * seasons(random, timeline) + random.scale(0.2, 4) * level(random, timeline)
    for _ in random.times(0, 2):  # busy and quiet spells of days or weeks
        moves += random.scale(0.2, 1.5) * timeline.process.ar1(random.scale(2, 60) * timeline.day, True)
    moves += random.scale(0.15, 1.2) * reshaping(random, timeline, detail)
    if random.chance(0.4):
        size, memory = random.scale(0.15, 0.8), random.scale(0.5, 4) * timeline.hour
        moves += size * timeline.process.seasonal_ar(memory, round(timeline.day) * (7 if random.chance(0.4) else 1))
    odd = (np.abs(timeline.daily.ar1(random.scale(0.3, 2))) - random.between(1.3, 2.6)).clip(
        0
    )  # a fair, a match, a strike
    return moves + random.scale(1, 6) * odd * (reshaping(random, timeline, 3) + random.rng.normal(-0.4, 0.5))


def _week(random: Random, timeline: Timeline, detail: float, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The log of a working day's pattern, and what a day of rest adds to it."""
    workday = cycle_shape(random, detail)
    rest_day = np.roll(workday, int(random.between(0, 60))) * random.between(0.3, 1) + random.between(
        0, 0.6
    ) * cycle_shape(random, 3)
    working, resting = (np.log((each - each.min()) / -each.min() + floor) for each in (workday, rest_day))
    resting = (resting - working + np.log(random.between(0.4, 1.15))) * (
        1 if random.chance(0.85) else random.between(0, 0.3)
    )
    turns = timeline.time_of_day + random.scale(0.001, 0.02) * np.sin(
        2 * np.pi * (timeline.years + random.between(0, 1))
    )
    week = np.fft.irfft(np.fft.rfft(random.noise(720))[:30] / np.hypot(1, np.arange(30) / random.scale(2, 15)), 720)
    own = random.scale(0.01, 0.15) * at_phase(week / week.std(), timeline.clock % WEEK / WEEK)
    return at_phase(working, turns) + own, at_phase(resting, turns)


def sales(random: Random, timeline: Timeline) -> Drawn:
    """Counts with weekdays, promotions and a level that wanders."""
    process, days = timeline.process, timeline.days
    week = random.scale(0.05, 0.4) * random.noise(7)[timeline.weekday]
    offers = process.by(process.step // int(random.between(7, 15)))
    promoted = (offers.fixed if timeline.known_covariates else offers).ar1(random.scale(0.5, 3)) > random.between(
        0, 1.4
    )
    if random.chance(0.15):  # in turn, as a chain's flyers are
        promoted = process.step // 7 % random.rng.integers(2, 5) == 0
    lift = promoted * random.scale(0.2, 1.5) * random.chance(0.8)
    moves = (
        week
        + lift * (1 + random.between(0, 0.5) * process.ar1(12))
        + random.scale(0.02, 0.3) * seasons(random, timeline)
    )
    moves += random.scale(0.05, 0.5) * level(random, timeline) + random.scale(0.03, 0.3) * process.ar1(
        random.scale(1, 20)
    )
    moves += (
        random.rng.normal(0, 0.6) * days.holiday + random.scale(0.1, 1) * random.chance(0.3) * days.yearly_peak()
    )[days.of_point]
    if random.chance(0.15):
        moves += random.scale(0.1, 1) * days.paydays()[days.of_point]
    evenness = random.scale(0.8, 80)
    rate = random.scale(0.3, 100) * np.exp(moves.clip(-5, 5)) * random.rng.gamma(evenness, 1 / evenness, len(process))
    return random.rng.poisson(rate).astype(float), np.exp(0.6 * week + lift * random.between(0.5, 1.5))


def business(random: Random, timeline: Timeline) -> Drawn:
    """A day's passengers, output or power: a firm weekly pattern, with holidays and closures that end."""
    process, days, day = timeline.process, timeline.days, timeline.days.of_point
    depth = random.scale(0.05, 1.5) * random.sign(0.85)
    closed = days.terms(0.1)[day] * random.between(0.3, 1.2) * random.chance(0.5)
    closed += np.tanh(2 * process.spells(random.scale(0.002, 0.02), random.scale(2, 15))) * random.chance(0.4)
    week = random.scale(0.02, 0.25) * depth * random.noise(7)[timeline.weekday]
    rest = np.maximum(days.weekend, days.holiday * random.between(0.5, 1.1))[day]
    size = random.scale(0.01, 0.2)
    weather = size * random.scale(0.3, 2) * timeline.known.ar1(random.scale(1, 8), True, random.chance(0.4))
    moves = long_memory(random, process, 0.3, 100, random.between(-0.25, 0.2)) * (1 + random.between(0, 1.5) * rest)
    moves += random.scale(0.3, 4) * seasons(random, timeline) + random.scale(0.2, 3) * level(random, timeline)
    moves += random.scale(0.1, 2) * process.ar1(random.scale(20, 300)) * days.weekend[day]
    if random.chance(0.2):
        moves += random.scale(1, 15) * days.paydays()[day]
    values = np.exp(np.clip(week - depth * np.maximum(rest, closed) + size * moves + weather, -6, 6))
    return values, np.exp(
        week - depth * (rest if random.chance(0.5) else days.weekend[day]) + weather * random.between(0.4, 1)
    )


def payments(random: Random, timeline: Timeline) -> Drawn:
    """A steady day's takings, which paydays and month ends lift far above the noise."""
    process, days = timeline.process, timeline.days
    marked = days.paydays() if random.chance(0.4) else (days.paydays() + days.paydays() * random.chance(0.5) >= 1)
    lift = random.scale(2, 40) * marked[days.of_point] * np.exp(random.scale(0.01, 0.2) * process.noise())
    moves = process.noise(random.chance(0.3)) + random.scale(0.05, 2) * process.ar1(random.scale(1, 200))
    week = random.scale(0.3, 5) * random.noise(7)[timeline.weekday] * random.chance(0.5)
    return random.scale(10, 200) + lift + moves + week, week


def attention(random: Random, timeline: Timeline) -> Drawn:
    """Page views, or their logarithm: seasons, sudden interest that fades, and a level that does not return."""
    process, season = timeline.process, seasons(random, timeline)
    busy = np.maximum(season, 0) * random.between(0, 1)
    week = random.scale(0.03, 0.2) * (
        random.noise(7)[timeline.weekday] + 2 * busy * random.noise(7, True)[timeline.weekday]
    )
    news = random.scale(0.2, 1) * process.events(random.scale(0.005, 0.06), random.scale(0.7, 4)) * (1 + busy)
    news = np.log1p(2 * news + random.scale(0.1, 2) * process.events(random.scale(0.001, 0.01), random.scale(4, 30)))
    for _ in random.times(1, 2) if random.chance(0.35) else ():
        news += np.log1p(random.scale(0.5, 40) * timeline.days.yearly_peak())[timeline.days.of_point]
    moves = random.scale(0.03, 0.7) * season + random.scale(0.1, 0.7) * level(random, timeline) + week + news
    moves += random.scale(0.03, 0.2) * (process.ar1(random.scale(0.5, 10), True) + 0.5 * process.noise())
    return (moves + 8, week) if random.chance(0.3) else (np.exp(moves.clip(-9, 9)), np.exp(week))


def economy(random: Random, timeline: Timeline) -> Drawn:
    """Turnover or trips: a wandering level with spells of growth, a season in proportion, and sampling noise."""
    process, year = timeline.process, timeline.year
    growth = random.rng.normal(0.02, 0.025) * random.scale(0.7, 2.5) + random.scale(0.005, 0.06) * process.fixed.ar1(
        random.scale(0.5, 8) * year
    )
    season = random.scale(0.01, 0.4) * seasons(random, timeline) * (timeline.spacing < YEAR) * random.chance(0.85)
    if timeline.spacing == WEEK and random.chance(0.5):
        peaks = np.convolve(timeline.days.yearly_peak() + timeline.days.yearly_peak(), np.ones(7), "same")
        season += np.log1p(random.scale(0.02, 0.4) * peaks)[timeline.days.of_point]
    steady = random.scale(0.15, 1) if random.chance(0.4) else 1
    moves = random.scale(0.015, 0.17) * process.walk(True) / year**0.5 + random.scale(0.007, 0.35) * process.noise(
        random.chance(0.3)
    )
    if random.chance(0.5):
        moves += random.scale(0.01, 0.1) * process.ar1(random.scale(0.1, 3) * year, True, random.chance(0.6))
    moves = steady * moves + season + np.cumsum(growth[: process.rows])[process.step] / year
    return np.exp(moves.clip(-9, 9)), np.exp(season)


def price(random: Random, timeline: Timeline) -> Drawn:
    """A market's walk, with calm and stormy spells, or a posted price that follows one."""
    process, size = timeline.process, random.scale(0.04, 0.5)
    moves = random.noise(process.rows, True) * volatility(random, process, 10, 300)[: process.rows] / timeline.year**0.5
    moves = np.convolve(moves, random.between(0, 0.7) ** np.arange(9))[: process.rows] if random.chance(0.3) else moves
    moves = size * (
        np.cumsum(moves)[process.step] + 0.6 * level(random, timeline) + random.between(-0.1, 0.5) * timeline.years
    )
    values = np.exp(moves.clip(-9, 9))
    return values, np.ones(len(process))
