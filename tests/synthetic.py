"""Readings built in memory, and short ways to train on them and ask about them."""

import numpy as np
import pandas as pd

from chronocli.models.fit import fit_forecaster
from chronocli.scoring.quantiles import LEVELS, MEDIAN
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Roles, Schema, TimeLayout
from chronocli.series.spans import DAY, HOUR
from chronocli.settings import ModelSettings, ReadSettings

MONDAY = int(pd.Timestamp("2024-01-01").timestamp()) * 1_000_000
LOW, HIGH = (list(LEVELS).index(level) for level in (0.1, 0.9))


def times(count, step=HOUR):
    return MONDAY + step * np.arange(count)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def daily(time, level=100, amplitude=40):
    return level + amplitude * np.sin(2 * np.pi * (time % DAY) / DAY)


def readings_of(*series, **columns):
    """Each series is (times, values). Each column has a value for every row of all of them."""
    time, value = (np.concatenate(part) for part in zip(*series, strict=True))
    keys = pd.DataFrame({"id": [f"s{number}" for number in range(len(series))]})
    offsets = np.cumsum([0] + [len(one[0]) for one in series])
    return Readings(keys, offsets, time, time, value.astype(float), pd.DataFrame(columns, index=range(len(time))))


def schema_of(known=(), past=(), calendar=True, holidays=None):
    return Schema(
        ReadSettings(holidays=holidays), TimeLayout(spelling="iso" if calendar else "number"), roles=Roles(known, past)
    )


def train(readings, until, horizon, known=(), past=(), calendar=True, holidays=None, **settings):
    """A forecaster that has seen the rows up to `until`. Unless `steps` is given, it has no adapters."""
    chosen = ModelSettings(horizon=horizon, **{"steps": 0} | settings)
    return fit_forecaster(
        readings.take(readings.time <= until), schema_of(known, past, calendar, holidays), chosen
    ).forecaster


def after(readings, origin, until=None):
    rows = np.flatnonzero((readings.time > origin) & (readings.time <= (until or readings.time.max())))
    return Queries(rows, np.full(len(rows), origin))


def rolling(readings, origins, reach):
    parts = [after(readings, origin, origin + reach) for origin in origins]
    return Queries(np.concatenate([part.row for part in parts]), np.concatenate([part.origin for part in parts]))


def forecast(readings, origin, horizon, **settings):
    """Trains up to `origin`, and answers for every later row."""
    return train(readings, origin, horizon, **settings).predict(readings, after(readings, origin))


def deviation(answers, truth):
    return np.abs(answers[:, MEDIAN] - truth).mean()


def width(answers):
    return answers[:, HIGH] - answers[:, LOW]


def coverage(answers, truth):
    return ((answers[:, LOW] <= truth) & (truth <= answers[:, HIGH])).mean()
