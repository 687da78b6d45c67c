"""Synthetic series of what instruments read: weather, air, meters and machines."""

import numpy as np

from chronocli.series.spans import YEAR
from pretraining.synthetic.calendar import Drawn, Timeline
from pretraining.synthetic.processes import Random
from pretraining.synthetic.shapes import (
    at_phase,
    bump,
    cycle_shape,
    long_memory,
    reshaping,
    seasons,
    sunshine,
    volatility,
    warmth,
    window,
)


def climate(random: Random, timeline: Timeline) -> Drawn:
    """Temperature or a concentration: a smooth, steady season, short-lived weather, and at times a steady rise."""
    process, years = timeline.process, timeline.years
    season = at_phase(cycle_shape(random, 1), timeline.clock / YEAR)
    season = season + random.scale(0.03, 0.4) * at_phase(cycle_shape(random, 4), timeline.clock / YEAR)
    weather = process.ar1(random.scale(1, 25) * timeline.day, random.chance(0.3), random.chance(0.3))
    weather = (weather + random.between(0, 0.7) * process.noise()) * np.exp(random.between(-0.3, 0.3) * season)
    moves = random.scale(0.08, 2 if random.chance(0.4) else 0.7) * weather
    moves += random.scale(0.01, 0.5 if random.chance(0.4) else 0.2) * process.ar1(random.scale(0.2, 3) * timeline.year)
    if random.chance(0.3):
        return season + moves + random.scale(0.05, 1.5) * years * (1 + random.between(0, 0.02) * years) + 100, season
    values = season + moves
    if random.chance(0.25):
        return np.exp(values / values.std() * random.scale(0.15, 0.8) * random.sign()), season
    return values + random.scale(2, 100) * random.chance(0.8), season


def survey(random: Random, timeline: Timeline) -> Drawn:
    """Samples of a river or a field: a skewed amount, with wet and dry years, and floods or blooms in season."""
    process, season = timeline.process, seasons(random, timeline)
    moves = random.scale(0.1, 2) * season + process.ar1(random.scale(3, 60) * timeline.day, True)
    moves += random.scale(0.15, 1.5) * process.ar1(random.scale(0.3, 4) * timeline.year, True)
    floods = process.events(random.scale(0.3, 3) / timeline.year, random.scale(5, 70) * timeline.day)
    moves += (
        random.scale(0.5, 3)
        * random.sign(0.75)
        * floods
        * np.exp(random.between(-0.7, 0.7) * season)
        * random.chance(0.6)
    )
    return np.exp(np.clip(random.scale(0.05, 1) * moves / (moves.std() + 1e-9), -6, 6)), season


def weather(random: Random, timeline: Timeline) -> Drawn:
    """Temperature, humidity or wind, outdoors or in: fronts that pass, and a daily swing that clouds damp."""
    process, hour, day = timeline.process, timeline.hour, timeline.day
    fronts = timeline.known.ar1(random.scale(0.7, 8) * day, True, random.chance(0.7))
    clear = random.between(0.3, 1.5) * (process.ar1(random.scale(0.3, 4) * day) + random.between(-0.7, 0.7) * fronts)
    strength = 2 / (1 + np.exp(-clear)) * np.exp(random.between(0, 0.5) * process.drift(random.scale(10, 100) * day))
    swing = warmth(random) * random.sign() + random.between(0, 0.5) * cycle_shape(random, 4) * random.chance(0.5)
    swing = (
        at_phase(swing + random.between(-0.5, 1), timeline.time_of_day) * random.scale(0.1, 2.5) * random.chance(0.88)
    )
    small = random.scale(0.15, 1) * long_memory(
        random, process, random.scale(0.3, 2) * hour, day, random.between(0.1, 0.55)
    )
    small += random.scale(0.005, 0.2) * process.noise(random.chance(0.5))
    small *= volatility(random, process, 3 * hour, 10 * day) * np.exp(
        random.between(0, 0.4) * at_phase(warmth(random), timeline.time_of_day)
    )
    if random.chance(0.35):  # a shower, an open window, a heater
        rises = process.events(random.scale(0.1, 2) / day, random.scale(0.5, 12) * hour)
        small += random.scale(0.2, 2) * random.sign() * rises
    slow = random.scale(0.2, 2) * process.ar1(random.scale(8, 100) * day) + random.scale(0.3, 3) * seasons(
        random, timeline
    )
    both = np.stack([fronts + strength * swing + small + slow, fronts * random.between(0.5, 1) + swing + slow.mean()])
    both, kind = (both - both[0].mean()) / both[0].std(), random.between(0, 1)
    if kind < 0.15:
        both = 1 / (1 + np.exp(-both * random.between(0.7, 2) + random.between(-1.5, 1.5)))
    elif kind < 0.3:
        both = np.logaddexp(0, 2 * both + random.between(0, 3))
    else:
        both += random.scale(1, 20)
    return both[0], both[1]


def air(random: Random, timeline: Timeline) -> Drawn:
    """A pollutant: the rush hours that emit it, times the weather that lets it build up."""
    process, hour, days = timeline.process, timeline.hour, timeline.days
    rush = at_phase(cycle_shape(random, min(random.scale(3, 10), timeline.day / 2)), timeline.time_of_day)
    rest = np.maximum(days.weekend * random.noise(7).clip(-1, 1)[days.weekday] / 4 + days.weekend, days.holiday)[
        days.of_point
    ]
    emitted = random.scale(0.05, 0.6) * (rush - random.between(0, 0.6) * rest * (rush + 1.5))
    stale = random.scale(0.1, 0.5) * timeline.known.ar1(random.scale(5, 50) * hour, True)
    moves = random.scale(0.2, 0.6) * long_memory(
        random, process, hour, random.scale(3, 30) * timeline.day, random.between(-0.15, 0.2)
    )
    moves += random.scale(0.03, 0.25) * reshaping(random, timeline, 4) + random.scale(0.05, 0.3) * seasons(
        random, timeline
    )
    moves += random.scale(0.01, 0.15) * process.noise(True)
    bend = random.between(-0.1, 0.7) + 1e-3  # from log-normal toward plain
    values, expected = (
        (1 + bend * each.clip(-4, 4)).clip(0) ** (1 / bend) for each in (emitted + stale + moves, emitted + stale)
    )
    return values, expected


def meter(random: Random, timeline: Timeline) -> Drawn:
    """Power or water: a base, and loads that each keep their hours and run on some days. The sun may offset them."""
    process, hour, day = timeline.process, timeline.hour, timeline.day
    values, expected = np.zeros((2, len(process)))
    for _ in random.times(1, 4):
        drawn, usual = _load(random, timeline)
        size = random.scale(0.15, 1)
        values, expected = values + size * drawn, expected + size * usual
    base = random.scale(0.05, 2)
    moves = random.scale(0.02, 0.25) * long_memory(random, process, 0.5 * hour, 30 * day, random.between(-0.2, 0.3))
    if random.chance(0.4):
        moves += random.scale(0.05, 0.4) * random.noise(4)[process.regimes(random.scale(1, 30) * day, 4)]
    values = base * np.exp(moves) + values * np.exp(random.scale(0.02, 0.4) * process.ar1(random.scale(0.2, 3) * hour))
    if random.chance(0.3):
        uses = process.events(random.scale(0.5, 8) / day, random.scale(0.1, 2) * hour)
        values += random.scale(0.1, 2) * uses * (0.2 + expected / (expected.mean() + 1e-9)) * expected.mean()
    if random.chance(0.3):
        clouds = timeline.known.ar1(random.scale(0.3, 4) * day) + random.between(0.1, 0.6) * process.ar1(hour, True)
        sun = (
            at_phase(sunshine(random), timeline.time_of_day)
            * np.exp(0.3 * process.drift(40 * day))
            * random.scale(0.5, 5)
        )
        sun /= 1 + np.exp(random.between(1, 3) * clouds - random.between(0, 2))
        return (
            (sun, sun * np.exp(0.3 * timeline.known.ar1(hour)))
            if random.chance(0.4)
            else (values - sun, base + expected - 0.7 * sun)
        )
    return values, base + expected


def _load(random: Random, timeline: Timeline) -> Drawn:
    days, middle = timeline.days, random.between(0, 1)
    hours = (
        window(middle, random.scale(0.08, 0.7), random.scale(15, 200))
        if random.chance(0.65)
        else bump(middle, random.scale(0.03, 0.2))
    )
    late = random.scale(0.002, 0.04) * timeline.daily.ar1(random.scale(0.2, 60), True)
    weekly = np.ones(days.count)
    if random.chance(0.6):
        weekly = 1 - random.between(0.3, 1.3) * (days.weekend | days.holiday) * random.sign(0.85)
        weekly = weekly.clip(0) * np.exp(random.scale(0.02, 0.6) * random.noise(7))[days.weekday]
    usual = weekly[days.of_point] * at_phase(hours, timeline.time_of_day + late)
    use = timeline.daily.ar1(random.scale(0.3, 6), True) + random.scale(0.2, 2) * timeline.daily.ar1(
        random.scale(6, 100)
    )
    if random.chance(0.4):
        return usual / (
            1 + np.exp(np.clip(random.scale(1, 10) * (use - random.between(-0.5, 2.5)), -30, 30))
        ), 0.7 * usual
    return usual * np.exp(random.scale(0.03, 0.4) * use), usual


def machine(random: Random, timeline: Timeline) -> Drawn:
    """A process that keeps no calendar: set points, excursions that return, swings, and a sensor's noise."""
    process, pace = timeline.process, random.scale(3, 300)
    values = random.scale(0.1, 1) * long_memory(
        random, process, pace / random.scale(1, 20), pace * random.scale(1, 20), random.between(0, 0.5)
    )
    if random.chance(0.4):
        values += random.scale(0.3, 3) * random.noise(4)[process.regimes(pace * random.scale(0.5, 10), 4)]
    if random.chance(0.4):
        away = process.ar1(pace * random.scale(0.3, 3), True, True) - random.between(0, 2)
        values += random.sign() * random.scale(0.3, 3) * np.logaddexp(0, 4 * away) / 2
    if random.chance(0.4):
        values += (
            random.sign(0.7)
            * random.scale(0.3, 4)
            * process.events(random.scale(0.03, 0.5) / pace, pace * random.scale(0.03, 1))
        )
    if random.chance(0.25):
        values += random.scale(0.2, 1.5) * process.stochastic_cycle(
            pace * random.scale(1.5, 4), pace * random.scale(0.5, 10)
        )
    if timeline.cycle:  # a job or a pump that keeps its own period
        job = at_phase(cycle_shape(random, random.scale(2, 20)), timeline.clock / timeline.cycle)
        values += (
            random.scale(0.3, 5)
            * (job - job.min())
            * np.exp(random.scale(0.02, 0.5) * process.ar1(pace * random.scale(0.1, 30)))
        )
    if random.chance(0.3):
        values += random.scale(0.05, 0.7) * at_phase(cycle_shape(random, 4), timeline.time_of_day)
    values += (
        random.scale(0.005, 1.5)
        * process.noise(random.chance(0.5))
        * volatility(random, process, pace, 20 * pace) ** 0.5
    )
    values = (values - values.mean()) / values.std()
    return np.exp(values.clip(-6, 6) * random.scale(0.1, 0.8)) if random.chance(0.3) else values + random.scale(
        2, 50
    ), 0 * values
