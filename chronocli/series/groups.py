"""What series have in common, which of them may speak for others, and their values at any time."""

import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from chronocli.series.merge import readings_of
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET
from chronocli.series.spacing import ranges

HUBS = 300  # series that others are forecast from, which keeps the cost in line with the number of series
HUB_ROWS = 8000  # the latest of each


def labels_of(keys: pd.DataFrame) -> np.ndarray:
    """One text for each series."""
    return np.array(["\x1f".join(key) for key in keys.to_numpy(object).tolist()], object)


def attributes(readings: Readings, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Each series' value of these ids and static covariates, as text."""
    found = {}
    for name in names:
        if name in readings.keys:
            found[name] = readings.keys[name].to_numpy(object)
        elif name in readings.columns and len(readings):
            first = readings.columns[name].take(readings.offsets[:-1].clip(max=len(readings) - 1))
            found[name] = np.array([str(value) for value in first.tolist()], object)
    return found


def shared_attributes(readings: Readings, static: tuple[str, ...]) -> tuple[str, ...]:
    """The ids and static covariates that put the series into groups."""
    every = attributes(readings, (*readings.keys, *static))
    found = {
        pd.factorize(labels)[0].tobytes(): name
        for name, labels in every.items()
        if 1 < len(set(labels)) <= len(labels) / 2
    }
    return tuple(found.values())[:6]


def lots(labels: Iterable[str]) -> list[int]:
    """A number for each series' ids, be they joined as labels or as in a survey of Parquet files."""
    return [zlib.crc32(label.replace("\x1f", "\0").encode(errors="replace")) for label in labels]


def by_lot(keys: pd.DataFrame) -> np.ndarray:
    """The series in an order that looks random, and depends on their ids alone."""
    return np.argsort(lots(labels_of(keys.drop(columns=TARGET, errors="ignore"))), kind="stable")


def latest_rows(readings: Readings, series: np.ndarray, most: int) -> Readings:
    """These series, each with its latest readings and no blank row."""
    some = readings_of(readings, series)
    some = some.take(~np.isnan(some.value))
    counts = np.minimum(np.diff(some.offsets), most)
    return some.take(ranges(some.offsets[1:] - counts, counts))


def with_blank_rows(
    readings: Readings, series: np.ndarray, time: np.ndarray, clock: np.ndarray
) -> tuple[Readings, np.ndarray]:
    """The readings, less their covariates, with a row for each of some pairs; and where those lie."""
    owner, every = np.append(readings.series, series), np.append(readings.time, time)
    order, offsets = (
        np.lexsort((every, owner)),
        np.append(0, np.cumsum(np.bincount(owner, minlength=readings.series_count))),
    )
    values, clocks = (
        np.append(readings.value, np.full(len(time), np.nan))[order],
        np.append(readings.clock, clock)[order],
    )
    joined = Readings(
        readings.keys, offsets, every[order], clocks, values, pd.DataFrame(index=pd.RangeIndex(len(order)))
    )
    return joined, np.argsort(order)[len(readings) :]


def values_at(readings: Readings, series: np.ndarray, time: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The line between the readings around each time, of those up to its origin. NaN before a series began."""
    series, time, origin = np.broadcast_arrays(series, time, origin)
    shape, (series, time, origin) = time.shape, (part.ravel() for part in (series, time, origin))
    after = readings.row_after(series, np.minimum(time, origin))
    before, following = (after - 1).clip(0), after.clip(max=len(readings) - 1)
    between = (after < readings.offsets[series + 1]) & (readings.time[following] <= origin)
    share = between * (time - readings.time[before]) / np.maximum(readings.time[following] - readings.time[before], 1)
    values = readings.value[before] + share * np.where(between, readings.value[following] - readings.value[before], 0)
    return np.where(after > readings.offsets[series], values, np.nan).reshape(shape)


def read_by(readings: Readings, series: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that hold a reading, and for each pair, the range of those that its series has by the origin."""
    read = np.flatnonzero(~np.isnan(readings.value))
    return (
        read,
        np.searchsorted(read, readings.offsets[series]),
        np.searchsorted(read, readings.row_after(series, origin)),
    )


def distinct_pairs(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first position of each distinct pair, and each pair's number among those."""
    codes = np.unique(other, return_inverse=True)[1]
    return np.unique(one.astype(np.int64) * (codes.max(initial=0) + 1) + codes, return_index=True, return_inverse=True)[
        1:
    ]
