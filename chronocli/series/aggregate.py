"""Rows that share a series and a time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.series.readings import Readings

MOST_CONFLICTS = 0.05  # the share of rows that may repeat a time with another value


def joint_codes(codes: list[np.ndarray], rows: int) -> np.ndarray:
    """A number from 0 for each combination, in the order of the codes."""
    if not codes:
        return np.zeros(rows, np.int32)
    joint = codes[0]
    for later in codes[1:]:
        width = int(later.max(initial=0)) + 1
        size = (int(joint.max(initial=0)) + 1) * width
        if size > rows or joint.min() < 0 or later.min() < 0:
            joint = pd.factorize(joint.astype(np.int64) * width + later, sort=True)[0]
            continue
        pairs, used = joint.astype(np.int32) * width + later, np.zeros(size, bool)  # few: a table of them is leaner
        used[pairs] = True
        joint = (np.cumsum(used, dtype=np.int32) - 1)[pairs]
    return joint


def repeats_row_before(readings: Readings) -> np.ndarray:
    same = np.zeros(len(readings), bool)
    same[1:] = readings.time[1:] == readings.time[:-1]
    same[readings.offsets[:-1][readings.offsets[:-1] < len(same)]] = False
    return same


def redundant_rows(readings: Readings, same: np.ndarray, by_columns: bool) -> np.ndarray:
    """Rows that repeat a time and its value, and blank rows beside a reading. Without a target, `by_columns`."""
    rows = np.flatnonzero(same | np.append(same[1:], False))
    group, value = np.cumsum(~same[rows]), readings.value[rows]
    content = (
        readings.columns.take(rows).set_axis(range(readings.columns.shape[1]), axis=1)
        if by_columns
        else pd.DataFrame({"value": value})
    )
    equal = content.assign(group=group).duplicated().to_numpy()
    read = np.bincount(group, ~np.isnan(value)) > 0
    redundant = np.zeros(len(readings), bool)
    redundant[rows] = equal | (np.isnan(value) & read[group])
    return redundant


def combine_repeats(readings: Readings, same: np.ndarray, how: str) -> Readings:
    """One row for each series and time. Other columns take their mean, or their last value if they are text."""
    starts = np.flatnonzero(~same)
    columns = {}
    for name, column in readings.columns.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = column.array.take(_last_given(column.notna().to_numpy(), starts))
        else:
            columns[name] = _combined(column.to_numpy(), starts, "last" if how == "last" else "mean")
    merged = readings.take(starts)
    return replace(
        merged, value=_combined(readings.value, starts, how), columns=pd.DataFrame(columns, index=merged.columns.index)
    )


def _last_given(given: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum.reduceat(np.where(given, np.arange(len(given)), 0), starts), starts)


def _combined(values: np.ndarray, starts: np.ndarray, how: str) -> np.ndarray:
    given = ~np.isnan(values)
    if how == "last":
        return values[_last_given(given, starts)]
    count = np.add.reduceat(given, starts, dtype=float)
    if how == "count":
        return count
    total = np.add.reduceat(np.where(given, values, 0), starts)
    return np.where(count > 0, total / np.maximum(count, 1) if how == "mean" else total, np.nan)
