"""Lengths of time in microseconds, the unit of `Readings`."""

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 31_556_952 * SECOND  # the mean Gregorian year
MONTH = YEAR // 12
