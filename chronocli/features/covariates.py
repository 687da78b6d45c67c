"""Covariates as numbers: standardised amounts, and a flag for each common category."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.series.readings import Readings
from chronocli.series.spacing import some_rows

CATEGORIES = 8  # the commonest; the others are events
_SAMPLE = 100_000
_MOST_COLUMNS = 24
_SCREENED_ROWS = 10_000


@dataclass(frozen=True)
class ColumnCode:
    name: str
    kinds: tuple[str, ...] = ()  # the categories that get a flag; none for a column of numbers
    blank_is_a_kind: bool = False
    center: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 0.0
    two_valued: bool = False
    positive: bool = False

    @property
    def flags(self) -> list[bool]:
        """For each encoded column, whether it has only two values."""
        return [True] * len(self.kinds) or [self.two_valued]

    def encode(self, column: pd.Series) -> np.ndarray:
        """(row, encoded column), NaN where blank."""
        if not self.kinds:
            return ((column.to_numpy(float).clip(self.low, self.high) - self.center) / self.scale)[:, None]
        flags = np.stack([(column == kind).to_numpy() for kind in self.kinds], 1)
        return np.where(column.isna().to_numpy()[:, None] & (not self.blank_is_a_kind), np.nan, flags)


def fit_codes(columns: pd.DataFrame, names: tuple[str, ...]) -> tuple[ColumnCode, ...]:
    sample = columns.iloc[:: len(columns) // _SAMPLE + 1]
    return tuple(_fit_code(name, sample[name]) for name in names if sample[name].notna().any())


def _fit_code(name: str, column: pd.Series) -> ColumnCode:
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = column.value_counts()
        # A column such as a holiday's name is blank on ordinary days.
        return ColumnCode(name, tuple(counts.index[counts > 0][:CATEGORIES]), bool(column.isna().mean() > 0.3))
    values = column.to_numpy(float)
    values = values[np.isfinite(values)]
    low, high = map(float, np.quantile(values, [0.002, 0.998]))
    if low == high or np.isin(values, [values.min(), values.max()]).all():
        low, high = float(values.min()), float(values.max())
        return ColumnCode(name, (), False, low, high - low or 1.0, low, high if high > low else low + 1, True)
    low, high = low - (high - low) / 4, high + (high - low) / 4
    values = values.clip(low, high)
    return ColumnCode(
        name, (), False, float(values.mean()), float(values.std()), low, high, False, bool(values.min() > 0)
    )


def strongest(readings: Readings, names: tuple[str, ...]) -> tuple[str, ...]:
    """A bounded number of covariates: those whose changes go most with the target's, over short and long gaps."""
    if len(names) <= _MOST_COLUMNS:
        return names
    rows = some_rows(np.flatnonzero(~np.isnan(readings.value)), _SCREENED_ROWS)
    earlier = np.maximum(rows - np.array([[1], [7]]), readings.offsets[readings.series_of(rows)]).ravel()
    rows = np.tile(rows, 2)

    def changes(values: np.ndarray) -> np.ndarray:
        change = np.nan_to_num(values[rows] - values[earlier])
        change = np.arcsinh(change / (np.abs(change).mean() + 1e-300))
        return change / (np.linalg.norm(change) + 1e-300)

    def strength(name: str) -> float:
        column = readings.columns[name]
        if isinstance(column.dtype, pd.CategoricalDtype):  # each value stands for the target's mean there
            return abs(
                target @ changes(pd.Series(readings.value).groupby(column.cat.codes).transform("mean").to_numpy())
            )
        return abs(target @ changes(column.to_numpy(float)))

    target = changes(readings.value)
    kept = set(sorted(names, key=strength)[-_MOST_COLUMNS:])
    return tuple(name for name in names if name in kept)


def encode(codes: tuple[ColumnCode, ...], columns: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """(row, encoded column) float32. A column that is absent counts as blank."""
    parts = [
        code.encode(columns[code.name].take(rows))
        if code.name in columns
        else np.full((len(rows), len(code.flags)), np.nan)
        for code in codes
    ]
    return np.hstack([np.zeros((len(rows), 0)), *parts], dtype=np.float32)
