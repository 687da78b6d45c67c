"""Events merged by --per: which periods are 0, which are unknown, and which are unfinished."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.errors import UsageError
from chronocli.series import limits
from chronocli.series.aggregate import combine_repeats, repeats_row_before
from chronocli.series.merge import Rows, insert_rows
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import distinct, ranges
from chronocli.series.spans import DAY, HOUR, WEEK, Span, month_of, parse_span

USUAL_SHARE = 0.1  # of like periods that are empty, for a silence to be usual
PRIOR_PERIODS = 12  # how far one time of the week is shrunk toward the rest
LEAST_CHANCE = 0.002  # of a whole silence, likewise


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


def period_clock(clock: np.ndarray, schema: Schema) -> np.ndarray:
    """The start of each time's period. Without --per, each time is its own."""
    return period_of(schema).floor(clock) if schema.settings.per else clock


def at_period_starts(events: Readings, schema: Schema, stored: Readings | None = None) -> Readings:
    """Each event moved to the start of its period. Periods that are `stored` keep their instants."""
    if not schema.settings.per or not len(events):
        return events
    span, local, time, clock = period_of(schema), schema.clock(), events.time, events.clock
    start = span.floor(clock)
    if not local.zoned:
        return replace(events, time=start, clock=start)
    if span.length() <= HOUR:  # an hour that the clock repeats is two periods
        return replace(events, time=time - (clock - start), clock=start)
    if local.zone:
        return replace(events, time=local.instant(start), clock=start)
    order = np.argsort(time, kind="stable")  # with offsets alone, a period takes that of its first event
    starts, offsets = start[order], (clock - time)[order]
    if stored is not None:
        starts, offsets = np.append(stored.clock, starts), np.append(stored.clock - stored.time, offsets)
    periods, first = np.unique(starts, return_index=True)
    return replace(events, time=start - offsets[first][np.searchsorted(periods, start)], clock=start)


def merged_by_period(events: Readings, schema: Schema, stored: Readings | None = None) -> Readings:
    moved = at_period_starts(events, schema, stored)
    return combine_repeats(moved, repeats_row_before(moved), str(schema.settings.combine)) if len(moved) else moved


def usual_quiet(clock: np.ndarray, span: Span) -> tuple[int, int]:
    """How long a whole period may go without an event at its start, and at its end: a shop's night, or luck."""
    events = distinct(clock)
    floors = span.floor(events)
    first = np.flatnonzero(np.diff(floors, prepend=floors[:1] - 1))
    starts = floors[first]
    if len(starts) < 3:
        longest = int(np.diff(events).max(initial=0))
        return 2 * longest, longest
    opening, closing = (events[first] - starts)[1:], span.add(starts[:-1]) - events[first[1:] - 1]
    slack = span.length() // 50
    return int(opening.max()) + 2 * slack, int(np.quantile(closing, 0.98, method="higher")) + slack


def unfinished(
    periods: Readings, schema: Schema, quiet: tuple[int, int], opening: np.ndarray, closing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the periods that events enter too late after an unknown stretch, and leave too early before one.

    `opening` and `closing` are the clocks of the events by which either end is judged.
    """
    span, start = period_of(schema), periods.clock
    end, zoned = span.add(start), schema.time.zoned
    joined = (periods.series[1:] == periods.series[:-1]) & (start[1:] <= end[:-1] + HOUR * zoned)
    if not adds_up(schema):  # a mean needs no neighbours, and no early events
        firsts, lasts = np.zeros(0, np.int64), np.flatnonzero(end > closing.max())
    else:
        firsts, lasts = np.flatnonzero(np.append(True, ~joined)), np.flatnonzero(np.append(~joined, True))
    opening, closing = np.sort(opening), np.sort(closing)
    first = opening[np.searchsorted(opening, start[firsts]).clip(max=len(opening) - 1)]
    last = closing[(np.searchsorted(closing, end[lasts]) - 1).clip(0)]
    late, early = np.zeros((2, len(periods)), bool)
    late[firsts] = (first < end[firsts]) & (first - start[firsts] > quiet[0])
    early[lasts] = (last >= start[lasts]) & (end[lasts] - last > quiet[1])
    return late, early


def with_empty_periods(
    periods: Readings, schema: Schema, covered: np.ndarray, series: np.ndarray | None = None
) -> Readings:
    """With a 0 for each period without events, if a file covers it or if such a silence is usual for its series.

    `covered` holds the first and last clock of each file, and `series` is a mask of those that may be filled.
    """
    empty, span = _empty_periods(periods, schema), period_of(schema)
    if series is not None:
        empty = empty.take(series[empty.series])
    starts, ends = np.sort(covered, axis=0).T
    known = np.searchsorted(span.floor(starts), empty.clock, "right") > np.searchsorted(ends, empty.clock)
    if not known.all():
        known |= _is_usual_silence(periods, empty, ~known, span if schema.calendar else None)
    filled, positions = insert_rows(periods, empty.take(known), schema)
    filled.value[positions] = 0
    return filled


def _empty_periods(periods: Readings, schema: Schema) -> Rows:
    """Each period without a row, from a series' first period to the last of all."""
    span, local = period_of(schema), schema.clock(periods)
    by_instant = span.length() <= HOUR
    marks = periods.time if by_instant else periods.clock
    first = marks.min()
    number = (month_of(marks) - month_of(first)) // span.months if span.months else (marks - first) // span.length()
    used = np.diff(periods.offsets) > 0
    firsts = np.where(used, number[np.minimum(periods.offsets[:-1], len(number) - 1)], number.max() + 1)
    counts = number.max() + 1 - firsts
    if (total := counts.sum(dtype=float)) > limits.PERIODS:
        raise UsageError(f"--per {span} gives {total:,.0f} periods, past the limit of {limits.PERIODS:,}.")
    empty = np.ones(counts.sum(), bool)
    empty[(np.cumsum(counts) - counts - firsts)[periods.series] + number] = False
    series = np.repeat(np.arange(periods.series_count, dtype=np.int32), counts)[empty]
    marks = span.add(np.int64(first), ranges(firsts, counts)[empty])
    if local.zoned and not local.zone:  # the offset is that of the period before
        before = np.maximum(periods.row_after(series, marks) - 1, periods.offsets[series])
        local = replace(local, offset=(periods.clock - periods.time)[before])
    return Rows(series, marks, local.local(marks)) if by_instant else Rows(series, local.instant(marks), marks)


def _is_usual_silence(periods: Readings, empty: Rows, judged: np.ndarray, span: Span | None) -> np.ndarray:
    """Whether each run of `judged` empty periods is likely, by how often its series is silent at such times of week."""
    series, clock = np.append(periods.series, empty.series), np.append(periods.clock, empty.clock)
    silent = np.append(periods.value == 0, np.ones(len(empty), bool))
    cycle = 1 if span is None or span.length() >= WEEK else WEEK if np.ptp(periods.clock) >= WEEK else DAY
    phase, phases = pd.factorize(clock % cycle)
    slot = pd.factorize(series.astype(np.int64) * len(phases) + phase)[0]
    rows = len(periods) + np.flatnonzero(judged)
    run = pd.factorize(periods.row_after(empty.series, empty.time)[judged] + series[rows])[0]

    def besides_run(group: np.ndarray, counted: np.ndarray) -> np.ndarray:
        own = pd.factorize(run * (int(group.max()) + 1) + group[rows])[0]
        return np.bincount(group, counted)[group[rows]] - np.bincount(own, counted[rows])[own]

    sometimes = (np.bincount(slot, ~silent) > 0)[slot]  # not a night, or a day off
    share = besides_run(series, silent & sometimes) / np.maximum(besides_run(series, sometimes), 1)
    silences, count = besides_run(slot, silent), besides_run(slot, np.ones(len(slot)))
    # One silence in a slot does not make it usual there.
    in_slot = np.where((silences > 1) | (silences == count), silences / np.maximum(count, 1), 0)
    chance = np.maximum(in_slot, (silences + PRIOR_PERIODS * share) / (count + PRIOR_PERIODS) * (share > 0))
    log_chance = np.bincount(run, np.log(np.maximum(chance, 1e-9)))
    usual = np.zeros(len(empty), bool)
    usual[judged] = (log_chance >= np.maximum(np.log(LEAST_CHANCE), np.bincount(run) * np.log(USUAL_SHARE)))[run]
    return usual
