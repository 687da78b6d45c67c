"""Lone outliers, judged from earlier readings."""

import numpy as np

from chronocli.features.summaries import median
from chronocli.series.spans import DAY, HOUR, MONTH, WEEK, YEAR

OPENING = 9  # the first rows of a series this long are judged against each other
_UNJUDGED = 4  # rows that have too few before them
_LOOK = 256  # earlier rows that set the usual range
_FAR = 20  # usual ranges outside it
_TURNS = ((HOUR, 0), (DAY, 0), (WEEK, 0), (MONTH, 3 * DAY), (3 * MONTH, 3 * DAY), (YEAR, WEEK))  # (period, slack)


def replace_outliers(values: np.ndarray, clock: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`values`, with the median of its neighbours for each outlier. A third in a row is a new level."""
    lengths = np.diff(offsets)
    starts = np.repeat(offsets[:-1], lengths)
    place = np.arange(len(values)) - starts
    opening = (place < _UNJUDGED) & np.repeat(lengths >= OPENING, lengths)
    suspects = np.flatnonzero(opening | (place >= _UNJUDGED) & _leaps(values, starts))
    sound = values.copy()
    for rows in np.array_split(suspects, len(suspects) // 8192 + 1):
        ends = np.where(opening[rows], starts[rows] + OPENING, rows)
        looked = ends - np.arange(1, max((ends - starts[rows]).max(initial=0).clip(max=_LOOK), 5) + 1)[:, None]
        earlier = np.where(looked >= starts[rows], values[looked.clip(0)], np.nan)
        outside = _outside(values[rows], earlier)
        sound[rows[outside]] = median(earlier[:5, outside])
    rows = suspects[sound[suspects] != values[suspects]]
    peaks = rows[_recur(values[rows] - sound[rows], clock[rows], clock[rows] - clock[rows - 1], starts[rows])]
    sound[peaks] = values[peaks]
    return sound


def _recur(size: np.ndarray, clock: np.ndarray, step: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Which outliers are a pattern: a like one came one turn of the calendar before, or two did at equal gaps."""
    earlier = np.arange(len(size)) - np.arange(1, 7)[:, None]
    ratio, gap = size / size[earlier.clip(0)], clock - clock[earlier.clip(0)]
    like = (earlier >= 0) & (series[earlier.clip(0)] == series) & (ratio > 1 / 3) & (ratio < 3) & (gap > 2.5 * step)
    on_time = [np.abs(gap - period) <= slack + step // 2 for period, slack in _TURNS]
    on_time += [like[further] & (np.abs(gap[further] - 2 * gap) <= step // 2) for further in range(len(gap))]
    return (like & np.any(on_time, 0)).any(0)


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
