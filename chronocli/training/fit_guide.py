"""The ridge regression behind the guide."""

from dataclasses import replace

import numpy as np

from chronocli.data.readings import Readings
from chronocli.data.units import WEEK
from chronocli.features.columns import ColumnCode
from chronocli.features.context import Scales
from chronocli.features.guide import Guide
from chronocli.features.sheet import Sheet
from chronocli.training.sampler import Split

_ROWS = 24_000
_PENALTIES = (3.0, 30.0, 300.0)


def fit_guides(readings: Readings, known: tuple[ColumnCode, ...], scales: Scales, split: Split) -> tuple[Guide, Guide]:
    """One guide that has seen the train stretch alone, and one that has seen every row."""
    filled = np.flatnonzero(np.diff(readings.offsets))
    sheet = Sheet(readings, readings.offsets[filled], readings.offsets[filled + 1], known)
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
    _, firsts, counts = np.unique(block[kept], return_index=True, return_counts=True)

    def centered(values: np.ndarray) -> np.ndarray:
        return values - (np.add.reduceat(values, firsts).T / counts).T.astype(values.dtype).repeat(counts, 0)

    target, curve = _target(readings.value[rows], firsts, counts, stretch == 0)
    guide = Guide(scales, known, np.zeros(0), curve)
    terms = guide.terms(sheet, rows)
    usual = terms[stretch == 0].sum(0) / max((stretch == 0).sum(), 1)
    table = np.hstack([centered(terms), centered(target)[:, None]], dtype=np.float32)
    train, validation, test = ((part := table[stretch == each]).T @ part for each in range(3))

    def solve(gram: np.ndarray, penalty: float) -> np.ndarray:
        return np.linalg.solve(gram[:-1, :-1] + penalty * np.eye(len(usual)), gram[:-1, -1].astype(float))

    def error(weights: np.ndarray) -> float:
        return float(np.append(weights, -1) @ validation @ np.append(weights, -1))

    weights, penalty = min(((solve(train, each), each) for each in _PENALTIES), key=lambda fit: error(fit[0]))
    early, late = (
        replace(guide, weights=np.append(each, -usual @ each).astype(np.float32))
        for each in (weights, solve(train + validation + test, penalty))
    )
    return early, late


def _sample(block: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """A bounded number of rows of each stretch: whole blocks if there are many, and then some rows of each."""
    kept = []
    for each, most in enumerate((_ROWS, _ROWS // 6, _ROWS // 6)):
        rows = np.flatnonzero(stretch == each)
        number = np.unique(block[rows], return_inverse=True)[1]
        rows = rows[number * 0.618034 % 1 <= most / 40 / (number.max(initial=0) + 1)]
        kept.append(rows[np.arange(len(rows)) * 0.618034 % 1 <= most / max(len(rows), 1)])
    return np.sort(np.concatenate(kept))


def _target(values: np.ndarray, firsts: np.ndarray, counts: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, float]:
    """The readings in units of their block's spread, and the curve that undoes the square root, if it is taken."""
    rooted = bool((values[train] < 0).mean() < 0.002) if train.any() else False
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
