"""A regression for any synthetic series, with the errors of one that `train` fits to the clock and a column."""

import numpy as np

from chronocli.series.spans import DAY, HOUR, WEEK
from pretraining.synthetic.business import business
from pretraining.synthetic.calendar import Drawn, Timeline
from pretraining.synthetic.processes import Random, plain_process
from pretraining.synthetic.sensors import air, meter, weather
from pretraining.synthetic.shapes import at_phase, cycle_shape, long_memory

_HARMONICS = 10  # of the day


def with_fitted_regression(random: Random, timeline: Timeline, values: np.ndarray, learned: np.ndarray) -> Drawn:
    """The series, which a column may now move, and its regression. That sees only the unasked rows `learned`."""
    usual = _usual_week(timeline, values, learned)
    if timeline.spacing < DAY and random.chance(0.6):
        return values, usual
    column, process = _column(random, timeline), timeline.process
    moved = column * np.exp(random.scale(0.03, 0.4) * process.drift(random.scale(2, 60) * timeline.day))
    missed = long_memory(random, process.fixed, 1, 60 * timeline.day, random.between(-0.1, 0.3))
    told = random.between(0.6, 1.15) * column + random.scale(0.05, 0.6) * missed
    size = random.scale(0.3, 3) * random.sign() * (values - usual).std()
    if values.min() < 0 or random.chance(0.5):
        return values + size * moved, usual + size * told
    rate = np.clip(size / (values.mean() + 1e-9), -0.7, 0.7)
    return values * np.exp(rate * moved.clip(-4, 3)), usual * np.exp(rate * told.clip(-4, 3))


def _usual_week(timeline: Timeline, values: np.ndarray, learned: np.ndarray) -> np.ndarray:
    """The mean at each time of the week, smoothed, and shrunk toward that of all days."""
    each_day = int(DAY / max(timeline.spacing, HOUR // 2))
    slot = (timeline.clock + DAY // each_day // 2) % WEEK * each_day // DAY
    counts, totals = (
        np.bincount(slot[learned], part, 7 * each_day).reshape(7, -1)
        for part in (None, values[learned] - values[learned].mean())
    )
    weekly = (totals + totals.sum(0) / (counts.sum(0) + 0.1)) / (counts + 1)
    smooth = np.fft.irfft(np.fft.rfft(weekly.ravel())[: 7 * _HARMONICS + 1], weekly.size)
    turns = np.linspace(0, WEEK, weekly.size + 1)
    return values[learned].mean() + np.interp(timeline.clock % WEEK, turns, np.append(smooth, smooth[0]))


def _column(random: Random, timeline: Timeline) -> np.ndarray:
    """Another series, the same in every future. It has unit variance, and may matter more at some hours."""
    rows = timeline.process.rows
    make = (
        (weather, weather, air, meter)[random.rng.integers(4)]
        if timeline.spacing < DAY or random.chance(0.7)
        else business
    )
    column = make(random, Timeline(plain_process(random, rows), timeline.clock[:rows], timeline.spacing))[0][
        timeline.process.step
    ]
    column = (column - column.mean()) / (column.std() + 1e-9)
    return column * (
        1 + random.between(0, 0.5) * at_phase(cycle_shape(random, 2), timeline.time_of_day) * random.chance(0.4)
    )
