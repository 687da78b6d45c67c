"""What the joint forecast needs to know of each series."""

import zlib

import numpy as np
import pandas as pd

from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import read_rows_of
from chronocli.series.spans import span_of

SHORTEST_LEAD = 0.01


def fingerprints(readings: Readings) -> np.ndarray:
    """A number for each series that depends on its key alone."""
    keys = readings.keys.to_numpy(dtype=object)
    return np.array([zlib.crc32("\0".join(map(str, key)).encode()) for key in keys], dtype=np.int64)


def whole_numbered(readings: Readings) -> np.ndarray:
    """Whether each series only ever reads whole numbers."""
    fractional = np.flatnonzero(np.abs(readings.value - np.rint(readings.value)) > 0)
    return np.diff(np.searchsorted(fractional, readings.offsets)) == 0


def leads(readings: Readings, queries: Queries, spacing: np.ndarray) -> np.ndarray:
    """How many usual spacings each asked row lies past the last reading that its forecast saw."""
    series = readings.series[queries.row]
    read, offsets = read_rows_of(readings)
    after = readings.row_after(series, queries.origin)
    last = (after if read is None else np.searchsorted(read, after)) - 1
    seen = last >= offsets[series]
    last_time = np.where(seen, readings.time[last if read is None else read[last]], queries.origin)
    return np.maximum((readings.time[queries.row] - last_time) / spacing[series], SHORTEST_LEAD)


def descriptions(readings: Readings) -> pd.DataFrame:
    """A row for each series: its key, and every column that holds one value in each series."""
    starts = readings.offsets[:-1][np.diff(readings.offsets) > 0]
    table = readings.keys.reset_index(drop=True)
    for name, column in readings.columns.items():
        is_text = isinstance(column.dtype, pd.CategoricalDtype)
        values = (column.cat.codes.where(column.notna()) if is_text else column).to_numpy(float)
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        if not (low < high).any():
            held = (
                pd.Categorical.from_codes(np.nan_to_num(low, nan=-1).astype(int), dtype=column.dtype)
                if is_text
                else low
            )
            table[name] = pd.Series(held, index=readings.series[starts])
    return table


SHARED = 0.75  # of the series, on average, for a time to count as common to all


def slot_times(series: np.ndarray, time: np.ndarray, clock: np.ndarray, spacing: int) -> np.ndarray:
    """Each row's own time if the series share their times, else the nearest round time at about this spacing."""
    distinct = np.unique(time)
    shared = len(time) >= SHARED * len(distinct) * len(np.unique(series))
    if shared or (np.diff(distinct) >= spacing / 2).all():
        return time
    span = span_of(spacing)
    return time + span.floor(clock + span.length() // 2) - clock
