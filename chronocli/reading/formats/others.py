"""Parquet, workbooks and DataFrames as tables."""

import csv
import datetime
import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from chronocli.errors import DataError, note
from chronocli.reading.formats.delimited import read_tables
from chronocli.reading.formats.header import count_wanted
from chronocli.reading.table import Part, Table, check_length, check_width, make_table
from chronocli.series import limits
from chronocli.text import listed


def open_parquet(source: Path | bytes, name: str, labels: Sequence[str] = ()) -> Any:
    """Text in the `labels` columns is read as dictionaries, which is quicker for ids."""
    import pyarrow.parquet as pq

    pa.array(pd.array([], "period[D]"))  # pandas then tells Arrow of its periods, which else come as bare counts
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
        try:
            arrays.append(pa.chunked_array(pa.array(column)) if len(column) else pa.chunked_array([], pa.string()))
        except (pa.ArrowException, OverflowError):  # cells of several types, or ids of many digits
            arrays.append(pa.chunked_array(pa.array(column.astype("str"))))
    return make_table([str(name) for name in frame.columns], arrays, Part("the DataFrame", len(frame)))


def read_workbook(data: bytes, name: str, wanted: Sequence[str]) -> list[Table]:
    """The visible sheet that has the wanted columns, else the longest."""
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = python_calamine.SheetVisibleEnum.Visible
        hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != visible]
        titles = [title for title in book.sheet_names if title not in hidden]
        merges = b"opendocument" not in data[:100]  # those of ODS cannot be loaded
        sheets = {title: rows for title in titles if (rows := _rows_of(book, title, name, merges))}
    except python_calamine.CalamineError as error:
        raise DataError(f"{name} cannot be read as a workbook: {error}") from None
    if not sheets:
        raise DataError(f"{name} is empty" + f", but for the hidden sheets {listed(hidden, 5)}" * bool(hidden) + ".")

    def rank(title: str) -> tuple[int, int]:
        top = [str(cell) for row in sheets[title][:20] for cell in row]
        return count_wanted(top, wanted), len(sheets[title])

    title = max(sheets, key=rank)
    if others := [f"{each} (hidden)" if each in hidden else each for each in [*sheets, *hidden] if each != title]:
        note(f"{name}: read the sheet {listed([title])}, and not {listed(others, 5)}.")
    csv.writer(text := io.StringIO()).writerows(map(_cell_text, row) for row in sheets[title])
    return [replace(table, separator="") for table in read_tables(text.getvalue().encode(), name, wanted, ",")]


def _rows_of(book: Any, title: str, name: str, merges: bool) -> list[list[Any]]:
    """A merged cell holds for all its rows."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
    height, width = (last + 1 for last in sheet.end or (0, 0))
    if height * width > limits.SHEET_CELLS:
        raise DataError(
            f"{name}: the sheet {listed([title])} reaches row {height:,} and column {width:,}, past the limit of "
            f"{limits.SHEET_CELLS:,} cells. Clear any stray cell far from the table, or save the table as CSV."
        )
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if left < width else ():
            row[left] = rows[top][left]
    for at, column in enumerate(zip(*rows, strict=True)):
        if any(isinstance(cell, datetime.time) for cell in column):  # then 24:00 and later come as days of 1900
            for row, cell in zip(rows, column, strict=True):
                if isinstance(cell, datetime.date) and cell.year == 1900:
                    row[at] = pd.Timestamp(cell) - pd.Timestamp("1899-12-31")
    return rows


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = f"{cell:.17g}" if cell.is_integer() else repr(cell)
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # so that 1.234 is never a thousand
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return " ".join(str(cell).splitlines())
