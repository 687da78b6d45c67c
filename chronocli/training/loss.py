"""The loss that every network learns from."""

import numpy as np

from chronocli.nets.head import Array, Namespace
from chronocli.scoring.quantiles import LEVELS

# A tail quantile is seldom passed, so it would learn slowly without the extra weight.
_EMPHASIS = (4 * LEVELS * (1 - LEVELS)) ** -0.25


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
