"""Seasonal lags: what the series read at the same phase of earlier cycles, and how today differs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from chronocli.features.families.recent import is_zero
from chronocli.features.families.similar_seasons import regression_record, similar_seasons, similar_weekdays
from chronocli.features.feature_set import FeatureSet, only_where
from chronocli.features.lags import Cycle, SeasonalLags, run_up_patches
from chronocli.features.origins import CYCLES_BACK, YEARS_BACK, Leads, Origins
from chronocli.features.summaries import average, either, first, log_size, median, quantiles, scatter
from chronocli.series.spans import DAY, HOUR, WEEK, YEAR


def daily(o: Origins, leads: Leads) -> FeatureSet:
    def cycle(o: Origins) -> Cycle:
        day = np.full(len(o), DAY)
        return Cycle(day, 21, np.maximum(o.spacing * 3 // 2, HOUR * 3 // 4), day)

    applies = o.scales.calendar & (o.spacing < 0.4 * DAY) & (o.age > 0.9 * DAY)
    return only_where(applies, partial(_seasonal, cycle, weekdays=True, record=True), o, leads)


def weekly(o: Origins, leads: Leads) -> FeatureSet:
    def cycle(o: Origins) -> Cycle:
        week = np.full(len(o), WEEK)
        blur = np.where(o.spacing > 0.4 * DAY, DAY * 7 // 2, np.maximum(o.spacing * 3 // 2, HOUR * 3 // 4))
        return Cycle(week, 10, blur, week)

    applies = o.scales.calendar & (o.spacing < 0.5 * WEEK) & (o.age > 0.9 * WEEK)
    return only_where(applies, partial(_seasonal, cycle, record=True), o, leads)


def yearly(o: Origins, leads: Leads) -> FeatureSet:
    def cycle(o: Origins) -> Cycle:
        year = np.where(o.spacing < 10 * DAY, 364 * DAY, YEAR)  # 52 weeks keep the weekday
        blur = np.where(o.spacing < 0.4 * DAY, DAY // 2, np.maximum(DAY * 7 // 2, o.spacing * 3 // 2))
        level_span = np.where(o.spacing > 20 * DAY, YEAR, np.where(o.spacing < 0.4 * DAY, WEEK, 8 * blur))
        return Cycle(year, YEARS_BACK, blur, level_span)

    applies = o.scales.calendar & (o.spacing < 0.6 * YEAR) & (o.age + o.spacing > 0.95 * YEAR)
    return only_where(applies, partial(_seasonal, cycle, growth=True), o, leads)


def found_cycle(o: Origins, leads: Leads) -> FeatureSet:
    def cycle(o: Origins) -> Cycle:
        period = np.full(len(o), max(o.scales.cycle, 1))
        blur = np.maximum(o.spacing * 3 // 2, period // 24)
        return Cycle(period, CYCLES_BACK, blur, np.maximum(period, 2 * o.spacing))

    return only_where((o.scales.cycle > 0) & (o.age > o.scales.cycle), partial(_seasonal, cycle), o, leads)


def _seasonal(
    cycle_of: Callable[[Origins], Cycle],
    o: Origins,
    leads: Leads,
    weekdays: bool = False,
    record: bool = False,
    growth: bool = False,
) -> FeatureSet:
    cycle = cycle_of(o)
    lags = SeasonalLags(o, leads, cycle)

    def if_regressed(family: Callable[[SeasonalLags], FeatureSet]) -> FeatureSet:
        return family(lags) if o.history.has_regression else family(lags.of_no_query()).blank(len(leads.lead))

    found = _usual_values(lags) | if_regressed(_with_regression) | _surprises(o, cycle).for_each(leads.origin)
    found |= similar_seasons(o, leads, cycle, lags).under("similar")
    if weekdays:
        found |= similar_weekdays(o, leads, lags).under("weekdays")
    if record:
        found |= if_regressed(regression_record).under("record")
    return found | _grown(lags) if growth else found


def _usual_values(lags: SeasonalLags) -> FeatureSet:
    value, wide, decay, height = lags.value, lags.wide, 0.75**lags.ago, lags.level_ratio + 0.1
    least, low, typical, high, most = quantiles(value, 0, 0.25, 0.5, 0.75, 1)
    recent, steps, swings, peaks = average(value, decay), value - lags.at_origin, value - lags.level, value - wide
    step, swing, wide_swing = median(steps), median(swings), average(wide - lags.level, decay**0.5)
    run_up_ratio = ((lags.run_up_now + height) / (average(lags.run_up, decay) + height)).clip(0.2, 3)
    index = average(value + height, decay**0.3) / average(lags.level + height + 0 * value, decay**0.3)
    distance = np.abs(lags.run_up - lags.run_up_now) + np.abs(lags.level - lags.level_now)
    surprise, peak = lags.last - median(lags.at_origin), average(peaks, decay**0.3)
    candidates = {
        "lag": first(value),
        "median": typical,
        "mean": recent,
        "wide_median": median(wide),
        "wide_mean": average(wide, decay**0.3),
        "from_last": lags.last + step,
        "from_run_up": lags.run_up_now + average(wide - lags.run_up, decay**0.3),
        "from_level": lags.level_now + np.stack([swing, wide_swing, average(swings, decay)]),
        "by_run_up": (recent + height) * run_up_ratio - height,
        "by_level": (lags.level_now + height) * index.clip(0, 8) - height,
        "nearest": average(value, decay**0.3 * np.exp(-np.minimum(4 * either(distance, 9), 30))),
    }
    adjustments = {
        "swing": swing,
        "peak": peak,
        "surprise": surprise,
        "run_up": lags.run_up_now - median(lags.run_up),
        "level_change": (lags.level_now - first(lags.level)) * (lags.whole_cycles + 1),
    }
    count = (~np.isnan(value)).sum(0)
    features = {
        "scatter": scatter(value, typical, decay),
        "step_scatter": scatter(steps, step),
        "swing_scatter": scatter(swings, swing),
        "peak_scatter": scatter(peaks, peak),
        "wide_scatter": scatter(wide - lags.level, wide_swing),
        "range": log_size(high - low),
        "surprise_size": log_size(surprise),
        "count": np.log1p(count) - 1,
        "cycles_ahead": np.log1p(lags.whole_cycles),
        "share_zero": 2 * is_zero(value, lags.level_ratio).sum(0) / count,
    }
    levels = {"older": value[1:3], "quantile": np.stack([least, low, high, most])}
    return FeatureSet(candidates, adjustments, levels, features)


def _with_regression(lags: SeasonalLags) -> FeatureSet:
    """Earlier cycles as they would have been with the known covariates of the time asked."""
    moved, decay = lags.value + lags.fitted_gap, 0.75**lags.ago
    typical, swings = median(moved), moved - lags.level - lags.fitted_rise
    alike = decay**0.2 * np.exp(-np.minimum(5 * np.abs(either(lags.fitted_gap, 9)), 30))
    candidates = {
        "median": typical,
        "mean": average(moved, decay),
        "nearest": average(moved, alike),
        "from_level": lags.level_now + average(swings, decay**0.3),
        "from_last": lags.last + average(moved - lags.at_origin - lags.origin_fitted_rise, decay**0.3),
    }
    features = {"scatter": scatter(moved, typical, decay), "swing_scatter": scatter(swings, median(swings))}
    return FeatureSet(candidates, {"gap": average(lags.fitted_gap, decay)}, {}, features).under("regression")


def _surprises(o: Origins, cycle: Cycle) -> FeatureSet:
    """The latest patches against the same patches of earlier cycles. A fresh level shift shows as a run of one sign."""
    edges = np.array([0, 1, 2, 4, 8, 16, 32])[:, None] * o.spacing
    patches = run_up_patches(o, cycle.period, min(cycle.depth, 7), edges)
    surprises = np.stack([patch[0] - median(patch[1:]) for patch in patches])
    return FeatureSet(features={"surprise": 3 * surprises, "surprise_scatter": scatter(surprises[1:], surprises[:-1])})


def _grown(lags: SeasonalLags) -> FeatureSet:
    """Earlier cycles, each carried forward by the growth since: that of the level, and that of the latest readings."""
    height, turns = lags.level_ratio + 1e-3, lags.whole_cycles + 1
    found = {}
    for name, now, then in (("level", lags.level_now, lags.level), ("run_up", lags.run_up_now, lags.run_up)):
        ratios = ((now + height) / np.maximum(then + height, 1e-3)).clip(0.1, 10)
        grown = (lags.value + height) * ratios * first(ratios).clip(0.3, 3) ** np.minimum(turns - 1, 3) - height
        moved = lags.value + now - then + (turns - 1) * (now - first(then))
        found[f"grown_by_{name}"] = np.stack(
            [first(grown), average(grown, 0.7**lags.ago), average(moved, 0.7**lags.ago)]
        )
    return FeatureSet(found)
