"""Parquet, workbooks, JSON Lines and DataFrames as tables."""

import datetime
import io
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from chronocli.errors import DataError, note
from chronocli.reading.formats.header import TOP_ROWS, find_header
from chronocli.reading.infer.names import matches
from chronocli.reading.table import Part, Table, check_width, make_table
from chronocli.series import limits
from chronocli.text import listed

RECORDS_AT_ONCE = 50_000


def check_length(rows: int, name: str) -> None:
    if rows > limits.READINGS:
        raise DataError(f"{name} gives {rows:,} readings, past the limit of {limits.READINGS:,} in memory.")


def open_parquet(source: Path | bytes, name: str, labels: Sequence[str] = ()) -> Any:
    """Text in the `labels` columns is read as dictionaries, which is quicker for ids."""
    import pyarrow.parquet as pq

    try:
        return pq.ParquetFile(
            pa.BufferReader(source) if isinstance(source, bytes) else source, read_dictionary=labels or None
        )
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{name} cannot be read as Parquet: {error}") from None


def read_parquet(source: Path | bytes, name: str) -> Table:
    with open_parquet(source, name) as file:
        check_width(file.metadata.num_columns, name)
        check_length(file.metadata.num_rows, name)
        try:
            cells = file.read(use_threads=file.metadata.num_rows > 1_000_000)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{name} cannot be read as Parquet: {error}") from None
    return make_table(cells.column_names, cells.columns, Part(name, len(cells)))


def read_frame(frame: pd.DataFrame) -> Table:
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) or any(frame.index.names):
        unique = [name not in frame for name in frame.index.names]
        frame = frame.reset_index(names=[name or "" for name in frame.index.names]) if all(unique) else frame
    arrays = []
    for _, column in frame.items():
        column = column.dt.start_time if isinstance(column.dtype, pd.PeriodDtype) else column
        try:
            arrays.append(pa.chunked_array(pa.array(column)) if len(column) else pa.chunked_array([], pa.string()))
        except pa.ArrowException:  # cells of several types
            arrays.append(pa.chunked_array(pa.array(column.astype("str"))))
    return make_table([str(name) for name in frame.columns], arrays, Part("the DataFrame", len(frame)))


def read_workbook(data: bytes, name: str, wanted: Sequence[str]) -> Table:
    """The first sheet that has the wanted columns, else the longest."""
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {title: _rows_of(book, title, name) for title in book.sheet_names}
    except python_calamine.CalamineError as error:
        raise DataError(f"{name} cannot be read as a workbook: {error}") from None
    sheets = {title: rows for title, rows in sheets.items() if rows}
    if not sheets:
        raise DataError(f"{name} is empty.")

    def rank(title: str) -> tuple[int, int]:
        top = [str(cell) for row in sheets[title][:20] for cell in row]
        return sum(any(matches(pattern, cell) for cell in top) for pattern in wanted[:20]), len(sheets[title])

    title = max(sheets, key=rank)
    if len(sheets) > 1:
        note(f"{name} has {len(sheets)} sheets; read {title}.")
    rows = [[_cell_text(cell) for cell in row] for row in sheets[title]]
    header = find_header(rows[:TOP_ROWS], wanted)
    start = 0 if header is None else header + 1
    names = [""] * len(rows[0]) if header is None else rows[header]
    arrays = [pa.chunked_array([[row[at] or None for row in rows[start:]]], pa.string()) for at in range(len(names))]
    return make_table(names, arrays, Part(name, len(rows) - start, start + 1), "")


def _rows_of(book: Any, title: str, name: str) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    if rows * columns > limits.SHEET_CELLS:
        raise DataError(
            f"{name}: the sheet {listed([title])} reaches row {rows:,} and column {columns:,}, past the limit of "
            f"{limits.SHEET_CELLS:,} cells. Clear any stray cell far from the table, or save the table as CSV."
        )
    return sheet.to_python(skip_empty_area=False)


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = f"{cell:.17g}" if cell.is_integer() else repr(cell)
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # so that 1.234 is never a thousand
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)


def read_json(data: bytes, name: str) -> Table:
    """JSON Lines, or one list of records. Numbers stay as they are written."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    row = 0

    def records() -> Any:
        nonlocal row
        if data.lstrip().startswith(b"["):
            yield from decode(data.decode())
            return
        for row, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"), 1):  # noqa: B007
            yield decode(line) if line.strip() else {}

    blocks, stream = [], records()
    try:
        while block := [_flat(record) for record in itertools.islice(stream, RECORDS_AT_ONCE)]:
            names = dict.fromkeys(key for record in block for key in record)
            check_width(len(names), name)
            blocks.append(
                pa.table({key: pa.array([record.get(key) for record in block], pa.string()) for key in names})
            )
    except (ValueError, AttributeError, RecursionError):
        raise DataError(f"{name}, row {max(row, 1)} is not a JSON object: write one object on each line.") from None
    cells = pa.concat_tables(blocks, promote_options="default") if blocks else pa.table({})
    return make_table(cells.column_names, cells.columns, Part(name, len(cells)))


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str | None]:
    flat: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = None if value is None else str(value)
    return flat
