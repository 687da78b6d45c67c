"""What `inspect` tells about readings: their opening hours, gaps and cycles of the calendar."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.schedule.patterns import WEEKDAYS, Pattern, Periodic, weekday_of
from chronocli.schedule.timetable import Timetables
from chronocli.series.merge import readings_of
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import recent_visits, some_series
from chronocli.series.spans import DAY, HOUR, MINUTE, WEEK, YEAR, describe_length, month_of, span_of

SERIES_SEEN = 200


def describe_pattern(pattern: Pattern, calendar: bool) -> str:
    if not isinstance(pattern, Periodic):
        dates, text = pd.to_datetime(pattern.between(0, 2 * YEAR), unit="us"), f"every {span_of(pattern.step)}"
        if dates.is_month_end.all():
            return f"{text}, on the last day of the month"
        return f"{text}, on day {dates.day[0]} of the month" if dates.day.nunique() == 1 else text
    text = f"every {describe_length(pattern.period, calendar)}" if len(pattern.phases) == 1 else ""
    if calendar and pattern.period % WEEK == 0:
        return f"{text}, on {WEEKDAYS[weekday_of(pattern.phases[0] // DAY)]}"
    if text and (pattern.is_open is None or pattern.is_open.all()):
        return text
    hours = [_hours(pattern, weekday) for weekday in range(7)]
    spells = [
        f"{_weekdays([day for day in range(7) if hours[day] == each])} {each}".strip()
        for each in dict.fromkeys(hours)
        if each is not None
    ]
    return ", ".join(filter(None, [text, "; ".join(spells)]))


def _hours(pattern: Periodic, weekday: int) -> str | None:
    """None on a day without readings."""
    start, period = (weekday + 4) * DAY, max(pattern.period, MINUTE)
    times = Periodic(period, pattern.phases % period).between(start - 1, start + DAY - 1)
    is_open = pattern.opens(times)
    shown = [f"{time % DAY // HOUR:02}:{time % HOUR // MINUTE:02}" for time in times[is_open].tolist()]
    if not shown:
        return None
    if len(pattern.phases) > 1:
        return "at " + " ".join(shown)
    return "" if is_open.all() else f"{shown[0]} to {shown[-1]}"


def _weekdays(days: list[int]) -> str:
    if len(days) > 2 and days[-1] - days[0] == len(days) - 1:
        return f"{WEEKDAYS[days[0]]}-{WEEKDAYS[days[-1]]}"
    return " ".join(WEEKDAYS[day] for day in days)


@dataclass(frozen=True)
class Timing:
    series: int  # how many were looked at
    patterns: Counter[str]
    gaps: int
    longest_gap: tuple[int, int] | None  # the readings on either side
    burst: float  # readings in a visit, on average


def survey_timing(readings: Readings, schema: Schema) -> Timing:
    some = readings_of(readings, some_series(readings, SERIES_SEEN))
    timetables, visits = Timetables(some, schema), recent_visits(some, len(some))
    patterns, gaps, longest = Counter[str](), 0, (0, 0)
    bounds = np.searchsorted(visits.series, np.arange(some.series_count + 1))
    for series in range(some.series_count):
        time = visits.time[bounds[series] : bounds[series + 1]]
        if len(time) < 2 or (timetable := timetables.of(series, int(time[-1]))) is None:
            continue
        patterns[describe_pattern(timetable.pattern, schema.calendar)] += 1
        step = timetable.pattern.step
        pauses = np.flatnonzero(np.diff(time) > 1.6 * step)
        starts, ends = time[pauses] + step // 2, time[pauses + 1] - step // 2
        if len(pauses) and (time[-1] - time[0]) // step < 5_000_000:  # a night or a weekend misses no usual reading
            due = timetable.between(int(time[0]), int(time[-1]))
            pauses = pauses[np.searchsorted(due, ends) > np.searchsorted(due, starts)]
        gaps += len(pauses)
        for pause in pauses[np.argsort(np.diff(time)[pauses])[-1:]]:
            longest = max(longest, (int(time[pause]), int(time[pause + 1])), key=lambda pair: pair[1] - pair[0])
    read = int(np.count_nonzero(~np.isnan(some.value)))
    return Timing(some.series_count, patterns, gaps, longest if gaps else None, read / max(len(visits.time), 1))


def calendar_cycles(readings: Readings) -> dict[str, float]:
    """The share of the variance that each of the day, the week and the year explains, where it is clear."""
    shares: dict[str, list[float]] = {"day": [], "week": [], "year": []}
    for series in some_series(readings, 12):
        rows = slice(
            max(readings.offsets[series], readings.offsets[series + 1] - 200_000), readings.offsets[series + 1]
        )
        read = ~np.isnan(readings.value[rows])
        clock, values = readings.clock[rows][read], readings.value[rows][read]
        if len(clock) < 12 or not np.ptp(clock):
            continue
        values, age = values.clip(*np.quantile(values, [0.005, 0.995])), (clock - clock[0]) / np.ptp(clock)
        values = values - np.polynomial.Polynomial.fit(age, values, min(2, len(np.unique(age)) - 1))(age)
        total = values @ values
        months = month_of(clock) % 12
        for name, length, phase in [
            ("day", DAY, clock % DAY // HOUR),
            ("week", WEEK, clock // DAY % 7),
            ("year", YEAR, months),
        ]:
            counts = np.bincount(phase)
            if np.ptp(clock) < 1.9 * length or total <= 1e-18 * len(values) * readings.value[rows][read].max() ** 2:
                continue
            pattern = (np.bincount(phase, values) / np.maximum(counts, 1))[phase]
            independent = min(len(values), len(np.unique(clock // (length // np.count_nonzero(counts)))))
            luck = 2 * (np.count_nonzero(counts) - 1) / independent
            shares[name].append(share if (share := pattern @ pattern / total) > luck else 0)
            values = values - pattern
    return {name: share for name, found in shares.items() if found and (share := float(np.median(found))) >= 0.02}
