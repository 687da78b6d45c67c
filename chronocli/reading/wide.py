"""Wide tables, whose headings are times or parts of times, turned long."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.errors import note
from chronocli.reading.cells import Column, as_text, distinct_of
from chronocli.reading.infer.names import SUMMARY_WORDS, has_word, is_id_name, is_time_name, matches
from chronocli.reading.infer.shapes import VALUE, Shape, find_shape, is_day
from chronocli.reading.table import TITLE, Part, Table, check_length
from chronocli.series.aggregate import joint_codes
from chronocli.text import folded, listed

CELLS_AT_ONCE = 2**21
MOST_MEASURES = 50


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
    if (shape := find_shape(table, has_target, bool(time), targets)) is None:
        return table
    check_length(len(table) * len(shape.times), table.name)
    time_name = time[0] if len(time) == 1 else "time"
    value_name = targets[0] if len(targets) == 1 and "*" not in targets[0] and not has_target else VALUE
    labels, left_out = _label_columns(table, shape, wanted)
    rows = _rows_with_readings(table, shape, labels, wanted)
    if labels and not shape.beside and TITLE not in labels:
        labels = _with_groups(labels, rows, TITLE in wanted)
    texts = list(dict.fromkeys(shape.times.values()))
    headings = {(shape.measures.get(name, value_name), text): name for name, text in shape.times.items()}
    sources = {measure: (measure, rows) for measure, _ in headings}  # new column -> the headings' measure, its rows
    if len(sources) == 1 and (by := _column_of_measures(table, labels, wanted)):
        rows, labels, measures = _rows_by_measure(labels, by, rows, wanted)
        sources = {name: (next(iter(sources)), own) for name, own in measures.items()}
    elif len(sources) == 1 and value_name != VALUE:
        sources = {value_name: next(iter(sources.values()))}

    if labels:  # in the order of their series, which spares a large table its sorting
        order = np.lexsort([column.labels.codes[rows] for column in labels.values()][::-1])
        rows, sources = rows[order], {name: (measure, own[order]) for name, (measure, own) in sources.items()}
    taken = set(map(folded, [time_name, *sources]))
    labels = {f"{name} (label)" if folded(name) in taken else name: column for name, column in labels.items()}
    cells = {name: _repeated(column.cells.take(rows), len(texts)) for name, column in labels.items()}
    cells[time_name] = _times(table, shape, texts, rows)
    for name, (measure, own) in sources.items():
        columns = [table[found].cells if (found := headings.get((measure, text))) else None for text in texts]
        cells[name] = _row_by_row(columns, own)
    first, *_, last = [*shape.times] * 2
    without = f"; left out {listed(left_out, 5)}" * bool(left_out)
    note(f"{table.name}: the columns {first} to {last} are read as {listed(sources, 5)} over time{without}.")
    part = TurnedPart(table.name, len(rows) * len(texts), None, table.parts, rows)
    columns_made = {name: Column(name, each) for name, each in cells.items()}
    return Table(
        columns_made, (part,), table.separator, (time_name, *sources), () if shape.beside else _keys(labels, rows)
    )


def _label_columns(table: Table, shape: Shape, wanted: Sequence[str]) -> tuple[dict[str, Column], list[str]]:
    """What describes each row, and what is left out: totals and the like would give the future away."""
    names, labels, left_out = list(table.columns), {}, []
    first = names.index(next(iter(shape.times)))
    if shape.unnamed_slots and not is_day(table[shape.beside[0]])[0]:
        return {TITLE: _site_lines(table, shape)}, []
    for at, name in enumerate(names[:first] if shape.unnamed_slots else names):
        if name in shape.times or name in shape.beside:
            continue
        summary = (at > first or has_word(name, SUMMARY_WORDS)) and not table[name].holds_words
        if summary and not is_id_name(name) and not any(matches(pattern, name) for pattern in wanted):
            left_out.append(name)
        else:
            labels[name] = table[name]
    return labels, left_out


def _site_lines(table: Table, shape: Shape) -> Column:
    """With no header, the line above the first day names a meter, and so does each later line that starts like it."""
    lines = pd.DataFrame({name: table[name].labels.astype("str") for name in list(table.columns)[:5]})
    kinds, titles = lines.iloc[:, 0], lines.iloc[:, 1:].agg(" ".join, axis=1).str.strip()
    titles = titles.where(kinds == kinds[np.argmax(is_day(table[shape.beside[0]])) - 1]).ffill()
    return Column(TITLE, pa.chunked_array([titles.fillna("").tolist()], pa.string()))


def _rows_with_readings(table: Table, shape: Shape, labels: dict[str, Column], wanted: Sequence[str]) -> np.ndarray:
    """Not empty rows, headings of groups, or a last row of totals."""
    filled = np.zeros(len(table), bool)
    for name in shape.times:
        if not filled.all():
            filled |= table[name].cells.is_valid().to_numpy()
    if shape.unnamed_slots:
        filled &= is_day(table[shape.beside[0]])
    for column in labels.values() if filled.any() else ():  # a target's row is blank among rows to forecast
        filled |= column.labels.isin([name for name in wanted[:20] if name and table.find(name) is None])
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


def _keys(labels: dict[str, Column], rows: np.ndarray) -> tuple[str, ...]:
    """Starts from all labels, and drops each that the others can do without, the least like an id first."""
    codes = {name: column.labels.codes[rows] for name, column in list(labels.items())[:30]}

    def count(names: list[str]) -> int:
        return len(np.unique(joint_codes([codes[name] for name in names], len(rows))))

    keys, series = list(codes), count(list(codes))
    likeness = {name: (is_id_name(name), labels[name].holds_words, -at) for at, name in enumerate(keys)}
    for name in sorted(keys, key=likeness.__getitem__):
        if count(rest := [each for each in keys if each != name]) == series:
            keys = rest
    return tuple(keys)


def _with_groups(labels: dict[str, Column], rows: np.ndarray, wanted: bool) -> dict[str, Column]:
    """Where labels repeat, as Other does under Income and under Costs, the lines with no readings head groups."""
    if not wanted and len(set(zip(*(each.labels.codes[rows] for each in labels.values()), strict=True))) == len(rows):
        return labels
    lines = pd.Series(next(iter(labels.values())).labels).astype("str")
    titles = lines.where((lines != "") & ~lines.index.isin(rows)).ffill().fillna("")
    return {TITLE: Column(TITLE, pa.chunked_array([titles.tolist()], pa.string())), **labels}


def _column_of_measures(table: Table, labels: dict[str, Column], wanted: Sequence[str]) -> str | None:
    """The column in which a wanted name is the label of a row, as Revenue is in a budget."""
    sought = [each for each in wanted[:5] if table.find(each) is None and each != "time"]
    for name, column in labels.items() if sought else ():
        is_id = any(matches(each, name) for each in wanted) and not is_time_name(name)
        if not is_id and any(matches(each, label) for label in column.labels.categories for each in sought):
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
