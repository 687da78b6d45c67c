"""Many series as flat arrays plus offsets."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows sorted by series, then time. A series is one id and one target.

    Times are int64 microseconds since 1970. A time that is a plain number is held in millionths of its unit.
    """

    keys: pd.DataFrame  # a row for each series: its id columns as text, and `target` when there are several
    offsets: np.ndarray  # (series + 1,) where each series' rows start
    time: np.ndarray  # (row,) the instant: UTC if the file has offsets, else its wall clock
    clock: np.ndarray  # (row,) the local wall clock, which daily patterns follow
    value: np.ndarray  # (row,) float64; NaN where the target is blank
    columns: pd.DataFrame  # (row, column) the other columns: floats, or categories of text
    events: "Readings | None" = None  # the latest rows that --combine added up; only `update` needs them

    def __len__(self) -> int:
        return len(self.time)

    @property
    def series_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def series(self) -> np.ndarray:
        """The series of each row."""
        return np.repeat(np.arange(self.series_count, dtype=np.int32), np.diff(self.offsets))

    def series_of(self, rows: np.ndarray) -> np.ndarray:
        """The series of a few rows, without the memory that `series` takes."""
        return np.searchsorted(self.offsets, rows, "right") - 1

    def take(self, rows: np.ndarray) -> "Readings":
        """The rows of a mask or of ascending positions. Every series stays, even one left with no rows."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return self.rearranged(rows, self.keys, np.searchsorted(rows, self.offsets))

    def rearranged(self, rows: np.ndarray, keys: pd.DataFrame, offsets: np.ndarray) -> "Readings":
        """These rows, as these series. A clock that is the time itself stays one array."""
        time = self.time[rows]
        columns = {name: column.array.take(rows) for name, column in self.columns.items()}
        table = pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), columns=self.columns.columns, copy=False)
        return Readings(
            keys, offsets, time, time if self.clock is self.time else self.clock[rows], self.value[rows], table
        )

    def row_after(self, series: np.ndarray, time: np.ndarray) -> np.ndarray:
        """For each pair, the first row of that series later than `time`, or the series' end."""
        low, high = self.offsets[series], self.offsets[series + 1]
        while (searching := low < high).any():
            middle = (low + high) // 2
            later = self.time[np.minimum(middle, len(self) - 1)] > time
            low, high = np.where(searching & ~later, middle + 1, low), np.where(searching & later, middle, high)
        return low


@dataclass(frozen=True, eq=False)
class Queries:
    """Which rows of a `Readings` to forecast, and from when. A row to come is a row with a blank target."""

    row: np.ndarray  # (query,)
    origin: np.ndarray  # (query,) the forecast sees targets and past-only columns up to this instant, inclusive

    def __len__(self) -> int:
        return len(self.row)

    @staticmethod
    def joined(parts: Collection["Queries"]) -> "Queries":
        return Queries(np.concatenate([part.row for part in parts]), np.concatenate([part.origin for part in parts]))

    def take(self, which: np.ndarray | slice) -> "Queries":
        return Queries(self.row[which], self.origin[which])


def to_arrow(readings: Readings) -> pa.Table:
    """One table. The keys, and how many rows each has, are in its metadata."""
    arrays = {"time": readings.time, "offset": readings.clock - readings.time, "value": readings.value}
    arrays |= {
        f"column {name}": pa.array(column, from_pandas=False) if column.dtype == float else pa.array(column)
        for name, column in readings.columns.items()
    }
    layout = {"keys": readings.keys.to_dict("list"), "counts": np.diff(readings.offsets).tolist()}
    return pa.table(arrays, metadata={"readings": json.dumps(layout)})


def from_arrow(table: pa.Table) -> Readings:
    """Raises ValueError, KeyError or TypeError for a table that `to_arrow` did not make."""
    layout = json.loads(table.schema.metadata[b"readings"])
    counts = np.array(layout["counts"], np.int64)
    if counts.sum() != len(table) or (counts < 0).any():
        raise ValueError("the history's rows do not match its series")
    keys = pd.DataFrame(layout["keys"], index=pd.RangeIndex(len(counts)), dtype="str")
    time, offset, value = (table[name].to_numpy() for name in ("time", "offset", "value"))
    others = {name.removeprefix("column "): table[name].to_pandas() for name in table.column_names[3:]}
    columns = pd.DataFrame(others, index=pd.RangeIndex(len(table)), copy=False)
    return Readings(
        keys, np.append(0, np.cumsum(counts)), time, time + offset if offset.any() else time, value, columns
    )
