"""Attention over the past: what followed the moments whose run-up resembles the origin's."""

import numpy as np
from numpy.fft import irfft, rfft

from chronocli.features.scales import PAST
from chronocli.features.strips import AHEAD, Strips

# (patches of run-up, whether only its shape must match and not its level, whether the phase must match too)
_KINDS = ((6, False, False), (24, True, False), (24, False, True), (72, True, True))
_SIZE = PAST + AHEAD
_AGE = np.arange(PAST - 1, -1, -1)


def analogs(strips: Strips) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Candidates and facts, each (origin, patch ahead). Every sum over moments is one product of spectra."""
    values = strips.values
    spectrum, squares = _spectrum(values), _spectrum(values**2)
    candidates, facts = [], []
    for length, shape_only, in_phase in _KINDS:
        emphasis = np.exp(-2 * np.arange(length, dtype=np.float32) / length)
        emphasis /= emphasis.sum()
        run_up, smoothing = values[:, : -length - 1 : -1], _spectrum(emphasis[None])
        distance = irfft(squares * smoothing - 2 * spectrum * _spectrum(run_up * emphasis))[:, :PAST]
        distance += (run_up**2 * emphasis).sum(1, keepdims=True)
        level = irfft(spectrum * smoothing)[:, :PAST] if shape_only else values
        rise = level[:, -1:] - level
        if shape_only:
            distance -= 0.9 * rise**2
        weights, nearest = _attention(strips, distance, length, in_phase)

        attended, total = _spectrum(weights).conj(), _followed(weights)
        total[total < 1e-3] = np.nan
        mean, square = (irfft(attended * each)[:, 1 : AHEAD + 1] / total for each in (spectrum, squares))
        candidates += [mean, mean + _followed(weights * rise) / total]
        facts += [np.log(np.maximum(square - mean**2, 0) + 1e-3) / 4 + 0.5, np.log(total) / 2]
        facts.append(np.log(nearest) / 3 + 0.5 + 0 * total)
    return candidates, facts


def _attention(strips: Strips, distance: np.ndarray, length: int, in_phase: bool) -> tuple[np.ndarray, np.ndarray]:
    """A weight for each past moment, 1 for the nearest, and that one's distance."""
    freshness = np.exp(-0.3 * (1 + in_phase) * _AGE / PAST) * (_AGE > 1)
    if in_phase and strips.period:
        freshness *= _AGE % strips.period == 0
    nearness = freshness.astype(np.float32) / (np.maximum(distance, 0) + 0.01)
    nearness *= strips.read & (np.arange(PAST) >= strips.first + length // 3)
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
