"""The ridge regression behind the guide."""

from dataclasses import replace

import numpy as np

from chronocli.data.readings import Readings
from chronocli.data.units import WEEK
from chronocli.features.bounds import NEGATIVE_SHARE
from chronocli.features.guide import Guide
from chronocli.features.layout import Layout
from chronocli.features.panel import Panel
from chronocli.training.sampler import Split

_ROWS = 16_000
_LEAST_GAIN = 0.07  # of the squared error
_PENALTIES = (5.0, 100.0)


def fit_guides(readings: Readings, layout: Layout, split: Split) -> tuple[Guide | None, Guide | None]:
    """One guide that has seen the train stretch alone, and one that has seen every row."""
    known, scales, reach = layout.known, layout.scales, layout.scales.usual_reach
    leaders = tuple(replace(each, lag=max(each.lag, reach)) for each in layout.leaders if each.lag >= 0.75 * reach)
    if not known and not leaders:
        return None, None
    filled = np.flatnonzero(np.diff(readings.offsets))
    panel = Panel(readings, readings.offsets[filled], readings.offsets[filled + 1], known)
    read = np.flatnonzero(~np.isnan(readings.value))

    # Levels drift and series differ, so rows are compared within blocks of one series, time and stretch.
    length = max(min(8 * WEEK, 1400 * scales.spacing), 90 * scales.spacing)
    stretch = np.searchsorted([split.train_end, split.validation_end], readings.time[read])
    changes = [
        np.diff(part) != 0
        for part in (readings.series[read], (readings.time[read] - split.train_end - 1) // length, stretch)
    ]
    block = np.append(0, np.cumsum(np.any(changes, 0)))
    kept = _sample(block, stretch)
    rows, stretch = read[kept], stretch[kept]
    firsts = np.flatnonzero(np.diff(block[kept], prepend=-1))
    counts = np.diff(firsts, append=len(kept))

    target, curve = _target(readings.value[rows], firsts, counts, stretch == 0)
    guide = Guide(scales, known, np.zeros(0), curve, leaders)
    terms, of_clock = guide.terms(panel, rows)
    usual = terms[:, : (stretch == 0).sum()].mean(1)
    train, validation, test = (
        _gram(terms, target, firsts[mine], counts[mine]) for mine in stretch[firsts] == np.arange(3)[:, None]
    )

    def solve(gram: np.ndarray, penalty: float, size: int = len(terms)) -> np.ndarray:
        part = gram[-size - 1 :, -size - 1 :]
        return np.pad(np.linalg.solve(part[:-1, :-1] + penalty * np.eye(size), part[:-1, -1]), (len(terms) - size, 0))

    def error(weights: np.ndarray, gram: np.ndarray = validation) -> float:
        return float(np.append(weights, -1) @ gram @ np.append(weights, -1))

    weights, penalty = min(((solve(train, each), each) for each in _PENALTIES), key=lambda fit: error(fit[0]))
    # Columns that add next to nothing to the clock would only add noise.
    late = solve(everything := train + validation + test, penalty)
    worthwhile = [
        error(fitted, gram) < (1 - _LEAST_GAIN) * error(solve(gram, _PENALTIES[0], of_clock), gram)
        for fitted, gram in ((weights, train), (late, everything))
    ]
    early, final = (
        replace(guide, weights=np.append(each, -usual @ each).astype(np.float32)) if kept else None
        for each, kept in zip((weights, late), worthwhile, strict=True)
    )
    return early, final


def _gram(terms: np.ndarray, target: np.ndarray, firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The products of the terms and the target over some adjoining blocks, each taken about its own mean."""
    if not len(firsts):
        return np.zeros((len(terms) + 1,) * 2)
    rows = slice(firsts[0], firsts[-1] + counts[-1])
    table = np.vstack([terms[:, rows], target[rows]], dtype=np.float32)
    table -= (np.add.reduceat(table, firsts - firsts[0], 1) / counts.astype(np.float32)).repeat(counts, 1)
    return (table @ table.T).astype(float)


def _sample(block: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """A bounded number of rows of each stretch in turn: whole blocks if there are many, and then some rows of each."""
    kept = []
    for each, most in enumerate((_ROWS, _ROWS // 6, _ROWS // 6)):
        rows = np.flatnonzero(stretch == each)
        number = np.unique(block[rows], return_inverse=True)[1]
        rows = rows[number * 0.618034 % 1 <= most / 40 / (number.max(initial=0) + 1)]
        kept.append(rows[np.arange(len(rows)) * 0.618034 % 1 <= most / max(len(rows), 1)])
    return np.concatenate(kept)


def _target(values: np.ndarray, firsts: np.ndarray, counts: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, float]:
    """The readings in units of their block's spread, and the curve that undoes the square root, if it is taken."""
    rooted = bool((values[train] < 0).mean() < NEGATIVE_SHARE) if train.any() else False
    values = np.sqrt(values.clip(0)) if rooted else values
    blocks = np.split(values, firsts[1:])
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
