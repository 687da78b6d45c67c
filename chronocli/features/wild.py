"""Lone wild values, judged from earlier readings."""

import numpy as np

from chronocli.features.summaries import median

OPENING = 9  # the first rows of a series this long are judged against each other
_UNJUDGED = 4  # rows that have too few before them
_LOOK = 256  # earlier rows that set the usual range
_FAR = 20  # usual ranges outside it


def tame(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`values`, with each wild one replaced by the median of its neighbours. A third in a row is a new level."""
    lengths = np.diff(offsets)
    starts = np.repeat(offsets[:-1], lengths)
    place = np.arange(len(values)) - starts
    opening = (place < _UNJUDGED) & np.repeat(lengths >= OPENING, lengths)
    suspects = np.flatnonzero(opening | (place >= _UNJUDGED) & _leaps(values, starts))
    tamed = values.copy()
    for rows in np.array_split(suspects, len(suspects) // 8192 + 1):
        ends = np.where(opening[rows], starts[rows] + OPENING, rows)
        looked = ends - np.arange(1, max((ends - starts[rows]).max(initial=0).clip(max=_LOOK), 5) + 1)[:, None]
        earlier = np.where(looked >= starts[rows], values[looked.clip(0)], np.nan)
        wild = _outside(values[rows], earlier)
        tamed[rows[wild]] = median(earlier[:5, wild])
    return tamed


def _leaps(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A cheap screen: rows that are, or follow, a step far larger than the recent ones."""
    rows = np.arange(len(values))
    step = np.abs(np.diff(values, prepend=values[:1])) * (rows > starts)
    # Logs, so that one huge step does not drown the sums.
    logs, counts = (np.concatenate([[0], np.cumsum(part)]) for part in (np.log(step + (step == 0)), step > 0))
    since = np.maximum(rows - 64, starts)
    moved = counts[:-1] - counts[since]
    usual = np.exp((logs[:-1] - logs[since]) / np.maximum(moved, 1)) * (moved > 0)
    return np.maximum(step, np.roll(step, 1)) > _FAR * 0.75 * usual


def _outside(values: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    count = (~np.isnan(earlier)).sum(0)
    ordered, columns = np.sort(earlier, 0), np.arange(len(values))
    trim = np.minimum(count // 4, 2 + count // 64)
    low, high = ordered[trim, columns], ordered[count - 1 - trim, columns]
    allowed = np.where(high > low, high - low, np.abs(high)) * _FAR * (1 + 48 / count)

    def side(reading: np.ndarray, margin: np.ndarray) -> np.ndarray:
        return (reading > high + margin).astype(int) - (reading < low - margin)

    mine = side(values, allowed)
    settled = (side(earlier[:2], allowed / 2) == mine).all(0)
    return (mine != 0) & (allowed > 0) & ~settled
