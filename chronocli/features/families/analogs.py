"""Attention over the past: what followed the moments whose run-up resembles the origin's."""

import numpy as np
from numpy.fft import irfft, rfft

from chronocli.features.feature_set import FeatureSet
from chronocli.features.origins import PATCHES_BACK
from chronocli.features.patch_grid import AHEAD, PatchGrid

# (patches of run-up, whether only its shape must match and not its level, whether the phase must match too)
_KINDS = {
    "values": (6, False, False),
    "shape": (24, True, False),
    "values_in_phase": (24, False, True),
    "shape_in_phase": (72, True, True),
}
_SIZE = PATCHES_BACK + AHEAD
_AGE = np.arange(PATCHES_BACK - 1, -1, -1)


def analogs(grid: PatchGrid) -> FeatureSet:
    """Every sum over moments is one product of spectra."""
    values = grid.values
    spectrum, squares = _spectrum(values), _spectrum(values**2)
    found = FeatureSet()
    for name, (length, shape_only, in_phase) in _KINDS.items():
        emphasis = np.exp(-2 * np.arange(length, dtype=np.float32) / length)
        emphasis /= emphasis.sum()
        run_up, smoothing = values[:, : -length - 1 : -1], _spectrum(emphasis[None])
        distance = irfft(squares * smoothing - 2 * spectrum * _spectrum(run_up * emphasis))[:, :PATCHES_BACK]
        distance += (run_up**2 * emphasis).sum(1, keepdims=True)
        level = irfft(spectrum * smoothing)[:, :PATCHES_BACK] if shape_only else values
        rise = level[:, -1:] - level
        if shape_only:
            distance -= 0.9 * rise**2
        weights, nearest = _attention(grid, distance, length, in_phase)

        attended, total = _spectrum(weights).conj(), _followed(weights)
        total[total < 1e-3] = np.nan
        mean, square = (irfft(attended * each)[:, 1 : AHEAD + 1] / total for each in (spectrum, squares))
        features = {
            "variance": np.log(np.maximum(square - mean**2, 0) + 1e-3) / 4 + 0.5,
            "count": np.log(total) / 2,
            "distance": np.log(nearest) / 3 + 0.5 + 0 * total,
        }
        candidates = {"mean": mean, "moved": mean + _followed(weights * rise) / total}
        found |= FeatureSet(candidates, features=features).under(name)
    return found


def _attention(grid: PatchGrid, distance: np.ndarray, length: int, in_phase: bool) -> tuple[np.ndarray, np.ndarray]:
    """A weight for each past moment, 1 for the nearest, and that one's distance."""
    freshness = np.exp(-0.3 * (1 + in_phase) * _AGE / PATCHES_BACK) * (_AGE > 1)
    if in_phase and grid.period:
        freshness *= _AGE % grid.period == 0
    nearness = freshness.astype(np.float32) / (np.maximum(distance, 0) + 0.01)
    nearness *= grid.read & (np.arange(PATCHES_BACK) >= grid.first + length // 3)
    best = nearness.max(1, keepdims=True) + 1e-9
    nearness /= best
    return nearness * nearness * np.sqrt(nearness), 1 / best


def _followed(weights: np.ndarray) -> np.ndarray:
    """For each lead, the sum over the moments that are at least that old."""
    early = weights[:, :-AHEAD].sum(1, keepdims=True)
    return (early + np.cumsum(weights[:, -AHEAD:], 1) - weights[:, -AHEAD:])[:, ::-1]


def _spectrum(rows: np.ndarray) -> np.ndarray:
    padded = np.zeros((len(rows), _SIZE), np.float32)  # NumPy's own padding would take the rows one at a time
    padded[:, : rows.shape[1]] = rows
    return rfft(padded, norm="forward") * np.float32(_SIZE)  # the default norm works in double precision
