"""The times to forecast: those at which each series is usually read, or an even grid."""

import numpy as np

from chronocli.errors import UsageError
from chronocli.schedule.timetable import Timetable, Timetables
from chronocli.series import limits
from chronocli.series.merge import Rows, readings_of
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema, TimeLayout
from chronocli.series.spacing import NEVER, last_read, ranges, some_series, typical_spacing
from chronocli.series.spans import DAY, HOUR, UNITS, WEEK, Span


def _too_many(what: str) -> UsageError:
    return UsageError(
        f"{what} gives more than the limit of {limits.FORECAST_ROWS:,} rows: shorten --horizon, or widen --every."
    )


def _starts(readings: Readings, after: int | np.ndarray | None) -> np.ndarray:
    latest = last_read(readings).max(initial=NEVER)
    starts = np.broadcast_to(latest if after is None else after, readings.series_count)
    return np.where(starts == NEVER, latest, starts)


def usual_times(
    readings: Readings,
    schema: Schema,
    horizon: Span,
    *,
    after: int | np.ndarray | None = None,
    until: int | None = None,
    least: int = 0,
) -> Rows:
    """Each series' usual times in (after, after + horizon] or (after, until], and at least `least` of them."""
    timetables, starts = Timetables(readings, schema), _starts(readings, after)
    counted = until is None and horizon.unit is None
    ends = (
        starts
        if counted
        else np.full_like(starts, until)
        if until is not None
        else timetables.local.add(starts, horizon)
    )
    least = max(least, int(horizon.amount)) if counted else least
    if least * readings.series_count > limits.FORECAST_ROWS:
        raise _too_many(f"A horizon of {horizon}")
    done: dict[tuple[Timetable, int], tuple[np.ndarray, np.ndarray]] = {}
    times, clocks, room = [], [], limits.FORECAST_ROWS
    for series, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        timetable = timetables.of(series, end)
        if timetable is not None and (timetable, start) not in done:
            time = timetable.times(start, end, least, room)
            done[timetable, start] = time, timetable.local.local(time)
        time, clock = (starts[:0], starts[:0]) if timetable is None else done[timetable, start]
        times.append(time)
        clocks.append(clock)
        if (room := room - len(time)) < 0:
            raise _too_many("That stretch" if until is not None else f"A horizon of {horizon}")
    owner = np.repeat(np.arange(len(times), dtype=np.int32), [len(each) for each in times])
    return Rows(owner, np.concatenate([starts[:0], *times]), np.concatenate([starts[:0], *clocks]))


def even_times(
    readings: Readings,
    schema: Schema,
    every: Span,
    horizon: Span,
    *,
    after: int | np.ndarray | None = None,
    until: int | None = None,
    start: int | None = None,
) -> Rows:
    """Times `every` apart, from `start` or else at round times of the clock, to `until` or the horizon's end."""
    local = schema.clock(readings)
    if (every.unit is None) == schema.calendar:
        cure = "add a unit, as in 15min" if schema.calendar else "the times are plain numbers, so write a bare number"
        raise UsageError(f"--every {every}: {cure}.")
    begin = int(np.max(_starts(readings, after))) if start is None else start - 1
    if until is not None or horizon.unit is not None:
        ends = np.full(
            readings.series_count,
            until if until is not None else local.add(begin + (start is not None), horizon) - (start is not None),
        )
    else:  # the horizon counts each series' own readings
        usual, ends = usual_times(readings, schema, horizon, after=begin), np.full(readings.series_count, begin)
        ends[usual.series] = usual.time
    if np.maximum(ends - begin, 0).sum(dtype=float) / every.length() > limits.FORECAST_ROWS:
        raise _too_many(f"--every {every}")
    first = every.floor(local.local(begin)) if start is None else local.local(start)
    numbers = np.arange(max(int(ends.max(initial=begin)) - begin, 0) // every.length() + 3)
    if every.unit in ("d", "w", "mo", "y") or every.length() > HOUR:
        time = local.instant(every.add(np.int64(first), numbers))
    else:
        time = (begin - (local.local(begin) - first) if start is None else start) + every.length() * numbers
    time = np.unique(time[time > begin])
    counts = np.searchsorted(time, ends, "right")
    position = ranges(np.zeros_like(counts), counts)
    return Rows(np.repeat(np.arange(len(counts), dtype=np.int32), counts), time[position], local.local(time)[position])


FEWEST_READINGS = 3
MOST_STEPS = 24  # for times that are plain numbers
BY_SPACING = [(0.9 * DAY, Span(1, "d")), (0.9 * WEEK, Span(4, "w")), (1.5 * WEEK, Span(13, "w"))]


def default_horizon(readings: Readings, calendar: bool) -> Span:
    """A day, 4 weeks, 13 weeks or a year, by the spacing: at most a fifth of the history, and at least 3 readings."""
    some, end = readings_of(readings, some_series(readings)), last_read(readings).max()
    spacing, fifth = typical_spacing(some) or DAY, int(end - readings.time.min()) // 5
    if not calendar:
        return Span(int(np.clip(fifth // spacing, FEWEST_READINGS, MOST_STEPS)))
    horizon = next((span for below, span in BY_SPACING if spacing < below), Span(1, "y"))
    if horizon.length() > fifth:
        unit = _unit_for(fifth, spacing)
        horizon = Span(max(fifth // UNITS[unit], 1), unit)
    schema = Schema(time=TimeLayout(zoned=bool((some.clock != some.time).any()), spacing=spacing))
    ahead = usual_times(some, schema, Span(FEWEST_READINGS), after=end).time[FEWEST_READINGS - 1 :: FEWEST_READINGS]
    needed = np.quantile(ahead, 0.5, method="lower") if len(ahead) else end
    if horizon.add(end) < needed:
        unit = _unit_for(needed - end, spacing)
        horizon = Span(max(int(needed - end) // UNITS[unit], 1), unit)
        while horizon.add(end) < needed:
            horizon = Span(horizon.amount + 1, unit)
    return Span(horizon.months // 12, "y") if horizon.months and horizon.months % 12 == 0 else horizon


def _unit_for(length: int, spacing: int) -> str:
    """The largest unit that is fine enough for this length."""
    units = ["mo"] if spacing >= 28 * DAY else ["d", "h", "min", "s", "ms"]
    return next((unit for unit in units if length >= 3 * UNITS[unit]), units[-1])
