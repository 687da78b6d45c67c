"""The levels of --above and --below, and what counts as passing them."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.errors import DataError, UsageError
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.joint.traits import whole_numbered
from chronocli.scoring.quantiles import cdf
from chronocli.series.naming import series_name
from chronocli.series.readings import Readings
from chronocli.text import folded, listed, suggestion


@dataclass(frozen=True, eq=False)
class Thresholds:
    """A value passes if it is over `above` or under `below`; or between them, if `above` is the lower of the two."""

    above: np.ndarray  # (row,) infinite if not asked
    below: np.ndarray

    def take(self, which: slice) -> "Thresholds":
        return Thresholds(self.above[which], self.below[which])

    def passed(self, values: np.ndarray) -> np.ndarray:
        """Of (row, path) values."""
        above, below = self.above[:, None], self.below[:, None]
        return np.where(above < below, (values > above) & (values < below), (values > above) | (values < below))

    def chance(self, quantiles: np.ndarray) -> np.ndarray:
        either = 1 - cdf(quantiles, self.above) + cdf(quantiles, self.below, inclusive=False)
        return np.clip(either - (self.above < self.below), 0, 1)

    def for_counts(self, whole: np.ndarray) -> "Thresholds":
        """Forecasts of whole numbers run smoothly from one to the next, so a level moves to halfway between two."""
        return Thresholds(
            np.where(whole, np.floor(self.above) + 0.5, self.above),
            np.where(whole, np.ceil(self.below) - 0.5, self.below),
        )


def stated_thresholds(readings: Readings, row: np.ndarray, settings: JointSettings) -> Thresholds:
    """The levels as the user gave them, at these rows."""
    return Thresholds(
        _level(readings, row, settings.above, "--above", math.inf),
        _level(readings, row, settings.below, "--below", -math.inf),
    )


def reading_thresholds(
    readings: Readings, row: np.ndarray, quantiles: np.ndarray, settings: JointSettings
) -> Thresholds:
    """The levels for single readings. A ceiling cannot be passed, so there, reaching it counts: a full car park."""
    thresholds, series = stated_thresholds(readings, row, settings), readings.series[row]
    lowest = pd.Series(readings.value).groupby(readings.series).min()[series].to_numpy()
    capped = (quantiles[:, -1] == thresholds.above) & (lowest < thresholds.above)
    above = np.where(capped, np.nextafter(thresholds.above, -np.inf), thresholds.above)
    return Thresholds(above, thresholds.below).for_counts(whole_numbered(readings)[series])


def _level(readings: Readings, row: np.ndarray, text: str | None, flag: str, unasked: float) -> np.ndarray:
    if text is None:
        return np.full(len(row), unasked)
    numeric = {folded(name): name for name in readings.columns.select_dtypes("number")}
    number = pd.to_numeric(text, errors="coerce")
    if math.isfinite(number):
        return np.full(len(row), float(number))
    if (name := numeric.get(folded(text))) is None:
        choices, hint = listed(numeric.values()) or "it has none", suggestion(text, numeric.values())
        raise UsageError(f"{flag} {text}: give a number, or one of the model's numeric columns ({choices}).{hint}")
    level = readings.columns[name].groupby(readings.series).ffill().to_numpy()[row]
    if np.isnan(level).any():
        key = series_name(readings.keys.iloc[readings.series[row[np.isnan(level)][0]]])
        raise DataError(f"{flag} {name}: the column has no value for {key}. Give one, or a number.")
    return level
