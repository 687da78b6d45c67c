"""The rows that the guide is fitted to, and how much each of them counts."""

import numpy as np

from chronocli.features.scales import TimeScales
from chronocli.models.splits import Split
from chronocli.series.readings import Readings
from chronocli.series.spacing import some_rows
from chronocli.series.spans import WEEK
from chronocli.training.ridge import gram_of, ridge

_ROWS = 16_000
_TRIAL_ROWS, _TRIAL_PENALTY = 4000, 5.0
_OLDEST_SHARE = 0.5  # of the latest row's weight


def rows_in_blocks(readings: Readings, scales: TimeScales, split: Split) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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


def row_weights(
    table: np.ndarray, time: np.ndarray, train: np.ndarray, horizons: np.ndarray, spells: np.ndarray
) -> np.ndarray:
    """Old rows count less. So do those of a horizon that a trial fit misses badly, as some other cause was at work.

    `table` is (term, row) with the target last. `horizons` and `spells` hold the first row of each, and a miss that
    lasts a whole spell is only a level. The weights average 1 in the train stretch, and again after it.
    """
    tried = some_rows(np.flatnonzero(train), _TRIAL_ROWS)
    trial = ridge(gram_of(table[:, tried].T), _TRIAL_PENALTY)[:, 0].astype(np.float32)
    errors = table[-1:] - trial @ table[:-1]
    missed = run_means(np.abs(errors - run_means(errors, spells)), horizons)[0]
    weights = np.ones(len(time), np.float32)
    for part in filter(np.any, (train, ~train)):
        age = (time[part].max() - time[part]) / (np.ptp(time[time <= time[part].max()]) + 1)
        weights[part] = _OLDEST_SHARE**age / np.maximum(missed[part], missed[part].mean() + 1e-6)
        weights[part] /= weights[part].mean()
    return weights


def run_means(table: np.ndarray, firsts: np.ndarray) -> np.ndarray:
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
        kept.append(some_rows(rows, most))
    return np.concatenate(kept)
