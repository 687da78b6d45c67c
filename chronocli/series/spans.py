"""Lengths of time: the units in microseconds, and spans as users write them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from chronocli.errors import UsageError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 31_556_952 * SECOND  # the mean Gregorian year
MONTH = YEAR // 12


UNITS = {"ms": SECOND // 1000, "s": SECOND, "min": MINUTE, "h": HOUR, "d": DAY, "w": WEEK, "mo": MONTH, "y": YEAR}
LONG_NAMES = {
    **{"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "day": "d"},
    **{"wk": "w", "week": "w", "month": "mo", "yr": "y", "year": "y", "quarter": "q"},
}
MONTHS_IN = {"mo": 1, "y": 12}
LONGEST = 1000 * YEAR
MOST_READINGS = 10_000_000
FIRST_MONDAY = 4 * DAY  # 1970 began on a Thursday


@dataclass(frozen=True)
class Span:
    amount: float
    unit: str | None = None  # None counts a series' own readings

    def __str__(self) -> str:
        return np.format_float_positional(float(self.amount), trim="-") + (self.unit or "")

    @property
    def months(self) -> int:
        """The calendar months in this span, or 0 if it is not counted in months."""
        return round(self.amount * MONTHS_IN.get(self.unit or "", 0))

    def length(self, spacing: Any = SECOND) -> Any:
        """Microseconds, with months and years at their mean length. A bare count is multiplied by `spacing`."""
        if self.unit is None:
            return np.minimum(np.multiply(spacing, float(self.amount)), 100 * LONGEST).astype(np.int64)
        length = round(self.amount * UNITS[self.unit])
        return np.full(np.shape(spacing), length) if np.ndim(spacing) else length

    def add(self, clock: Any, times: Any = 1) -> Any:
        """That many spans later on the calendar. A month's last day stays a last day."""
        return add_months(clock, self.months * times) if self.months else clock + self.length() * times

    def floor(self, clock: Any) -> Any:
        """The start of the period that holds each time. Weeks start on Monday, and quarters in January."""
        if self.months:
            return month_start(month_of(clock) // self.months * self.months)
        length = self.length()
        return clock - (clock - (FIRST_MONDAY if length % WEEK == 0 else 0)) % length


def month_of(clock: Any) -> Any:
    """Months since January 1970."""
    return np.asarray(clock, np.int64).view("M8[us]").astype("M8[M]").view(np.int64)[()]


def month_start(month: Any) -> Any:
    return np.asarray(month, np.int64).view("M8[M]").astype("M8[us]").view(np.int64)[()]


def add_months(clock: Any, months: Any) -> Any:
    month, time_of_day = month_of(clock), clock % DAY
    day = clock - time_of_day
    last_day = month_start(month + months + 1) - DAY
    same_day = np.minimum(month_start(month + months) + day - month_start(month), last_day)
    return np.where(day + DAY == month_start(month + 1), last_day, same_day) + time_of_day


def parse_span(text: str, flag: str) -> Span:
    match = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]{0,12})?|\.[0-9]{1,12}) *([a-z]*)", str(text).strip().lower())
    word = match[2] if match else ""
    unit = word if word in UNITS else LONG_NAMES.get(word.removesuffix("s"), word.removesuffix("s"))
    if word == "m":
        raise UsageError(f"{flag} {text}: write min for minutes or mo for months.")
    if not match or (word and unit not in (*UNITS, "q")):
        raise UsageError(
            f"{flag} {text!r:.40} is no length of time: write a number and one of s min h d w mo q y, as in 36h."
        )
    amount, unit = (3 * float(match[1]), "mo") if unit == "q" else (float(match[1]), unit)
    span = Span(int(amount) if amount.is_integer() else amount, unit or None)
    if span.length() < 1:
        raise UsageError(f"{flag} {text}: the length must be above zero.")
    if span.unit is None and not amount.is_integer():
        raise UsageError(f"{flag} {text}: a bare number counts readings, so it must be whole; or add a unit such as h.")
    if unit in MONTHS_IN and not (amount * MONTHS_IN[unit]).is_integer():
        raise UsageError(f"{flag} {text}: months must be whole; write it in days (d) or weeks (w).")
    if span.length() > (LONGEST if span.unit else MOST_READINGS * SECOND):
        raise UsageError(f"{flag} {text} is past the limit of 1000y, or {MOST_READINGS:,} readings.")
    return span


def span_of(length: float) -> Span:
    """A round span near this many microseconds."""
    for unit, size in reversed(UNITS.items()):
        amount = length / size
        slack = 0.09 if unit == "mo" else 0.02  # February is short
        if amount >= 5 or (round(amount) >= 1 and abs(amount - round(amount)) <= slack):
            if unit == "mo" and abs(length / WEEK - round(length / WEEK)) < 1e-6:
                continue
            return Span(round(amount), unit)
    return Span(max(round(amount, 3), 0.001), "ms")


def describe_length(length: float, calendar: bool) -> str:
    return str(span_of(length)) if calendar else f"{length / SECOND:g} time units"
