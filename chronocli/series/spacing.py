"""How often each series is read."""

from dataclasses import dataclass

import numpy as np

from chronocli.series.readings import Readings
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND

NEVER = np.iinfo(np.int64).min // 4  # the last reading of a series that has none
RECENT = 500  # readings of a series that show its spacing
BURST_JUMP = 200.0  # pauses this many times longer than a burst lasts make it one visit
LONGEST_BURST = 2 * HOUR


@dataclass(frozen=True, eq=False)
class Visits:
    """The latest distinct times at which each series was read. A burst of readings is one visit."""

    series: np.ndarray  # (visit,) ascending
    time: np.ndarray  # (visit,)
    clock: np.ndarray  # (visit,)
    spacing: np.ndarray  # (series,) the median step; 0 for a series with fewer than two visits


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`arange(start, start + count)` for each pair, end to end."""
    rows = np.arange(counts.sum())
    rows += starts if len(counts) == 1 else np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return rows


def distinct(times: np.ndarray) -> np.ndarray:
    """Ascending. Times that ascend already are not copied."""
    if (times[1:] > times[:-1]).all():
        return times
    times = np.sort(times)
    return times[np.append(True, times[1:] != times[:-1])]


def some_rows(rows: np.ndarray, most: int) -> np.ndarray:
    """About `most` of them, in uneven steps that fall in with no cycle."""
    return rows[np.arange(len(rows)) * 0.618034 % 1 < most / max(len(rows), 1)]


def group_quantile(group: np.ndarray, values: np.ndarray, groups: int, level: float = 0.5) -> np.ndarray:
    """The value at this level in each group, or 0 in an empty one. `group` ascends."""
    counts = np.bincount(group, minlength=groups)
    if not len(values):
        return np.zeros(groups, values.dtype)
    if ((values[1:] < values[:-1]) & (group[1:] == group[:-1])).any():
        order = np.argsort(values)
        values = values[order[np.argsort(group[order].astype(np.min_scalar_type(groups)), kind="stable")]]
    position = np.cumsum(counts) - counts + (level * (counts - 1)).astype(np.int64)
    return np.where(counts > 0, values[np.clip(position, 0, len(values) - 1)], 0)


def read_rows_of(readings: Readings) -> tuple[np.ndarray | None, np.ndarray]:
    """The rows that hold a reading (None if all do), and where each series starts among them."""
    blank = np.isnan(readings.value)
    if not blank.any() or blank.all():  # with no target at all, every row is a reading
        return None, readings.offsets
    rows = np.flatnonzero(~blank)
    return rows, np.searchsorted(rows, readings.offsets)


def last_read(readings: Readings) -> np.ndarray:
    """The time of each series' last reading that is not blank."""
    blank, ends = np.isnan(readings.value), readings.offsets[1:] - 1
    if blank.any() and not blank.all():  # with no target at all, every row is a reading
        runs = np.flatnonzero(blank & ~np.append(False, blank[:-1]))
        ends = np.where(blank[ends], np.minimum(runs[np.searchsorted(runs, ends, "right") - 1] - 1, ends), ends)
    last, read = np.full(readings.series_count, NEVER), ends >= readings.offsets[:-1]
    last[read] = readings.time[ends[read]]
    return last


def recent_visits(readings: Readings, most: int | np.ndarray = RECENT) -> Visits:
    read, offsets = read_rows_of(readings)
    counts = np.minimum(np.diff(offsets), most)
    rows = ranges(offsets[1:] - counts, counts)
    rows = rows if read is None else read[rows]
    series = np.repeat(np.arange(readings.series_count, dtype=np.int32), counts)
    time = readings.time[rows]
    starts = visit_starts(series, time, readings.series_count)
    series, time, rows = series[starts], time[starts], rows[starts]
    within = series[1:] == series[:-1]
    spacing = group_quantile(series[1:][within], np.diff(time)[within], readings.series_count)
    return Visits(series, time, readings.clock[rows], spacing)


def visit_starts(series: np.ndarray, time: np.ndarray, count: int) -> np.ndarray:
    """Which readings start a visit. Runs of close readings are bursts if they are brief beside the pauses."""
    first = np.diff(series, prepend=-1) != 0
    step = np.diff(time, prepend=time[:1])
    starts = first | (step > 0)
    for pause in (LONGEST_BURST, 2 * MINUTE, 5 * SECOND):
        opens = first | (step > pause)
        if opens.all():
            break
        at = np.flatnonzero(opens)
        owner, later = series[at], ~first[at]
        lasts = time[np.append(at[1:], len(time)) - 1] - time[at]
        usual_pause = group_quantile(owner[later], step[at][later], count)
        bursty = usual_pause >= BURST_JUMP * group_quantile(owner, lasts, count, 0.75)
        bursty &= np.bincount(owner, minlength=count) >= 4
        starts &= opens | ~(bursty[owner] & (lasts <= pause))[np.cumsum(opens) - 1]
    return starts


def usual_spacing(readings: Readings) -> np.ndarray:
    """Each series' median step between its latest visits. One with a single visit takes that of the others."""
    spacing = recent_visits(readings).spacing
    known = spacing[spacing > 0]
    return np.where(spacing > 0, spacing, np.quantile(known, 0.5, method="lower") if len(known) else DAY)


def typical_spacing(readings: Readings) -> int:
    """That of the middle series, or 0 if none has two visits."""
    spacing = recent_visits(readings).spacing
    return int(np.quantile(spacing[spacing > 0], 0.5, method="lower")) if spacing.any() else 0


def some_series(readings: Readings, most: int = 32) -> np.ndarray:
    """Enough series, evenly picked, to show what is typical."""
    used = np.flatnonzero(np.diff(readings.offsets))
    return used[:: len(used) // most + 1]
