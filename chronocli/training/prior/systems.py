"""Synthetic series of things that change state: idle or busy, free or jammed."""

import numpy as np

from chronocli.training.prior.dice import Dice
from chronocli.training.prior.scene import Drawn, Scene
from chronocli.training.prior.shapes import at_phase, cycle_shape, long_memory, unrest, window


def workstation(dice: Dice, scene: Scene) -> Drawn:
    """Idle, often at exactly 0, and then in use for a spell: at a steady level, or in bursts."""
    course, pace = scene.course, dice.scale(1.5, 100)
    urge = long_memory(dice, course, pace / dice.scale(1, 10), pace * dice.scale(1, 10), dice.between(0, 0.4))
    if dice.chance(0.4):
        urge = 0.3 * urge + dice.noise(6)[course.regimes(pace, 6)]
    urge += dice.scale(0.05, 1) * course.noise()
    if dice.chance(0.6):
        hours = at_phase(cycle_shape(dice, 6), scene.time_of_day)
        urge += dice.scale(0.2, 2) * (hours - dice.between(0, 3) * scene.days.weekend[scene.days.of_point])
    over = (urge - np.quantile(urge, dice.between(0.1, 0.9))) / urge.std()
    unevenness = dice.scale(0.02, 1.2) * (course.noise(dice.chance(0.5)) + dice.scale(0.1, 2) * course.wander(3 * pace))
    busy = (over > 0) * np.exp(unevenness.clip(-5, 4)) * (np.abs(over) ** dice.between(0, 1) if dice.chance(0.3) else 1)
    busy *= 1 + dice.scale(1, 20) * course.events(dice.scale(0.002, 0.05), dice.scale(0.1, 1)) * dice.chance(0.6)
    idle = dice.scale(0.03, 3) * np.exp(dice.scale(0.005, 0.2) * course.wander(dice.scale(0.2, 50)))
    return busy + idle * dice.chance(0.35), 0 * busy


def service(dice: Dice, scene: Scene) -> Drawn:
    """A server's load or delay: a quiet base, jobs on a timer, bursts, and releases that move the base."""
    course, hour, day = scene.course, scene.hour, scene.day
    values = 1 + dice.scale(0.01, 0.3) * at_phase(cycle_shape(dice, 5), scene.time_of_day) * dice.chance(0.6)
    if scene.cycle:
        slots = round(scene.cycle / scene.spacing)
        slot = (scene.clock + scene.spacing // 2) % scene.cycle * slots // scene.cycle
        for _ in dice.times(1, 3):
            job = np.roll(np.arange(slots) < dice.scale(0.5, slots / 3), dice.rng.integers(slots))
            runs = course.wander(dice.scale(0.2, 20 * slots)) > dice.between(-4, 0.5)
            size = np.exp(dice.scale(0.02, 0.5) * course.wander(dice.scale(0.3, 50 * slots)))
            values += dice.scale(0.03, 2) * (job * np.exp(0.4 * dice.noise(slots)))[slot] * runs * size
    for _ in dice.times(0, 2):
        late = dice.scale(0.001, 0.02) * scene.daily.wander(dice.scale(0.3, 10))
        nightly = at_phase(window(dice.between(0, 1), dice.scale(0.01, 0.2), 300), scene.time_of_day + late)
        values += dice.scale(0.05, 2) * nightly * np.exp(dice.scale(0.03, 0.5) * scene.daily.wander(1))
    values += dice.scale(0.05, 2) * course.events(dice.scale(0.1, 20) / day, dice.scale(0.02, 1) * hour)
    moves = long_memory(dice, course, 0.2, day, dice.between(-0.4, 0.2)) * unrest(dice, course, hour, 3 * day)
    releases = dice.scale(0.02, 0.4) * dice.noise(5)[course.regimes(dice.scale(0.5, 20) * day, 5)] * dice.chance(0.5)
    values = values * np.exp(np.clip(dice.scale(0.01, 0.25) * moves + releases, -4, 4))
    return np.minimum(values, np.quantile(values, dice.between(0.9, 1)) if dice.chance(0.2) else np.inf), 0 * values


def road(dice: Dice, scene: Scene) -> Drawn:
    """Speed, travel time or occupancy: free until the load passes what the road can take, and noisy when few pass."""
    course, hour, days = scene.course, scene.hour, scene.days
    shape, rest = cycle_shape(dice, dice.scale(4, 12)), (days.weekend | days.holiday)[days.of_point]
    load = at_phase((shape - shape.min()) / np.ptp(shape), scene.time_of_day) * (1 - dice.between(0, 0.6) * rest)
    load = (load + dice.scale(0.02, 0.4)) * np.exp(dice.scale(0.03, 0.2) * long_memory(dice, course, 1, 72 * hour, 0))
    strain = load / np.quantile(load, dice.between(0.75, 1)) - 1
    strain += dice.scale(0.05, 0.4) * course.wander(dice.scale(0.3, 3) * hour, True)
    strain += dice.scale(0.2, 1.5) * course.events(dice.scale(0.1, 2) / scene.day, dice.scale(0.2, 2) * hour)
    jam = dice.scale(0.3, 4) * np.logaddexp(0, 15 * strain) / 15
    noise = dice.scale(0.3, 2) * course.wander(dice.scale(0.1, 2), dice.chance(0.5)) * (load + 0.1) ** -0.4
    kind = dice.between(0, 1)
    if kind < 0.35:
        return (1 - dice.between(0, 0.2) * load) / (1 + jam) + 0.04 * noise, load
    return ((1 + 2 * jam) if kind < 0.65 else load + jam) * np.exp(0.2 * noise.clip(-12, 12)), load
