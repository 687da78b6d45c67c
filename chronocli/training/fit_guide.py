"""The terms and the target that the guide is fitted to."""

from dataclasses import replace

import numpy as np

from chronocli.features.bounds import NEGATIVE_SHARE
from chronocli.features.guide import Guide
from chronocli.features.layout import Layout
from chronocli.features.other_inputs import Leader
from chronocli.features.panel import Panel
from chronocli.models.splits import Split
from chronocli.series.readings import Readings
from chronocli.series.spans import DAY
from chronocli.training.guide_rows import row_weights, rows_in_blocks, run_means
from chronocli.training.guide_weights import chosen_weights
from chronocli.training.ridge import FOLDS, gram_of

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
    rows, stretch, firsts = rows_in_blocks(readings, scales, split)
    target, curve = _target(readings.value[rows], firsts, stretch == 0)
    guide = Guide(scales, layout.known, np.zeros((1, 0)), curve, leaders)
    terms, of_clock = guide.terms(panel, rows)
    usual, time = terms[:, stretch == 0].mean(1), readings.time[rows]

    table = np.vstack([terms, target], dtype=np.float32)
    table -= run_means(table, firsts)
    # A forecast starts from the latest level, so what matters most is what moves the target within a few horizons.
    horizon = max(scales.usual_reach, 4 * scales.spacing)
    horizons, spells = (np.union1d(firsts, np.flatnonzero(np.diff(time // (horizon * n))) + 1) for n in (1, _SPELL))
    table -= (1 - _SLOW_SHARE) * run_means(table, spells)
    table *= np.sqrt(row_weights(table, time, stretch == 0, horizons, spells))
    ends = np.append(np.quantile(time[stretch == 0], np.arange(1, FOLDS) / FOLDS, method="lower"), split.train_end)
    fold = np.searchsorted(ends, time)
    *folds, late = (gram_of(table.compress(fold == each, 1).T) for each in range(FOLDS + 1))
    early, final = chosen_weights(folds, late, of_clock, by_clock)

    def guide_with(weights: np.ndarray | None, until: tuple[int, ...]) -> Guide | None:
        if weights is None:
            return None
        return replace(guide, weights=np.column_stack([weights, -weights @ usual]).astype(np.float32), until=until)

    return guide_with(early, tuple(ends.tolist())), guide_with(final, ())


def _guiding(layout: Layout) -> tuple[Leader, ...]:
    """The guide is silent past its leaders' lags, so a short lag joins only if it would silence nothing better.

    A target that follows slowly makes a lag look too long. So each column is also read at the least lag that will do.
    """
    reach = lag = layout.scales.usual_reach
    if layout.leaders and not layout.known and _SHORTEST_LAG * reach <= layout.leaders[0].lag < 0.75 * reach:
        lag = layout.leaders[0].lag
    joining = [each for each in layout.leaders if each.lag >= 0.75 * lag]
    return (*(replace(each, lag=lag) for each in joining), *(each for each in joining if each.lag > lag))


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
