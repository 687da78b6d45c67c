"""How many digits a forecast deserves."""

import numpy as np

from chronocli.data.readings import Readings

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
    """Whether each of these series had read only whole numbers by its origin."""
    fractional = np.append(np.flatnonzero(np.abs(readings.value - np.rint(readings.value)) > 0), len(readings))
    first = fractional[np.searchsorted(fractional, readings.offsets[:-1])]
    has_one = first < readings.offsets[1:]
    since = np.full(readings.series_count, np.iinfo(np.int64).max)
    since[has_one] = readings.time[first[has_one]]
    return origin < since[series]
