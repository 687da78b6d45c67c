"""Which columns hold the time."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from chronocli.data.cells import Column, as_text, take_rows
from chronocli.data.dates import NO_TIME, ORDERS, parse_stamps
from chronocli.data.names import UNNAMED, is_time_name, listed, part_named, words_of
from chronocli.data.schema import TimeLayout
from chronocli.data.table import Table
from chronocli.data.times import UNIX, read_part
from chronocli.data.units import DAY, SECOND
from chronocli.errors import UsageError, note

PARTS = ("stamp", "year", "quarter", "month", "week", "day", "day of year", "time", "hhmm", "hour", "minute", "second")
STEP_WORDS = {"step", "t", "time", "timestep", "frame", "index", "idx", "tick", "sample", "cycle", "epoch"}
PLAIN_NAMES = {"time", "timestamp", "datetime", "date", "ds"}
ENOUGH = 0.7  # the share of cells that must fit
PROBED = 60


@dataclass(frozen=True)
class Stamp:
    """A column that holds dates."""

    name: str
    spelling: str
    distinct: int
    timed: bool  # finer than a day


def probe(column: Column, comma: bool = False) -> Stamp | None:
    """Looks at a few cells, and for numbers also at the name."""
    cells = column.sample.cells
    few = Column(column.name, take_rows(cells, np.arange(0, len(cells), max(len(cells) // PROBED, 1))))
    if not len(cells):
        return None
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        clock = cells.cast(pa.timestamp("us", getattr(cells.type, "tz", None)), safe=False).cast(pa.int64()).to_numpy()
        return Stamp(column.name, "iso", len(cells.unique()), bool((clock % DAY).any()))
    numbers, unread = few.numbers(comma)
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) > len(unread):
        spelling = _number_spelling(column, numbers)
        timed = (
            spelling in UNIX
            or (spelling == "serial" and (numbers % 1).any())
            or (spelling == "text" and numbers[0] > 1e9)
        )
        return Stamp(column.name, spelling, len(cells.unique()), bool(timed)) if spelling else None
    stamps = parse_stamps(as_text(few.cells).combine_chunks())
    read = max((stamps.clock(order) != NO_TIME).sum() for order in ORDERS)
    if not read or read < ENOUGH * (len(unread) + len(numbers)) - 1:
        return None
    return Stamp(column.name, "text", len(cells.unique()), bool((stamps.time_of_day > 0).any()))


def _number_spelling(column: Column, numbers: np.ndarray) -> str | None:
    least, most = np.quantile(numbers, [0.05, 0.95], method="nearest")
    words = set(words_of(column.name))
    named = is_time_name(column.name) or bool(UNNAMED.match(column.name)) or words & {"t", "at"}
    if 1000 <= least <= most < 2300 and (
        part_named(column.name) == "year"
        or "year" in words
        or (named and least > 1700 and not words & STEP_WORDS - {"time"})
    ):
        return "year"
    if named and least >= 180001 and most < 1e14 and not (numbers % 1).any():
        stamps = parse_stamps(pa.array(numbers.astype(np.int64)).cast(pa.string()))
        if ((stamps.clock("ymd") != NO_TIME) & (stamps.clock("ymd") < 200 * 366 * DAY)).mean() > 0.95 and str(
            int(least)
        )[:2] in ("19", "20"):
            return "text"
    for spelling, unit in UNIX.items():
        start, end = least * unit / SECOND, most * unit / SECOND
        if (1e8 if named else 9e8) <= start <= end < (5e9 if named else 2.2e9) and (named or _mostly_rises(column)):
            return spelling
    if 15_000 < least <= most < 75_000 and words & {
        "date",
        "datetime",
        "datum",
        "day",
        "updated",
        "ds",
        "time",
        "timestamp",
    }:
        return "serial" if (numbers % 1).any() or not words & {"time", "timestamp"} or "date" in words else None
    return None


def _mostly_rises(column: Column) -> bool:
    steps = np.diff(Column(column.name, column.cells[:500]).numbers()[0])
    return bool((steps > 0).any() and (steps >= 0).mean() > 0.9)


def _fits(column: Column, part: str) -> bool:
    number = read_part(column.sample, part)
    return len(number) > 0 and np.mean(~np.isnan(number)) >= 0.9


def name_time(table: Table, names: list[str], comma: bool) -> TimeLayout:
    """The layout of the columns that --time names."""
    if len(names) == 1:
        stamp = probe(table[names[0]], comma) or probe(Column("unix year", table[names[0]].cells), comma)
        numbers, unread = table[names[0]].sample.numbers(comma)
        if stamp and stamp.spelling == "year" and set(words_of(names[0])) & STEP_WORDS - {"time"}:
            stamp = None
        plain = "number" if 2 * len(unread) < len(numbers) else "text"
        return TimeLayout((names[0],), ("stamp",), stamp.spelling if stamp else plain)
    parts: dict[str, str] = {}
    spelling = "year"
    for name in sorted(names, key=lambda name: part_named(name) is None):
        part, stamp = part_named(name), probe(table[name], comma)
        if stamp and stamp.spelling != "year" and "stamp" not in parts:
            part, spelling = "stamp", stamp.spelling
        elif part != "year" and _is_time_of_day(table[name]):
            part = "time"
        elif part is None:
            ahead = (
                ["hour", "hhmm", "minute", "second"]
                if "stamp" in parts
                else ["month", "day", "hour", "minute", "second"]
            )
            free = [each for each in ahead if each not in parts and _fits(table[name], each)]
            part = "year" if not {"stamp", "year"} & set(parts) else next(iter(free), None)
        if part is None or part in parts:
            raise UsageError(f"--time {name}: in {table.name} it is no year, month, day, hour or time of day")
        parts[part] = name
    if len({"stamp", "year"} & set(parts)) != 1:
        raise UsageError(f"--time {listed(names)}: exactly one of these must hold the date or the year")
    return _layout(parts, spelling)


def _layout(parts: dict[str, str], spelling: str) -> TimeLayout:
    kinds = tuple(part for part in PARTS if part in parts)
    return TimeLayout(tuple(parts[part] for part in kinds), kinds, spelling)


def _is_time_of_day(column: Column) -> bool:
    numbers, unread = column.sample.numbers()
    return 2 * len(unread) > len(numbers) and _fits(column, "time")


def find_time(table: Table, free: list[str], comma: bool, steps: bool) -> TimeLayout:
    """The layout among the `free` columns. With `steps`, a plain number will do if its name says so."""
    hinted = [name for name in free if is_time_name(name) or part_named(name)]
    probed = list(dict.fromkeys([*hinted[:100], *free[:30], *free[-10:]]))
    stamps = [stamp for name in sorted(probed, key=free.index) if (stamp := probe(table[name], comma))]
    if not stamps:
        counts = [
            name for name in free if set(words_of(name)) & STEP_WORDS and not len(table[name].sample.numbers(comma)[1])
        ]
        if steps and counts:
            return TimeLayout((counts[0],), ("stamp",), "number")
        cure = f"if {counts[0]} counts steps, pass --time {counts[0]}" if counts else "name it with --time"
        raise UsageError(
            f"{table.name}: no column holds dates or times; {cure}. The columns are {listed(table.columns)}"
        )
    best = _best_stamp(table, stamps)
    parts = {"year" if best.spelling == "year" else "stamp": best.name}
    named = {part: name for name in reversed(hinted) if (part := part_named(name)) and name != best.name}

    def take(*wanted: str) -> bool:
        part = next((part for part in wanted if part in named and _fits(table[named[part]], part)), None)
        parts.update({part: named[part]} if part else {})
        return part is not None

    whole_days = (
        best.spelling != "year" or (take("month") and take("day")) or ("month" not in parts and take("day of year"))
    )
    if not whole_days and "month" not in parts:
        take("week", "quarter")
    if whole_days and not best.timed:
        repeated = best.distinct < 0.9 * len(table[best.name].sample.cells)
        clocks = [name for name in probed if (repeated or name in hinted) and name not in parts.values()]
        if time := next((name for name in clocks if _is_time_of_day(table[name])), None):
            parts["time"] = time
        elif take("hour"):
            _ = take("minute") and take("second")
        elif repeated and (
            time := next((name for name in clocks if words_of(name) in (["time"], ["hhmm"], ["hour"])), None)
        ):
            part = next((part for part in ("hour", "hhmm") if _fits(table[time], part)), None)
            parts.update({part: time} if part else {})
    return _layout(parts if len(parts) > 1 else {"stamp": best.name}, best.spelling)


def _best_stamp(table: Table, stamps: list[Stamp]) -> Stamp:
    """The first with a plain name, unless another gives the same times more finely."""

    def rank(stamp: Stamp) -> tuple[bool, ...]:
        cells = table[stamp.name].cells
        plain = "".join(words_of(stamp.name)) in PLAIN_NAMES
        return (
            stamp.distinct > 1,
            2 * cells.null_count < len(cells),
            stamp.spelling != "year",
            plain,
            is_time_name(stamp.name),
        )

    best = max(stamps, key=rank)
    others = [stamp for stamp in stamps if stamp is not best and rank(stamp)[:3] == rank(best)[:3]]
    finer = [stamp for stamp in others if stamp.distinct > best.distinct and _refines(table, stamp, best)]
    if finer:
        return max(finer, key=lambda stamp: stamp.distinct)
    if rivals := [stamp.name for stamp in others if not _refines(table, best, stamp)]:
        note(f"{table.name}: the time is {best.name}; to use {listed(rivals, 3)} instead, pass --time")
    return best


def _refines(table: Table, fine: Stamp, coarse: Stamp) -> bool:
    """Whether each fine time belongs to a single coarse one, or two at most, which it then shares with its neighbours."""
    rows = np.arange(min(len(table), 2000))
    fine_labels, coarse_labels = (Column("", take_rows(table[each.name].cells, rows)).labels for each in (fine, coarse))
    stamps = [parse_stamps(pa.array(labels.categories, pa.string())) for labels in (fine_labels, coarse_labels)]
    if {fine.spelling, coarse.spelling} - {"text", "iso"}:
        return len(set(zip(fine_labels.codes, coarse_labels.codes, strict=True))) == len(fine_labels.categories)
    for order in ORDERS:
        clock, start = stamps[0].clock(order)[fine_labels.codes], stamps[1].clock(order)[coarse_labels.codes]
        known = (clock != NO_TIME) & (start != NO_TIME)
        steps = np.diff(np.unique(start[known]))
        period, late = max(np.median(steps) if len(steps) else 0, DAY), clock[known] - start[known]
        if known.mean() > 0.5 and np.mean((late > -0.6 * DAY) & (late < 1.05 * period + 0.5 * DAY)) > 0.95:
            return True
    return False
