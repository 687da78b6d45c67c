"""Means by weekday and hour of the local clock; or by weekday and month, for daily readings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.schedule.patterns import weekday_of
from chronocli.series.readings import Readings
from chronocli.series.spacing import typical_spacing
from chronocli.series.spans import DAY, HOUR, month_of

LABELS = {
    "hour": [str(hour) for hour in range(24)],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}


@dataclass(frozen=True, eq=False)
class HeatMap:
    across: str  # hour or month
    unit: str  # what a cell holds
    means: np.ndarray  # (weekday, hour or month), NaN where nothing was read

    @property
    def labels(self) -> list[str]:
        return LABELS[self.across]


def readings_heat_map(readings: Readings, calendar: bool) -> HeatMap | None:
    """Several series are standardised first, so that each counts. None without a calendar, or for coarse readings."""
    spacing = typical_spacing(readings)
    if not calendar or not 0 < spacing < 4 * DAY:
        return None
    across = "hour" if spacing < 0.9 * DAY else "month"
    if readings.series_count == 1:
        return HeatMap(across, "mean reading", cell_means(readings.clock, readings.value, across))
    each = pd.Series(readings.value).groupby(readings.series)
    mean, spread = (figure.reindex(range(readings.series_count)).to_numpy() for figure in (each.mean(), each.std()))
    scores = (readings.value - mean[readings.series]) / np.where(spread > 0, spread, np.inf)[readings.series]
    return HeatMap(across, "standard deviations from each series' mean", cell_means(readings.clock, scores, across))


def cell_means(clock: np.ndarray, values: np.ndarray, across: str) -> np.ndarray:
    width, read = len(LABELS[across]), np.isfinite(values)
    column = clock // HOUR if across == "hour" else month_of(clock)
    cell = (weekday_of(clock // DAY) * width + column % width)[read]
    sums, counts = (np.bincount(cell, weights, 7 * width) for weights in (values[read], None))
    return (sums / np.where(counts > 0, counts, np.nan)).reshape(7, width)
