"""A smooth cycle fitted to the readings before each origin, wherever in time they fall."""

import numpy as np

from chronocli.features.feature_set import FeatureSet, only_where
from chronocli.features.origins import YEARS_BACK, Leads, Origins
from chronocli.features.summaries import average, scatter
from chronocli.series.spans import HOUR, YEAR

_BINS = 96
_HARMONICS = 4
_KNOTS = np.linspace(0, 1, 6)[1:-1]
_WAVES = 2 * _HARMONICS
_WAVE_PENALTY = np.tile(0.01 * np.arange(1, _HARMONICS + 1) ** 4.0, 2)


def yearly_fit(o: Origins, leads: Leads) -> FeatureSet:
    applies = o.scales.calendar & (o.spacing > 3 * HOUR) & (o.spacing < 0.6 * YEAR) & (o.age > 1.2 * YEAR)
    return only_where(applies, lambda o, leads: _fit(o, leads, YEAR, YEARS_BACK * YEAR), o, leads)


def cycle_fit(o: Origins, leads: Leads) -> FeatureSet:
    def fit(o: Origins, leads: Leads) -> FeatureSet:
        # Bins must stay narrow beside the period, so dense readings get a shorter span than sparse ones.
        return _fit(o, leads, max(o.scales.cycle, 1), np.maximum(6 * o.scales.cycle, 90 * o.spacing))

    return only_where((o.scales.cycle > 0) & (o.age > o.scales.cycle), fit, o, leads)


def _fit(o: Origins, leads: Leads, period: int, span: np.ndarray | int) -> FeatureSet:
    """Ridge regressions on sine and cosine pairs over the last `span`: one with a fixed level, one with a drifting."""
    low = o.row_after(o.now - span)
    count = o.cutoff - low
    edges = low + np.arange(_BINS + 1)[:, None] * count // _BINS
    values = o.mean(edges[:-1], edges[1:])
    ages = (o.now - o.history.key[edges[:-1].clip(max=o.cutoff - 1)]) / 2 + (o.now - o.history.key[edges[1:] - 1]) / 2
    ages = np.where(np.isnan(values), 0, ages)
    length = np.maximum(o.now - o.history.key[low], period)
    weights = np.where(np.isnan(values), 0, np.exp(-ages / length)).T[..., None]
    past = (ages / length)[..., None]
    # (origin, bin, term): the waves, a level, a slope, and bends in the slope further back.
    terms = np.concatenate([_waves(-ages / period), past**0, -past, np.maximum(past - _KNOTS, 0)], -1).swapaxes(0, 1)
    weighted = (terms * weights).swapaxes(1, 2)
    gram, moment = weighted @ terms, weighted @ np.nan_to_num(values.T[..., None])

    each, found = leads.origin, FeatureSet()
    waves_asked = _waves(leads.lead / period)
    for name, slope_penalty, bend_penalty in (("fixed", 1e4, 1e4), ("drifting", 0.003, 0.03)):
        penalty = np.concatenate([_WAVE_PENALTY, [1e-6, slope_penalty], np.full(len(_KNOTS), bend_penalty)])
        solved = np.linalg.solve(gram + np.diag(penalty), moment)
        misses, fit = values - (terms @ solved)[..., 0].T, solved[..., 0]
        at_origin = fit[:, _HARMONICS:_WAVES].sum(1) + fit[:, _WAVES]
        turn = (waves_asked * fit[each, :_WAVES]).sum(1) - fit[each, _HARMONICS:_WAVES].sum(1)
        rise = fit[each, _WAVES + 1] * leads.lead / length[each]
        fitted = at_origin[each] + turn + rise
        last_miss = o.mean(o.cutoff - 1, o.cutoff) - at_origin
        recent_miss = average(misses, np.exp(-np.minimum(6 * ages / period, 30)))
        missed = np.stack([recent_miss, last_miss])[:, each]
        features = {"misfit": scatter(misses, 0 * at_origin)[each], "miss": 3 * missed}
        candidates = {"fitted": fitted, "with_miss": fitted + missed}
        found |= FeatureSet(candidates, {"move": turn + rise}, {}, features).under(name)
    # Misses that run on from bin to bin make the latest one worth keeping.
    filled = np.take_along_axis(misses, np.argsort(np.isnan(misses), 0, kind="stable"), 0)
    persistence = average(filled[1:] * filled[:-1]) / (average(filled**2) + 1e-9)
    about = {"persistence": persistence, "turns": np.log(length / period), "count": np.log(count) / 3 - 1.5}
    return found | FeatureSet(features=about).for_each(each)


def _waves(turns: np.ndarray) -> np.ndarray:
    angles = (2 * np.pi * (turns % 1)).astype(np.float32)[..., None] * np.arange(1, _HARMONICS + 1, dtype=np.float32)
    return np.concatenate([np.sin(angles), np.cos(angles)], -1)
