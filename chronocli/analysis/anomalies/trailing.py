"""Windows that look back from each row, and stop at the start of its series."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pandas.api.indexers import BaseIndexer
from pandas.api.typing import Rolling

from chronocli.series.readings import Readings

BLOCK = 32  # readings that count as one event, however many of them are extreme
REMEMBERED = 256  # blocks
MEMORY = BLOCK * REMEMBERED  # readings
STAGE = 1024  # readings between two fits


def place(readings: Readings) -> np.ndarray:
    """How many rows of its series lie before each row."""
    return np.arange(len(readings)) - readings.offsets[readings.series]


def previous(values: np.ndarray, readings: Readings) -> np.ndarray:
    earlier = np.roll(values, 1).astype(float)
    earlier[readings.offsets[:-1][np.diff(readings.offsets) > 0]] = np.nan
    return earlier


def trailing(values: np.ndarray, readings: Readings, length: int, *, skip: int = 0, least: int = 1) -> Rolling:
    """The `length` rows that end `skip` rows before each row. With fewer than `least` numbers, a summary is NaN."""
    first = readings.offsets[readings.series]
    end = np.maximum(np.arange(1 - skip, len(readings) + 1 - skip), first)
    bounds = _Bounds(start=np.maximum(end - length, first), end=end)
    return pd.Series(values, dtype=float, copy=False).rolling(bounds, least)


def trailing_mean(values: np.ndarray, readings: Readings, length: int, *, skip: int = 0, least: int = 1) -> np.ndarray:
    return trailing(values, readings, length, skip=skip, least=least).mean().to_numpy()


def trailing_median(values: np.ndarray, readings: Readings, length: int, *, skip: int = 1) -> np.ndarray:
    return trailing(values, readings, length, skip=skip).median().to_numpy()


def recent_spacing(readings: Readings) -> np.ndarray:
    """The median step between the latest readings, up to each row; 0 before there is one."""
    step = readings.time - previous(readings.time, readings)
    return np.nan_to_num(trailing_median(np.where(step > 0, step, np.nan), readings, BLOCK, skip=0)).astype(np.int64)


def stages(readings: Readings, first: int) -> Iterator[tuple[slice, slice]]:
    """Rows to fit on, and the later rows that the fit serves. A young series is fitted again whenever it doubles."""
    for start, end in pairwise(readings.offsets.tolist()):
        at = start + first
        while at < end:
            length = min(at - start, STAGE)
            yield slice(at - length, at), slice(at, min(at + length, end))
            at += length


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each series cut into blocks, which are shorter while it is young."""

    readings: Readings

    @cached_property
    def starts(self) -> np.ndarray:
        at = place(self.readings)
        return np.flatnonzero(at % np.select([at < 32, at < 96, at < 192, at < 384], [2, 4, 8, 16], BLOCK) == 0)

    @cached_property
    def of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.readings)))

    def earlier_peaks(self, values: np.ndarray) -> np.ndarray:
        """(block, rank): the maxima of the remembered blocks before each one, highest first, and then NaN."""
        series = self.readings.series[self.starts]
        earlier = np.arange(len(series)) - np.searchsorted(series, series)
        width = int(np.clip(earlier.max(), 1, REMEMBERED))
        lows = np.append(np.full(width, np.nan), -np.fmax.reduceat(values, self.starts))
        windows = np.where(np.arange(width, 0, -1) <= earlier[:, None], sliding_window_view(lows, width)[:-1], np.nan)
        windows.sort(axis=1)
        return np.negative(windows, out=windows)


class _Bounds(BaseIndexer):
    def get_window_bounds(
        self, num_values: int, min_periods: int | None, center: bool | None, closed: str | None, step: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.start, self.end
