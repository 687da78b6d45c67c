"""Which columns hold the time."""

from itertools import pairwise, takewhile

import numpy as np
import pyarrow as pa

from chronocli.errors import DataError, UsageError, note
from chronocli.reading.cells import Column, as_text
from chronocli.reading.dates import NO_TIME, ORDERS, ZONE_HOURS, parse_elapsed, parse_stamps
from chronocli.reading.infer.names import has_word, is_time_name, part_named, words_of
from chronocli.reading.infer.probe import COUNT_WORDS, Stamp, probe
from chronocli.reading.table import Table
from chronocli.reading.times import read_part
from chronocli.series.schema import TimeLayout
from chronocli.series.spans import DAY
from chronocli.text import listed

PARTS = ("stamp", "year", "quarter", "month", "week", "day", "day of year", "time", "hhmm", "hour", "minute", "second")
AFTER_YEAR = ("month", "day", "hour", "minute", "second")
AFTER_DATE = ("hour", "hhmm", "minute", "second")
PLAIN_NAMES = {"time", "timestamp", "datetime", "date", "ds"}
CLOCK_NAMES = {"time", "timeofday", "hour", "hhmm", "hrmn", "hourminute", "zeit", "uhrzeit", "heure", "hora"}
ZONE_WORDS = {*ZONE_HOURS, "lst", "local", "hst", "akst", "ist"} - {"z", "wet", "west"}
BOOKKEEPING_WORDS = "created updated modified ingested loaded exported inserted"


def name_time(table: Table, names: list[str], comma: bool) -> TimeLayout:
    """The layout of the columns that --time names. Parts with no telling name go by their order."""
    if len(names) == 1:
        if _is_elapsed(table[names[0]]):
            return _layout({"stamp": names[0]}, "elapsed")
        stamp = probe(table[names[0]], comma, chosen=True)
        spelling = stamp.spelling if stamp else "text" if table[names[0]].holds_words else "number"
        return _layout({"stamp": names[0]}, spelling)
    parts: dict[str, str] = {}
    spelling = "year"
    for name in sorted(names, key=lambda name: part_named(name) is None):
        part, stamp, dated = part_named(name), probe(table[name], comma), {"stamp", "year"} & set(parts)
        if stamp and stamp.spelling != "year" and "stamp" not in parts:
            part, spelling = "stamp", stamp.spelling
        elif _fits(table[name], "time"):
            part = "time"
        elif part == "hour" and not _fits(table[name], part):
            part = "hhmm"
        elif part is None:
            whole_date = "stamp" in parts or "day of year" in parts or {"month", "day"} <= set(parts)
            ahead = AFTER_YEAR[3:] if "hour" in parts and whole_date else AFTER_DATE if whole_date else AFTER_YEAR
            fitting = (each for each in ahead if each not in parts and _fits(table[name], each))
            part = next(fitting, None) if dated else "year"
        if part is None or part in parts:
            raise UsageError(f"--time {name}: in {table.name} it is no year, month, day, hour or time of day.")
        parts[part] = name
    if len({"stamp", "year"} & set(parts)) != 1:
        raise UsageError(f"--time {listed(names)}: exactly one of these must hold the date or the year.")
    return _layout(parts, spelling)


def find_time(table: Table, free: list[str], comma: bool, steps: bool) -> TimeLayout:
    """The layout among the `free` columns. With `steps`, a plain number will do if its name says so."""
    hinted = [name for name in free if is_time_name(name) or part_named(name)]
    probed = sorted({*hinted[:100], *free[:30], *free[-10:]}, key=free.index)
    stamps = [stamp for name in probed if (stamp := probe(table[name], comma))]
    if not stamps:
        counts = [name for name in free if has_word(name, f"time {COUNT_WORDS}") and not table[name].holds_words]
        if steps and counts:
            return _layout({"stamp": counts[0]}, "number")
        lengths = [name for name in probed if _is_elapsed(table[name]) and has_word(name, "time elapsed timestamp t")]
        if lengths and not any(table[name].holds_words for name in hinted if name not in lengths):
            return _layout({"stamp": lengths[0]}, "elapsed")
        if unread := [name for name in hinted if table[name].holds_words and name not in lengths]:
            cell = as_text(table[unread[0]].sample.cells)[0].as_py()[:40]
            raise DataError(f"{table.name}: {cell!r} in {unread[0]} is no date that can be read; write 2024-01-31.")
        cure = f"if {counts[0]} counts steps, pass --time {counts[0]}" if counts else "name it with --time"
        raise UsageError(f"{table.name}: no column holds dates; {cure}. The columns are {listed(table.columns)}.")
    best = _best_stamp(table, stamps)
    others = [name for name in probed if name != best.name]
    named = {part: name for name in others[::-1] if (part := part_named(name)) not in (None, "year") and part}
    after = {part_named(name): later for name, later in pairwise(free) if words_of(later) == ["mm"]}
    named |= {part: after[before] for before, part in [("year", "month"), ("hour", "minute")] if before in after}
    named = {part: name for part, name in named.items() if _fits(table[name], part)}
    parts = (
        _first_run(named, ("month", "day"), ("day of year",), ("week",), ("quarter",))
        if best.spelling == "year"
        else {}
    )
    if not best.timed and (best.spelling != "year" or {"day", "day of year"} & set(parts)):
        parts |= _within_the_day(table, [best.name, *parts.values()], others, named)
    return _layout({"year" if parts and best.spelling == "year" else "stamp": best.name} | parts, best.spelling)


def _first_run(named: dict[str, str], *runs: tuple[str, ...]) -> dict[str, str]:
    """The columns of the first run of parts that has any: a day counts only after its month."""
    run = next((run for run in runs if run[0] in named), ())
    return {part: named[part] for part in takewhile(named.__contains__, run)}


def _within_the_day(table: Table, date: list[str], names: list[str], named: dict[str, str]) -> dict[str, str]:
    """The columns that give the time of day. One such as `sunrise`, which follows from the date, does not."""

    def distinct(columns: list[str]) -> int:
        return len(set(zip(*(table[name].cells[:20_000].to_pylist() for name in columns), strict=True)))

    spelled = {name: [word for word in words_of(name) if word not in ZONE_WORDS] for name in names}
    plain = [name for name in names if words_of(name) and "".join(spelled[name]) in {*CLOCK_NAMES, ""}]
    for name in [*plain, *names]:
        if _fits(table[name], "time") and (name in plain or distinct([*date, name]) > distinct(date)):
            return {"time": name}
    if "hour" in named:
        return _first_run(named, ("hour", "minute", "second"))
    figures = [name for name in plain if distinct([*date, name]) > distinct(date)]
    return next(({part: name} for name in figures for part in ("hour", "hhmm") if _fits(table[name], part)), {})


def _layout(parts: dict[str, str], spelling: str) -> TimeLayout:
    kinds = tuple(part for part in PARTS if part in parts)
    return TimeLayout(tuple(parts[part] for part in kinds), kinds, spelling)


def _fits(column: Column, part: str) -> bool:
    if part == "time" and not column.holds_words and not pa.types.is_duration(column.cells.type):  # 12.30 is a price
        return False
    number = read_part(column.sample, part)
    return len(number) > 0 and bool(np.mean(~np.isnan(number)) >= 0.9)


def _is_elapsed(column: Column) -> bool:
    cells = column.sample.cells
    if pa.types.is_duration(cells.type) or not column.is_text or not len(cells):
        return pa.types.is_duration(cells.type)
    return bool(np.mean(parse_elapsed(as_text(cells).combine_chunks()) != NO_TIME) >= 0.9)


def _best_stamp(table: Table, stamps: list[Stamp]) -> Stamp:
    """The first with a plain name, unless another gives the same times more finely."""

    def soundness(stamp: Stamp) -> tuple[bool, ...]:
        return stamp.distinct > 1, 2 * table[stamp.name].cells.null_count < len(table), stamp.spelling != "year"

    def plainness(stamp: Stamp) -> tuple[bool, ...]:
        name = stamp.name
        return "".join(words_of(name)) in PLAIN_NAMES, not has_word(name, BOOKKEEPING_WORDS), is_time_name(name)

    best = max(stamps, key=lambda stamp: (soundness(stamp), plainness(stamp)))
    others = [stamp for stamp in stamps if stamp is not best and soundness(stamp) == soundness(best)]
    finer = [
        stamp for stamp in others if stamp.distinct > best.distinct and not has_word(stamp.name, BOOKKEEPING_WORDS)
    ]
    if finer := [stamp for stamp in finer if _refines(table, stamp, best)]:
        return max(finer, key=lambda stamp: stamp.distinct)
    if rivals := [stamp.name for stamp in others if not _refines(table, best, stamp)]:
        note(f"{table.name}: the time is {best.name}; to use {listed(rivals, 3)} instead, pass --time.")
    return best


def _refines(table: Table, fine: Stamp, coarse: Stamp) -> bool:
    """Whether the fine times lie in the periods that the coarse ones start, give or take a time zone."""
    labels = [Column("", table[stamp.name].cells[:2000]).labels for stamp in (fine, coarse)]
    if {fine.spelling, coarse.spelling} - {"text", "iso"}:  # numbers: each fine time must have one coarse one
        return len(set(zip(labels[0].codes, labels[1].codes, strict=True))) == len(labels[0].categories)
    parsed = [parse_stamps(pa.array(each.categories.tolist(), pa.string())) for each in labels]
    for order in ORDERS:
        clock, start = (stamps.clock(order)[each.codes] for stamps, each in zip(parsed, labels, strict=True))
        known = (clock != NO_TIME) & (start != NO_TIME)
        steps, late = np.diff(np.unique(start[known])), clock[known] - start[known]
        period = max(np.median(steps), DAY) if len(steps) else DAY
        if known.mean() > 0.5 and np.mean((late > -0.6 * DAY) & (late < 1.05 * period + 0.5 * DAY)) > 0.95:
            return True
    return False
