"""The same phase of earlier cycles: what the series read then, and how today differs."""

from dataclasses import dataclass

import numpy as np

from chronocli.features.evidence import Asked, Evidence
from chronocli.features.origins import Origins
from chronocli.features.summaries import average, either, first, log_size, median, quantiles, scatter
from chronocli.series.spans import DAY, WEEK


@dataclass(frozen=True, eq=False)
class Cycle:
    """How to look back over one cycle. Each array has an entry for each origin."""

    period: np.ndarray
    depth: int  # how many cycles
    blur: np.ndarray  # the half width of the wide look
    level_span: np.ndarray  # the stretch whose mean is the level
    weekdays_differ: bool = False


def reading_near(o: Origins, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series and its guide at `key`: the mean of the readings there, or the line between the two around it."""
    store = o.store
    low, high = o.rows(key - o.spacing // 2, key + o.spacing // 2)
    left = low - 1 + ((high > low) & (store.key.take(low, mode="clip") <= key))
    before, after = store.key.take(left, mode="clip"), store.key.take(left + 1, mode="clip")
    between = (high - low < 2) & (left >= o.start) & (left + 1 < o.cap) & (after - before <= 2.5 * o.spacing)
    share = (key - before) / (after - before)

    def read(values: np.ndarray, means: np.ndarray) -> np.ndarray:
        line = values.take(left, mode="clip") * (1 - share) + values.take(left + 1, mode="clip") * share
        return np.where(between, line, means)

    value = o.local(read(store.value.values, store.value.mean(low, high)))
    if not store.guided:
        return value, np.full_like(value, np.nan)
    return value, o.local_guide(read(store.guide.values, store.guide.mean(low, high)))


def run_up_patches(o: Origins, period: np.ndarray, depth: int, edges: np.ndarray) -> np.ndarray:
    """(patch, cycle, origin): means between the ages in `edges`, before the origin and `depth` earlier cycles."""
    moments = o.now - np.arange(depth + 1)[:, None] * period
    cuts = o.row_after(moments + o.spacing // 2 - edges[:, None])
    return o.mean(cuts[1:], cuts[:-1])


class Then:
    """Earlier cycles beside this one. Arrays are (cycle, query), newest first, or (query,) for this cycle."""

    def __init__(self, o: Origins, asked: Asked, cycle: Cycle) -> None:
        each, self.ago = asked.origin, np.arange(cycle.depth)[:, None]
        moments = o.now - np.arange(cycle.depth + 1)[:, None] * cycle.period
        lately, levels = o.trailing(moments, 2 * cycle.blur), o.trailing(moments, cycle.level_span)
        run_up, level, level_guide = o.mean(*lately), o.mean(*levels), o.guide_mean(*levels)
        at_origin, origin_guide = reading_near(o, moments)
        at_origin[0], origin_guide[0] = o.mean(o.cap - 1, o.cap), o.guide_mean(o.cap - 1, o.cap)
        at_origin = either(at_origin, run_up)
        self.last, self.at_origin = at_origin[0, each], at_origin[1:, each]
        self.run_up_now, self.run_up = run_up[0, each], run_up[1:, each]
        self.level_now, self.level = level[0, each], level[1:, each]
        self.guide_rise = (level_guide[0] - level_guide[1:])[:, each]
        self.origin_guide_rise = (origin_guide[0] - origin_guide[1:])[:, each]

        q, period, blur = o.take(each), cycle.period[each], cycle.blur[each]
        self.whole_cycles = np.maximum((asked.lead - q.spacing // 2) // period, 0)
        self.key = q.now + asked.lead - (self.whole_cycles + 1 + self.ago) * period
        wide = q.rows(self.key - blur, self.key + blur)
        value, guide = reading_near(q, self.key)
        self.wide = q.mean(*wide)
        self.value = either(value, self.wide)
        self.guide_gap = asked.guide - either(guide, q.guide_mean(*wide))
        self.height = q.height + 0.1


def look_back(o: Origins, asked: Asked, cycle: Cycle, then: Then) -> Evidence:
    found = _usual_values(then) + _with_guide(then) + _surprises(o, cycle).for_each(asked.origin)
    return found + _like_days(o, asked, then) if cycle.weekdays_differ else found


def _usual_values(then: Then) -> Evidence:
    value, wide, decay = then.value, then.wide, 0.75**then.ago
    least, low, typical, high, most = quantiles(value, 0, 0.25, 0.5, 0.75, 1)
    recent, steps, swings = average(value, decay), value - then.at_origin, value - then.level
    step, swing, wide_swing = median(steps), median(swings), average(wide - then.level, decay**0.5)
    height = then.height
    run_up_ratio = ((then.run_up_now + height) / (average(then.run_up, decay) + height)).clip(0.2, 3)
    level_ratio = average(value + height, decay**0.3) / average(then.level + height + 0 * value, decay**0.3)
    alike = np.abs(then.run_up - then.run_up_now) + np.abs(then.level - then.level_now)
    candidates = [first(value), typical, recent, median(wide), average(wide, decay**0.3), then.last + step]
    candidates += [then.run_up_now + average(wide - then.run_up, decay**0.3), then.level_now + swing]
    candidates += [then.level_now + wide_swing, then.level_now + average(swings, decay)]
    candidates += [
        (recent + height) * run_up_ratio - height,
        (then.level_now + height) * level_ratio.clip(0, 8) - height,
    ]
    candidates.append(average(value, decay**0.3 * np.exp(-np.minimum(4 * either(alike, 9), 30))))
    surprise, level_change = then.last - median(then.at_origin), then.level_now - first(then.level)
    peaks = value - wide
    peak = average(peaks, decay**0.3)
    adjustments = [swing, peak, surprise, then.run_up_now - median(then.run_up), level_change * (then.whole_cycles + 1)]
    facts = [scatter(value, typical, decay), scatter(steps, step), scatter(swings, swing), scatter(peaks, peak)]
    facts += [scatter(wide - then.level, wide_swing), log_size(high - low), log_size(surprise)]
    facts += [np.log1p((~np.isnan(value)).sum(0)) - 1, np.log1p(then.whole_cycles)]
    return Evidence(candidates, adjustments, [value[1:3], least, low, high, most], facts)


def _with_guide(then: Then) -> Evidence:
    """Earlier cycles as they would have been with the known columns of the time asked."""
    moved, decay = then.value + then.guide_gap, 0.75**then.ago
    typical, gap = median(moved), average(then.guide_gap, decay)
    swings = moved - then.level - then.guide_rise
    steps = moved - then.at_origin - then.origin_guide_rise
    alike = decay**0.2 * np.exp(-np.minimum(5 * np.abs(either(then.guide_gap, 9)), 30))
    candidates = [typical, average(moved, decay), average(moved, alike)]
    candidates += [then.level_now + average(swings, decay**0.3), then.last + average(steps, decay**0.3)]
    return Evidence(candidates, [gap], [], [scatter(moved, typical, decay), scatter(swings, median(swings))])


def _surprises(o: Origins, cycle: Cycle) -> Evidence:
    """The latest patches against the same patches of earlier cycles. A fresh level shift shows as a run of one sign."""
    edges = np.array([0, 1, 2, 4, 8, 16, 32])[:, None] * o.spacing
    patches = run_up_patches(o, cycle.period, min(cycle.depth, 7), edges)
    surprises = np.stack([patch[0] - median(patch[1:]) for patch in patches])
    return Evidence(facts=[3 * surprises, scatter(surprises[1:], surprises[:-1])])


def _like_days(o: Origins, asked: Asked, then: Then) -> Evidence:
    """Earlier days, weighed by how much their weekday resembles the one asked. No day is assumed to be the weekend."""
    midnight = (o.now - o.shift) // DAY * DAY + o.shift
    cuts = o.row_after(midnight - 4 * WEEK + np.arange(113)[:, None] * (DAY // 4))
    quarters = o.mean(cuts[:-1], cuts[1:]).reshape(4, 28 * len(o))
    profiles = median(quarters).reshape(7, 4, len(o)).swapaxes(0, 1)  # (quarter, days after today's weekday, origin)
    apart = average(np.abs(profiles[:, :, None] - profiles[:, None]))
    apart = either(apart / (median(apart.reshape(49, len(o))) + 0.02), 1)
    each = asked.origin
    day_asked, day_then = ((key - midnight[each]) // DAY % 7 for key in (o.now[each] + asked.lead, then.key))
    likeness = np.exp(-(np.minimum(apart[day_asked, day_then, each], 6) ** 2) / 2)
    weights, close = likeness * 0.88**then.ago, likeness > 0.4 * np.where(np.isnan(then.value), 0, likeness).max(0)
    alike = np.where(close, then.value, np.nan)
    low, typical, high = quantiles(alike, 0.15, 0.5, 0.85)
    recent = average(then.value, weights)
    began_alike = weights * np.exp(-np.minimum(6 * np.abs(either(then.run_up - then.run_up_now, 9)), 30))
    usual_run_up = average(then.run_up + 0 * then.value, began_alike**0.3)
    candidates = [first(alike), typical, recent, median(np.where(close, then.wide, np.nan))]
    candidates += [average(then.value + then.guide_gap, weights), then.last + median(alike - then.at_origin)]
    candidates.append(then.run_up_now + average(then.value - then.run_up, began_alike))
    facts = [scatter(then.value, recent, weights), likeness[0], then.run_up_now - usual_run_up]
    facts.append(asked.lead + o.now[each] - midnight[each] < DAY)
    return Evidence(candidates, [], [low, high], facts)
