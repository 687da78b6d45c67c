"""From a network's raw outputs to quantiles, and their loss. Over the array API: torch learns, NumPy forecasts."""

from typing import Any

import numpy as np

from chronocli.scoring.quantiles import LEVELS, MEDIAN, normal_score

Array = Any  # of NumPy or of torch
Namespace = Any  # the `numpy` or the `torch` module
Rows = dict[str, Array]  # each has a row for each query

_GAPS = len(LEVELS) - 1
# Row g adds gap g to every quantile beyond it, at the size that it has in a normal distribution.
_BEYOND = np.arange(len(LEVELS)) - np.arange(_GAPS)[:, None]
_OUTWARD = np.where(np.arange(_GAPS)[:, None] < MEDIAN, -1.0 * (_BEYOND <= 0), _BEYOND > 0)
_LADDER = (np.diff(normal_score(LEVELS))[:, None] * _OUTWARD).astype(np.float32)
_BEND = (
    6  # local units; candidates further out are averaged as logarithms, so that a trace of one cannot swamp the rest
)
# A tail quantile is seldom passed, so it would learn slowly without the extra weight.
_EMPHASIS = (4 * LEVELS * (1 - LEVELS)) ** -0.25


def output_size(candidates: int, adjustments: int) -> int:
    return candidates + adjustments + 2 + _GAPS


def silu(xp: Namespace, values: Array) -> Array:
    if xp is np:
        return values * (0.5 + 0.5 * np.tanh(values / 2))
    return xp.nn.functional.silu(values)  # one kernel forward and back, where the formula needs five


def squashed(xp: Namespace, values: Array) -> Array:
    """`arcsinh`, with 0 for a blank. NumPy's own takes one number at a time on most processors."""
    if xp is not np:
        return values.arcsinh().nan_to_num(0, 0, 0)
    size = np.fmax(np.abs(values), 0)
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), values)


def split(xp: Namespace, values: Array, sizes: list[int]) -> list[Array]:
    return np.split(values, np.cumsum(sizes[:-1]), -1) if xp is np else values.split(sizes, -1)


def head_rows(xp: Namespace, candidates: Array, adjustments: Array, error: Array) -> Rows:
    """What `quantiles` reads."""
    return {
        "candidates": squashed(xp, candidates / _BEND),
        "absent": xp.isnan(candidates) * np.float32(-40),
        "adjustments": xp.where(xp.isnan(adjustments), 0, xp.clip(adjustments, -40, 40)),
        "error": error,
    }


def quantiles(xp: Namespace, outputs: Array, rows: Rows) -> Array:
    """(..., query, output) -> (..., query, level), in local units.

    The median is a weighted mean of the candidates, plus shares of the adjustments, plus a free correction.
    Every gap between quantiles is positive, so they cannot cross.
    """
    sizes = [rows["candidates"].shape[-1], rows["adjustments"].shape[-1], 1, 1, _GAPS]
    scores, shares, correction, width, gaps = split(xp, outputs, sizes)
    middle = _BEND * xp.sinh((_softmax(xp, scores + rows["absent"]) * rows["candidates"]).sum(-1))
    middle = middle + 0.3 * (shares * rows["adjustments"]).sum(-1)
    ladder = xp.exp(0.5 * xp.clip(gaps, -12, 6)) @ xp.asarray(_LADDER, device=outputs.device)
    return middle[..., None] + rows["error"] * xp.exp(xp.clip(width, -9, 7)) * (ladder + 0.5 * correction)


def _softmax(xp: Namespace, scores: Array) -> Array:
    if xp is not np:
        return scores.softmax(-1)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def local_truth(values: np.ndarray, loc: np.ndarray, scale: np.ndarray, error: np.ndarray) -> np.ndarray:
    """What to learn, in local units. A 0 is taught as a little less, so that the floor makes its forecast exact."""
    return ((values - loc) / scale - (values == 0) * (loc > 0) * (0.02 + 0.15 * error.clip(max=1))).clip(-1e4, 1e4)


def pinball(xp: Namespace, forecast: Array, truth: Array) -> Array:
    """(..., query, level) and (..., query) -> (..., query)."""
    tilt, emphasis = _factors(xp, forecast)
    miss = truth[..., None] - forecast
    return (xp.abs(miss) + tilt * miss) @ emphasis / len(LEVELS)


def pinball_slope(xp: Namespace, below: Array) -> Array:
    """The gradient of the mean `pinball` over many outcomes, from the share of them that lies below each quantile."""
    tilt, emphasis = _factors(xp, below)
    return (2 * below - 1 - tilt) * emphasis / len(LEVELS)


def _factors(xp: Namespace, beside: Array) -> list[Array]:
    return [xp.asarray(part.astype(np.float32), device=beside.device) for part in (2 * LEVELS - 1, _EMPHASIS)]
