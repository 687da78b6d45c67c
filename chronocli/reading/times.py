"""One or several columns as times."""

import datetime
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.errors import DataError, UsageError
from chronocli.reading.cells import Column, as_text, distinct_of
from chronocli.reading.dates import (
    MONTHS,
    NO_TIME,
    ORDERS,
    ZONE_HOURS,
    Stamps,
    parse_elapsed,
    parse_stamps,
    parse_times_of_day,
    read_offset,
)
from chronocli.reading.table import Table
from chronocli.series.clock import LocalClock, find_zone, zone_instants, zone_offsets
from chronocli.series.schema import Schema, TimeLayout
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND, WEEK, month_start

UNIX = {"unix s": SECOND, "unix ms": 1e3, "unix us": 1, "unix ns": 1e-3}
NUMERIC = (*UNIX, "number", "year", "serial")
DUMMY_DATE = r"^(1899-12-3[01]|19[07]0-01-01)[T ]"  # what spreadsheets put before a time of day
SERIAL_OF_1970 = 25_569
EARLIEST, LATEST = (int(month_start((year - 1970) * 12)) for year in (1000, 3000))
LARGEST_NUMBER = 2**60
PART_RANGES = {"quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31), "day of year": (1, 366)}
PART_RANGES |= {"hour": (0, 24), "minute": (0, 59), "second": (0, 60), "hhmm": (0, 2400)}


@dataclass(frozen=True, eq=False)
class Times:
    clock: np.ndarray  # (row,) as it is written; NO_TIME where there is none
    offset: np.ndarray | None = None  # (row,) NO_TIME where none is given; None if none is
    spelling: str = "iso"
    dates_only: bool = False
    zone: str | None = None  # that of a typed column
    letters: frozenset[str] = frozenset()  # the names of zones that the texts give


def read_times(table: Table, layout: TimeLayout, order: str | None, comma: bool = False) -> Times:
    """`order` is that of --date-order. The layout's spelling holds unless the column is spelled another way."""
    columns = {part: table[name] for part, name in zip(layout.parts, layout.columns, strict=True)}
    if "stamp" in columns:
        times = read_stamps(columns.pop("stamp"), layout.spelling, order, comma, table.name)
    else:
        times = read_stamps(columns.pop("year"), "year", order, comma, table.name)
    if not columns:
        return times
    known = times.clock != NO_TIME
    clock = np.where(known, times.clock, 0)
    for part, column in columns.items():
        number = read_part(column, part)
        known &= ~np.isnan(number)
        clock, possible = _with_part(clock, part, np.nan_to_num(number))
        known &= possible
    dates_only = times.dates_only and not {"time", "hhmm", "hour", "minute", "second"} & set(columns)
    return replace(times, clock=np.where(known, clock, NO_TIME), dates_only=dates_only)


def read_part(column: Column, part: str) -> np.ndarray:
    """A month, an hour or such as a number, and a time of day in microseconds. NaN where it is impossible."""
    codes, distinct = distinct_of(column.cells)
    if pa.types.is_duration(distinct.type):
        seconds = column.numbers()[0]
        return np.where((part == "time") & (seconds >= 0) & (seconds * SECOND <= DAY), seconds * SECOND, np.nan)
    texts = as_text(distinct)
    if part == "time":
        length = parse_times_of_day(pc.replace_substring_regex(texts, DUMMY_DATE, ""))
        return np.append(np.where(length == NO_TIME, np.nan, length), np.nan)[codes]
    words = [text.strip(" .").lower() for text in texts.to_pylist()]
    words = [str(MONTHS.get(word, word)) if part == "month" else word.lstrip("qwh") for word in words]
    number = Column(column.name, pa.chunked_array([words], pa.string())).numbers()[0]
    least, most = PART_RANGES[part]
    whole = (number % 1 == 0) | (part in ("hour", "second"))
    return np.append(np.where((number >= least) & (number <= most) & whole, number, np.nan), np.nan)[codes]


def _with_part(clock: np.ndarray, part: str, number: np.ndarray) -> tuple[np.ndarray, np.ndarray | bool]:
    whole, month = number.astype(np.int64), clock.view("M8[us]").astype("M8[M]").view(np.int64)
    if part in ("quarter", "month"):
        return month_start(month + (whole - 1) * (3 if part == "quarter" else 1)), True
    if part == "week":  # ISO weeks: the first holds 4 January
        return clock + 3 * DAY - (clock + 6 * DAY) % WEEK + (whole - 1) * WEEK, True
    if part in ("day", "day of year"):
        clock = clock + (whole - 1) * DAY
        return clock, clock < month_start(month + (1 if part == "day" else 12))
    if part == "hhmm":
        return clock + whole // 100 * HOUR + whole % 100 * MINUTE, whole % 100 < 60
    return clock + np.round(number * {"time": 1, "hour": HOUR, "minute": MINUTE, "second": SECOND}[part]).astype(
        np.int64
    ), True


def read_stamps(column: Column, spelling: str, order: str | None, comma: bool = False, source: str = "") -> Times:
    cells = column.cells
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return _typed(cells)
    if pa.types.is_dictionary(cells.type):  # each distinct time is read once
        codes, distinct = distinct_of(cells)
        texts = pa.chunked_array([distinct, pa.nulls(1, pa.string())])
        times = read_stamps(Column(column.name, texts), spelling, order, comma, source)
        return replace(times, clock=times.clock[codes], offset=None if times.offset is None else times.offset[codes])
    if pa.types.is_duration(cells.type) and spelling != "number":
        return Times(_micros(cells.cast(pa.duration("us"), safe=False)), spelling="elapsed")
    if spelling == "elapsed":
        codes, texts = distinct_of(as_text(cells))
        if ((lengths := parse_elapsed(texts)) != NO_TIME).any():
            return Times(np.append(lengths, NO_TIME)[codes], spelling=spelling)
    if spelling in NUMERIC:
        numbers, unread = column.numbers(comma)
        if spelling == "number" or 2 * len(unread) <= len(cells) - cells.null_count:
            return _numeric(numbers, spelling)
    texts = _without_ends(as_text(cells))
    return _iso(texts) or _spelled(Column(column.name, texts), order, spelling, source)


def _without_ends(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """`10:00-11:00` looks like a time and an offset, but is a stretch if the second part moves with the first."""
    found = [re.search(r"[ T](\d\d?):(\d\d)-(\d\d?):(\d\d)$", text or "") for text in texts[:500].unique().to_pylist()]
    stretches = {(int(each[1]) * 60 + int(each[2]), int(each[3]) * 60 + int(each[4])) for each in found if each}
    lengths = [(end - start) % (24 * 60) for start, end in stretches]
    if len(stretches) < 3 or 2 * max(map(lengths.count, lengths)) <= len(stretches):
        return texts
    return pc.replace_substring_regex(texts, r"-\d\d?:\d\d$", "")


def _micros(cells: pa.ChunkedArray) -> np.ndarray:
    time = cells.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
    outside = (time < EARLIEST) | (time >= LATEST)
    return np.where(outside, NO_TIME, time) if outside.any() else time


def _typed(cells: pa.ChunkedArray) -> Times:
    zone = getattr(cells.type, "tz", None)
    time = _micros(cells.cast(pa.timestamp("us", zone), safe=False))
    known = time != NO_TIME
    if zone is None:
        return Times(time, dates_only=not ((time % DAY != 0) & known).any())
    fixed = read_offset(zone.lower()) if zone[0] in "+-" or zone.upper() == "UTC" else None
    offset = np.full(len(time), fixed) if fixed is not None else zone_offsets(np.where(known, time, 0), find_zone(zone))
    return Times(np.where(known, time + offset, NO_TIME), offset, zone=zone if fixed is None else None)


def _numeric(numbers: np.ndarray, spelling: str) -> Times:
    if spelling == "year":
        years = np.where((numbers >= 1000) & (numbers < 3000), numbers, np.nan)
        start, end = (month_start((np.nan_to_num(years).astype(np.int64) - 1970 + later) * 12) for later in (0, 1))
        length = start + np.round(years % 1 * (end - start) / DAY) * DAY
    elif spelling == "serial":  # a spreadsheet's days, which hold no fraction of a second
        length = np.round((numbers.clip(-1e7, 1e7) - SERIAL_OF_1970) * (DAY / SECOND)) * SECOND
    else:
        with np.errstate(over="ignore"):
            length = np.round(numbers * UNIX.get(spelling, SECOND))
    least, most = (-LARGEST_NUMBER, LARGEST_NUMBER) if spelling == "number" else (EARLIEST, LATEST)
    known = (length >= least) & (length < most)
    clock = np.where(known, np.where(known, length, 0).astype(np.int64), NO_TIME)
    dates_only = spelling in ("year", "serial") and not (clock[known] % DAY).any()
    return Times(clock, np.zeros(len(clock), np.int64) if spelling in UNIX else None, spelling, dates_only)


def _iso(texts: pa.ChunkedArray) -> Times | None:
    """The quick way, for a column that is all ISO 8601."""
    for zone in (None, "UTC"):
        try:
            texts[:100].cast(pa.timestamp("us", zone))  # a failing cast of all cells is slow
            time = _micros(texts.cast(pa.timestamp("us", zone)))
        except pa.ArrowInvalid:
            continue
        if zone is None:
            return Times(time, dates_only=(pc.max(pc.binary_length(texts)).as_py() or 0) <= len("2000-01-01"))
        codes, endings = distinct_of(pc.utf8_slice_codeunits(texts, -len("+01:00")))
        offset = np.array([*(read_offset(ending) or 0 for ending in endings.to_pylist()), 0])[codes]
        return Times(np.where(time == NO_TIME, NO_TIME, time + offset), offset)
    return None


def _spelled(column: Column, order: str | None, stored: str, source: str) -> Times:
    codes, texts = distinct_of(as_text(column.cells))
    stamps = parse_stamps(texts)
    if np.array_equal(stamps.days["dmy"], stamps.days["ymd"]) and np.array_equal(
        stamps.days["dmy"], stamps.days["mdy"]
    ):
        order, spelling = "ymd", stored if stored in ORDERS else "text"
    else:
        order = spelling = order or _settle_order(stamps, texts, stored, f"{source}, column {column.name}")
    clock, offset = (np.append(each, NO_TIME)[codes] for each in (stamps.clock(order), stamps.offset))
    return Times(
        clock, offset if (stamps.offset != NO_TIME).any() else None, spelling, stamps.dates_only, letters=stamps.letters
    )


def _settle_order(stamps: Stamps, texts: pa.Array, stored: str, source: str) -> str:
    """By which order reads the most dates, then by the stored choice, then by even spacing, then by row order."""
    clocks = {order: (clock := stamps.clock(order))[clock != NO_TIME] for order in ORDERS}
    most = max(map(len, clocks.values()))
    orders = [order for order in ORDERS if len(clocks[order]) == most]
    if stored in orders:
        return stored
    unevenness = {order: _unevenness(clocks[order]) for order in orders}
    orders = [order for order in orders if unevenness[order] < 2 * min(unevenness.values())]
    in_turn = [order for order in orders if len(np.unique(np.sign(np.diff(clocks[order])))) <= 1]
    orders = [order for order in in_turn or orders if order != "ymd"] or ["ymd"]
    differing = np.flatnonzero(stamps.days[orders[0]] != stamps.days[orders[-1]])
    example = texts[differing[0]].as_py().strip() if len(differing) else ""
    if example and "." not in example[:3]:  # dates with points are day-first wherever they are written
        raise DataError(f"{source}: {example[:40]} could be day-first or month-first; pass --date-order dmy or mdy.")
    return orders[0]


def _unevenness(clock: np.ndarray) -> float:
    steps = np.diff(np.sort(pd.unique(clock)))
    return float(steps.mean() / np.median(steps)) if len(steps) else 1.0


def place_times(times: Times, layout: TimeLayout, timezone: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Instants and the local clock, as a model of this layout holds them. Both are NO_TIME where there is no time."""
    zone = find_zone(timezone) if timezone else None
    if times.offset is None and not layout.zoned:
        return times.clock, times.clock
    known = times.clock != NO_TIME
    clock = np.where(known, times.clock, 0)
    offset = np.full(len(clock), NO_TIME) if times.offset is None else times.offset
    for month in (1, 7) if zone and times.letters else ():  # CST means what it does in the named zone
        local = datetime.datetime(2020, month, 15, tzinfo=zone)
        if (letters := str(local.tzname()).lower()) in times.letters & ZONE_HOURS.keys():
            own = (local.utcoffset() or datetime.timedelta()) // datetime.timedelta(microseconds=1)
            offset = np.where(offset == ZONE_HOURS[letters] * HOUR, own, offset)
    if (bare := offset == NO_TIME).any():
        nearest = pd.Series(offset).mask(bare).ffill().bfill().fillna(layout.offset).to_numpy(np.int64)
        offset = np.where(bare, clock - zone_instants(clock, zone) if zone else nearest, offset)
    time = clock - offset
    if zone:
        clock = time + zone_offsets(time, zone)
    elif abs(layout.offset) > HOUR and not offset.any():  # UTC, for a model of a file in local time
        clock = time + layout.offset
    return np.where(known, time if layout.zoned else clock, NO_TIME), np.where(known, clock, NO_TIME)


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
        spelling = "text" if schema.calendar and len(word) in (4, 8) and ":" not in word else schema.time.spelling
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
