"""The quantile levels that every network forecasts, and the whole distribution that they stand for.

Between two levels a value is linear in the normal score, so a normal forecast is reproduced exactly, and equal
quantiles stay an atom: the zeros of sparse sales, or a full car park. Each tail carries on from the outermost pair.
"""

import math
from collections.abc import Sequence

import numpy as np

LEVELS = np.array([0.005, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.995])
MEDIAN = len(LEVELS) // 2

# A table of the normal distribution, because importing scipy takes longer than a forecast.
_SCORES = np.linspace(-7, 7, 2801)
_CHANCES = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _SCORES])


def normal_cdf(score: np.ndarray) -> np.ndarray:
    return np.interp(score, _SCORES, _CHANCES, left=0.0, right=1.0)


def normal_score(chance: np.ndarray | Sequence[float]) -> np.ndarray:
    return np.interp(np.asarray(chance), _CHANCES, _SCORES)


_KNOTS = normal_score(LEVELS)


def quantile(quantiles: np.ndarray, levels: np.ndarray | Sequence[float]) -> np.ndarray:
    """Each forecast's quantiles at any levels: (forecast, len(LEVELS)) -> (forecast, len(levels))."""
    return value_at(quantiles, normal_score(levels)[None, :])


def value_at(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The values at normal scores of shape (forecast, n), or (1, n) for the same scores in every forecast."""
    below = np.zeros(scores.shape, np.uint8)
    for knot in _KNOTS[1:-1].tolist():  # several times quicker than a binary search
        below += scores >= knot
    segment = below.astype(np.intp)
    slopes = np.diff(quantiles, axis=1, append=0) / np.diff(_KNOTS, append=np.inf)
    flat = segment + len(LEVELS) * np.arange(len(quantiles))[:, None]
    values = quantiles.take(flat) + (scores - _KNOTS.take(segment)) * slopes.take(flat)
    return np.maximum(values, _floor(quantiles)[:, None])


def score_at(quantiles: np.ndarray, value: np.ndarray, *, inclusive: bool = True) -> np.ndarray:
    """The normal score of each forecast's value: at the top of its atom, or at the bottom unless `inclusive`."""
    is_under = np.less_equal if inclusive else np.less
    passed = is_under(quantiles, value[:, None]).sum(axis=1)
    below = np.clip(passed - 1, 0, len(LEVELS) - 2)
    low, high = np.take_along_axis(quantiles, np.stack([below, below + 1], axis=1), axis=1).T
    past_an_atom = np.where(passed == 0, -np.inf, np.inf)
    share = np.divide(value - low, high - low, out=past_an_atom, where=high != low)
    scores = np.where(is_under(_floor(quantiles), value), _KNOTS[below] + share * np.diff(_KNOTS)[below], -np.inf)
    return np.where(np.isnan(value + low), np.nan, scores)


def cdf(quantiles: np.ndarray, value: np.ndarray, *, inclusive: bool = True) -> np.ndarray:
    """The chance that each reading is at most its value, or strictly under it unless `inclusive`."""
    return normal_cdf(score_at(quantiles, value, inclusive=inclusive))


def mean(quantiles: np.ndarray) -> np.ndarray:
    """The expected value of each forecast."""
    middles = (_SCORES[1:] + _SCORES[:-1]) / 2
    # The mean is linear in the quantiles. Each level's weight is the mean of a forecast that is 1 there, else 0;
    # shifting those below zero keeps the floor out of it.
    weights = (value_at(np.eye(len(LEVELS)) - 2, middles[None, :]) + 2) @ np.diff(_CHANCES)
    median = quantiles[:, MEDIAN]
    return median + (quantiles - median[:, None]) @ weights


def _floor(quantiles: np.ndarray) -> np.ndarray:
    """A forecast with no negative quantile has no negative tail."""
    return np.where(quantiles[:, 0] >= 0, 0.0, -np.inf)
