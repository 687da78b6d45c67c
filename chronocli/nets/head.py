"""From a network's raw outputs to quantiles. Written over the array API: torch learns with it, NumPy forecasts."""

from typing import Any

import numpy as np

from chronocli.scoring.quantiles import LEVELS, MEDIAN, normal_score

Array = Any  # of NumPy or of torch
Namespace = Any  # the `numpy` or the `torch` module

_GAPS = len(LEVELS) - 1
# Row g adds gap g to every quantile beyond it, at the size that it has in a normal distribution.
_BEYOND = np.arange(len(LEVELS)) - np.arange(_GAPS)[:, None]
_OUTWARD = np.where(np.arange(_GAPS)[:, None] < MEDIAN, -1.0 * (_BEYOND <= 0), _BEYOND > 0)
_LADDER = (np.diff(normal_score(LEVELS))[:, None] * _OUTWARD).astype(np.float32)


def output_size(candidates: int, adjustments: int) -> int:
    return candidates + adjustments + 2 + _GAPS


def share_outputs(candidates: int, adjustments: int) -> slice:
    """Where the adjustments' shares lie among the outputs."""
    return slice(candidates, candidates + adjustments)


def silu(xp: Namespace, values: Array) -> Array:
    if xp is np:
        return values * (0.5 + 0.5 * np.tanh(values / 2))
    return xp.nn.functional.silu(values)  # one kernel forward and back, where the formula needs five


def quantiles(xp: Namespace, outputs: Array, candidates: Array, absent: Array, adjustments: Array) -> Array:
    """(..., query, output) -> (..., query, level), in local units. `absent` is far below 0 for a blank candidate.

    The median is a weighted mean of the candidates, plus shares of the adjustments, plus a free correction.
    Every gap between quantiles is positive, so they cannot cross.
    """
    sizes = [candidates.shape[-1], adjustments.shape[-1], 1, 1, _GAPS]
    scores, shares, correction, width, gaps = split(xp, outputs, sizes)
    middle = (_softmax(xp, scores + absent) * candidates).sum(-1) + 0.3 * (shares * adjustments).sum(-1)
    ladder = xp.exp(0.5 * xp.clip(gaps, -12, 6)) @ xp.asarray(_LADDER, device=outputs.device)
    return middle[..., None] + 0.4 * xp.exp(xp.clip(width, -9, 5)) * (ladder + 0.5 * correction)


def split(xp: Namespace, values: Array, sizes: list[int]) -> list[Array]:
    return np.split(values, np.cumsum(sizes[:-1]), -1) if xp is np else values.split(sizes, -1)


def _softmax(xp: Namespace, scores: Array) -> Array:
    if xp is not np:
        return scores.softmax(-1)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
