"""A file's cells under their column names, before any has a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.errors import DataError, UsageError
from chronocli.reading.cells import Column, as_text, take_rows, unshield
from chronocli.reading.infer.names import matches
from chronocli.series import limits
from chronocli.text import folded, listed, suggestion


@dataclass(frozen=True)
class Part:
    """One file of a table."""

    name: str
    rows: int
    first_row: int | None = 1  # the number that an editor shows for it; None if only some rows were read

    def where(self, row: int) -> str:
        return self.name if self.first_row is None else f"{self.name}, row {row + self.first_row}"


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    parts: tuple[Part, ...]
    separator: str | None = None  # empty for a sheet, and None where numbers are not text
    turned: tuple[str, ...] = ()  # of a wide table that was turned long: the time, then the columns of values
    keys: tuple[str, ...] = ()  # of one that had a row for each series: the fewest columns that tell them apart

    def __len__(self) -> int:
        return sum(part.rows for part in self.parts)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    @property
    def name(self) -> str:
        return listed(dict.fromkeys(part.name for part in self.parts), 2)

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {folded(name): name for name in reversed(self.columns)}

    def find(self, name: str) -> str | None:
        """The column of this name, whatever its case and outer spaces."""
        return name if name in self.columns else self._folded.get(folded(name))

    def select(self, patterns: Sequence[str], flag: str) -> list[str]:
        """The columns that a flag's names and globs stand for."""
        found = []
        for pattern in patterns:
            exact = self.find(pattern)
            names = [exact] if exact is not None else [name for name in self.columns if matches(pattern, name)]
            if not names:
                raise UsageError(
                    f"{flag} {listed([pattern])}: no such column in {self.name}, which has {listed(self.columns)}."
                    + suggestion(pattern, self.columns)
                )
            found += names
        return list(dict.fromkeys(found))

    def where(self, row: int) -> str:
        """A row, as the user would find it."""
        for part in self.parts:
            if row < part.rows:
                break
            row -= part.rows
        return part.where(row)

    def quote(self, name: str, row: int) -> str:
        """A cell, for a message."""
        cell = as_text(self[name].cells.slice(row, 1))[0].as_py() or ""
        return repr(cell[:40])

    def holds_anything(self, rows: np.ndarray) -> np.ndarray:
        """Which of these ascending rows are not empty."""
        filled = np.zeros(len(rows), bool)
        for name in self.turned[1:] or self.columns:
            if name not in (FILE, TITLE) and name in self.columns:
                filled |= np.asarray(Column(name, take_rows(self[name].cells, rows)).labels != "")
        return filled

    def labelled(self, labels: dict[str, str]) -> "Table":
        """With a column for each label that it lacks, the same in every row."""
        codes = pa.array(np.zeros(len(self), np.int8)) if labels else None
        added = {
            name: Column(name, pa.chunked_array([pa.DictionaryArray.from_arrays(codes, [label])]))
            for name, label in labels.items()
            if self.find(name) is None
        }
        return replace(self, columns=self.columns | added)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: column.cells.to_pandas() for name, column in self.columns.items()})


FILE = "file"  # the column that tells the files of a folder apart
TITLE = "table title"  # the column that tells the tables of a file apart
LABELS = pa.dictionary(pa.int32(), pa.string())
SHORT_INTEGERS = (pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32())


def check_length(rows: int, name: str) -> None:
    if rows > limits.READINGS:
        raise DataError(f"{name} gives {rows:,} readings, past the limit of {limits.READINGS:,} in memory.")


def check_width(count: int, name: str) -> None:
    if count > limits.COLUMNS:
        raise DataError(
            f"{name} has {count:,} columns, past the limit of {limits.COLUMNS:,}: write one row per reading."
        )


def make_table(
    names: Sequence[str], arrays: Sequence[pa.ChunkedArray], part: Part, separator: str | None = None
) -> Table:
    """Names are trimmed and made distinct. A column with neither a name nor a cell is dropped."""
    check_width(len(names), part.name)
    columns: dict[str, Column] = {}
    for position, (given, cells) in enumerate(zip(names, arrays, strict=True), 1):
        name = unshield(" ".join(given.split()))
        if not name or name.startswith(("Unnamed: ", "__index_level_")):
            if cells.null_count == len(cells):
                continue
            name = f"column {position}"
        name = f"{name} ({position})" if name in columns else name
        columns[name] = Column(name, _in_a_plain_type(cells))
    return Table(columns, (part,), separator)


def _in_a_plain_type(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type) and pa.types.is_string(cells.type.value_type):
        return cells.cast(LABELS)
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if getattr(cells.type, "extension_name", None) == "pandas.period":
        return pa.chunked_array([pd.Series(cells.type.to_pandas_dtype().__from_arrow__(cells)).dt.start_time])
    if pa.types.is_null(cells.type):
        return cells.cast(pa.float64())
    if pa.types.is_decimal(cells.type):  # by way of text, as Arrow's own cast is not to the nearest float
        texts = cells.cast(pa.string())
        numbers = texts.cast(pa.float64())
        fits = (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53
        return numbers if fits else pc.replace_substring_regex(texts, r"\.0*$", "")
    kept = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_timestamp, pa.types.is_date)
    return cells if any(test(cells.type) for test in (*kept, pa.types.is_duration)) else as_text(cells)


def stack_tables(tables: Sequence[Table]) -> Table:
    """One under another, matched by column name. A column that a file lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    names: dict[str, str] = {}
    for table in tables:
        for name in table.columns:  # `MM` and `mm` are two columns only within one table
            names.setdefault(folded(name) if table._folded[folded(name)] == name else f" {name}", name)
    columns = {}
    for name in names.values():
        found = [None if (own := table.find(name)) is None else table[own].cells for table in tables]
        kind = _common_type({cells.type for cells in found if cells is not None})
        chunks: list[pa.Array] = []
        for table, cells in zip(tables, found, strict=True):
            cells = pa.chunked_array([pa.nulls(len(table), kind)]) if cells is None else cells
            chunks += (as_text(cells) if kind == pa.string() else cells.cast(kind, safe=False)).chunks
        columns[name] = Column(name, pa.chunked_array(chunks, kind))
    separator = next((table.separator for table in tables if table.separator is not None), None)
    turned = max((table.turned for table in tables), key=len) if all(table.turned for table in tables) else ()
    return Table(columns, tuple(part for table in tables for part in table.parts), separator, turned)


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    if all(map(pa.types.is_dictionary, kinds)):
        return LABELS  # room for the labels of all files
    if len(kinds) == 1:
        return kinds.pop()
    if all(map(pa.types.is_duration, kinds)):
        return pa.duration("us")
    exact = all(pa.types.is_floating(kind) or pa.types.is_boolean(kind) or kind in SHORT_INTEGERS for kind in kinds)
    return pa.float64() if exact else pa.string()  # as floats, long ids would merge
