"""Each series' pattern set against its clock: time zones, holidays, and series too young to have one."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.reading.times import LARGEST_NUMBER, LATEST
from chronocli.schedule.patterns import Pattern, Periodic, every, learn_monthly, learn_pattern, middle, weekday_of
from chronocli.series.clock import LocalClock, holidays_between
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import BURST_JUMP, visit_starts
from chronocli.series.spans import DAY, HOUR, MONTH, SECOND, Span

BLOCK = 1_000_000  # times tried at once


@dataclass(frozen=True, eq=False)
class Timetable:
    """A series' pattern, set against its clock."""

    pattern: Pattern
    local: LocalClock
    last: int  # the instant of its last visit
    on_wall_clock: bool = True  # else the pattern is in instants, as for readings every six hours of UTC
    closed_days: np.ndarray | None = None

    def between(self, after: int, until: int) -> np.ndarray:
        """The instants in (after, until]."""
        pattern, local = self.pattern, self.local
        if 0 <= after - self.last < pattern.step // 2:  # a visit that came early has used up its time
            after = self.last + pattern.step // 2
        if not self.on_wall_clock:
            clock = time = pattern.between(after, until)
        elif pattern.step <= HOUR:  # an hour that the clock repeats is read twice
            shift = local.local(self.last) - self.last
            time = pattern.between(after + shift, until + shift) - shift
            clock = local.local(time)
        else:
            clock = pattern.between(local.local(after) - HOUR, local.local(until) + HOUR)
            time = local.instant(clock)
        kept = (time > after) & (time <= until)
        if isinstance(pattern, Periodic):
            kept &= pattern.opens(clock)
        if self.closed_days is not None:
            kept &= ~np.isin(clock // DAY, self.closed_days)
        if pattern.step <= HOUR:
            kept &= ~local.skips(clock)
        return time[kept]

    def times(self, after: int, until: int, least: int, room: int) -> np.ndarray:
        """Those up to `until`, and on until there are `least`. It stops once there are more than `room`."""
        found, count, end = [np.zeros(0, np.int64)], 0, LATEST if self.local.calendar else LARGEST_NUMBER
        reach, tried = max(until - after, (least + 1) * self.pattern.step), 0
        while after < end and (after < until or count < least) and count <= room and tried < 100:
            stop = min(after + min(reach, BLOCK * self.pattern.step), end)
            found.append(self.between(after, stop))
            after, count, reach, tried = stop, count + len(found[-1]), 2 * reach, tried + 1
        times = np.concatenate(found)
        return times[: max(np.searchsorted(times, until, "right"), least)]


def _visits(readings: Readings, series: int) -> tuple[np.ndarray, np.ndarray]:
    rows = slice(*readings.offsets[series : series + 2])
    time, clock, blank = readings.time[rows], readings.clock[rows], np.isnan(readings.value[rows])
    if blank.any() and not blank.all():  # a blank within the history still shows when the series is read
        end = np.flatnonzero(~blank)[-1] + 1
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
            return Timetable(learn_pattern(time, True), local, int(time[-1]), on_wall_clock=False)
    if local.zoned and (clock[1:] <= clock[:-1]).any():
        clock = np.unique(clock) if clock.min() < clock.max() else time + (clock[-1] - time[-1])
    return Timetable(learn_pattern(clock, local.calendar), local, int(time[-1]))


def _for_lone_visit(time: int, clock: int, local: LocalClock, spacing: int) -> Timetable:
    """A series of one visit, with no other to go by, takes the spacing that training saw."""
    pattern: Pattern = every(spacing or (SECOND if not local.calendar else HOUR if clock % DAY else DAY), clock)
    if local.calendar and spacing >= 28 * DAY:
        before = Span(round(spacing / MONTH), "mo").add(np.int64(clock), -1)
        pattern = learn_monthly(np.array([before, clock]) // DAY, clock % DAY) or pattern
    return Timetable(pattern, local, time)


def _closed_days(timetable: Timetable, clock: np.ndarray, place: str, until: int) -> np.ndarray | None:
    """All holidays, if the series was never read on one; else those by whose name it never was."""
    pattern = timetable.pattern
    if not isinstance(pattern, Periodic) or pattern.period > DAY:
        return None
    days, names = holidays_between(place, clock[0], max(until, clock[-1]) + 400 * DAY)
    visited = np.unique(clock // DAY)
    after = np.clip(np.searchsorted(visited, days), 1, max(len(visited) - 1, 0))
    in_use = np.ones(7, bool) if pattern.is_open is None else pattern.is_open.sum(axis=1) > 0
    due = (days > visited[0]) & (days < visited[-1]) & in_use[weekday_of(days)]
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
                self.local.calendar and time[-1] - time[0] < 2 * DAY and timetable.pattern.step < DAY
            )
            lender = self.of(self.longest, until) if young and series != self.longest else None
            if lender and (timetable is None or lender.pattern.step == timetable.pattern.step):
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
        pattern = lender.pattern
        if isinstance(pattern, Periodic) and (
            pattern.is_open is None or not pattern.opens(np.array([lender.local.local(last)]))[0]
        ):
            return own or replace(
                lender,
                pattern=every(pattern.step, lender.local.local(last) if lender.on_wall_clock else last),
                last=last,
            )
        return replace(lender, last=last)
