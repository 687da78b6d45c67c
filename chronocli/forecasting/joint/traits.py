"""What the joint forecast needs to know of each series."""

import zlib

import numpy as np

from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import NEVER, last_read, read_rows_of

SHORTEST_LEAD = 0.01


def fingerprints(readings: Readings) -> np.ndarray:
    """A number for each series that depends on its key alone."""
    keys = readings.keys.to_numpy(dtype=object)
    return np.array([zlib.crc32("\0".join(map(str, key)).encode()) for key in keys], dtype=np.int64)


def whole_numbered(readings: Readings) -> np.ndarray:
    """Whether each series only ever reads whole numbers. One with no reading goes by the others."""
    fractional = np.flatnonzero(np.abs(readings.value - np.rint(readings.value)) > 0)
    whole = np.diff(np.searchsorted(fractional, readings.offsets)) == 0
    return whole & ((last_read(readings) != NEVER) | whole.all())


def leads(readings: Readings, queries: Queries, spacing: np.ndarray) -> np.ndarray:
    """How many usual spacings each asked row lies past the last reading that its forecast saw."""
    series = readings.series[queries.row]
    read, offsets = read_rows_of(readings)
    after = readings.row_after(series, queries.origin)
    last = (after if read is None else np.searchsorted(read, after)) - 1
    seen = last >= offsets[series]
    last_time = np.where(seen, readings.time[last if read is None else read[last]], queries.origin)
    return np.maximum((readings.time[queries.row] - last_time) / spacing[series], SHORTEST_LEAD)
