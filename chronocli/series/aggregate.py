"""Rows that share a time, and events summed by period."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.errors import UsageError
from chronocli.series import limits
from chronocli.series.clock import LocalClock
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import ranges
from chronocli.series.spans import HOUR, Span, month_of, parse_span

MOST_CONFLICTS = 0.05  # the share of rows that may repeat a time with another value


def joint_codes(codes: list[np.ndarray], rows: int) -> np.ndarray:
    """A number from 0 for each combination, in the order of the codes."""
    if not codes:
        return np.zeros(rows, np.int32)
    joint = codes[0]
    for later in codes[1:]:
        joint = pd.factorize(joint.astype(np.int64) * (int(later.max(initial=0)) + 1) + later, sort=True)[0]
    return joint


def repeats_row_before(readings: Readings) -> np.ndarray:
    same = np.zeros(len(readings), bool)
    same[1:] = readings.time[1:] == readings.time[:-1]
    same[readings.offsets[:-1][readings.offsets[:-1] < len(same)]] = False
    return same


def redundant_rows(readings: Readings, same: np.ndarray, by_columns: bool) -> np.ndarray:
    """Rows that repeat a time and its value, and blank rows beside a reading. Without a target, `by_columns`."""
    rows = np.flatnonzero(same | np.append(same[1:], False))
    group, value = np.cumsum(~same[rows]), readings.value[rows]
    content = (
        readings.columns.take(rows).set_axis(range(readings.columns.shape[1]), axis=1)
        if by_columns
        else pd.DataFrame({"value": value})
    )
    equal = content.assign(group=group).duplicated().to_numpy()
    read = np.bincount(group, ~np.isnan(value)) > 0
    redundant = np.zeros(len(readings), bool)
    redundant[rows] = equal | (np.isnan(value) & read[group])
    return redundant


def combine_repeats(readings: Readings, same: np.ndarray, how: str) -> Readings:
    """One row for each series and time. Other columns take their mean, or their last value if they are text."""
    starts = np.flatnonzero(~same)
    columns = {}
    for name, column in readings.columns.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = column.array.take(_last_given(column.notna().to_numpy(), starts))
        else:
            columns[name] = _combined(column.to_numpy(), starts, "last" if how == "last" else "mean")
    merged = readings.take(starts)
    return replace(
        merged, value=_combined(readings.value, starts, how), columns=pd.DataFrame(columns, index=merged.columns.index)
    )


def _last_given(given: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum.reduceat(np.where(given, np.arange(len(given)), 0), starts), starts)


def _combined(values: np.ndarray, starts: np.ndarray, how: str) -> np.ndarray:
    given = ~np.isnan(values)
    if how == "last":
        return values[_last_given(given, starts)]
    count = np.add.reduceat(given, starts, dtype=float)
    if how == "count":
        return count
    total = np.add.reduceat(np.where(given, values, 0), starts)
    return np.where(count > 0, total / np.maximum(count, 1) if how == "mean" else total, np.nan)


def period_of(schema: Schema) -> Span:
    span = parse_span(schema.settings.per or "", "--per")
    if schema.calendar and span.unit is None:
        raise UsageError(f"--per {span} needs a unit, as in 1h or 1d.")
    if not schema.calendar and span.unit is not None:
        raise UsageError(f"--per {span}: the times are plain numbers, so write a bare number.")
    return span


def adds_up(schema: Schema) -> bool:
    """Whether a period without events is 0, and one that is cut short is too low."""
    return bool(schema.settings.per) and schema.settings.combine in ("sum", "count")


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


def usual_quiet(clock: np.ndarray, span: Span) -> tuple[int, int]:
    """How long a whole period may go without an event at its start, and at its end: a shop's night, or luck."""
    events = np.unique(clock)
    starts, first = np.unique(span.floor(events), return_index=True)
    if len(starts) < 3:
        longest = int(np.diff(events).max(initial=0))
        return 2 * longest, longest
    opening, closing = (events[first] - starts)[1:], span.add(starts[:-1]) - events[first[1:] - 1]
    slack = span.length() // 50
    return int(opening.max()) + 2 * slack, int(np.quantile(closing, 0.98, method="higher")) + slack


def empty_periods(readings: Readings, schema: Schema) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The series, time and clock of each period without a row, from a series' first period to the last of all."""
    span, local = period_of(schema), schema.clock(readings)
    by_instant = span.length() <= HOUR
    marks = readings.time if by_instant else readings.clock
    first = marks.min()
    number = (month_of(marks) - month_of(first)) // span.months if span.months else (marks - first) // span.length()
    used = np.diff(readings.offsets) > 0
    firsts = np.where(used, number[np.minimum(readings.offsets[:-1], len(number) - 1)], number.max() + 1)
    counts = number.max() + 1 - firsts
    if (total := counts.sum(dtype=float)) > limits.PERIODS:
        raise UsageError(f"--per {span} gives {total:,.0f} periods, past the limit of {limits.PERIODS:,}.")
    empty = np.ones(counts.sum(), bool)
    empty[(np.cumsum(counts) - counts - firsts)[readings.series] + number] = False
    series = np.repeat(np.arange(readings.series_count, dtype=np.int32), counts)[empty]
    marks = span.add(np.int64(first), ranges(firsts, counts)[empty])
    if local.zoned and not local.zone:  # the offset is that of the period before
        before = np.maximum(readings.row_after(series, marks) - 1, readings.offsets[series])
        local = replace(local, offset=(readings.clock - readings.time)[before])
    return (series, marks, local.local(marks)) if by_instant else (series, local.instant(marks), marks)
