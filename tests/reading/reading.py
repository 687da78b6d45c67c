"""Short ways to read a file and to look at the result."""

import warnings

import numpy as np
import pandas as pd

from chronocli.errors import ChronoNote
from chronocli.reading.load import read_readings
from chronocli.settings import ReadSettings


def read(source, target="load", **flags):
    """Notes are hidden."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ChronoNote)
        return read_readings(source, ReadSettings(target=target, **flags))


def micros(times):
    return list(pd.DatetimeIndex(times).as_unit("us").asi8)


def hours(count=48, start="2024-01-15", **options):
    return pd.date_range(start, periods=count, freq="h", **options)


def loads(times, seed=0, level=100, **columns):
    values = np.random.default_rng(seed).normal(level, 10, len(times)).round(2)
    return pd.DataFrame({"time": times, **columns, "load": values})


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.keys, other.keys, check_column_type=False)
    pd.testing.assert_frame_equal(one.columns, other.columns, check_column_type=False)
    for name in ("offsets", "time", "clock", "value"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
