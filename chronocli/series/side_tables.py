"""The tables of --join and --closed, as a model stores them, and what they say of each row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.series.readings import Readings

CLOSED = "share closed"  # the column of `Readings` that --closed adds
NO_EVENT = "none"


@dataclass(frozen=True)
class SideTable:
    """Each row holds for the series with its keys, from its start to just before its end, on the local clock."""

    keys: dict[str, tuple[str, ...]]  # id or constant column -> each row's label
    start: tuple[int, ...]
    end: tuple[int, ...]
    columns: dict[str, tuple[Any, ...]]  # each row's number, text or None; a table of closures has no columns
    listed: tuple[str, ...] = ()  # the columns that list events, and so are 0 or `NO_EVENT` at all other times

    def groups(self, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
        """A number for each row's keys, and that of each series, or -1."""
        if not self.keys:
            return np.zeros(len(self.start), np.int64), np.zeros(readings.series_count, np.int64)
        own, distinct = pd.MultiIndex.from_arrays(list(self.keys.values())).factorize()
        return own, distinct.get_indexer(pd.MultiIndex.from_arrays([labels_of(readings, name) for name in self.keys]))

    def at(self, readings: Readings, series: np.ndarray, start: np.ndarray, end: np.ndarray) -> dict[str, Any]:
        """Each column over these stretches of these series: the mean of its numbers there, or its last text."""
        own, group = self.groups(readings)
        order = np.lexsort((np.array(self.start), own))
        own, group, first = own[order], group[series], np.array(self.start, np.int64)[order]
        reach = pd.Series(np.array(self.end, np.int64)[order]).groupby(own).cummax().to_numpy()
        offsets = np.searchsorted(own, np.arange(own.max() + 2))
        low, high = (
            np.where(group < 0, 0, replace(readings, offsets=offsets, time=marks).row_after(group.clip(0), times))
            for marks, times in ((reach, start), (first, end - 1))
        )
        if not self.columns:
            return {CLOSED: _closed_shares(own, first, reach, low, high, start, end)}
        return {
            name: _summary(pd.Series(cells).take(order), low, high, name in self.listed)
            for name, cells in self.columns.items()
        }


def labels_of(readings: Readings, name: str) -> list[str]:
    """Each series' id, or the value of a constant column, as text."""
    if name in readings.keys:
        return readings.keys[name].tolist()
    values = readings.columns[name].groupby(readings.series).last().reindex(range(readings.series_count))
    return [value if isinstance(value, str) else f"{value:.15g}" for value in values]


def _summary(cells: pd.Series, low: np.ndarray, high: np.ndarray, listed: bool) -> Any:
    given = np.flatnonzero(cells.notna())
    cells, low, high = cells.take(given), np.searchsorted(given, low), np.searchsorted(given, high)
    last = np.where(high > low, high - 1, -1)
    if not pd.api.types.is_numeric_dtype(cells):
        return pd.Categorical(pd.array([*cells, NO_EVENT if listed else None], "str")).take(last)
    values, totals = np.append(cells, 0.0 if listed else np.nan)[last], np.append(0, np.cumsum(cells.to_numpy(float)))
    several = np.flatnonzero(high > low + 1)
    values[several] = (totals[high[several]] - totals[low[several]]) / (high - low)[several]
    return values


def _closed_shares(
    own: np.ndarray,
    first: np.ndarray,
    reach: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> np.ndarray:
    first = np.where(np.diff(own, prepend=-1) == 0, np.maximum(first, np.roll(reach, 1)), first)  # overlaps count once
    lengths = np.append(0, np.cumsum(reach - first))  # may wrap around, which differences undo
    shares, rows = np.zeros(len(low)), np.flatnonzero(high > low)
    low, high, start, end = low[rows], high[rows], start[rows], end[rows]
    outside = (start - first[low]).clip(0) + (reach[high - 1] - end).clip(0)
    shares[rows] = (lengths[high] - lengths[low] - outside) / (end - start)
    return shares


def without_closures(readings: Readings) -> Readings:
    """Blank where a row was closed for half its time or more, as that shows no demand."""
    if CLOSED not in readings.columns:
        return readings
    return replace(readings, value=np.where(readings.columns[CLOSED] >= 0.5, np.nan, readings.value))


def zero_if_closed(values: np.ndarray, readings: Readings, rows: np.ndarray) -> np.ndarray:
    """(row, level) forecasts, with 0 for the rows that are closed throughout."""
    if CLOSED not in readings.columns:
        return values
    return np.where(readings.columns[CLOSED].to_numpy()[rows, None] >= 1, 0.0, values)
