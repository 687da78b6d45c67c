"""A smooth cycle fitted to the readings before each origin, wherever in time they fall."""

import numpy as np

from chronocli.features.evidence import Asked, Evidence
from chronocli.features.origins import Origins
from chronocli.features.summaries import average, scatter

_BINS = 96
_HARMONICS = 4
_KNOTS = np.linspace(0, 1, 6)[1:-1]
_WAVES = 2 * _HARMONICS
_WAVE_PENALTY = np.tile(0.01 * np.arange(1, _HARMONICS + 1) ** 4.0, 2)


def fit_cycle(o: Origins, asked: Asked, period: int, span: np.ndarray | int) -> Evidence:
    """Ridge regressions on sine and cosine pairs over the last `span`: one with a fixed level, one with a drifting."""
    low = o.row_after(o.now - span)
    count = o.cap - low
    edges = low + np.arange(_BINS + 1)[:, None] * count // _BINS
    values = o.mean(edges[:-1], edges[1:])
    ages = (o.now - o.store.key[edges[:-1].clip(max=o.cap - 1)]) / 2 + (o.now - o.store.key[edges[1:] - 1]) / 2
    ages = np.where(np.isnan(values), 0, ages)
    length = np.maximum(o.now - o.store.key[low], period)
    weights = np.where(np.isnan(values), 0, np.exp(-ages / length)).T[..., None]
    past = (ages / length)[..., None]
    # (origin, bin, term): the waves, a level, a slope, and bends in the slope further back.
    terms = np.concatenate([_waves(-ages / period), past**0, -past, np.maximum(past - _KNOTS, 0)], -1).swapaxes(0, 1)
    weighted = (terms * weights).swapaxes(1, 2)
    gram, moment = weighted @ terms, weighted @ np.nan_to_num(values.T[..., None])

    each, found = asked.origin, Evidence()
    waves_asked = _waves(asked.lead / period)
    for slope_penalty, bend_penalty in ((1e4, 1e4), (0.003, 0.03)):
        penalty = np.concatenate([_WAVE_PENALTY, [1e-6, slope_penalty], np.full(len(_KNOTS), bend_penalty)])
        solved = np.linalg.solve(gram + np.diag(penalty), moment)
        misses, fit = values - (terms @ solved)[..., 0].T, solved[..., 0]
        at_origin = fit[:, _HARMONICS:_WAVES].sum(1) + fit[:, _WAVES]
        turn = (waves_asked * fit[each, :_WAVES]).sum(1) - fit[each, _HARMONICS:_WAVES].sum(1)
        rise = fit[each, _WAVES + 1] * asked.lead / length[each]
        fitted = at_origin[each] + turn + rise
        last_miss = o.mean(o.cap - 1, o.cap) - at_origin
        recent_miss = average(misses, np.exp(-np.minimum(6 * ages / period, 30)))
        found += Evidence(
            candidates=[fitted, fitted + recent_miss[each], fitted + last_miss[each]],
            adjustments=[turn + rise],
            facts=[scatter(misses, 0 * at_origin)[each], 3 * recent_miss[each], 3 * last_miss[each]],
        )
    # Misses that run on from bin to bin make the latest one worth keeping.
    filled = np.take_along_axis(misses, np.argsort(np.isnan(misses), 0, kind="stable"), 0)
    persistence = average(filled[1:] * filled[:-1]) / (average(filled**2) + 1e-9)
    return found + Evidence(facts=[persistence, np.log(length / period), np.log(count) / 3 - 1.5]).for_each(each)


def _waves(turns: np.ndarray) -> np.ndarray:
    angles = (2 * np.pi * (turns % 1)).astype(np.float32)[..., None] * np.arange(1, _HARMONICS + 1, dtype=np.float32)
    return np.concatenate([np.sin(angles), np.cos(angles)], -1)
