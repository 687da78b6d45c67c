"""A file's cells under their column names, before any has a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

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
        for column in self.columns.values():
            if column.name != FILE:
                filled |= np.asarray(Column(column.name, take_rows(column.cells, rows)).labels != "")
        return filled

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: column.cells.to_pandas() for name, column in self.columns.items()})


FILE = "file"  # the column that tells the files of a folder apart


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
        return cells.cast(pa.dictionary(pa.int32(), pa.string()))  # room for the labels of other files
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_decimal(cells.type) or pa.types.is_null(cells.type):
        return cells.cast(pa.float64())
    if pa.types.is_duration(cells.type):
        return pa.chunked_array([cells.to_pandas().dt.total_seconds()])
    kept = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_timestamp, pa.types.is_date)
    return cells if any(test(cells.type) for test in kept) else as_text(cells)


def stack_tables(tables: Sequence[Table]) -> Table:
    """One under another, matched by column name. A column that a file lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    names: dict[str, str] = {}
    for table in tables:
        for name in table.columns:
            names.setdefault(folded(name), name)
    columns = {}
    for name in names.values():
        found = [None if (own := table.find(name)) is None else table[own] for table in tables]
        given = [column for column in found if column is not None]
        kinds = {column.cells.type for column in given}
        kind = kinds.pop() if len(kinds) == 1 else pa.string() if any(each.is_text for each in given) else pa.float64()
        chunks: list[pa.Array] = []
        for table, column in zip(tables, found, strict=True):
            chunks += [pa.nulls(len(table), kind)] if column is None else column.cells.cast(kind, safe=False).chunks
        columns[name] = Column(name, pa.chunked_array(chunks, kind))
    separator = next((table.separator for table in tables if table.separator is not None), None)
    return Table(columns, tuple(part for table in tables for part in table.parts), separator)
