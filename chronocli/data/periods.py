"""Events merged per period, for --per."""

from dataclasses import replace

import numpy as np

from chronocli.data import limits
from chronocli.data.clock import LocalClock
from chronocli.data.merge import Rows, insert_rows
from chronocli.data.readings import Readings
from chronocli.data.schema import Schema
from chronocli.data.spacing import ranges
from chronocli.data.spans import Span, month_of, parse_span
from chronocli.data.units import HOUR
from chronocli.errors import UsageError


def period_of(schema: Schema) -> Span:
    span = parse_span(schema.settings.per or "", "--per")
    if schema.calendar and span.unit is None:
        raise UsageError(f"--per {span} needs a unit, as in 1h or 1d")
    if not schema.calendar and span.unit is not None:
        raise UsageError(f"--per {span}: the times are plain numbers, so write a bare number")
    return span


def period_starts(time: np.ndarray, clock: np.ndarray, span: Span, local: LocalClock) -> tuple[np.ndarray, np.ndarray]:
    """The instant and the wall clock at which each event's period starts."""
    start = span.floor(clock)
    if span.length() <= HOUR or not local.zoned:  # an hour that the clock repeats is two periods
        return time - (clock - start), start
    if local.zone:
        return local.instant(start), start
    order = np.argsort(time, kind="stable")  # with offsets alone, a period takes that of its first event
    periods, first = np.unique(start[order], return_index=True)
    return start - (clock - time)[order][first][np.searchsorted(periods, start)], start


def unfinished_periods(clock: np.ndarray, span: Span) -> tuple[bool, bool]:
    """Whether the events miss the opening of their first period, and the close of their last, as others do not."""
    events = np.unique(clock)
    starts, first = np.unique(span.floor(events), return_index=True)
    late = events[first] - starts
    early = span.add(starts) - events[np.append(first[1:], len(events)) - 1]
    if len(starts) < 4:
        longest = np.diff(events).max() if len(events) > 1 else span.length()
        return bool(late[0] > 2 * longest), bool(early[-1] > max(longest, early[:-1].max(initial=0)))
    slack = 0.02 * span.length()
    return bool(late[0] > 1.5 * late[1:].max() + slack), bool(early[-1] > np.quantile(early[:-1], 0.95) + slack)


def with_empty_periods(readings: Readings, schema: Schema) -> tuple[Readings, np.ndarray]:
    """Adds a 0 for each period without events, from a series' first to the file's last. Tells where they went."""
    span, local = period_of(schema), schema.clock(readings)
    by_instant = span.length() <= HOUR
    marks = readings.time if by_instant else readings.clock
    first = marks.min()
    number = (month_of(marks) - month_of(first)) // span.months if span.months else (marks - first) // span.length()
    used = np.diff(readings.offsets) > 0
    firsts = np.where(used, number[np.minimum(readings.offsets[:-1], len(number) - 1)], number.max() + 1)
    counts = number.max() + 1 - firsts
    if counts.sum(dtype=float) > limits.PERIODS:
        raise UsageError(
            f"--per {span} gives {counts.sum(dtype=float):,.0f} periods, past the limit of {limits.PERIODS:,}"
        )
    empty = np.ones(counts.sum(), bool)
    empty[(np.cumsum(counts) - counts - firsts)[readings.series] + number] = False
    series = np.repeat(np.arange(readings.series_count, dtype=np.int32), counts)[empty]
    marks = span.add(np.int64(first), ranges(firsts, counts)[empty])
    if local.zoned and not local.zone:  # the offset is that of the period before
        before = np.maximum(readings.row_after(series, marks) - 1, readings.offsets[series])
        local = replace(local, offset=(readings.clock - readings.time)[before])
    time, clock = (marks, local.local(marks)) if by_instant else (local.instant(marks), marks)
    filled, positions = insert_rows(readings, Rows(series, time, clock), schema)
    filled.value[positions] = 0
    return filled, positions
