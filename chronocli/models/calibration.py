"""What held-out forecasts say: how much weight each forecaster deserves, and how wide the intervals must be."""

from collections.abc import Callable

import numpy as np

from chronocli.models.base import SCORES
from chronocli.models.neural.head import pinball
from chronocli.scoring.quantiles import LEVELS, MEDIAN, normal_score

_WEIGHTS = np.array([0, *np.arange(1, 10) / 10, 0.98])
_INTERVALS = np.array([0.8, 0.95])
_MISS_SLOPES = np.array([0.45, 0.23])  # how fast the share that each interval misses falls with the log of its width
_CASES = 30  # at which the evidence counts for half


def effective_n(time: np.ndarray, series: np.ndarray, horizon: int) -> float:
    """Errors of one horizon run together, and so in part do those of different series."""
    return len(np.unique(time // max(horizon // 2, 1))) * len(np.unique(series)) ** 0.3


def choose_weight(
    blended: Callable[[float], np.ndarray], truth: np.ndarray, stakes: np.ndarray, usual: float, pull: float
) -> float:
    """One split is weak evidence, so it takes a clear gain or loss to move the weight from the usual."""
    losses = np.array([np.nansum(pinball(np, blended(weight), truth) * stakes) for weight in _WEIGHTS])
    return float(_WEIGHTS[(np.log(losses + 1e-300) + pull * (_WEIGHTS - usual) ** 2).argmin()])


def choose_widths(quantiles: np.ndarray, truth: np.ndarray, cases: float) -> np.ndarray:
    """The log of a factor for each of two intervals, shrunk toward 0 when there are few cases."""
    needed = _needed(quantiles, truth)
    if not needed.size:
        return np.zeros(2)
    factors = np.array([np.quantile(each, level) for each, level in zip(needed, _INTERVALS, strict=True)])
    return np.log(factors.clip(0.5, 3)) * cases / (cases + _CASES)


def followed_widths(widths: np.ndarray, quantiles: np.ndarray, truth: np.ndarray, cases: float) -> np.ndarray:
    """`widths`, moved by how often newer readings fell outside, as in adaptive conformal inference."""
    if not (needed := _needed(quantiles, truth)).size:
        return widths
    step = ((needed > 1).mean(1) - (1 - _INTERVALS)) / _MISS_SLOPES
    return (widths + step.clip(max=1.5) * cases / (cases + _CASES)).clip(-0.7, 1.6)


def caught_up(widths: np.ndarray, quantiles: np.ndarray, truth: np.ndarray, horizons_ago: np.ndarray) -> np.ndarray:
    """`widths`, changed at once if the intervals were far off in each of the last three horizons."""
    needed = [_needed(quantiles[horizons_ago == ago], truth[horizons_ago == ago])[0] for ago in range(3)]
    if min(map(len, needed)) < 10:
        return widths
    factors = np.log([np.quantile(each, _INTERVALS[0]) + 1e-3 for each in needed])
    return (widths + factors.min() * (factors.min() > 0.2) + factors.max() * (factors.max() < -0.2)).clip(-0.7, 1.6)


def widened(quantiles: np.ndarray, widths: np.ndarray) -> np.ndarray:
    factors = np.exp(np.interp(np.abs(SCORES), normal_score(0.5 + _INTERVALS / 2), widths))
    middle = quantiles[:, [MEDIAN]]
    return middle + np.sort((quantiles - middle) * factors)


def _needed(quantiles: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(interval, query): by what factor it would just hold the truth. A forecast with no width says nothing."""
    kept = np.isfinite(truth) & (quantiles[:, MEDIAN + 4] > quantiles[:, MEDIAN - 4])
    quantiles, miss = quantiles[kept], truth[kept] - quantiles[kept, MEDIAN]
    low, high = (quantiles[:, np.searchsorted(LEVELS, 0.499 + side * _INTERVALS / 2)].T for side in (-1, 1))
    room = np.abs(np.where(miss > 0, high, low) - quantiles[:, MEDIAN])
    return np.abs(miss) / np.maximum(room, 1e-6 * (high - low))
