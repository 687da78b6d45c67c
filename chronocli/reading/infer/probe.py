"""Whether a column holds dates, and in which spelling, judged from a few of its cells."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from chronocli.reading.cells import Column, as_text, take_rows
from chronocli.reading.dates import NO_TIME, ORDERS, parse_stamps
from chronocli.reading.infer.names import has_word, is_time_name, part_named
from chronocli.reading.times import UNIX
from chronocli.series.schema import UNNAMED
from chronocli.series.spans import DAY, SECOND

COUNT_WORDS = "step t timestep frame index idx tick sample cycle epoch"
ENOUGH = 0.7  # the share of cells that must be dates
PROBED = 60


@dataclass(frozen=True)
class Stamp:
    """A column that holds dates."""

    name: str
    spelling: str
    distinct: int  # in the column's sample
    timed: bool  # finer than a day


def probe(column: Column, comma: bool, chosen: bool = False) -> Stamp | None:
    """Numbers count as dates only if the name hints at time, or the user has `chosen` the column."""
    cells = column.sample.cells
    if not len(cells) or pa.types.is_duration(cells.type):
        return None
    few = Column(column.name, take_rows(cells, np.arange(0, len(cells), max(len(cells) // PROBED, 1))))
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        time = cells.cast(pa.timestamp("us", getattr(cells.type, "tz", None)), safe=False).cast(pa.int64()).to_numpy()
        return Stamp(column.name, "iso", len(cells.unique()), bool((time % DAY).any()))
    numbers, unread = few.numbers(comma)
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) > len(unread) and (spelling := _number_spelling(column, numbers, chosen)) != "text":
        timed = spelling in UNIX or (spelling == "serial" and bool((numbers % 1).any()))
        return Stamp(column.name, spelling, len(cells.unique()), timed) if spelling else None
    stamps = parse_stamps(as_text(few.cells).combine_chunks())
    read = max((stamps.clock(order) != NO_TIME).sum() for order in ORDERS)
    if not read or read < ENOUGH * (len(unread) + len(numbers)) - 1:
        return None
    return Stamp(column.name, "text", len(cells.unique()), bool((stamps.time_of_day > 0).any()))


def _number_spelling(column: Column, numbers: np.ndarray, chosen: bool) -> str | None:
    name, whole = column.name, not (numbers % 1).any()
    least, most = np.quantile(numbers, [0.05, 0.95], method="nearest").tolist()
    hinted = chosen or is_time_name(name) or bool(UNNAMED.match(name)) or has_word(name, "t at")
    if part_named(name) == "year" or has_word(name, "year"):
        if 1000 <= least <= most < 2300:
            return "year"
    elif hinted and 1700 < least <= most < 2300 and not has_word(name, COUNT_WORDS):
        return "year"
    if hinted and whole and 190001 <= least <= most < 1e14 and _are_compact_dates(numbers):
        return "text"
    for spelling, unit in UNIX.items():
        start, end = least * unit / SECOND, most * unit / SECOND
        if 1e8 <= start <= end < 5e9 if hinted else 9e8 <= start <= end < 2.2e9 and _mostly_rises(column):
            return spelling
    dated = has_word(name, "date datetime datum day updated ds") or (has_word(name, "time timestamp") and not whole)
    return "serial" if dated and 15_000 < least <= most < 75_000 else None


def _are_compact_dates(numbers: np.ndarray) -> bool:
    """Such as 20240131."""
    digits = numbers.astype(np.int64).astype(str)
    dated = parse_stamps(pa.array(digits.tolist())).clock("ymd") != NO_TIME
    return bool(np.mean(dated & np.isin(digits.astype("U2"), ["19", "20"])) > 0.95)


def _mostly_rises(column: Column) -> bool:
    steps = np.diff(Column(column.name, column.cells[:500]).numbers()[0])
    return bool((steps > 0).any() and (steps >= 0).mean() > 0.9)
