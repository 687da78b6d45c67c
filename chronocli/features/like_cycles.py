"""Which earlier cycles to go by: those that began as this one has, and the rule that has foretold this phase best."""

import numpy as np

from chronocli.features.evidence import Asked, Evidence
from chronocli.features.lookbacks import Cycle, Then, run_up_patches
from chronocli.features.origins import Origins
from chronocli.features.summaries import average, either, log_size, median, scatter
from chronocli.series.spans import DAY

_PATCHES = 10


def like_cycles(o: Origins, asked: Asked, cycle: Cycle, then: Then) -> Evidence:
    return _by_run_up(o, asked, cycle, then) + _by_record(then) + _by_regression(then)


def _by_run_up(o: Origins, asked: Asked, cycle: Cycle, then: Then) -> Evidence:
    """Attention over the look-backs, keyed by the patches before the origin's own phase."""
    span = np.maximum(np.minimum(cycle.period, np.maximum(2 * o.reach, DAY)), 8 * o.spacing) / o.spacing
    steps = np.arange(_PATCHES + 1)[:, None]
    edges = (np.maximum(np.rint(span * (steps / _PATCHES) ** 1.5), steps) * o.spacing).astype(np.int64)
    patches = run_up_patches(o, cycle.period, cycle.depth, edges)
    gaps, each, found = patches[:, :1] - patches[:, 1:], asked.origin, Evidence()
    for keep, shape_only in ((0.6, True), (0.9, False), (1.0, True)):
        emphasis = keep ** steps[:-1, None]
        rise = np.nan_to_num(average(gaps, emphasis)) * shape_only
        distance = either((average(np.abs(gaps - 0.9 * rise), emphasis) + 0.02) * (1 + 0.04 * then.ago), 99)
        nearest = distance.min(0)
        weights, moved = ((nearest / distance) ** 4)[:, each], then.value + rise[:, each]
        mean = average(moved, weights)
        about = np.stack([log_size(nearest), np.log(distance[0] / nearest), np.log(distance.mean(0) / nearest)])
        found += Evidence(candidates=[mean], facts=[scatter(moved, mean, weights), about[:, each]])
    return found


def _by_record(then: Then) -> Evidence:
    """Short and long memories of this phase, and how each would have done in the cycles before."""
    ago, found = then.ago.T - then.ago[:-1], Evidence()
    decays = [
        np.where((ago >= 0) & (ago < 16), keep ** ago.clip(0), 0).astype(np.float32) for keep in (0.05, 0.55, 0.85)
    ]
    for values, level in ((then.value, 0), (then.value - then.level, then.level_now)):
        known, filled = (~np.isnan(values)).astype(np.float32), np.nan_to_num(values)
        means = [(decay @ filled) / (decay @ known) for decay in decays]
        brief, middling, lasting = (scatter(values[:-2], mean[1:], 0.88 ** then.ago[:-2]) for mean in means)
        found += Evidence([means[1][0] + level], facts=[lasting, 4 * (brief - lasting), 4 * (middling - lasting)])
    return found


def _by_regression(then: Then) -> Evidence:
    """This phase on the reading, and on the level, at the origin's phase: how much of a surprise has carried over."""
    return _regressed(then.value, then.at_origin, then.last) + _regressed(then.value, then.level, then.level_now)


def guide_record(asked: Asked, then: Then) -> Evidence:
    """How far this phase has followed the guide: in its value, in its step from the origin, and in proportion."""
    guide, height = asked.guide - then.guide_gap, then.height
    found = _regressed(then.value, guide, asked.guide)
    found += _regressed(then.value - then.at_origin, then.origin_guide_rise - then.guide_gap, 0, then.last)
    scaled = (then.value + height) * ((asked.guide + height) / np.maximum(guide + height, 0.1)).clip(0.2, 5) - height
    typical = median(scaled)
    return found + Evidence([typical], facts=[scatter(scaled, typical, 0.75**then.ago)])


def _regressed(
    effect: np.ndarray, cause: np.ndarray, now: np.ndarray | float, start: np.ndarray | float = 0
) -> Evidence:
    """`start`, plus the effect that earlier cycles lead one to expect when the cause is as it is `now`."""
    there = ~np.isnan(cause + effect)
    weights = there * (0.93 ** np.arange(len(there))[:, None]).astype(np.float32)
    weights /= weights.sum(0)
    cause, effect = np.where(there, cause, 0), np.where(there, effect, 0)
    usual_cause, usual_effect = (cause * weights).sum(0), (effect * weights).sum(0)
    cause, effect = cause - usual_cause, effect - usual_effect
    alone, together, moved = ((weights * each).sum(0) for each in (cause**2 + 1e-4, cause * effect, effect**2 + 1e-4))
    forecast = start + usual_effect + (together / alone).clip(-0.5, 2) * (now - usual_cause)
    return Evidence([forecast], facts=[2 * together / np.sqrt(alone * moved), np.log(moved / alone) / 2])
