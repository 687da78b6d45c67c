"""Summaries over the first axis that pass over NaN. A column with no number gives NaN."""

import numpy as np


def average(values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    present = ~np.isnan(values)
    weights = present * np.asarray(weights, values.dtype)
    return (np.where(present, values, 0) * weights).sum(0) / weights.sum(0)


def quantiles(values: np.ndarray, *shares: float) -> list[np.ndarray]:
    ordered, columns = np.sort(values, 0), np.arange(values.shape[1])
    top = np.maximum((~np.isnan(values)).sum(0) - 1, 0)
    places = [top * share for share in shares]
    return [
        (ordered[np.floor(at).astype(int), columns] + ordered[np.ceil(at).astype(int), columns]) / 2 for at in places
    ]


def median(values: np.ndarray) -> np.ndarray:
    return quantiles(values, 0.5)[0]


def first(values: np.ndarray) -> np.ndarray:
    return values[np.argmax(~np.isnan(values), 0), np.arange(values.shape[1])]


def either(values: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)


def log_size(size: np.ndarray) -> np.ndarray:
    """A spread in local units, on the scale that a network reads best."""
    return np.log(np.abs(size) + 0.005) / 2 + 0.5


def scatter(values: np.ndarray, center: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The log of the mean distance from `center`."""
    return log_size(average(np.abs(values - center), weights))


def typical_size(values: np.ndarray) -> np.ndarray:
    """A standard deviation about 0 that rare events do not sway."""
    size = np.abs(values)
    return 1.3 * average(np.minimum(size, 4 * np.maximum(median(size), 0.3 * average(size))))
