"""What it takes to add forecasts up: the groups and times that series share, and tails that their readings bear out."""

import numpy as np
import pandas as pd

from chronocli.scoring.quantiles import LEVELS, MEDIAN, normal_score
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import read_rows_of
from chronocli.series.spans import span_of

SHARED = 0.75  # of the series, on average, for a time to count as common to all
FEWEST_FOR_RECORDS = 30  # readings; of fewer, the highest says little
SHOULDERS = np.searchsorted(LEVELS, [0.2, 0.8])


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


def as_labels(column: pd.Series) -> pd.Series:
    """A column of `descriptions` as text."""
    return (column.map("{:.15g}".format, "ignore") if column.dtype == float else column).astype("str").fillna("")


def slot_times(series: np.ndarray, time: np.ndarray, clock: np.ndarray, spacing: int) -> np.ndarray:
    """Each row's own time if the series share their times, else the nearest round time at about this spacing."""
    distinct = np.unique(time)
    shared = len(time) >= SHARED * len(distinct) * len(np.unique(series))
    if shared or (np.diff(distinct) >= spacing / 2).all():
        return time
    span = span_of(spacing)
    return time + span.floor(clock + span.length() // 2) - clock


def trimmed_tails(quantiles: np.ndarray, readings: Readings, queries: Queries) -> np.ndarray:
    """Past a series' record high or low, a tail reaches no further than a normal one through its 20% or 80% level.

    A far quantile of a skewed series can be several times its record. In one interval that does no harm, but it
    lifts the mean, and a sum of many rows lies near the sum of their means.
    """
    lowest, highest = _records(readings, queries)
    scores, middle = normal_score(LEVELS), quantiles[:, [MEDIAN]]
    low, high = (middle + (quantiles[:, [level]] - middle) * scores / scores[level] for level in SHOULDERS)
    levels = np.arange(len(LEVELS))
    low = np.where(levels < SHOULDERS[0], np.minimum(low, lowest[:, None]), -np.inf)
    high = np.where(levels > SHOULDERS[1], np.maximum(high, highest[:, None]), np.inf)
    return np.clip(quantiles, low, high)


def _records(readings: Readings, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest reading of each query's series by its origin. Infinite if it has too few."""
    series, read = readings.series_of(queries.row), read_rows_of(readings)[0]
    start, stop = readings.offsets[series], readings.row_after(series, queries.origin)
    counts = stop - start if read is None else np.searchsorted(read, stop) - np.searchsorted(read, start)
    edges = np.union1d(readings.offsets, stop)[:-1]  # of runs of rows that no series' start or origin parts
    runs, last = readings.series_of(edges), np.searchsorted(edges, stop) - 1
    lowest = pd.Series(np.fmin.reduceat(readings.value, edges)).fillna(np.inf).groupby(runs).cummin().to_numpy()
    highest = pd.Series(np.fmax.reduceat(readings.value, edges)).fillna(-np.inf).groupby(runs).cummax().to_numpy()
    enough = counts >= FEWEST_FOR_RECORDS
    return np.where(enough, lowest[last], -np.inf), np.where(enough, highest[last], np.inf)
