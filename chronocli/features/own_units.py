"""The fixed units of each series, for a model that sees no past targets."""

import numpy as np

from chronocli.features.bounds import NEGATIVE_SHARE
from chronocli.series.readings import Queries, Readings


def units_of(values: np.ndarray) -> tuple[float, float, float]:
    """The level, the spread and the floor of some readings; NaN if all are blank."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan, np.nan, np.nan
    kept = values.clip(*np.quantile(values, [0.01, 0.99]))
    spread = kept.std() or values.std() or 1e-6 * abs(values[0]) or 1e-12
    return kept.mean(), spread, 0 if (values < 0).mean() < NEGATIVE_SHARE else -np.inf


def units_for(readings: Readings, queries: Queries, stored: np.ndarray) -> np.ndarray:
    """(3, query). `stored` is (series, 3), NaN for a new series, which takes those of its readings by the origin."""
    series = readings.series_of(queries.row)
    units = stored[series]
    new = np.flatnonzero(np.isnan(units[:, 0]))
    if len(new):
        windows = np.stack([readings.offsets[series[new]], readings.row_after(series[new], queries.origin[new])])
        distinct, shared = np.unique(windows, axis=1, return_inverse=True)
        units[new] = np.array([units_of(readings.value[start:stop]) for start, stop in distinct.T])[shared]
    return units.T
