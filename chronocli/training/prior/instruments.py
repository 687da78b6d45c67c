"""Synthetic series of what instruments read: weather, air, meters and machines."""

import numpy as np

from chronocli.series.spans import YEAR
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.scene import Drawn, Scene
from chronocli.training.prior.shapes import (
    at_phase,
    bump,
    cycle_shape,
    long_memory,
    reshaping,
    seasons,
    sunshine,
    unrest,
    warmth,
    window,
)


def climate(dice: Dice, scene: Scene) -> Drawn:
    """Temperature or a concentration: a smooth, steady season, short-lived weather, and at times a steady rise."""
    course, years = scene.course, scene.years
    season = at_phase(cycle_shape(dice, 1), scene.clock / YEAR)
    season = season + dice.scale(0.03, 0.4) * at_phase(cycle_shape(dice, 4), scene.clock / YEAR)
    weather = course.wander(dice.scale(1, 25) * scene.day, dice.chance(0.3), dice.chance(0.3))
    weather = (weather + dice.between(0, 0.7) * course.noise()) * np.exp(dice.between(-0.3, 0.3) * season)
    moves = dice.scale(0.08, 2 if dice.chance(0.4) else 0.7) * weather
    moves += dice.scale(0.01, 0.5 if dice.chance(0.4) else 0.2) * course.wander(dice.scale(0.2, 3) * scene.year)
    if dice.chance(0.3):
        return season + moves + dice.scale(0.05, 1.5) * years * (1 + dice.between(0, 0.02) * years) + 100, season
    values = season + moves
    if dice.chance(0.25):
        return np.exp(values / values.std() * dice.scale(0.15, 0.8) * dice.sign()), season
    return values + dice.scale(2, 100) * dice.chance(0.8), season


def survey(dice: Dice, scene: Scene) -> Drawn:
    """Samples of a river or a field: a skewed amount, with wet and dry years, and floods or blooms in season."""
    course, season = scene.course, seasons(dice, scene)
    moves = dice.scale(0.1, 2) * season + course.wander(dice.scale(3, 60) * scene.day, True)
    moves += dice.scale(0.15, 1.5) * course.wander(dice.scale(0.3, 4) * scene.year, True)
    floods = course.events(dice.scale(0.3, 3) / scene.year, dice.scale(5, 70) * scene.day)
    moves += dice.scale(0.5, 3) * dice.sign(0.75) * floods * np.exp(dice.between(-0.7, 0.7) * season) * dice.chance(0.6)
    return np.exp(np.clip(dice.scale(0.05, 1) * moves / (moves.std() + 1e-9), -6, 6)), season


def weather(dice: Dice, scene: Scene) -> Drawn:
    """Temperature, humidity or wind, outdoors or in: fronts that pass, and a daily swing that clouds damp."""
    course, hour, day = scene.course, scene.hour, scene.day
    fronts = scene.known.wander(dice.scale(0.7, 8) * day, True, dice.chance(0.7))
    clear = dice.between(0.3, 1.5) * (course.wander(dice.scale(0.3, 4) * day) + dice.between(-0.7, 0.7) * fronts)
    strength = 2 / (1 + np.exp(-clear)) * np.exp(dice.between(0, 0.5) * course.drift(dice.scale(10, 100) * day))
    swing = warmth(dice) * dice.sign() + dice.between(0, 0.5) * cycle_shape(dice, 4) * dice.chance(0.5)
    swing = at_phase(swing + dice.between(-0.5, 1), scene.time_of_day) * dice.scale(0.1, 2.5) * dice.chance(0.88)
    small = dice.scale(0.15, 1) * long_memory(dice, course, dice.scale(0.3, 2) * hour, day, dice.between(0.1, 0.55))
    small += dice.scale(0.005, 0.2) * course.noise(dice.chance(0.5))
    small *= unrest(dice, course, 3 * hour, 10 * day) * np.exp(
        dice.between(0, 0.4) * at_phase(warmth(dice), scene.time_of_day)
    )
    if dice.chance(0.35):  # a shower, an open window, a heater
        rises = course.events(dice.scale(0.1, 2) / day, dice.scale(0.5, 12) * hour)
        small += dice.scale(0.2, 2) * dice.sign() * rises
    slow = dice.scale(0.2, 2) * course.wander(dice.scale(8, 100) * day) + dice.scale(0.3, 3) * seasons(dice, scene)
    both = np.stack([fronts + strength * swing + small + slow, fronts * dice.between(0.5, 1) + swing + slow.mean()])
    both, kind = (both - both[0].mean()) / both[0].std(), dice.between(0, 1)
    if kind < 0.15:
        both = 1 / (1 + np.exp(-both * dice.between(0.7, 2) + dice.between(-1.5, 1.5)))
    elif kind < 0.3:
        both = np.logaddexp(0, 2 * both + dice.between(0, 3))
    else:
        both += dice.scale(1, 20)
    return both[0], both[1]


def air(dice: Dice, scene: Scene) -> Drawn:
    """A pollutant: the rush hours that emit it, times the weather that lets it build up."""
    course, hour, days = scene.course, scene.hour, scene.days
    rush = at_phase(cycle_shape(dice, min(dice.scale(3, 10), scene.day / 2)), scene.time_of_day)
    rest = np.maximum(days.weekend * dice.noise(7).clip(-1, 1)[days.weekday] / 4 + days.weekend, days.holiday)[
        days.of_point
    ]
    emitted = dice.scale(0.05, 0.6) * (rush - dice.between(0, 0.6) * rest * (rush + 1.5))
    stale = dice.scale(0.1, 0.5) * scene.known.wander(dice.scale(5, 50) * hour, True)
    moves = dice.scale(0.2, 0.6) * long_memory(
        dice, course, hour, dice.scale(3, 30) * scene.day, dice.between(-0.15, 0.2)
    )
    moves += dice.scale(0.03, 0.25) * reshaping(dice, scene, 4) + dice.scale(0.05, 0.3) * seasons(dice, scene)
    moves += dice.scale(0.01, 0.15) * course.noise(True)
    bend = dice.between(-0.1, 0.7) + 1e-3  # from log-normal toward plain
    values, expected = (
        (1 + bend * each.clip(-4, 4)).clip(0) ** (1 / bend) for each in (emitted + stale + moves, emitted + stale)
    )
    return values, expected


def meter(dice: Dice, scene: Scene) -> Drawn:
    """Power or water: a base, and loads that each keep their hours and run on some days. The sun may offset them."""
    course, hour, day = scene.course, scene.hour, scene.day
    values, expected = np.zeros((2, len(course)))
    for _ in dice.times(1, 4):
        drawn, usual = _load(dice, scene)
        size = dice.scale(0.15, 1)
        values, expected = values + size * drawn, expected + size * usual
    base = dice.scale(0.05, 2)
    moves = dice.scale(0.02, 0.25) * long_memory(dice, course, 0.5 * hour, 30 * day, dice.between(-0.2, 0.3))
    if dice.chance(0.4):
        moves += dice.scale(0.05, 0.4) * dice.noise(4)[course.regimes(dice.scale(1, 30) * day, 4)]
    values = base * np.exp(moves) + values * np.exp(dice.scale(0.02, 0.4) * course.wander(dice.scale(0.2, 3) * hour))
    if dice.chance(0.3):
        uses = course.events(dice.scale(0.5, 8) / day, dice.scale(0.1, 2) * hour)
        values += dice.scale(0.1, 2) * uses * (0.2 + expected / (expected.mean() + 1e-9)) * expected.mean()
    if dice.chance(0.3):
        clouds = scene.known.wander(dice.scale(0.3, 4) * day) + dice.between(0.1, 0.6) * course.wander(hour, True)
        sun = at_phase(sunshine(dice), scene.time_of_day) * np.exp(0.3 * course.drift(40 * day)) * dice.scale(0.5, 5)
        sun /= 1 + np.exp(dice.between(1, 3) * clouds - dice.between(0, 2))
        return (
            (sun, sun * np.exp(0.3 * scene.known.wander(hour)))
            if dice.chance(0.4)
            else (values - sun, base + expected - 0.7 * sun)
        )
    return values, base + expected


def _load(dice: Dice, scene: Scene) -> Drawn:
    days, middle = scene.days, dice.between(0, 1)
    hours = (
        window(middle, dice.scale(0.08, 0.7), dice.scale(15, 200))
        if dice.chance(0.65)
        else bump(middle, dice.scale(0.03, 0.2))
    )
    late = dice.scale(0.002, 0.04) * scene.daily.wander(dice.scale(0.2, 60), True)
    weekly = np.ones(days.count)
    if dice.chance(0.6):
        weekly = 1 - dice.between(0.3, 1.3) * (days.weekend | days.holiday) * dice.sign(0.85)
        weekly = weekly.clip(0) * np.exp(dice.scale(0.02, 0.6) * dice.noise(7))[days.weekday]
    usual = weekly[days.of_point] * at_phase(hours, scene.time_of_day + late)
    use = scene.daily.wander(dice.scale(0.3, 6), True) + dice.scale(0.2, 2) * scene.daily.wander(dice.scale(6, 100))
    if dice.chance(0.4):
        return usual / (1 + np.exp(np.clip(dice.scale(1, 10) * (use - dice.between(-0.5, 2.5)), -30, 30))), 0.7 * usual
    return usual * np.exp(dice.scale(0.03, 0.4) * use), usual


def machine(dice: Dice, scene: Scene) -> Drawn:
    """A process that keeps no calendar: set points, excursions that return, swings, and a sensor's noise."""
    course, pace = scene.course, dice.scale(3, 300)
    values = dice.scale(0.1, 1) * long_memory(
        dice, course, pace / dice.scale(1, 20), pace * dice.scale(1, 20), dice.between(0, 0.5)
    )
    if dice.chance(0.4):
        values += dice.scale(0.3, 3) * dice.noise(4)[course.regimes(pace * dice.scale(0.5, 10), 4)]
    if dice.chance(0.4):
        away = course.wander(pace * dice.scale(0.3, 3), True, True) - dice.between(0, 2)
        values += dice.sign() * dice.scale(0.3, 3) * np.logaddexp(0, 4 * away) / 2
    if dice.chance(0.4):
        values += (
            dice.sign(0.7)
            * dice.scale(0.3, 4)
            * course.events(dice.scale(0.03, 0.5) / pace, pace * dice.scale(0.03, 1))
        )
    if dice.chance(0.25):
        values += dice.scale(0.2, 1.5) * course.swing(pace * dice.scale(1.5, 4), pace * dice.scale(0.5, 10))
    if scene.cycle:  # a job or a pump that keeps its own period
        job = at_phase(cycle_shape(dice, dice.scale(2, 20)), scene.clock / scene.cycle)
        values += (
            dice.scale(0.3, 5)
            * (job - job.min())
            * np.exp(dice.scale(0.02, 0.5) * course.wander(pace * dice.scale(0.1, 30)))
        )
    if dice.chance(0.3):
        values += dice.scale(0.05, 0.7) * at_phase(cycle_shape(dice, 4), scene.time_of_day)
    values += dice.scale(0.005, 1.5) * course.noise(dice.chance(0.5)) * unrest(dice, course, pace, 20 * pace) ** 0.5
    values = (values - values.mean()) / values.std()
    return np.exp(values.clip(-6, 6) * dice.scale(0.1, 0.8)) if dice.chance(0.3) else values + dice.scale(
        2, 50
    ), 0 * values
