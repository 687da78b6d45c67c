"""The loss that every network learns from."""

import numpy as np

from chronocli.nets.head import Array, Namespace
from chronocli.scoring.levels import LEVELS

# A tail quantile is seldom passed, so it would learn slowly without the extra weight.
_EMPHASIS = (4 * LEVELS * (1 - LEVELS)) ** -0.25


def pinball(xp: Namespace, forecast: Array, truth: Array) -> Array:
    """(..., question, level) and (..., question) -> (..., question)."""
    tilt, emphasis = (
        xp.asarray(part.astype(np.float32), device=forecast.device) for part in (2 * LEVELS - 1, _EMPHASIS)
    )
    miss = truth[..., None] - forecast
    return (xp.abs(miss) + tilt * miss) @ emphasis / len(LEVELS)
