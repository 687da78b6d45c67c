"""When a series has gone too long without an event: a reading if it is silent, a change of value if it is stuck.

Its events of the last three weeks, moved on to this one, say when it usually has them. So nights, weekends and the
zeros of a solar panel need no rule of their own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chronocli.analysis.anomalies.surprise import Tail
from chronocli.analysis.anomalies.trailing import Blocks, place, previous, recent_spacing
from chronocli.series.clock import is_holiday
from chronocli.series.merge import Rows
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import CLOSED
from chronocli.series.spacing import ranges
from chronocli.series.spans import DAY, MINUTE, WEEK

NOT_DUE = np.iinfo(np.int64).max
RECENT = 32  # events that show the spacing
UNPROVEN = 16  # missed events make an alarm in a series that has not yet shown its usual pauses
USUAL_PAUSES = 3  # long pauses make such pauses usual
MISSED_READINGS, MISSED_CHANGES = 3, 5  # make an alarm in a series that never misses one


@dataclass(frozen=True, eq=False)
class Missed:
    """Events of an earlier period that fall in a pause of this one."""

    last: np.ndarray  # the row of the event before the pause
    source: np.ndarray  # the row of the earlier event
    time: np.ndarray  # when it was due
    spacing: np.ndarray


def silent_rows(readings: Readings, spacing: np.ndarray, schema: Schema) -> Rows:
    """For each silence, the usual time at which it had lasted too long. `readings` has no blanks."""
    times = np.sort(readings.time)

    def excused(missed: Missed) -> np.ndarray:
        return _all_closed(readings, times, missed) | _off_the_calendar(readings, schema, missed)

    due, _ = _overdue(readings, spacing, int(times[-1]), schema.calendar, MISSED_READINGS, excused)
    last = np.flatnonzero(due != NOT_DUE)
    return Rows(readings.series[last], due[last], due[last] + (readings.clock - readings.time)[last])


def stuck_rows(readings: Readings, calendar: bool) -> np.ndarray:
    """A mask of the readings that have repeated a value for too long."""
    changed = readings.value != previous(readings.value, readings)
    changes = readings.take(changed)
    due, limit = _overdue(changes, recent_spacing(changes), int(readings.time.max()), calendar, MISSED_CHANGES)
    run = np.cumsum(changed) - 1
    repeats = np.arange(len(readings)) - np.flatnonzero(changed)[run]
    return (readings.time >= due[run]) & (repeats >= limit[run])


def _overdue(
    events: Readings,
    spacing: np.ndarray,
    end: int,
    calendar: bool,
    least: int,
    excused: Callable[[Missed], np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """For the pause after each event: when it became too long, or NOT_DUE; and how many missed events that takes."""
    next_event = np.where(np.roll(place(events), -1) > 0, np.roll(events.time, -1), end + 1)
    paused = np.flatnonzero((spacing > 0) & (next_event - events.time > 3 * spacing // 2))
    age = events.time - events.time[events.offsets[events.series]]
    weekly = calendar & (spacing < 2 * DAY) & ((spacing >= MINUTE) | (age >= DAY))
    looks = []
    for back, until in _looks(events, paused, age[paused], weekly[paused], next_event[paused] - 1):
        missed = _missed(events, paused, back, until, spacing[paused])
        counted = ~excused(missed) if excused else slice(None)
        looks.append((np.bincount(missed.last[counted], minlength=len(events)), missed.time[counted]))
    agreeing, rows = np.where(weekly & (age < 2 * WEEK), 1, 2), np.arange(len(events))

    # A series that often skips a few events must skip many more.
    skipped = np.sort([counts for counts, _ in looks], axis=0)[-agreeing, rows]
    usual = Tail.of(np.where(weekly & (age < DAY), np.nan, skipped), Blocks(events), USUAL_PAUSES).edge
    limit = np.nan_to_num(least + 2 * usual, nan=UNPROVEN).astype(int)
    due = np.full((len(looks), len(events)), NOT_DUE)
    for look, (counts, time) in enumerate(looks):
        long = counts >= limit
        due[look, long] = time[(np.cumsum(counts) - counts + limit - 1)[long]]
    return np.sort(due, axis=0)[agreeing - 1, rows], limit


def _looks(
    events: Readings, last: np.ndarray, age: np.ndarray, weekly: np.ndarray, until: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Three looks back from each pause: how far, and the last instant of the pause that each can speak for."""
    time = events.time[last]
    lately = time - events.time[last - np.minimum(place(events)[last] // 3, RECENT)]
    period = np.where(weekly, WEEK, lately)
    # In its first week, a series has not shown on which days it is closed, so earlier days speak only for today.
    young, today = weekly & (age < WEEK), np.minimum(until, time - events.clock[last] % DAY + DAY - 1)
    further = [(np.where(young, days * DAY, (days + 1) * period), np.where(young, today, until)) for days in (1, 2)]
    return [(period, until), *further]


def _missed(events: Readings, last: np.ndarray, back: np.ndarray, until: np.ndarray, spacing: np.ndarray) -> Missed:
    series, after = events.series[last], events.time[last] + spacing // 2
    # Patterns follow the wall clock, which may have been changed since.
    offset = events.clock - events.time
    then = np.maximum(events.row_after(series, after - back) - 1, events.offsets[series])
    back = back + offset[then] - offset[last]
    first = events.row_after(series, after - back)
    counts = (np.minimum(events.row_after(series, until - back), last + 1) - first).clip(0)
    source = ranges(first, counts)
    return Missed(last.repeat(counts), source, events.time[source] + back.repeat(counts), spacing.repeat(counts))


def _all_closed(readings: Readings, times: np.ndarray, missed: Missed) -> np.ndarray:
    """Whether the other series, which were read beside this one then, are all unread now."""

    def read_between(after: np.ndarray, until: np.ndarray) -> np.ndarray:
        return np.searchsorted(times, until, "right") - np.searchsorted(times, after, "right")

    series, then, near = readings.series[missed.source], readings.time[missed.source], 2 * missed.spacing
    own = readings.row_after(series, then) - readings.row_after(series, then - near)
    since = np.maximum(missed.time - near, readings.time[missed.last] + missed.spacing // 2)
    return (read_between(then - near, then) > own) & (read_between(since, missed.time) == 0)


def _off_the_calendar(readings: Readings, schema: Schema, missed: Missed) -> np.ndarray:
    """Whether it is a holiday, a time of --closed, or an hour that the wall clock skips."""
    last_read, holidays = readings.clock[missed.last], schema.settings.holidays
    clock = last_read + missed.time - readings.time[missed.last]
    off = schema.clock().skips(clock)
    if holidays and len(clock):
        off |= is_holiday(clock, holidays) & (clock // DAY > last_read // DAY)
    for closures in (each for each in schema.side_tables if not each.columns):
        off |= closures.at(readings, readings.series[missed.last], *schema.stretches(clock))[CLOSED] > 0
    return off
