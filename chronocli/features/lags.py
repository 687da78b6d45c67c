"""The same phase of earlier cycles, looked up in readings that keep to no grid."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from chronocli.features.origins import Leads, Origins
from chronocli.features.summaries import either


@dataclass(frozen=True, eq=False)
class Cycle:
    """How to look back over one cycle. Each array has an entry for each origin."""

    period: np.ndarray
    depth: int  # how many cycles
    blur: np.ndarray  # the half width of the wide look
    level_span: np.ndarray  # the span whose mean is the level


class SeasonalLags:
    """Earlier cycles beside this one. Arrays are (cycle, query), newest first, or (query,) for this cycle."""

    def __init__(self, o: Origins, leads: Leads, cycle: Cycle) -> None:
        each, self.ago = leads.origin, np.arange(cycle.depth, dtype=np.float32)[:, None]
        moments = o.now - np.arange(cycle.depth + 1)[:, None] * cycle.period
        lately, levels = o.trailing(moments, 2 * cycle.blur), o.trailing(moments, cycle.level_span)
        run_up, level, level_fitted = o.mean(*lately), o.mean(*levels), o.fitted_mean(*levels)
        at_origin, origin_fitted = _reading_near(o, moments)
        at_origin[0], origin_fitted[0] = o.at(o.cutoff - 1), o.fitted_mean(o.cutoff - 1, o.cutoff)
        at_origin = either(at_origin, run_up)
        self.last, self.at_origin = at_origin[0, each], at_origin[1:].take(each, 1)
        self.run_up_now, self.run_up = run_up[0, each], run_up[1:].take(each, 1)
        self.level_now, self.level = level[0, each], level[1:].take(each, 1)
        self.fitted_rise = (level_fitted[0] - level_fitted[1:]).take(each, 1)
        self.origin_fitted_rise = (origin_fitted[0] - origin_fitted[1:]).take(each, 1)

        q, period, blur = o.take(each), cycle.period[each], cycle.blur[each]
        self.whole_cycles = np.maximum((leads.lead - q.spacing // 2) // period, 0)
        self.key = q.now + leads.lead - (self.whole_cycles + 1 + np.arange(cycle.depth)[:, None]) * period
        wide = q.rows(self.key - blur, self.key + blur)
        value, fitted = _reading_near(q, self.key)
        self.wide, self.level_ratio = q.mean(*wide), q.level_ratio
        self.value = either(value, self.wide)
        self.fitted, self.fitted_gap = leads.fitted, leads.fitted - either(fitted, q.fitted_mean(*wide))

    def of_no_query(self) -> "SeasonalLags":
        empty = copy(self)
        vars(empty).update({name: array[..., :0] for name, array in vars(self).items() if name != "ago"})
        return empty


def run_up_patches(o: Origins, period: np.ndarray, depth: int, edges: np.ndarray) -> np.ndarray:
    """(patch, cycle, origin): means between the ages in `edges`, before the origin and `depth` earlier cycles."""
    moments = o.now - np.arange(depth + 1)[:, None] * period
    cuts = o.row_after(moments + o.spacing // 2 - edges[:, None])
    return o.mean(cuts[1:], cuts[:-1])


def _reading_near(o: Origins, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series and its regression at `key`: the mean of the readings there, or the line between the two around."""
    history = o.history
    low, high = o.rows(key - o.spacing // 2, key + o.spacing // 2)
    left = low - 1 + ((high > low) & (history.key.take(low, mode="clip") <= key))
    before, after = history.key.take(left, mode="clip"), history.key.take(left + 1, mode="clip")
    between = (high - low < 2) & (left >= o.start) & (left + 1 < o.cutoff) & (after - before <= 2.5 * o.spacing)
    share = (key - before) / (after - before)

    def read(values: np.ndarray, means: np.ndarray) -> np.ndarray:
        line = values.take(left, mode="clip") * (1 - share) + values.take(left + 1, mode="clip") * share
        return np.where(between, line, means)

    value = o.local(read(history.value.values, history.value.mean(low, high)))
    if not history.has_regression:
        return value, np.full_like(value, np.nan)
    return value, o.local_fitted(read(history.fitted.values, history.fitted.mean(low, high)))
