"""Wide tables, whose headings are times or parts of times, turned long."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.errors import DataError, note
from chronocli.reading.cells import Column, as_text, distinct_of, has
from chronocli.reading.dates import MONTHS, NO_TIME, ORDERS, parse_stamps, parse_times_of_day
from chronocli.reading.infer.names import has_word, is_id_name, is_time_name, matches, part_named
from chronocli.reading.infer.probe import probe
from chronocli.reading.table import TITLE, Part, Table, check_length
from chronocli.series.aggregate import joint_codes
from chronocli.series.schema import UNNAMED
from chronocli.series.spans import DAY, HOUR, MINUTE
from chronocli.text import folded, listed

VALUE = "value"
SLOTS_IN_A_DAY = (24, 48, 96, 144, 288)
CELLS_AT_ONCE = 2**21
MOST_MEASURES = 50
SUMMARY_WORDS = "total totals sum average avg mean ytd annual gesamt summe"
DATE = r"^(19|20)\d{6}$|\d[-/.]\d\d?[-/.]\d"
NUMBERED = re.compile(r"([^\W\d]*[ .-]?)(\d{1,3})$")  # such as `7`, `H07` or `Period 7`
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
    def headerless(self) -> bool:
        return all(map(UNNAMED.match, self.times))


@dataclass(frozen=True, eq=False)
class TurnedPart(Part):
    """Knows the row of the file that each reading came from."""

    wide: tuple[Part, ...] = ()
    origins: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def where(self, row: int) -> str:
        return Table({}, self.wide).where(int(self.origins[row * len(self.origins) // self.rows]))


def turn_long(table: Table, wanted: Sequence[str], time: Sequence[str], targets: Sequence[str]) -> Table:
    """One row for each reading. A table that has a time and a target of its own stays as it is."""
    has_target = any(table.find(each) or any(matches(each, name) for name in table.columns) for each in targets[:5])
    if not len(table) or (has_target and time and all(map(table.find, time))):
        return table
    shape = _date_headings(table, has_target, bool(time), targets)
    if shape is None and not has_target:
        shape = _slot_headings(table) or _unnamed_slots(table) or _calendar_headings(table)
    if shape is None:
        return table
    check_length(len(table) * len(shape.times), table.name)
    time_name = time[0] if len(time) == 1 else "time"
    value_name = targets[0] if len(targets) == 1 and "*" not in targets[0] and not has_target else VALUE
    labels, left_out = _label_columns(table, shape, wanted)
    rows = _rows_with_readings(table, shape, labels, wanted)
    texts = list(dict.fromkeys(shape.times.values()))
    headings = {(shape.measures.get(name, value_name), text): name for name, text in shape.times.items()}
    sources = {measure: (measure, rows) for measure, _ in headings}  # new column -> the headings' measure, its rows
    if len(sources) == 1 and (by := _column_of_measures(labels, targets, wanted)):
        rows, labels, measures = _rows_by_measure(labels, by, rows, wanted)
        sources = {name: (next(iter(sources)), own) for name, own in measures.items()}
    elif len(sources) == 1 and value_name != VALUE:
        sources = {value_name: next(iter(sources.values()))}

    if labels:  # in the order of their series, which spares a large table its sorting
        order = np.lexsort([column.labels.codes[rows] for column in labels.values()][::-1])
        rows, sources = rows[order], {name: (measure, own[order]) for name, (measure, own) in sources.items()}
    taken = set(map(folded, [time_name, *sources]))
    cells = {
        f"{name} (label)" if folded(name) in taken else name: _repeated(column.cells.take(rows), len(texts))
        for name, column in labels.items()
    }
    cells[time_name] = _times(table, shape, texts, rows)
    for name, (measure, own) in sources.items():
        columns = [table[found].cells if (found := headings.get((measure, text))) else None for text in texts]
        cells[name] = _row_by_row(columns, own)
    first, *_, last = [*shape.times] * 2
    without = f"; left out {listed(left_out, 5)}" * bool(left_out)
    note(f"{table.name}: the columns {first} to {last} are read as {listed(sources, 5)} over time{without}.")
    part = TurnedPart(table.name, len(rows) * len(texts), None, table.parts, rows)
    columns_made = {name: Column(name, each) for name, each in cells.items()}
    return Table(columns_made, (part,), table.separator, (time_name, *sources))


def _date_headings(table: Table, has_target: bool, expected: bool, targets: Sequence[str]) -> Shape | None:
    """A column for each date or year. The rows may be series, times of day, or months."""
    names = [name for name in table.columns if re.search(r"\d\d|\d\W\d", name) and not UNNAMED.match(name)]
    texts = {name: re.sub(r" ?[\[(].*[\])]$", "", name) for name in names}  # as in `2020 [YR2020]` and `2024 (est.)`
    times, measures = _dates_among(texts), {}
    for pattern in WORD_AND_DATE if not times else ():
        parts = {name: found for name, text in texts.items() if (found := pattern.fullmatch(text))}
        if len(dates := _dates_among({name: found["date"] for name, found in parts.items()})) > len(times):
            times, measures = dates, {name: parts[name]["word"] for name in dates}
    if len(set(measures.values())) == 1 and len(next(iter(measures.values()))) <= 2:  # as in `Y1961` and `FY2024`
        measures = dict.fromkeys(measures, VALUE)
    if not times:
        return None
    others = [name for name in table.columns if name not in times][:30]
    bare = bool(measures) or all(map(str.isdigit, times.values()))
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


def _slot_headings(table: Table) -> Shape | None:
    """A row for each day, and a column for each time of day: named by it, or numbered."""
    clocked = [name for name in table.columns if ":" in name or name.lower().endswith(("am", "pm"))]
    lengths = parse_times_of_day(pa.array(clocked, pa.string())).tolist() if clocked else []
    slots = {name: length for name, length in zip(clocked, lengths, strict=True) if length != NO_TIME}
    if slots and slots[last := list(slots)[-1]] == 0:
        slots[last] = DAY  # the midnight that ends the day
    if len(slots := slots or _even_slots(_numbered(list(table.columns)))) < 3:
        return None
    stamps = (probe(table[name], False) for name in list(table.columns)[:30] if name not in slots)
    day = next((stamp for stamp in stamps if stamp and stamp.spelling in ("text", "iso")), None)
    return _day_shape(slots, day.name) if day and not day.timed else None


def _unnamed_slots(table: Table) -> Shape | None:
    """No header, and after each date as many numbers as a day has slots."""
    names = list(table.columns)
    if len(names) <= min(SLOTS_IN_A_DAY) or not all(map(UNNAMED.match, names)):
        return None
    day = max(names[:5], key=lambda name: _is_day(table[name]).sum())
    days, later = pa.array(_is_day(table[day])), names[names.index(day) + 1 :]
    run = takewhile(lambda name: not Column(name, table[name].cells.filter(days)).holds_words, later)
    slots = _even_slots(list(run)) if days.true_count else {}
    return _day_shape(slots, day) if slots else None


def _even_slots(names: list[str]) -> dict[str, int]:
    """The start of each. A 25th hour, for the day on which the clocks go back, is not among them."""
    count = next((count for count in SLOTS_IN_A_DAY if count <= len(names) <= count + count // 24), 0)
    return {name: at * DAY // count for at, name in enumerate(names[:count])}


def _day_shape(slots: dict[str, int], day: str) -> Shape:
    return Shape({name: f"{at // HOUR:02}:{at % HOUR // MINUTE:02}" for name, at in slots.items()}, (day,))


def _numbered(names: list[str]) -> list[str]:
    """The headings that count up from 0 or 1, bare or after a word for a part of the time."""
    words = "h he hh hr hour p sp period t interval slot d day m month"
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
    numbered = [] if parts else _numbered(names)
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


def _mostly(column: Column, pattern: str) -> bool:
    cells = as_text(column.sample.cells).combine_chunks()
    return bool(len(cells) > 0 and has(cells, pattern).mean() > 0.7)


def _label_columns(table: Table, shape: Shape, wanted: Sequence[str]) -> tuple[dict[str, Column], list[str]]:
    """What describes each row, and what is left out: totals and the like would give the future away."""
    names, labels, left_out = list(table.columns), {}, []
    first = names.index(next(iter(shape.times)))
    if shape.headerless and not _is_day(table[shape.beside[0]])[0]:
        return {TITLE: _site_lines(table, shape)}, []
    for at, name in enumerate(names[:first] if shape.headerless else names):
        if name in shape.times or name in shape.beside:
            continue
        summary = (at > first or has_word(name, SUMMARY_WORDS)) and not table[name].holds_words
        if summary and not is_id_name(name) and not any(matches(pattern, name) for pattern in wanted):
            left_out.append(name)
        else:
            labels[name] = table[name]
    return labels, left_out


def _is_day(column: Column) -> np.ndarray:
    return has(as_text(column.cells).combine_chunks(), DATE)


def _site_lines(table: Table, shape: Shape) -> Column:
    """With no header, the line above the first day names a meter, and so does each later line that starts like it."""
    lines = pd.DataFrame({name: table[name].labels.astype("str") for name in list(table.columns)[:5]})
    kinds, titles = lines.iloc[:, 0], lines.iloc[:, 1:].agg(" ".join, axis=1).str.strip()
    titles = titles.where(kinds == kinds[np.argmax(_is_day(table[shape.beside[0]])) - 1]).ffill()
    return Column(TITLE, pa.chunked_array([titles.fillna("").tolist()], pa.string()))


def _rows_with_readings(table: Table, shape: Shape, labels: dict[str, Column], wanted: Sequence[str]) -> np.ndarray:
    """Not empty rows, headings of groups, or a last row of totals."""
    filled = np.zeros(len(table), bool)
    for name in shape.times:
        if not filled.all():
            filled |= table[name].cells.is_valid().to_numpy()
    if shape.headerless:
        filled &= _is_day(table[shape.beside[0]])
    rows = np.flatnonzero(filled) if filled.any() else np.arange(len(table))  # rows to forecast are all blank
    last = [column.labels[rows[-1]] for column in labels.values()]
    totals = [
        text for text in last if has_word(text, SUMMARY_WORDS) and not any(matches(each, text) for each in wanted)
    ]
    if totals and len(rows) > 2:
        numbers = np.array([table[name].numbers()[0][rows] for name in list(shape.times)[:20]])
        if np.allclose(np.nansum(numbers[:, :-1], axis=1), np.nan_to_num(numbers[:, -1]), rtol=0.01):
            note(f"{table.where(int(rows[-1]))}: left out {listed(totals[:1])}, the sum of the rows above.")
            return rows[:-1]
    return rows


def _column_of_measures(labels: dict[str, Column], targets: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The column in which a target is the label of a row, as Revenue is in a budget."""
    for name, column in labels.items() if targets else ():
        is_id = any(matches(each, name) for each in wanted) and not is_time_name(name)
        if not is_id and any(matches(each, label) for label in column.labels.categories for each in targets[:3]):
            return name
    return None


def _rows_by_measure(
    labels: dict[str, Column], by: str, rows: np.ndarray, wanted: Sequence[str]
) -> tuple[np.ndarray, dict[str, Column], dict[str, np.ndarray]]:
    """A row for each series, the labels that tell them apart, and for each measure the series' rows, or -1."""
    measure, count = labels[by].labels[rows], len(rows)
    codes = {name: column.labels.codes[rows] for name, column in labels.items()}
    kinds = joint_codes([codes[by]], count).max()
    kept = [name for name in labels if joint_codes([codes[by], codes[name]], count).max() > kinds]  # not its unit
    kept += [name for name in labels if name not in (*kept, by) and not np.ptp(codes[name])]
    series = joint_codes([codes[name] for name in kept], count)
    repeat = pd.Series(series).groupby([series, codes[by]]).cumcount().to_numpy()
    series = joint_codes([series, repeat], count)
    names = [name for name in measure.unique() if name]
    if len(names) > MOST_MEASURES and not any("*" in each for each in wanted):
        names = [name for name in names if any(matches(each, name) for each in wanted)]
    measures = {name: np.full(series.max() + 1, -1) for name in names}
    for name, own in measures.items():
        own[series[measure == name]] = rows[measure == name]
    return rows[np.unique(series, return_index=True)[1]], {name: labels[name] for name in kept}, measures


def _coded(codes: np.ndarray, texts: pa.Array) -> pa.ChunkedArray:
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, texts, safe=False)])


def _small(codes: np.ndarray) -> np.ndarray:
    return codes.astype(np.min_scalar_type(-codes.max(initial=0) - 2))


def _repeated(cells: pa.ChunkedArray, times: int) -> pa.ChunkedArray:
    codes, texts = distinct_of(as_text(cells).fill_null(""))
    return _coded(np.repeat(_small(codes), times), texts)


def _times(table: Table, shape: Shape, headings: list[str], rows: np.ndarray) -> pa.ChunkedArray:
    """As text, so that the order of day and month is settled as in any other file."""
    if not shape.beside:
        return _coded(np.tile(_small(np.arange(len(headings))), len(rows)), pa.array(headings))
    beside = pc.binary_join_element_wise(*(as_text(table[name].cells.take(rows)) for name in shape.beside), " ")
    if not shape.heading_first:
        beside = pc.replace_substring_regex(beside, r"[ T]00:00[:0.]*(Z|[-+][\d:]+)?$", "")
    codes, own = distinct_of(pc.utf8_trim_whitespace(beside.fill_null("")))
    pairs = [(each, heading) for each in own.to_pylist() for heading in headings]
    texts = pa.array([" ".join(pair[::-1] if shape.heading_first else pair) for pair in pairs], pa.string())
    return _coded(_small((codes[:, None] * len(headings) + np.arange(len(headings))).ravel()), texts)


def _row_by_row(columns: list[pa.ChunkedArray | None], rows: np.ndarray) -> pa.ChunkedArray:
    """The cells of these columns in these rows, in reading order. A row of -1 and a column of None are blank."""
    kinds = {cells.type for cells in columns if cells is not None}
    numeric = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds)
    kind, chunks, step = pa.float64() if numeric else pa.string(), [], max(CELLS_AT_ONCE // len(columns), 1)
    whole = [None if cells is None else cells.cast(kind, safe=False).combine_chunks() for cells in columns]
    for start in range(0, len(rows), step):
        own = rows[start : start + step]
        taken = pa.array(own, mask=own < 0)
        parts = [pa.nulls(len(own), kind) if cells is None else cells.take(taken) for cells in whole]
        places = np.arange(len(own))[:, None] + np.arange(len(columns)) * len(own)
        chunks.append(pa.concat_arrays(parts).take(places.ravel()))
    return pa.chunked_array(chunks, kind)
