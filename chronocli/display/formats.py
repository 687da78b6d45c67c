"""Tables as CSV, JSON, Parquet and workbooks."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from tempfile import TemporaryDirectory
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pandas.api.types import is_datetime64_dtype

from chronocli.errors import DataError
from chronocli.reading.cells import RUNS_IN_A_SPREADSHEET
from chronocli.series.clock import LocalClock

SIGNED_NUMBER = r"^[+-]\d*[.,]?\d+([eE][+-]?\d+)?$"
EARLIEST_IN_A_SHEET = datetime(1900, 3, 1)
IN_A_CELL = (str, int, float, datetime, type(None))


def spelt_out(rows: pd.DataFrame) -> pa.Table:
    """With NaN as null, and times as ISO 8601 text: dates alone if `rows.attrs["dates_only"]` is set."""
    columns = []
    for _, values in rows.items():
        column = pa.array(values, from_pandas=True)
        if pa.types.is_timestamp(column.type):
            column = _iso_times(pd.DatetimeIndex(values), rows.attrs.get("dates_only", False))
        elif pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        columns.append(column.cast(pa.string()) if pa.types.is_temporal(column.type) else column)
    return pa.table(columns, names=[str(name) for name in rows.columns])


def _iso_times(times: pd.DatetimeIndex, dates_only: bool) -> pa.Array:
    offset = times.tz.utcoffset(None) if times.tz else None
    clock = LocalClock(
        zoned=times.tz is not None,
        dates_only=dates_only,
        zone=getattr(times.tz, "key", None),
        offset=offset // timedelta(microseconds=1) if offset else 0,
    )
    codes, distinct = pd.factorize(times.as_unit("us"))
    return pa.array(clock.texts(distinct.asi8), pa.string()).take(pa.array(codes, mask=codes < 0))


def _guarded(text: pa.Array) -> pa.Array:
    """With a `'` before what a spreadsheet would run. Reading takes it off again."""
    runs = pc.and_not(
        pc.match_substring_regex(text, f"^{RUNS_IN_A_SPREADSHEET}"), pc.match_substring_regex(text, SIGNED_NUMBER)
    )
    return pc.if_else(runs, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def write_csv(parts: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    for number, rows in enumerate(parts):
        table = spelt_out(rows)
        if number == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(_guarded(pa.array(table.column_names)).to_pylist())
            file.write(header.getvalue().encode())
        needs_quotes = False
        for place, column in enumerate(table.columns):
            if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
                table = table.set_column(place, table.column_names[place], _guarded(column))
                needs_quotes |= bool(pc.any(pc.match_substring_regex(column, r'[",;\t\r\n]')).as_py())
        # Arrow quotes either all text or none.
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if needs_quotes else "none")
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table, sink, options)
        file.write(sink.getvalue())


def _json_rows(parts: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for rows in parts:
        for batch in spelt_out(rows).to_batches(10_000):
            yield from (encode(row).encode() for row in batch.to_pylist())


def write_json(parts: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    file.write(b"[")
    file.writelines((b",\n" if number else b"\n") + row for number, row in enumerate(_json_rows(parts)))
    file.write(b"\n]\n")


def write_jsonl(parts: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    file.writelines(row + b"\n" for row in _json_rows(parts))


def write_parquet(parts: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    tables = (pa.Table.from_pandas(rows, preserve_index=False) for rows in parts)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def write_xlsx(parts: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """One sheet, in which text stays text. A workbook has no zones, so times with offsets are text too."""
    import xlsxwriter

    with TemporaryDirectory(prefix="chrono-") as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True, "nan_inf_to_errors": True}
        packed = io.BytesIO()  # so that a full disk is met below, as for any other format
        book = xlsxwriter.Workbook(packed, options)
        sheet, written = book.add_worksheet(), 1
        sheet.add_write_handler(str, lambda _, row, place, text, *style: sheet.write_string(row, place, text, *style))
        sheet.freeze_panes(1, 0)
        for number, rows in enumerate(parts):
            if written + len(rows) > sheet.xls_rowmax or rows.shape[1] > sheet.xls_colmax:
                size = f"{sheet.xls_rowmax - 1:,} rows of {sheet.xls_colmax:,} columns"
                raise DataError(f"A sheet holds {size}. Write .csv or .parquet.")
            columns = [column.to_pylist() for column in spelt_out(rows).columns]
            for place, (name, values) in enumerate(rows.items()):
                style, widest = None, max(len(str(cell)) for cell in [name, *columns[place][:100]])
                if is_datetime64_dtype(values) and not (values < EARLIEST_IN_A_SHEET).any():
                    columns[place] = values.astype(object).where(values.notna(), None).tolist()
                    style = book.add_format(
                        {"num_format": "yyyy-mm-dd" + " hh:mm:ss" * (not rows.attrs.get("dates_only"))}
                    )
                if number == 0:
                    sheet.set_column(place, place, min(widest + 2, 40), style)
            if number == 0:
                sheet.write_row(0, 0, list(map(str, rows.columns)), book.add_format({"bold": True}))
            for row in zip(*columns, strict=True):
                if sheet.write_row(written, 0, [cell if isinstance(cell, IN_A_CELL) else str(cell) for cell in row]):
                    raise DataError(f"A cell holds {sheet.xls_strmax:,} characters. Write .csv or .parquet.")
                written += 1
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:  # no room for its temporary files
            raise OSError(str(error)) from error
    file.write(packed.getbuffer())


WRITERS = {"csv": write_csv, "json": write_json, "jsonl": write_jsonl, "parquet": write_parquet, "xlsx": write_xlsx}
