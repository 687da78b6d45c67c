"""What the latest readings say: patches, levels, trends and volatility."""

import numpy as np

from chronocli.features.evidence import Asked, Evidence
from chronocli.features.origins import Origins
from chronocli.features.summaries import average, either, log_size, median, quantiles, scatter

_PATCHES = 14


def recent(origins: Origins, asked: Asked) -> Evidence:
    levels = (_levels(origins) + _volatility(origins)).for_each(asked.origin)
    return levels + _trends(origins, asked) + _guided(origins, asked) + _distances(origins, asked)


def _levels(o: Origins) -> Evidence:
    latest, _ = o.latest(16)
    sample, long_sample = (o.local(o.store.value.values[o.sample(o.context(spans))]) for spans in (1, 12))
    middle, *tails = quantiles(sample, 0.5, 0, 0.1, 0.25, 0.75, 0.9, 1)
    long_middle, *long_tails = quantiles(long_sample, 0.5, 0.05, 0.25, 0.75, 0.95)
    widths = np.stack([3 * o.spacing, 8 * o.spacing, 24 * o.spacing, o.reach, o.span, 4 * o.span])
    smoothed = [average(latest, rate ** np.arange(16)[:, None]) for rate in (0.5, 0.8)]
    candidates = [latest[0], middle, long_middle, median(latest[:3]), median(latest[:7]), median(latest), *smoothed]
    candidates += [o.mean(*o.trailing(o.now, widths)), tails[2], -o.height]

    # Patches widen with age, from one reading to most of a context span.
    steps = np.arange(1, _PATCHES + 1)[:, None]
    edges = np.maximum(steps, np.round((2 * o.span / o.spacing) ** (steps / _PATCHES)))
    cuts = np.vstack([o.cap, o.row_after(o.now - ((edges - 0.5) * o.spacing).astype(np.int64))])
    patches = o.mean(cuts[1:], cuts[:-1])
    facts = [np.isnan(patches[1::4]), np.minimum(o.height, 8) / 4 - 1, np.log1p(o.cap - o.start) / 3 - 2]
    facts += [(sample == tails[0]).mean(0), (sample == tails[-1]).mean(0), (latest[1:] == latest[0]).mean(0)]
    facts += [latest[:4] - latest[1:5], patches[1:]]
    return Evidence(candidates=candidates, levels=[np.stack(tails + long_tails)], facts=facts)


def _volatility(o: Origins) -> Evidence:
    starts = np.stack([o.cap - 4, o.cap - 16, o.context(), o.context(12)])
    steps = o.store.steps.mean(np.maximum(starts, o.start + 1), o.cap) / o.scale
    # How far the level has moved over a whole reach, the last dozen times: a random walk shows here.
    cuts = o.row_after(o.now - np.arange(25)[:, None] * (o.reach // 2))
    halves = o.mean(cuts[1:], cuts[:-1])
    rows = o.sample(o.context(4))
    values = o.local(o.store.value.values[rows])
    facts = [log_size(steps), *(scatter(halves[gap:], halves[:-gap]) for gap in (1, 2, 4))]
    for gap in (o.spacing * 3 // 2, 4 * o.spacing, o.reach // 2, o.reach):
        before = o.row_after(o.store.key[rows[:32]] - gap + o.spacing)
        change = np.where(before > o.start, values[:32] - o.local(o.store.value.values[before - 1]), np.nan)
        facts.append(log_size(np.stack(quantiles(np.abs(change), 0.5, 0.9))))
    return Evidence(facts=facts)


def _trends(o: Origins, asked: Asked) -> Evidence:
    found = Evidence()
    samples = [o.latest(6), o.latest(16)]
    for spans in (1, 4):
        rows = o.sample(o.context(spans))
        edges = np.sort(np.vstack([rows[1:], o.cap]), 0)  # means between the sampled rows use every reading
        low, high = edges[:-1], np.maximum(edges[1:], edges[:-1] + 1).clip(max=o.cap)
        middle = (o.store.key[low] - o.now) / 2 + (o.store.key[high - 1] - o.now) / 2
        samples.append((o.mean(low, high), -middle))
    for values, ages in samples:
        times = -ages / o.reach
        time, level = average(times), average(values)
        slope = average((times - time) * (values - level)) / average((times - time) ** 2)
        slope[~np.isfinite(slope)] = np.nan
        at_origin = level - slope * time
        misfit = scatter(values, at_origin + slope * times)
        rise = (slope[asked.origin] * asked.lead / o.reach[asked.origin]).clip(-30, 30)
        found += Evidence([at_origin[asked.origin] + rise], [rise], [], [misfit[asked.origin]])
    return found


def _guided(o: Origins, asked: Asked) -> Evidence:
    """The guide, moved by how far the series has lately been from it."""
    low, high = o.trailing(o.now, np.stack([o.spacing, 4 * o.spacing, 24 * o.spacing, o.reach]))
    expected = o.guide_mean(low, high)
    above = o.mean(low, high) - expected
    rows = o.sample(o.context())
    misfit = scatter(o.mean(rows, rows + 1), o.guide_mean(rows, rows + 1))
    each = asked.origin
    return Evidence(
        candidates=[asked.guide, asked.guide + above[:, each]],
        adjustments=[asked.guide - expected[0, each], asked.guide - expected[2, each]],
        facts=[misfit[each], above[:, each], ~np.isnan(asked.guide)],
    )


def _distances(o: Origins, asked: Asked) -> Evidence:
    _, ages = o.latest(4)
    density = (o.cap - o.context()) * o.spacing / np.minimum(o.span, o.age + o.spacing)
    about = [np.log(o.reach / o.spacing) / 2 - 1.5, np.log((o.age + o.spacing) / o.reach) / 3 - 1, np.log(density)]
    about.append(np.log(either(ages[[1, 3]] / [[1], [3]] / o.spacing, 1) + 0.1) / 2)
    steps, share = asked.lead / o.spacing[asked.origin], asked.lead / o.reach[asked.origin]
    ahead = Evidence(facts=[np.log(steps + 0.1) / 2 - 1, 2 * share - 1, 1 / np.maximum(steps, 0.5)])
    return Evidence(facts=about).for_each(asked.origin) + ahead
