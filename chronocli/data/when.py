"""A single time given in a flag."""

import pyarrow as pa

from chronocli.data.cells import Column
from chronocli.data.clock import LocalClock
from chronocli.data.dates import NO_TIME
from chronocli.data.schema import Schema
from chronocli.data.times import read_stamps
from chronocli.data.units import DAY
from chronocli.errors import DataError, UsageError

DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def parse_when(text: str, flag: str, clock: LocalClock, schema: Schema, end: bool = False) -> int:
    """The instant that a time, `today` or `tomorrow` stands for. With `end`, a date is its last instant."""
    word = text.strip().lower()
    if word == "now":
        return clock.now()
    if word in DAYS_FROM_TODAY:
        start, whole_day, offset = (clock.local(clock.now()) // DAY + DAYS_FROM_TODAY[word]) * DAY, True, NO_TIME
    else:
        column = Column(flag, pa.chunked_array([[text.encode(errors="replace").decode()]], pa.string()))
        spelling = "text" if schema.calendar and len(word) in (4, 8) else schema.time.spelling
        try:
            times = read_stamps(column, spelling, schema.settings.date_order)
        except DataError:
            raise UsageError(f"{flag} {text!r:.60} could be day-first or month-first: write 2024-01-31.") from None
        start, whole_day = int(times.clock[0]), times.dates_only
        offset = NO_TIME if times.offset is None else times.offset[0]
        if start == NO_TIME:
            example = (
                "a time such as 2024-01-31 or '2024-01-31 18:00', today or tomorrow" if schema.calendar else "a number"
            )
            raise UsageError(f"{flag} {text!r:.60} is no time: write {example}.")
    if offset != NO_TIME and clock.zoned:
        return int(start - offset)
    return int(clock.instant(start + DAY) - 1 if end and whole_day else clock.instant(start))
