"""The rows and the terms that the guide is fitted to."""

from dataclasses import replace

import numpy as np

from chronocli.data.readings import Readings
from chronocli.data.units import DAY, WEEK
from chronocli.features.bounds import NEGATIVE_SHARE
from chronocli.features.guide import Guide
from chronocli.features.layout import Layout
from chronocli.features.other_inputs import Leader
from chronocli.features.panel import Panel
from chronocli.features.scales import Scales
from chronocli.training.guide_weights import chosen_weights
from chronocli.training.ridge import FOLDS, gram_of
from chronocli.training.sampler import Split

_ROWS = 16_000
_SHORTEST_LAG = 0.15  # horizons
_SPELL = 3  # horizons
_SLOW_SHARE = 0.25  # of what differs between spells is kept


def fit_guides(readings: Readings, layout: Layout, split: Split, by_clock: bool) -> tuple[Guide | None, Guide | None]:
    """One guide that has seen the train stretch alone, and one that has seen every row.

    With `by_clock`, one series whose weekdays differ gets a guide even if no column helps.
    """
    scales, leaders = layout.scales, _guiding(layout)
    by_clock &= readings.series_count == 1 and scales.calendar and scales.spacing < DAY / 4
    early, final = _fit(readings, layout, leaders, split, by_clock=False) if leaders else (None, None)
    if not (early and final) and (layout.known or by_clock):
        unled = _fit(readings, layout, (), split, by_clock)
        early, final = early or unled[0], final or unled[1]
    return early, final


def _fit(
    readings: Readings, layout: Layout, leaders: tuple[Leader, ...], split: Split, by_clock: bool
) -> tuple[Guide | None, Guide | None]:
    scales = layout.scales
    filled = np.flatnonzero(np.diff(readings.offsets))
    panel = Panel(readings, readings.offsets[filled], readings.offsets[filled + 1], layout.known)
    rows, stretch, firsts = _in_blocks(readings, scales, split)
    target, curve = _target(readings.value[rows], firsts, stretch == 0)
    guide = Guide(scales, layout.known, np.zeros((1, 0)), curve, leaders)
    terms, of_clock = guide.terms(panel, rows)
    usual, time = terms[:, stretch == 0].mean(1), readings.time[rows]

    table = np.vstack([terms, target], dtype=np.float32)
    table -= _means(table, firsts)
    # A forecast starts from the latest level, so what matters most is what moves the target within a few horizons.
    spells = np.flatnonzero(np.diff(time // max(_SPELL * scales.usual_reach, 12 * scales.spacing)))
    table -= (1 - _SLOW_SHARE) * _means(table, np.union1d(firsts, spells + 1))
    ends = np.append(np.quantile(time[stretch == 0], np.arange(1, FOLDS) / FOLDS, method="lower"), split.train_end)
    fold = np.searchsorted(ends, time)
    *folds, late = (gram_of(table.compress(fold == each, 1).T) for each in range(FOLDS + 1))
    early, final = chosen_weights(folds, late, of_clock, by_clock)

    def guide_with(weights: np.ndarray | None, until: tuple[int, ...]) -> Guide | None:
        if weights is None:
            return None
        return replace(guide, weights=np.column_stack([weights, -weights @ usual]).astype(np.float32), until=until)

    return guide_with(early, tuple(ends.tolist())), guide_with(final, ())


def _in_blocks(readings: Readings, scales: Scales, split: Split) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some rows, each one's stretch, and where each block of them begins.

    Levels drift and series differ, so rows are compared within blocks of one series, time and stretch.
    """
    read = np.flatnonzero(~np.isnan(readings.value))
    length = max(min(8 * WEEK, 1400 * scales.spacing), 90 * scales.spacing)
    stretch = np.searchsorted([split.train_end, split.validation_end], readings.time[read])
    changes = [
        np.diff(part) != 0
        for part in (readings.series[read], (readings.time[read] - split.train_end - 1) // length, stretch)
    ]
    block = np.append(0, np.cumsum(np.any(changes, 0)))
    kept = _sample(block, stretch)
    return read[kept], stretch[kept], np.flatnonzero(np.diff(block[kept], prepend=-1))


def _guiding(layout: Layout) -> tuple[Leader, ...]:
    """The guide is silent past its leaders' lags, so a short lag joins only if it would silence nothing better."""
    reach = lag = layout.scales.usual_reach
    if layout.leaders and not layout.known and _SHORTEST_LAG * reach <= layout.leaders[0].lag < 0.75 * reach:
        lag = layout.leaders[0].lag
    return tuple(replace(each, lag=max(each.lag, lag)) for each in layout.leaders if each.lag >= 0.75 * lag)


def _means(table: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """For each column of `table`, the mean of its run. The runs begin at `firsts`."""
    counts = np.diff(firsts, append=table.shape[1])
    return (np.add.reduceat(table, firsts, 1) / counts.astype(np.float32)).repeat(counts, 1)


def _sample(block: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """A bounded number of rows of each stretch in turn: whole blocks if there are many, and then some rows of each."""
    kept = []
    for each, most in enumerate((_ROWS, _ROWS // 6, _ROWS // 6)):
        rows = np.flatnonzero(stretch == each)
        number = np.unique(block[rows], return_inverse=True)[1]
        rows = rows[number * 0.618034 % 1 <= most / 40 / (number.max(initial=0) + 1)]
        kept.append(rows[np.arange(len(rows)) * 0.618034 % 1 <= most / max(len(rows), 1)])
    return np.concatenate(kept)


def _target(values: np.ndarray, firsts: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, float]:
    """The readings in units of their block's spread, and the curve that undoes the square root, if it is taken."""
    rooted = bool((values[train] < 0).mean() < NEGATIVE_SHARE) if train.any() else False
    values = np.sqrt(values.clip(0)) if rooted else values
    blocks, counts = np.split(values, firsts[1:]), np.diff(firsts, append=len(values))
    level = np.array([np.median(block) for block in blocks]).repeat(counts)
    # Capping at the 99th percentile keeps a wild value from setting the spread.
    spread = np.array(
        [
            np.minimum(apart := np.abs(block - np.median(block)), np.quantile(apart, 0.99, method="lower")).mean()
            for block in blocks
        ]
    )
    spread = 1.25 * spread.repeat(counts)
    scaled = np.divide(values - level, spread, out=np.zeros(len(values)), where=spread > 0).clip(-8, 8)
    telling = train & (level > 0)
    curve = float(np.median(spread[telling] / level[telling])) if rooted and telling.any() else 0.0
    return scaled, round(min(curve, 0.6), 3)
