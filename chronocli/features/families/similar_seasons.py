"""Which seasonal lags to go by: those that began as this cycle has, of a like weekday, or with the best record."""

import numpy as np

from chronocli.features.feature_set import FeatureSet
from chronocli.features.lags import Cycle, SeasonalLags, run_up_patches
from chronocli.features.origins import Leads, Origins
from chronocli.features.summaries import average, either, first, log_size, median, quantiles, scatter
from chronocli.series.spans import DAY, WEEK

_PATCHES = 10


def similar_seasons(o: Origins, leads: Leads, cycle: Cycle, lags: SeasonalLags) -> FeatureSet:
    found = _by_run_up(o, leads, cycle, lags) | _by_record(lags)
    # How much of a surprise at the origin's phase has carried over to this one.
    found |= _regressed(lags.value, lags.at_origin, lags.last).under("on_last")
    return found | _regressed(lags.value, lags.level, lags.level_now).under("on_level")


def _by_run_up(o: Origins, leads: Leads, cycle: Cycle, lags: SeasonalLags) -> FeatureSet:
    """Attention over the lags, keyed by the patches before the origin's own phase."""
    span = np.maximum(np.minimum(cycle.period, np.maximum(2 * o.horizon, DAY)), 8 * o.spacing) / o.spacing
    steps = np.arange(_PATCHES + 1)[:, None]
    edges = (np.maximum(np.rint(span * (steps / _PATCHES) ** 1.5), steps) * o.spacing).astype(np.int64)
    patches = run_up_patches(o, cycle.period, cycle.depth, edges)
    gaps, each, found = patches[:, :1] - patches[:, 1:], leads.origin, FeatureSet()
    for name, keep, shape_only in (("latest_shape", 0.6, True), ("values", 0.9, False), ("shape", 1.0, True)):
        emphasis = keep ** steps[:-1, None]
        rise = np.nan_to_num(average(gaps, emphasis)) * shape_only
        distance = either((average(np.abs(gaps - 0.9 * rise), emphasis) + 0.02) * (1 + 0.04 * lags.ago), 99)
        nearest = distance.min(0)
        weights, moved = ((nearest / distance) ** 4).take(each, 1), lags.value + rise.take(each, 1)
        mean = average(moved, weights)
        about = np.stack([log_size(nearest), np.log(distance[0] / nearest), np.log(distance.mean(0) / nearest)])
        features = {"scatter": scatter(moved, mean, weights), "distance": about[:, each]}
        found |= FeatureSet({"mean": mean}, features=features).under(name)
    return found


def _by_record(lags: SeasonalLags) -> FeatureSet:
    """Short and long memories of this phase, and how each would have done in the cycles before."""
    ago, found = lags.ago.T - lags.ago[:-1], FeatureSet()
    decays = [np.where((ago >= 0) & (ago < 16), keep ** ago.clip(0), 0) for keep in (0.05, 0.55, 0.85)]
    for name, values, level in (("value", lags.value, 0), ("swing", lags.value - lags.level, lags.level_now)):
        known, filled = (~np.isnan(values)).astype(np.float32), either(values, 0)
        means = [(decay @ filled) / (decay @ known) for decay in decays]
        brief, middling, lasting = (scatter(values[:-2], mean[1:], 0.88 ** lags.ago[:-2]) for mean in means)
        errors = np.stack([lasting, 4 * (brief - lasting), 4 * (middling - lasting)])
        found |= FeatureSet({"smoothed": means[1][0] + level}, features={"error": errors}).under(name)
    return found


def regression_record(lags: SeasonalLags) -> FeatureSet:
    """How far this phase has followed the covariate regression: in value, in its step, and in proportion."""
    fitted, height = lags.fitted - lags.fitted_gap, lags.level_ratio + 0.1
    found = _regressed(lags.value, fitted, lags.fitted).under("value")
    step = lags.origin_fitted_rise - lags.fitted_gap
    found |= _regressed(lags.value - lags.at_origin, step, 0, lags.last).under("step")
    scaled = (lags.value + height) * ((lags.fitted + height) / np.maximum(fitted + height, 0.1)).clip(0.2, 5) - height
    typical = median(scaled)
    return found | FeatureSet({"scaled": typical}, features={"scatter": scatter(scaled, typical, 0.75**lags.ago)})


def _regressed(
    effect: np.ndarray, cause: np.ndarray, now: np.ndarray | float, start: np.ndarray | float = 0
) -> FeatureSet:
    """`start`, plus the effect that earlier cycles lead one to expect when the cause is as it is `now`."""
    there = ~np.isnan(cause + effect)
    weights = there * (0.93 ** np.arange(len(there))[:, None]).astype(np.float32)
    weights /= weights.sum(0)
    cause, effect = np.where(there, cause, 0), np.where(there, effect, 0)
    usual_cause, usual_effect = (cause * weights).sum(0), (effect * weights).sum(0)
    cause, effect = cause - usual_cause, effect - usual_effect
    alone, together, moved = ((weights * each).sum(0) for each in (cause**2 + 1e-4, cause * effect, effect**2 + 1e-4))
    forecast = start + usual_effect + (together / alone).clip(-0.5, 2) * (now - usual_cause)
    features = {"correlation": 2 * together / np.sqrt(alone * moved), "gain": np.log(moved / alone) / 2}
    return FeatureSet({"regressed": forecast}, features=features)


def similar_weekdays(o: Origins, leads: Leads, lags: SeasonalLags) -> FeatureSet:
    """Earlier days, weighed by how much their weekday resembles the one asked. No day is assumed to be the weekend."""
    midnight = (o.now - o.shift) // DAY * DAY + o.shift
    cuts = o.row_after(midnight - 4 * WEEK + np.arange(113)[:, None] * (DAY // 4))
    quarters = o.mean(cuts[:-1], cuts[1:]).reshape(4, 28 * len(o))
    profiles = median(quarters).reshape(7, 4, len(o)).swapaxes(0, 1)  # (quarter, days after today's weekday, origin)
    apart = average(np.abs(profiles[:, :, None] - profiles[:, None]))
    apart = either(apart / (median(apart.reshape(49, len(o))) + 0.02), 1)
    each = leads.origin
    day_asked, day_then = ((key - midnight[each]) // DAY % 7 for key in (o.now[each] + leads.lead, lags.key))
    likeness = np.exp(-(np.minimum(apart, 6) ** 2) / 2)[day_asked, day_then, each]
    weights, close = likeness * 0.88**lags.ago, likeness > 0.4 * np.where(np.isnan(lags.value), 0, likeness).max(0)
    alike = np.where(close, lags.value, np.nan)
    low, typical, high = quantiles(alike, 0.15, 0.5, 0.85)
    recent = average(lags.value, weights)
    began_alike = weights * np.exp(-np.minimum(6 * np.abs(either(lags.run_up - lags.run_up_now, 9)), 30))
    candidates = {
        "lag": first(alike),
        "median": typical,
        "mean": recent,
        "wide_median": median(np.where(close, lags.wide, np.nan)),
        "with_regression": average(lags.value + lags.fitted_gap, weights),
        "from_last": lags.last + median(alike - lags.at_origin),
        "from_run_up": lags.run_up_now + average(lags.value - lags.run_up, began_alike),
    }
    features = {
        "scatter": scatter(lags.value, recent, weights),
        "likeness": likeness[0],
        "run_up": lags.run_up_now - average(lags.run_up + 0 * lags.value, began_alike**0.3),
        "same_day": leads.lead + o.now[each] - midnight[each] < DAY,
    }
    return FeatureSet(candidates, {}, {"quantile": np.stack([low, high])}, features)
