"""What the latest readings say: their level, their volatility, and their high and low regimes."""

import numpy as np

from chronocli.features.feature_set import FeatureSet
from chronocli.features.origins import LONG, Leads, Origins
from chronocli.features.summaries import average, either, first, log_size, median, quantiles, scatter
from chronocli.series.spans import DAY, HOUR, WEEK, YEAR

_PATCHES = 14


def level(o: Origins, leads: Leads) -> FeatureSet:
    latest, _ = o.latest(16)
    sample, long_sample = (o.at(o.sample(o.context(spans))) for spans in (1, LONG))
    middle, *tails = quantiles(sample, 0.5, 0, 0.1, 0.25, 0.75, 0.9, 1)
    long_middle, *long_tails = quantiles(long_sample, 0.5, 0.05, 0.25, 0.75, 0.95)
    widths = np.stack([3 * o.spacing, 8 * o.spacing, 24 * o.spacing, o.horizon, o.span, 4 * o.span])
    # Patches widen with age, from one reading to most of a context span.
    steps = np.arange(1, _PATCHES + 1)[:, None]
    edges = np.maximum(steps, np.round((2 * o.span / o.spacing) ** (steps / _PATCHES)))
    cuts = np.vstack([o.cutoff, o.row_after(o.now - ((edges - 0.5) * o.spacing).astype(np.int64))])
    patches = o.mean(cuts[1:], cuts[:-1])
    candidates = {
        "last": latest[0],
        "context_median": middle,
        "long_median": long_middle,
        "median": np.stack([median(latest[:count]) for count in (3, 7, 16)]),
        "smoothed": np.stack([average(latest, rate ** np.arange(16)[:, None]) for rate in (0.5, 0.8)]),
        "mean": o.mean(*o.trailing(o.now, widths)),
        "lower_quartile": tails[2],
        "zero": -o.level_ratio,
    }
    features = {
        "empty_patch": np.isnan(patches[1::4]),
        "level_ratio": np.minimum(o.level_ratio, 8) / 4 - 1,
        "count": np.log1p(o.cutoff - o.start) / 3 - 2,
        "share_at": np.stack([sample == tails[0], sample == tails[-1], is_zero(sample, o.level_ratio)]).mean(1),
        "share_as_last": (latest[1:] == latest[0]).mean(0),
        "step": latest[:4] - latest[1:5],
        "patch": patches[1:],
    }
    return FeatureSet(candidates, {}, {"quantile": np.stack(tails + long_tails)}, features).for_each(leads.origin)


def is_zero(local: np.ndarray, level_ratio: np.ndarray) -> np.ndarray:
    return np.abs(local + level_ratio) < 1e-5 * (1 + level_ratio)


def volatility(o: Origins, leads: Leads) -> FeatureSet:
    starts = np.stack([o.cutoff - 4, o.cutoff - 16, o.context(), o.context(LONG)])
    steps = o.history.steps.mean(np.maximum(starts, o.start + 1), o.cutoff) / o.scale
    # How far the level has moved over a whole horizon, the last dozen times: a random walk shows here.
    cuts = o.row_after(o.now - np.arange(25)[:, None] * (o.horizon // 2))
    halves = o.mean(cuts[1:], cuts[:-1])
    rows = o.sample(o.context(4))
    values, changes = o.at(rows), []
    for gap in (o.spacing * 3 // 2, 4 * o.spacing, o.horizon // 2, o.horizon):
        before = o.at(o.row_after(o.history.key[rows[:32]] - gap + o.spacing) - 1)
        changes += quantiles(np.abs(values[:32] - before), 0.5, 0.9)
    # Noise that shrinks with the level is the mark of an amount that cannot pass 0.
    before = o.at(rows - 1)
    high = values + before > average(values + before)
    by_level = [average(np.abs(values - before), side) + 1e-3 for side in (high, ~high)]
    features = {
        "mean_step": log_size(steps),
        "level_move": np.stack([scatter(halves[gap:], halves[:-gap]) for gap in (1, 2, 4)]),
        "change": log_size(np.stack(changes)),
        "noise_by_level": np.log(by_level[0] / by_level[1]),
    }
    return FeatureSet(features=features).for_each(leads.origin)


def regimes(o: Origins, leads: Leads) -> FeatureSet:
    """What a series reads on either side of its recent mean, and how long it stays there. Many are busy or idle."""
    latest, sample, found = o.latest(32)[0], o.at(o.sample(o.context())), FeatureSet()
    for name, side in (("low", -1), ("high", 1)):
        lately, usually = (np.where(values * side > 0, values, np.nan) for values in (latest, sample))
        low, typical, high = quantiles(usually, 0.25, 0.5, 0.75)
        candidates = {"typical": typical, "last": first(lately)}
        found |= FeatureSet(candidates, features={"spread": log_size(high - low)}).under(name)
    above = np.sign(latest)
    features = {
        "stay": np.log1p(np.cumprod(above == above[0], 0).sum(0)) - 2,
        "flips": 2 * either(average(np.abs(np.diff(above, axis=0))), 0),
        "lately_high": average(above),
        "usually_high": average(np.sign(sample)),
    }
    return (found | FeatureSet(features=features)).for_each(leads.origin)


def regression(o: Origins, leads: Leads) -> FeatureSet:
    """The covariate regression, moved by how far the series has lately been from it."""
    low, high = o.trailing(o.now, np.stack([o.spacing, 4 * o.spacing, 24 * o.spacing, o.horizon]))
    expected, rows, each = o.fitted_mean(low, high), o.sample(o.context()), leads.origin
    above = (o.mean(low, high) - expected)[:, each]
    misfit = scatter(o.at(rows), o.fitted_mean(rows, rows + 1))
    return FeatureSet(
        candidates={"fitted": leads.fitted, "with_residual": leads.fitted + above},
        adjustments={"move": leads.fitted - expected[[0, 2]][:, each]},
        features={"misfit": misfit[each], "residual": above, "present": ~np.isnan(leads.fitted)},
    )


def timing(o: Origins, leads: Leads) -> FeatureSet:
    """The spacing, the age and the lead, beside each other and beside the calendar."""
    _, ages = o.latest(4)
    dated = [np.log(o.spacing / HOUR).clip(-6, 10) / 4, *(np.minimum(o.age / each, 2) for each in (DAY, WEEK, YEAR))]
    of_origins = {
        "horizon": np.log(o.horizon / o.spacing) / 2 - 1.5,
        "age": np.log((o.age + o.spacing) / o.horizon) / 3 - 1,
        "density": np.log((o.cutoff - o.context()) * o.spacing / np.minimum(o.span, o.age + o.spacing)),
        "latest_gap": np.log(either(ages[[1, 3]] / [[1], [3]] / o.spacing, 1) + 0.1) / 2,
        "calendar": np.stack(dated) * o.scales.calendar,
    }
    steps, share = leads.lead / o.spacing[leads.origin], leads.lead / o.horizon[leads.origin]
    lead = np.stack([np.log(steps + 0.1) / 2 - 1, 2 * share - 1, 1 / np.maximum(steps, 0.5)])
    return FeatureSet(features=of_origins).for_each(leads.origin) | FeatureSet(features={"lead": lead})
