"""Trends: straight lines, compound growth, and the drift of the latest steps."""

import numpy as np

from chronocli.features.feature_set import FeatureSet
from chronocli.features.origins import LONG, Leads, Origins
from chronocli.features.summaries import average, log_size, median, scatter

_STEPS = 28


def lines(o: Origins, leads: Leads) -> FeatureSet:
    """Least-squares lines over five spans, and over two of them a line through the logarithms too."""
    spans = {"6": o.latest(6), "16": o.latest(16)}
    for name, count in (("context", 1), ("longer", 4), ("longest", LONG)):
        edges = np.sort(np.vstack([o.sample(o.context(count))[1:], o.cutoff]), 0)  # means between use every reading
        low, high = edges[:-1], np.maximum(edges[1:], edges[:-1] + 1).clip(max=o.cutoff)
        spans[name] = o.mean(low, high), (o.now - o.history.key[low]) / 2 + (o.now - o.history.key[high - 1]) / 2
    each, found = leads.origin, FeatureSet()
    ahead = leads.lead / o.horizon[each]
    for name, (values, ages) in spans.items():
        times = -ages / o.horizon
        at_origin, slope = _line(times, values)
        misses, rise = values - at_origin - slope * times, (slope[each] * ahead).clip(-30, 30)
        # Steps between misses have twice their variance if the line is right, and less in a random walk.
        roughness = np.log((average(np.diff(misses, axis=0) ** 2) + 1e-8) / (average(misses**2) + 1e-8))
        features = {"misfit": scatter(misses, 0 * slope)[each], "roughness": roughness[each] / 2}
        found |= FeatureSet({"line": at_origin[each] + rise}, {"rise": rise}, {}, features).under(name)
        if name in ("16", "longer"):
            found |= _compounded(times, values, o, each, ahead).under(name)
    return found


def _compounded(times: np.ndarray, values: np.ndarray, o: Origins, each: np.ndarray, ahead: np.ndarray) -> FeatureSet:
    height = o.level_ratio + np.float32(1e-3)
    logs = np.log(np.maximum(values + height, 1e-3))
    at_origin, rate = _line(times, logs)
    growth = np.exp((rate[each] * ahead).clip(-5, 3))
    last, fit = o.at(o.cutoff - 1) + height, np.exp(at_origin + rate * times) - height
    candidates = {"growth": np.stack([np.exp(at_origin), last])[:, each] * growth - height[each]}
    about = np.stack([scatter(values, fit), log_size(average(np.abs(logs - at_origin - rate * times))), rate])
    return FeatureSet(candidates, features={"growth": about[:, each]})


def _line(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value at time 0, and the slope."""
    time, level = average(times), average(values)
    slope = average((times - time) * (values - level)) / average((times - time) ** 2)
    slope[~np.isfinite(slope)] = np.nan
    return level - slope * time, slope


def drift(o: Origins, leads: Leads) -> FeatureSet:
    """The latest steps in units of their own size, which a steep or smooth series would hide in local units."""
    values, ages = o.latest(_STEPS + 1)
    steps = values[:-1] - values[1:]
    size, rates = average(np.abs(steps)) + 1e-4, steps * (o.spacing / np.maximum(ages[1:] - ages[:-1], o.spacing / 4))
    counts = [1, 3, 7, 14, _STEPS]
    whole = (values[0] - o.at(o.start)) * o.spacing / o.age
    slopes = np.vstack([(values[0] - values[counts]) * o.spacing / ages[counts], whole, median(rates[:12])])
    centred = steps - average(steps)
    features = {
        "step": steps[:8] / size,
        "slope": slopes / size,
        "rising": np.stack([average(np.sign(steps[:7])), average(np.sign(steps)), (steps < 0).any(0)]),
        "autocorrelation": np.stack([average(centred[lag:] * centred[:-lag]) for lag in (1, 2)])
        / (average(centred**2) + 1e-9),
        "unevenness": np.log(np.stack([average(np.abs(centred)), median(np.abs(centred))]) / size + 0.01),
    }
    each = leads.origin
    ahead = leads.lead / o.spacing[each]
    damped = (1 - 0.85**ahead) / 0.15
    candidates = {"continued": slopes[1:, each] * ahead, "damped": slopes[:3, each] * damped}
    moved = FeatureSet(candidates).map(lambda rise: values[0, each] + rise)
    return moved | FeatureSet(features=features).for_each(each)
