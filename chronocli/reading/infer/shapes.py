"""Whether the headings of a table are times, or parts of times."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pyarrow as pa

from chronocli.errors import DataError
from chronocli.reading.cells import Column, as_text, has
from chronocli.reading.dates import MONTHS, NO_TIME, ORDERS, parse_stamps, parse_times_of_day
from chronocli.reading.infer.names import has_word, is_time_name, part_named
from chronocli.reading.infer.probe import probe
from chronocli.reading.table import Table
from chronocli.reading.times import SERIAL_OF_1970
from chronocli.series.schema import UNNAMED
from chronocli.series.spans import DAY, HOUR, MINUTE

VALUE = "value"  # the column of readings, if nothing names it
SLOTS_IN_A_DAY = (24, 48, 96, 144, 288)
DATE = r"^(19|20)\d{6}$|\d[-/.]\d\d?[-/.]\d"
NUMBERED = re.compile(r"([^\W\d]*[ .-]?)(\d{1,5})$")  # such as `7`, `H07` or `Period 7`
WORD_AND_DATE = [  # such as `sales_2020` and `Jan 2024 Budget`
    re.compile(r"(?P<word>[^\W\d_]+(?:[ _][^\W\d_]+)*?)[ _.]?(?P<date>\d{4}.*)"),
    re.compile(r"(?P<word>[^\W\d_]+)[ _](?P<date>.*\d.*)"),
    re.compile(r"(?P<date>.*\d.*?)[ _]?(?P<word>[^\W\d_]+)"),
]


@dataclass(frozen=True)
class Shape:
    """A cell's time is its heading's text, joined to its row's cells in the `beside` columns."""

    times: dict[str, str]  # heading -> the text that it gives
    beside: tuple[str, ...] = ()
    heading_first: bool = False
    measures: dict[str, str] = field(default_factory=dict)  # heading -> what it measures, if it says

    @property
    def unnamed_slots(self) -> bool:
        return len(self.times) > 12 and all(map(UNNAMED.match, self.times))


def find_shape(table: Table, has_target: bool, expected: bool, targets: Sequence[str]) -> Shape | None:
    """None for a long table. `has_target`: a column is the target. `expected`: the caller knows of a time."""
    shape = _date_headings(table, has_target, expected, targets)
    if shape or has_target:
        return shape
    return _slot_headings(table) or _unnamed_slots(table) or _calendar_headings(table) or _step_headings(table)


def _date_headings(table: Table, has_target: bool, expected: bool, targets: Sequence[str]) -> Shape | None:
    """A column for each date or year. The rows may be series, times of day, or months."""
    names = [name for name in table.columns if re.search(r"\d\d|\d\W\d", name) and not UNNAMED.match(name)]
    names = names if len(_numbered(list(table.columns))) < 1000 else []  # `d_1990` after `d_1` is no year
    texts = {name: re.sub(r" ?[\[(].*[\])]$", "", name) for name in names}  # as in `2020 [YR2020]` and `2024 (est.)`
    times, measures = _dates_among(texts) or _day_numbers(names), {}
    for pattern in WORD_AND_DATE if not times else ():
        parts = {name: found for name, text in texts.items() if (found := pattern.fullmatch(text))}
        if len(dates := _dates_among({name: found["date"] for name, found in parts.items()})) > len(times):
            times, measures = dates, {name: parts[name]["word"] for name in dates}
    if len(set(measures.values())) == 1 and len(next(iter(measures.values()))) <= 2:  # as in `Y1961` and `FY2024`
        measures = dict.fromkeys(measures, VALUE)
    if not times:
        return None
    others = [name for name in table.columns if name not in times][:30]
    bare = bool(measures) or all(name.isdigit() or text.isdigit() for name, text in times.items())
    dated = any((stamp := probe(table[name], False)) and (has_target or stamp.spelling != "year") for name in others)
    alone = expected and not set(measures.values()) - {VALUE, *targets}  # a later file may bring a single date
    if (dated and (bare or has_target)) or len(times) < (3 if dated else 1 if alone else 3 if measures else 2):
        return None
    if len(set(zip(times.values(), measures.values() or times.values(), strict=True))) < len(times):
        twice = Counter(times.values()).most_common(1)[0][0]
        raise DataError(f"{table.name} has two columns for {twice}: keep one.")
    yearly = all(len(text) == 4 for text in times.values())
    within = rf"(?i)^\s*({'|'.join(MONTHS)}|q[1-4])\.?\s*$" if yearly else r"^\s*\d\d?:\d\d"
    beside = [name for name in others if _mostly(table[name], within) or (yearly and part_named(name) == "month")]
    return Shape(times, tuple(beside[:1]), True, measures)


def _dates_among(texts: dict[str, str]) -> dict[str, str]:
    """Those that are dates. Beside months, a bare year heads their total."""
    if not texts:
        return {}
    stamps = parse_stamps(pa.array(texts.values(), pa.string()))
    read = np.any([stamps.clock(order) != NO_TIME for order in ORDERS], axis=0)
    dates = {
        name: text
        for (name, text), is_date in zip(texts.items(), read, strict=True)
        if is_date and (not text.isdigit() or "1600" <= text[:4] < "2200")
    }
    coarseness = {name: 2 * (len(text) == 4) or "q" in text.lower() for name, text in dates.items()}
    usual = Counter(coarseness.values()).most_common(1)
    return {name: text for name, text in dates.items() if coarseness[name] == usual[0][0]}


def _day_numbers(names: list[str]) -> dict[str, str]:
    """Headings whose date format a spreadsheet has lost. Unlike the numbers of items, they are evenly spaced."""
    days = {name: int(name) - SERIAL_OF_1970 for name in names if re.fullmatch("[345][0-9]{4}", name)}
    steps = np.diff(list(days.values()))
    even = not len(steps) or (steps.min() > 0 and np.ptp(steps) <= 3)
    return {name: str(np.datetime64(day, "D")) for name, day in days.items()} if even else {}


def _slot_headings(table: Table) -> Shape | None:
    """A row for each day, and a column for each time of day: named by it, or numbered."""
    clocked = [name for name in table.columns if ":" in name or name.lower().endswith(("am", "pm"))]
    lengths = parse_times_of_day(pa.array(clocked, pa.string())).tolist() if clocked else []
    slots = {name: length for name, length in zip(clocked, lengths, strict=True) if length != NO_TIME}
    if slots and slots[last := list(slots)[-1]] == 0:
        slots[last] = DAY  # the midnight that ends the day
    if len(slots := slots or _even_slots(_numbered(list(table.columns)))) < 3:
        return None
    parts = {part_named(name): name for name in list(table.columns)[:30] if name not in slots}
    if {"year", "month", "day"} <= parts.keys():
        return _day_shape(slots, parts["year"], parts["month"], parts["day"])
    stamps = (probe(table[name], False) for name in list(table.columns)[:30] if name not in slots)
    day = next((stamp for stamp in stamps if stamp and stamp.spelling in ("text", "iso")), None)
    return _day_shape(slots, day.name) if day and not day.timed else None


def _unnamed_slots(table: Table) -> Shape | None:
    """No header, and after each date as many numbers as a day has slots."""
    names = list(table.columns)
    if len(names) <= min(SLOTS_IN_A_DAY) or not all(map(UNNAMED.match, names)):
        return None
    day = max(names[:5], key=lambda name: is_day(table[name]).sum())
    days, later = pa.array(is_day(table[day])), names[names.index(day) + 1 :]
    run = takewhile(lambda name: not Column(name, table[name].cells.filter(days)).holds_words, later)
    slots = _even_slots(list(run)) if days.true_count else {}
    return _day_shape(slots, day) if slots else None


def _even_slots(names: list[str]) -> dict[str, int]:
    """The start of each. A 25th hour, for the day on which the clocks go back, is not among them."""
    count = next((count for count in SLOTS_IN_A_DAY if count <= len(names) <= count + count // 24), 0)
    return {name: at * DAY // count for at, name in enumerate(names[:count])}


def _day_shape(slots: dict[str, int], *day: str) -> Shape:
    return Shape({name: f"{at // HOUR:02}:{at % HOUR // MINUTE:02}" for name, at in slots.items()}, day)


def _numbered(names: list[str]) -> list[str]:
    """The headings that count up from 0 or 1, bare or after a word for a part of the time."""
    words = "h he hh hr hour p sp period t interval slot d day w week m month step"
    found = [(name, match) for name in names if (match := NUMBERED.fullmatch(name)) and not UNNAMED.match(name)]
    found = [(name, match) for name, match in found if not match[1] or has_word(match[1], words)]
    numbers = [int(match[2]) for _, match in found]
    counts_up = numbers[:1] in ([0], [1]) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return [name for name, _ in found] if counts_up else []


def _calendar_headings(table: Table) -> Shape | None:
    """A row for each year, with its months or quarters; or a row for each month, with its days."""
    names = list(table.columns)
    parts = {name: str(MONTHS[word]) for name in names if (word := name.lower().rstrip(".")) in MONTHS}
    parts = parts or {name: name for name in names if re.fullmatch("[Qq][1-4]", name)}
    numbered = [] if parts else names[1:] if len(names) == 13 and all(map(UNNAMED.match, names)) else _numbered(names)
    if len(parts) < 3 and len(numbered) not in (12, 31):
        return None
    parts = parts or {name: str(at) for at, name in enumerate(numbered, 1)}
    others = [name for name in names if name not in parts][:30]
    years = [name for name in others if _mostly(table[name], r"^\s*(1[6-9]|2[01])\d\d\s*$")]
    year = sorted(years, key=lambda name: part_named(name) != "year")[:1]
    if len(parts) == 31:
        months = [name for name in others if part_named(name) == "month"][:1]
        whole = [name for name in others if _mostly(table[name], r"^\d{4}-\d\d$")][:1]
        beside = (*year, *months) if year and months else tuple(whole)
        return Shape(parts, beside) if beside else None
    if any((stamp := probe(table[name], False)) and stamp.spelling != "year" for name in others):
        return None
    first, *_, last = parts
    if not year and not numbered:
        raise DataError(f"{table.name}: the columns {first} to {last} name no year; write them as {first} 2024.")
    if np.any(np.diff([int(text.lstrip("Qq")) for text in parts.values()]) < 0):
        raise DataError(
            f"{table.name}: the columns {first} to {last} cross a new year, which leaves their years open; "
            "start each row with January."
        )
    return Shape(parts, tuple(year)) if year else None


def _step_headings(table: Table) -> Shape | None:
    """Numbered days or weeks, such as `d_1` to `d_1941`, in a table that has no other time."""
    steps = [name for name in _numbered(list(table.columns)) if not name.isdigit()]
    others = (name for name in list(table.columns)[:30] if name not in steps)
    if len(steps) <= 12 or any(is_time_name(name) or probe(table[name], False) for name in others):
        return None
    return Shape({name: re.sub(r"\D", "", name) for name in steps})


def _mostly(column: Column, pattern: str) -> bool:
    cells = as_text(column.sample.cells).combine_chunks()
    return bool(len(cells) > 0 and has(cells, pattern).mean() > 0.7)


def is_day(column: Column) -> np.ndarray:
    return has(as_text(column.cells).combine_chunks(), DATE)
