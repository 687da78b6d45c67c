"""The times to forecast: those at which each series is usually read, or an even grid."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.data import limits
from chronocli.data.calendars import holidays_between
from chronocli.data.clock import LocalClock, find_zone, zone_instants, zone_offsets
from chronocli.data.habits import Beat, Habit, every, learn_habit, middle
from chronocli.data.merge import Rows
from chronocli.data.months import learn_monthly
from chronocli.data.readings import Readings
from chronocli.data.schema import Schema
from chronocli.data.spacing import BURST_JUMP, NEVER, last_read, ranges, visit_starts
from chronocli.data.spans import Span
from chronocli.data.times import LARGEST_NUMBER, LATEST
from chronocli.data.units import DAY, HOUR, MONTH, SECOND
from chronocli.errors import UsageError

BLOCK = 1_000_000  # times tried at once


@dataclass(frozen=True, eq=False)
class Timetable:
    """A series' habit, set against its clock."""

    habit: Habit
    local: LocalClock
    last: int  # the instant of its last visit
    on_wall_clock: bool = True  # else the habit is in instants, as for readings every six hours of UTC
    closed_days: np.ndarray | None = None

    def between(self, after: int, until: int) -> np.ndarray:
        """The instants in (after, until]."""
        habit, local = self.habit, self.local
        after = (
            max(after, self.last + habit.step // 2)
            if abs(after - self.last) <= habit.step // 2 and after >= self.last
            else after
        )
        if not self.on_wall_clock:
            clock = time = habit.between(after, until)
        elif habit.step <= HOUR:  # an hour that the clock repeats is read twice
            shift = local.local(self.last) - self.last
            time = habit.between(after + shift, until + shift) - shift
            clock = local.local(time)
        else:
            clock = habit.between(local.local(after) - HOUR, local.local(until) + HOUR)
            time = local.instant(clock)
        kept = (time > after) & (time <= until)
        if isinstance(habit, Beat):
            kept &= habit.opens(clock)
        if self.closed_days is not None:
            kept &= ~np.isin(clock // DAY, self.closed_days)
        if local.zone and not local.zoned and habit.step <= HOUR:  # the wall clock skips an hour
            instants = zone_instants(clock, find_zone(local.zone))
            kept &= instants + zone_offsets(instants, find_zone(local.zone)) == clock
        return time[kept]

    def times(self, after: int, until: int, least: int, room: int) -> np.ndarray:
        """Those up to `until`, and on until there are `least`. It stops once there are more than `room`."""
        found, count, end = [np.zeros(0, np.int64)], 0, LATEST if self.local.calendar else LARGEST_NUMBER
        reach, tried = max(until - after, (least + 1) * self.habit.step), 0
        while after < end and (after < until or count < least) and count <= room and tried < 100:
            stop = min(after + min(reach, BLOCK * self.habit.step), end)
            found.append(self.between(after, stop))
            after, count, reach, tried = stop, count + len(found[-1]), 2 * reach, tried + 1
        times = np.concatenate(found)
        return times[: max(np.searchsorted(times, until, "right"), least)]


def _visits(readings: Readings, series: int) -> tuple[np.ndarray, np.ndarray]:
    rows = slice(*readings.offsets[series : series + 2])
    time, clock, blank = readings.time[rows], readings.clock[rows], np.isnan(readings.value[rows])
    if blank.any() and not blank.all():  # a blank within the history still shows when the series is read
        end = len(blank) - np.argmin(blank[::-1])
        time, clock = time[:end], clock[:end]
    steps = time[1:] - time[:-1]
    if len(steps) and steps.max() >= BURST_JUMP * steps.min():
        starts = visit_starts(np.zeros(len(time), np.int32), time, 1)
        time, clock = time[starts], clock[starts]
    return time, clock


def _learn(time: np.ndarray, clock: np.ndarray, local: LocalClock) -> Timetable:
    if local.zoned and not local.zone:
        local = replace(local, offset=int(clock[-1] - time[-1]))
    if local.zoned and HOUR < (step := middle(np.diff(time[-60:]))) < 27 * DAY:
        period = min(step, DAY)
        in_utc, on_wall = (np.mean(each[-500:] % period == each[-1] % period) for each in (time, clock))
        if in_utc > max(on_wall, 0.9) or (in_utc == on_wall > 0.9 and time[-1] % period == 0 != clock[-1] % period):
            return Timetable(learn_habit(time, True), local, int(time[-1]), on_wall_clock=False)
    if local.zoned and (clock[1:] <= clock[:-1]).any():
        clock = np.unique(clock) if clock.min() < clock.max() else time + (clock[-1] - time[-1])
    return Timetable(learn_habit(clock, local.calendar), local, int(time[-1]))


def _for_lone_visit(time: int, clock: int, local: LocalClock, spacing: int) -> Timetable:
    """A series of one visit, with no other to go by, takes the spacing that training saw."""
    habit: Habit = every(spacing or (SECOND if not local.calendar else HOUR if clock % DAY else DAY), clock)
    if local.calendar and spacing >= 28 * DAY:
        before = Span(round(spacing / MONTH), "mo").add(np.int64(clock), -1)
        habit = learn_monthly(np.array([before, clock]) // DAY, clock % DAY) or habit
    return Timetable(habit, local, time)


def _closed_days(timetable: Timetable, clock: np.ndarray, place: str, until: int) -> np.ndarray | None:
    """All holidays, if the series was never read on one; else those by whose name it never was."""
    habit = timetable.habit
    if not isinstance(habit, Beat) or habit.period > DAY:
        return None
    days, names = holidays_between(place, clock[0], max(until, clock[-1]) + 400 * DAY)
    visited = np.unique(clock // DAY)
    after = np.clip(np.searchsorted(visited, days), 1, max(len(visited) - 1, 0))
    in_use = np.ones(7, bool) if habit.is_open is None else habit.is_open.any(axis=1)
    due = (days > visited[0]) & (days < visited[-1]) & in_use[(days + 3) % 7]
    due &= visited[after] - visited[after - 1] < 21  # a long outage shows nothing
    read = np.isin(days, visited)
    if due.any() and not read.any():
        return days
    return days[np.isin(names, names[due]) & ~np.isin(names, names[read])]


class Timetables:
    """Each series' timetable. Series with the same visits share the work."""

    def __init__(self, readings: Readings, schema: Schema) -> None:
        self.readings, self.schema, self.local = readings, schema, schema.clock(readings)
        self.learned: dict[int, Timetable] = {}
        self.longest = int(np.argmax(np.diff(readings.offsets))) if len(readings) else 0

    def of(self, series: int, until: int) -> Timetable | None:
        time, clock = _visits(self.readings, series)
        if not len(time):
            return None
        fingerprint = hash((time.tobytes(), int(clock[-1])))
        if fingerprint not in self.learned:
            timetable = _learn(time, clock, self.local) if len(time) > 1 else None
            young = timetable is None or (
                self.local.calendar and time[-1] - time[0] < 2 * DAY and timetable.habit.step < DAY
            )
            lender = self.of(self.longest, until) if young and series != self.longest else None
            if lender and (timetable is None or lender.habit.step == timetable.habit.step):
                timetable = self._borrowed(lender, timetable, int(time[-1]))
            timetable = timetable or _for_lone_visit(int(time[0]), int(clock[0]), self.local, self.schema.time.spacing)
            if self.schema.settings.holidays and not lender:
                timetable = replace(
                    timetable, closed_days=_closed_days(timetable, clock, self.schema.settings.holidays, until)
                )
            self.learned[fingerprint] = timetable
        return self.learned[fingerprint]

    def _borrowed(self, lender: Timetable, own: Timetable | None, last: int) -> Timetable:
        """A series too young to show opening hours takes those of the longest, if its visits fit them."""
        habit = lender.habit
        if isinstance(habit, Beat) and (
            habit.is_open is None or not habit.opens(np.array([lender.local.local(last)]))[0]
        ):
            return own or replace(
                lender, habit=every(habit.step, lender.local.local(last) if lender.on_wall_clock else last), last=last
            )
        return replace(lender, last=last)


def _too_many(what: str) -> UsageError:
    return UsageError(
        f"{what} gives more than the limit of {limits.FORECAST_ROWS:,} rows: shorten --horizon, or widen --every"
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
        raise _too_many(f"a horizon of {horizon}")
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
            raise _too_many("that stretch" if until is not None else f"a horizon of {horizon}")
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
        raise UsageError(
            f"--every {every}: "
            + ("add a unit, as in 15min" if schema.calendar else "the times are plain numbers, so write a bare number")
        )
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
