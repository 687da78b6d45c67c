"""The parts that many synthetic series share: shapes of a cycle, seasons, and levels that wander."""

import numpy as np

from chronocli.series.spans import YEAR
from chronocli.training.prior.course import Course
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.scene import Scene

_POINTS = 720
_PHASE = np.arange(_POINTS) / _POINTS


def cycle_shape(dice: Dice, detail: float) -> np.ndarray:
    """One turn of a cycle with unit variance: waves, rush hours or opening hours, of up to `detail` harmonics."""
    if dice.chance(0.55) or detail < 3:
        harmonic = np.arange(1, int(max(detail, 1)) + 1)
        sizes = dice.rng.normal(size=len(harmonic)) / harmonic ** dice.between(0.6, 2.5)
        shape = np.fft.irfft(np.append(0, sizes * np.exp(2j * np.pi * dice.rng.random(len(harmonic)))), _POINTS)
        shape = np.exp(shape / shape.std() * dice.between(0.3, 1.2)) if dice.chance(0.25) else shape
    else:
        middle, lasts = dice.between(0, 1), dice.between(0.25, 0.75)
        shape = 2 * window(middle, lasts, detail * dice.between(1, 5)) * dice.between(0.1, 1)
        for _ in dice.times(0, 3):
            peak = bump(middle + lasts * dice.between(-0.5, 0.5), dice.between(0.25 / detail, 0.12))
            shape = shape + dice.between(0.3, 2) * peak
    return (shape - shape.mean()) / (shape.std() + 1e-9)


def window(middle: float, lasts: float, steepness: float) -> np.ndarray:
    """1 for a share of the turn, and 0 for the rest."""
    return 0.5 + 0.5 * np.tanh((lasts / 2 - np.abs((_PHASE - middle + 0.5) % 1 - 0.5)) * steepness)


def bump(middle: float, width: float) -> np.ndarray:
    return np.exp(-((((_PHASE - middle + 0.5) % 1 - 0.5) / width) ** 2))


def sunshine(dice: Dice) -> np.ndarray:
    """An arch over the hours of daylight, and 0 at night."""
    arch = (np.cos(2 * np.pi * (_PHASE - dice.between(0.45, 0.6))) - dice.between(-0.4, 0.5)).clip(0)
    return (arch / arch.max()) ** dice.between(1, 2)


def warmth(dice: Dice) -> np.ndarray:
    """What `sunshine` leaves in something that cools slowly, with unit variance."""
    waves = np.fft.rfft(sunshine(dice))
    shape = np.fft.irfft(waves / (1 + 1j * np.arange(len(waves)) * dice.scale(0.2, 4)))
    return (shape - shape.mean()) / shape.std()


def at_phase(shape: np.ndarray, turns: np.ndarray) -> np.ndarray:
    return shape.take(((turns + 1) * _POINTS).astype(int) % _POINTS)


def seasons(dice: Dice, scene: Scene) -> np.ndarray:
    years, course = scene.clock / YEAR, scene.course
    detail = min(dice.scale(1.2, 6) if dice.chance(0.65) else dice.scale(4, 40), scene.year / 2)
    pattern = at_phase(cycle_shape(dice, detail), years)
    pattern = pattern * np.exp(dice.scale(0.01, 0.25) * course.drift(dice.scale(0.5, 8) * scene.year))
    if dice.chance(0.4):
        drift = course.drift(dice.scale(1, 10) * scene.year)
        pattern += dice.scale(0.05, 0.6) * drift * at_phase(cycle_shape(dice, detail), years)
    return pattern


def level(dice: Dice, scene: Scene) -> np.ndarray:
    """A walk that moves by about 1 a year."""
    return scene.course.walk(heavy=True) / scene.year**0.5 + dice.rng.normal(0, 0.3) * scene.years


def long_memory(dice: Dice, course: Course, shortest: float, longest: float, tilt: float) -> np.ndarray:
    """Wandering at every time scale in a range, with unit variance. Its size grows as the scale to the power `tilt`."""
    memories = np.geomspace(shortest, longest, int(np.log(max(longest / shortest, 1)) / 1.9) + 2)
    sizes = memories**tilt * np.exp(0.3 * dice.noise(len(memories)))
    heavy, smooth = dice.chance(0.6), dice.chance(0.4)
    parts = [course.wander(memory, heavy, smooth and memory > 1.5) for memory in memories]
    return sizes @ np.array(parts) / np.linalg.norm(sizes)


def unrest(dice: Dice, course: Course, shortest: float, longest: float) -> np.ndarray:
    """A factor that makes calm and stormy spells."""
    return np.exp(dice.between(0.1, 0.7) * course.drift(dice.scale(shortest, longest)))


def reshaping(dice: Dice, scene: Scene, detail: float) -> np.ndarray:
    """How each day's shape differs from the usual one, and takes after the days before it. About unit variance."""
    parts = [
        scene.course.wander(dice.scale(0.4, 40) * scene.day) * at_phase(cycle_shape(dice, detail), scene.time_of_day)
        for _ in dice.times(1, 3)
    ]
    return np.sum(parts, 0) / len(parts) ** 0.5
