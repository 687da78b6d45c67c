"""Windows that look back from each row, and stop at the start of its series."""

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer
from pandas.api.typing import Rolling

from chronocli.series.readings import Readings


def place(readings: Readings) -> np.ndarray:
    """How many rows of its series lie before each row."""
    return np.arange(len(readings)) - readings.offsets[readings.series]


def previous(values: np.ndarray, readings: Readings) -> np.ndarray:
    return np.where(place(readings) > 0, np.roll(values, 1), np.nan)


def trailing(values: np.ndarray, readings: Readings, length: int, *, skip: int = 0, least: int = 1) -> Rolling:
    """The `length` rows that end `skip` rows before each row. With fewer than `least` numbers, a summary is NaN."""
    first = readings.offsets[readings.series]
    end = np.maximum(np.arange(len(readings)) + 1 - skip, first)
    return pd.Series(values, dtype=float).rolling(_Bounds(start=np.maximum(end - length, first), end=end), least)


class _Bounds(BaseIndexer):
    def get_window_bounds(
        self, num_values: int, min_periods: int | None, center: bool | None, closed: str | None, step: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.start, self.end
