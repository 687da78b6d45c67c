"""From a network's raw outputs to quantiles. Written over the array API: torch learns with it, NumPy forecasts."""

from typing import Any

import numpy as np

from chronocli.scoring.levels import LEVELS, MEDIAN, normal_score

Array = Any  # of NumPy or of torch
Namespace = Any  # the `numpy` or the `torch` module

_GAPS = len(LEVELS) - 1
# Row g adds gap g to every quantile beyond it, at the size that it has in a normal distribution.
_BEYOND = np.arange(len(LEVELS)) - np.arange(_GAPS)[:, None]
_OUTWARD = np.where(np.arange(_GAPS)[:, None] < MEDIAN, -1.0 * (_BEYOND <= 0), _BEYOND > 0)
_LADDER = (np.diff(normal_score(LEVELS))[:, None] * _OUTWARD).astype(np.float32)


def output_size(candidates: int, adjustments: int) -> int:
    return candidates + adjustments + 2 + _GAPS


def silu(xp: Namespace, values: Array) -> Array:
    if xp is np:
        return values * (0.5 + 0.5 * np.tanh(values / 2))
    return xp.nn.functional.silu(values)  # one kernel forward and back, where the formula needs five


def quantiles(xp: Namespace, outputs: Array, candidates: Array, absent: Array, adjustments: Array) -> Array:
    """(..., question, output) -> (..., question, level), in local units. `absent` is far below 0 for a blank candidate.

    The median is a weighted mean of the candidates, plus shares of the adjustments, plus a free correction.
    Every gap between quantiles is positive, so they cannot cross.
    """
    mixed, adjusted = candidates.shape[-1], candidates.shape[-1] + adjustments.shape[-1]
    scores = outputs[..., :mixed] + absent
    weights = xp.exp(scores - xp.amax(scores, -1)[..., None]) if xp is np else xp.softmax(scores, -1)
    middle = (weights * candidates).sum(-1) / weights.sum(-1) + 0.3 * (outputs[..., mixed:adjusted] * adjustments).sum(
        -1
    )
    logs = xp.clip(outputs[..., adjusted + 1 :], -9, 5)
    ladder = xp.exp(0.5 * logs[..., 1:]) @ xp.asarray(_LADDER, device=outputs.device)
    return middle[..., None] + 0.4 * xp.exp(logs[..., :1]) * (ladder + 0.5 * outputs[..., adjusted, None])
