"""Between instants, the local wall clock, and times as they are written out."""

import datetime
import time as system_time
import zoneinfo
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import UsageError
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND, Span, month_of


def find_zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"--timezone {name!r:.60} is not known: write a name such as Europe/Berlin or UTC.") from None


def zone_offsets(time: Any, zone: datetime.tzinfo) -> Any:
    """What the zone's wall clock adds to each instant."""
    instants = pd.DatetimeIndex(np.atleast_1d(np.asarray(time, np.int64)).ravel().view("M8[us]"), tz="UTC")
    return instants.tz_convert(zone).tz_localize(None).to_numpy().view(np.int64).reshape(np.shape(time)) - time


def zone_instants(clock: Any, zone: datetime.tzinfo) -> Any:
    """When the zone's wall clock shows each time: the first, if twice; the hour after, if it is skipped."""
    before, after = clock - zone_offsets(clock - DAY, zone), clock - zone_offsets(clock + DAY, zone)
    shown = [guess + zone_offsets(guess, zone) == clock for guess in (before, after)]
    return np.where(shown[1] & ~shown[0], after, before)[()]


@dataclass(frozen=True)
class LocalClock:
    calendar: bool = True  # False if times are plain numbers
    zoned: bool = False  # True if times are UTC instants; else they are the wall clock itself
    dates_only: bool = False
    zone: str | None = None
    offset: int = 0  # what the wall clock adds to an instant, when no zone is named
    elapsed: bool = False  # times count from a start, which is held as 1970-01-01

    def local(self, time: Any) -> Any:
        """The wall clock at each instant."""
        return time + (zone_offsets(time, find_zone(self.zone)) if self.zoned and self.zone else self.offset)

    def instant(self, clock: Any) -> Any:
        return zone_instants(clock, find_zone(self.zone)) if self.zoned and self.zone else clock - self.offset

    def skips(self, clock: np.ndarray) -> np.ndarray:
        """Which times lie in an hour that the wall clock of the named zone leaves out."""
        if not self.zone or self.zoned:
            return np.zeros(len(clock), bool)
        instants = zone_instants(clock, find_zone(self.zone))
        return instants + zone_offsets(instants, find_zone(self.zone)) != clock

    def add(self, time: Any, span: Span, spacing: Any = None) -> Any:
        """A span later. Days and longer go by the wall clock. A bare count needs the `spacing` of readings."""
        if span.unit is None:
            return time + span.length(SECOND if spacing is None else spacing)
        if not self.calendar:
            raise UsageError(
                f"{span} needs a calendar, but the times are plain numbers: write a bare count of readings."
            )
        if span.unit in ("d", "w", "mo", "y"):
            return self.instant(span.add(self.local(time)))
        return time + span.length()

    def now(self) -> int:
        """The present. A wall clock with no zone is taken to be this machine's."""
        if not self.calendar:
            raise UsageError("The times are plain numbers, so they cannot be set against today's date.")
        instant = system_time.time_ns() // 1000
        if self.zoned:
            return instant
        if self.zone:
            return int(instant + zone_offsets(instant, find_zone(self.zone)))
        return instant + system_time.localtime().tm_gmtoff * SECOND

    def stamps(self, time: np.ndarray) -> pd.Series:
        """Times as a typed column: datetimes, or numbers."""
        time = np.asarray(time, np.int64)
        if not self.calendar:
            return pd.Series(time / SECOND if (time % SECOND).any() else time // SECOND)
        if self.elapsed:
            return pd.Series(self.texts(time), dtype="str")
        stamps = pd.Series(time.view("M8[us]"))
        if not self.zoned:
            return stamps
        zone = find_zone(self.zone) if self.zone else datetime.timezone(datetime.timedelta(microseconds=self.offset))
        return stamps.dt.tz_localize("UTC").dt.tz_convert(zone)

    def texts(self, time: np.ndarray) -> np.ndarray:
        """Times in ISO 8601, no finer than they need."""
        position, distinct = pd.factorize(np.asarray(time, np.int64))
        if not self.calendar:
            return self.stamps(distinct).to_numpy().astype(str).astype(object)[position]
        if self.elapsed and (distinct >= 0).all():
            spelling = ":%M:%S.%f" if (distinct % SECOND).any() else ":%M:%S"
            parts = zip(distinct // HOUR, pd.Series(distinct.view("M8[us]")).dt.strftime(spelling), strict=True)
            return np.array([f"{hours:02}{rest}" for hours, rest in parts], object)[position]
        clock = self.local(distinct)
        sizes = {"D": DAY, "s": SECOND, "ms": 1000, "us": 1}
        units = [unit for unit, size in sizes.items() if not (clock % size).any() and (unit != "D" or self.dates_only)]
        texts = clock.view("M8[us]").astype(f"M8[{units[0]}]").astype(str).astype(object)
        if self.zoned and units[0] != "D":
            which, offsets = pd.factorize((clock - distinct) // MINUTE)
            endings = [f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}" for each in offsets]
            texts += np.array(endings, object)[which]
        return texts[position]

    def text(self, time: int) -> str:
        return str(self.texts(np.array([time]))[0])


@cache
def _holidays(place: str, first_year: int, last_year: int) -> tuple[np.ndarray, np.ndarray]:
    import holidays  # slow to import, and few calls need it

    country, _, region = place.strip().partition("-")
    try:
        years, subdivision = range(first_year, last_year + 1), region.upper() if len(region) <= 3 else region
        names = holidays.country_holidays(country.upper(), subdiv=subdivision or None, years=years)
    except (NotImplementedError, TypeError, AttributeError):
        raise UsageError(f"--holidays {place!r:.40} is not known: write a country such as US, or DE-BY.") from None
    return np.array(sorted(names), "M8[D]").view(np.int64), np.array([names[day] for day in sorted(names)], str)


def holidays_between(place: str, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The days since 1970, and the names, of the holidays in the years from `start` to `end`."""
    return _holidays(place, *np.clip(1970 + month_of([start, end]) // 12, 1800, 2200).tolist())


def is_holiday(clock: np.ndarray, place: str) -> np.ndarray:
    if not len(clock):
        return np.zeros(0, bool)
    return np.isin(clock // DAY, holidays_between(place, clock.min(), clock.max())[0])
