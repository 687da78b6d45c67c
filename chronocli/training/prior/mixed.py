"""Synthetic series that mix habits freely: cycles, drift, shocks, counts and known columns."""

import numpy as np

from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, WEEK, YEAR
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.scene import Drawn, Scene
from chronocli.training.prior.shapes import at_phase, cycle_shape, long_memory, seasons, unrest


def mixed(dice: Dice, scene: Scene) -> Drawn:
    course, clock, spacing = scene.course, scene.clock, scene.spacing
    repeating, on_holidays = _habits(dice, scene) if MINUTE <= spacing <= DAY else np.zeros((2, len(course)))
    if scene.cycle:
        turns = clock / scene.cycle + dice.scale(1e-4, 0.02) * course.walk() * (spacing / scene.cycle) ** 0.5
        repeating += dice.scale(0.4, 6) * at_phase(cycle_shape(dice, dice.scale(1, 8)), turns)
    slow = _trend(dice, scene)
    if MINUTE <= spacing < YEAR and dice.chance(0.75):
        slow += dice.scale(0.15, 6 if spacing >= DAY else 2) * seasons(dice, scene)
    explained = _column_effect(dice, scene, repeating) if scene.guided or dice.chance(0.1) else 0 * slow
    latent = repeating + on_holidays + slow + explained + _disturbances(dice, scene, repeating)
    if spacing < DAY and dice.chance(0.4):  # a storm or a closure scales the whole pattern for some hours
        upsets = course.events(dice.scale(0.01, 0.15) / scene.day, dice.scale(2, 20) * HOUR / spacing)
        latent -= dice.sign(0.7) * np.tanh(upsets * dice.between(0.1, 0.5)) * (repeating - repeating.min())
    expected = _expected(dice, scene, repeating, on_holidays, explained) if scene.guided else 0 * latent
    return _bent(dice, latent, expected + latent.mean() - expected.mean())


def _habits(dice: Dice, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """What the days and weeks do to a series read daily or more often, and the part that holidays account for."""
    days, day = scene.days, scene.days.of_point
    pattern, on_holidays = np.zeros((2, len(day)))
    if scene.spacing < DAY and dice.chance(0.85):
        pattern, on_holidays = _daily_habits(dice, scene)
    elif dice.chance(0.75 if scene.spacing == DAY else 0.3):
        off = dice.rng.normal(1, 1)
        week = dice.between(0, 1) * dice.noise(7)[scene.weekday] - off * days.weekend[day]
        if dice.chance(0.35):
            changing = days.terms()[day] if dice.chance(0.5) else scene.daily.wander(dice.scale(20, 300))
            week += dice.between(0.2, 1.2) * changing * dice.noise(7)[scene.weekday]
        size = dice.scale(0.05, 1.5)
        pattern, on_holidays = size * week, -size * off * (days.holiday & ~days.weekend)[day]
    if dice.chance(0.3):
        breaks = days.terms()[day] * dice.between(-0.7, 0.7)
        pattern = pattern * (1 + breaks) + breaks * dice.scale(0.1, 2)
    if dice.chance(0.2 if scene.spacing == DAY else 0.1):
        pattern += days.paydays()[day] * dice.scale(0.3, 6) * dice.sign(0.75)
    for _ in dice.times(1, 5) if dice.chance(0.2) else ():
        pattern += (days.yearly_day() if dice.chance(0.6) else days.yearly_peak())[day] * dice.rng.normal(0.5, 1.5)
    return pattern, on_holidays


def _daily_habits(dice: Dice, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    course, days, day = scene.course, scene.days, scene.days.of_point
    detail = min(dice.scale(1.5, 16), scene.day / 2)
    turns = scene.time_of_day + dice.scale(0.001, 0.015) * scene.daily.wander(dice.scale(0.3, 60))
    shape = cycle_shape(dice, detail)
    pattern, on_holidays = at_phase(shape, turns) - shape.min() * dice.chance(0.7), np.zeros(len(day))
    if dice.chance(0.65):
        other = np.roll(shape, int(dice.between(0, 60))) + dice.between(0, 0.9) * cycle_shape(dice, min(detail, 4))
        other = (other - other.min()) / other.std() * dice.between(0.1, 1.1) + pattern.min()
        change = at_phase(other, turns) - pattern
        on_holidays = change * (days.holiday & ~days.weekend)[day] * dice.between(0.3, 1)
        pattern = (pattern + change * days.weekend[day]) * (1 + dice.scale(0.01, 0.2) * dice.noise(7)[scene.weekday])
        own = dice.scale(0.02, 0.3)
        for weekday in range(7):  # a Friday evening is not a Monday's
            its = scene.weekday == weekday
            pattern[its] += own * dice.scale(0.4, 2) * at_phase(cycle_shape(dice, min(detail, 5)), turns[its])
    # The shape itself drifts, over days or with the seasons, or is swapped for another.
    steady = dice.scale(0.2, 1)
    for _ in dice.times(0, 3):
        memory = dice.scale(0.5, 100) * scene.day
        drift = course.wander(memory) if dice.chance(0.7) else 2 * dice.noise(3)[course.regimes(2 * memory, 3)]
        pattern += steady * dice.scale(0.05, 0.5) * drift * at_phase(cycle_shape(dice, detail), turns)
    strength = steady * dice.scale(0.04, 0.5) * course.wander(dice.scale(0.2, 30) * scene.day)
    strength = np.exp(strength + dice.scale(0.005, 0.2) * scene.daily.wander(0, heavy=True)) * dice.scale(0.15, 4)
    return pattern * strength, on_holidays * strength


def _trend(dice: Dice, scene: Scene) -> np.ndarray:
    course, coarse = scene.course, scene.spacing >= DAY
    count, trend = course.rows, np.zeros(len(course))
    if dice.chance(0.8 if scene.spacing == YEAR else 0.4 if coarse else 0.2):
        size = dice.scale(0.3, 100 if coarse or dice.chance(0.3) else 4) * dice.sign(0.67)
        progress = course.step / count
        slope = 1 + dice.scale(0.02, 2) * course.drift(count * dice.scale(0.05, 1))
        bent = np.cumsum((slope * np.exp(progress * dice.between(-0.5, 1.2)))[:count]) / count
        trend += size * (progress if dice.chance(0.35) else bent[course.step])
    if dice.chance(0.28):
        trend += dice.scale(0.01, 3 if dice.chance(0.3) else 0.3 if coarse else 0.1) * course.walk(dice.chance(0.5))
    if dice.chance(0.25):
        trend += dice.scale(0.3, 4) * course.walk(rate=dice.scale(1, 15) / count)
    if dice.chance(0.1):
        trend += dice.scale(0.3, 3) * dice.noise(3)[course.regimes(count / dice.scale(3, 200) + 3, 3)]
    if dice.chance(0.02):  # fills up, and is emptied
        resets = np.maximum.accumulate(np.arange(count) * (dice.rng.random(count) < dice.scale(1, 10) / count))
        trend += (course.step - resets[course.step]) / count * dice.scale(10, 300)
    return trend


def _disturbances(dice: Dice, scene: Scene, repeating: np.ndarray) -> np.ndarray:
    course, spacing = scene.course, scene.spacing
    total, longest = np.zeros(len(course)), 1500 if spacing < DAY else 200 if spacing < MONTH else 30
    for _ in dice.times(1, 3) if dice.chance(0.9 if spacing < MONTH else 0.7) else ():
        total += dice.scale(0.04, 0.8) * course.wander(dice.scale(0.5, longest), dice.chance(0.4), dice.chance(0.3))
    if dice.chance(0.35):
        total += dice.scale(0.15, 1.2) * long_memory(dice, course, 1, longest / 2, dice.between(-0.2, 0.35))
    if dice.chance(0.08):
        period = dice.scale(4, longest / 4 + 8)
        total += dice.scale(0.2, 2) * course.swing(period, period * dice.scale(0.2, 3))
    lag = round((DAY if spacing < DAY / 2 else WEEK if spacing <= DAY else YEAR) / spacing)
    if dice.chance(0.15):  # a rhythm that is no look-back's
        lag = lag * 2 if dice.chance(0.3) else int(dice.scale(2, 60))
    if 1 < lag < course.rows / 3 and dice.chance(0.35):
        total += dice.scale(0.08, 0.6) * course.echo(dice.scale(0.3, lag / 4 + 0.4), lag)
    busy = np.exp((repeating - repeating.mean()) / (repeating.std() + 1e-9) * dice.between(0, 1.2)).clip(max=10)
    if dice.chance(0.4):
        shocks = course.events(dice.scale(0.002, 0.05), dice.scale(0.3, 6 if spacing >= DAY else 30))
        total += dice.sign(0.75) * dice.scale(0.3, 4) * shocks * busy**0.5
    total += dice.scale(0.01, 1) * course.noise(dice.chance(0.35))
    if dice.chance(0.55):
        total *= unrest(dice, course, 2, longest)
    if dice.chance(0.4):
        total *= busy ** dice.between(0.2, 0.7)
    return total * (dice.scale(0.08, 1) if dice.chance(0.45) else 1)


def _column_effect(dice: Dice, scene: Scene, repeating: np.ndarray) -> np.ndarray:
    effect = np.zeros(len(repeating))
    for _ in dice.times(1, 2):
        column = scene.known.wander(dice.scale(0.3, max(4 * scene.day, 12)), smooth=dice.chance(0.5))
        kind = dice.between(0, 1)
        column = 2.0 * (column > dice.between(0, 1.5)) if kind < 0.35 else np.abs(column) if kind < 0.55 else column
        busy = (repeating - repeating.min()) / (repeating.std() + 0.1) / 2 + 0.2 if dice.chance(0.5) else 1
        effect += dice.scale(0.03, 1.2) * dice.sign() * column * busy
    return effect


def _expected(
    dice: Dice, scene: Scene, repeating: np.ndarray, on_holidays: np.ndarray, explained: np.ndarray
) -> np.ndarray:
    """What a regression would make of the known columns. It knows the usual week, not this month's."""
    slot = (scene.clock + scene.spacing // 2) % WEEK // max(scene.spacing, MINUTE)
    usual = np.bincount(slot, repeating)[slot] / np.bincount(slot)[slot]
    expected = usual * dice.between(0.8, 1) + on_holidays * dice.chance(0.5) + explained * dice.between(0.5, 1.2)
    expected += dice.scale(0.03, 0.4) * expected.std() * scene.known.wander(dice.scale(0.5, 200))
    if scene.spacing < DAY:
        expected += dice.scale(0.02, 0.3) * repeating.std() * at_phase(cycle_shape(dice, 6), scene.time_of_day)
    return expected


def _bent(dice: Dice, latent: np.ndarray, expected: np.ndarray) -> Drawn:
    """Bends the series into counts, positive amounts, flags or capped values."""
    both = (np.stack([latent, expected]) - latent.mean()) / latent.std()
    kind = dice.between(0, 1)
    if kind < 0.44:
        both = np.exp(np.clip(both * dice.scale(0.1, 1.1), -6, 5))
    elif kind < 0.56:
        both = np.maximum(both - np.quantile(both[0], dice.scale(0.005, 0.5)), 0)
    elif kind < 0.59:
        both = both.clip(*np.quantile(both[0], [dice.scale(0.001, 0.3), dice.between(0.6, 0.98)])) + 3
    elif kind < 0.64:
        both = 1 / (1 + np.exp(-both * dice.scale(1, 10 if kind < 0.605 else 3) + dice.between(-1, 3)))
        both[0] = dice.rng.random(len(latent)) < both[0] if kind < 0.605 else both[0]
    else:
        both = both + dice.scale(2, 60) * dice.chance(0.8)
    values, guide = both
    if kind < 0.2:
        size, evenness = dice.scale(0.15, 200), dice.scale(0.7, 200)
        values = dice.rng.poisson(size * values * dice.rng.gamma(evenness, 1 / evenness, len(values))) / size
    return values, guide
