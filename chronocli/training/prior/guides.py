"""A guide for any synthetic series, with the errors of one that `train` fits: to the clock, and often to a column."""

import numpy as np

from chronocli.series.spans import DAY, HOUR, WEEK
from chronocli.training.prior.course import plain_course
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.instruments import air, meter, weather
from chronocli.training.prior.scene import Drawn, Scene
from chronocli.training.prior.shapes import at_phase, cycle_shape, long_memory
from chronocli.training.prior.trades import business

_HARMONICS = 10  # of the day


def with_fitted_guide(dice: Dice, scene: Scene, values: np.ndarray, learned: np.ndarray) -> Drawn:
    """The series, which a column may now move, and its guide. That sees only the rows `learned`, which go unasked."""
    usual = _usual_week(scene, values, learned)
    if scene.spacing < DAY and dice.chance(0.6):
        return values, usual
    column, course = _column(dice, scene), scene.course
    moved = column * np.exp(dice.scale(0.03, 0.4) * course.drift(dice.scale(2, 60) * scene.day))
    missed = long_memory(dice, course.fixed, 1, 60 * scene.day, dice.between(-0.1, 0.3))
    told = dice.between(0.6, 1.15) * column + dice.scale(0.05, 0.6) * missed
    size = dice.scale(0.3, 3) * dice.sign() * (values - usual).std()
    if values.min() < 0 or dice.chance(0.5):
        return values + size * moved, usual + size * told
    rate = np.clip(size / (values.mean() + 1e-9), -0.7, 0.7)
    return values * np.exp(rate * moved.clip(-4, 3)), usual * np.exp(rate * told.clip(-4, 3))


def _usual_week(scene: Scene, values: np.ndarray, learned: np.ndarray) -> np.ndarray:
    """The mean at each time of the week, smoothed, and shrunk toward that of all days."""
    each_day = int(DAY / max(scene.spacing, HOUR // 2))
    slot = (scene.clock + DAY // each_day // 2) % WEEK * each_day // DAY
    counts, totals = (
        np.bincount(slot[learned], part, 7 * each_day).reshape(7, -1)
        for part in (None, values[learned] - values[learned].mean())
    )
    weekly = (totals + totals.sum(0) / (counts.sum(0) + 0.1)) / (counts + 1)
    smooth = np.fft.irfft(np.fft.rfft(weekly.ravel())[: 7 * _HARMONICS + 1], weekly.size)
    turns = np.linspace(0, WEEK, weekly.size + 1)
    return values[learned].mean() + np.interp(scene.clock % WEEK, turns, np.append(smooth, smooth[0]))


def _column(dice: Dice, scene: Scene) -> np.ndarray:
    """Another series, the same in every future. It has unit variance, and may matter more at some hours."""
    rows = scene.course.rows
    make = (weather, weather, air, meter)[dice.rng.integers(4)] if scene.spacing < DAY or dice.chance(0.7) else business
    column = make(dice, Scene(plain_course(dice, rows), scene.clock[:rows], scene.spacing))[0][scene.course.step]
    column = (column - column.mean()) / (column.std() + 1e-9)
    return column * (1 + dice.between(0, 0.5) * at_phase(cycle_shape(dice, 2), scene.time_of_day) * dice.chance(0.4))
