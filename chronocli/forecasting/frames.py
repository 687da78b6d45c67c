"""Output tables: their labels, and figures rounded to the digits that mean something."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from chronocli.series.clock import LocalClock
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.series.spacing import NEVER, last_read


def labelled_rows(keys: pd.DataFrame, time: np.ndarray | None, schema: Schema, clock: LocalClock) -> pd.DataFrame:
    """The time stands after the ids, and before `target` if there are several."""
    table = keys.reset_index(drop=True)
    if time is not None:
        several = len(schema.targets) > 1 and TARGET in table
        table.insert(table.shape[1] - several, schema.time_name, clock.stamps(time))
    table.attrs["dates_only"] = clock.dates_only
    return table


def with_columns(table: pd.DataFrame, columns: Mapping[str, object]) -> pd.DataFrame:
    """The user's own columns keep their names, and an added one of such a name ends in `_`."""
    named: dict[str, object] = {}
    for name, values in columns.items():
        while name in table or name in named:
            name += "_"
        named[name] = values
    joined = pd.concat([table, pd.DataFrame(named, index=table.index)], axis=1)
    joined.attrs = table.attrs
    return joined


INTERVAL_DIGITS = 4  # significant digits of the interval's width that a number keeps
# A count has a decimal for each of these widths that its interval is under. Rounding a narrow one more coarsely
# would move its ends onto whole numbers, and so take in more readings than it claims.
COUNT_WIDTHS = np.array([20, 5])
MOST_DIGITS = 12


def rounded(values: np.ndarray, width: np.ndarray, middle: np.ndarray, counts: np.ndarray | bool = False) -> np.ndarray:
    """Of (row,) or (row, column) values, given each row's interval and whether it is of counts. Whole units stay."""
    size = np.fmax(width, np.abs(middle) * 10.0 ** (INTERVAL_DIGITS - MOST_DIGITS))
    leading = np.floor(np.log10(np.where(size > 0, size, 1e-12)))
    decimals = np.where(counts, (size[:, None] < COUNT_WIDTHS).sum(axis=1), INTERVAL_DIGITS - 1 - leading)
    scale = 10.0 ** np.clip(decimals, 0, 300)
    return (np.round(values.T * scale) / scale).T + 0.0  # adding 0 turns -0 into 0


def are_counts(readings: Readings, series: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Whether each of these series had read only whole numbers by its origin. One with none goes by the others."""
    fractional = np.append(np.flatnonzero(np.abs(readings.value - np.rint(readings.value)) > 0), len(readings))
    first = fractional[np.searchsorted(fractional, readings.offsets[:-1])]
    has_one = first < readings.offsets[1:]
    since = np.full(readings.series_count, np.iinfo(np.int64).max)
    since[has_one] = readings.time[first[has_one]]
    since[last_read(readings) == NEVER] = since.min()
    return origin < since[series]
