"""Tables as CSV, JSON and Parquet."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

# A spreadsheet runs text that starts so. Text that already has a guard gets one more, so that it reads back whole.
FORMULA = r"^'*[=+\-@\t\r]"
SIGNED_NUMBER = r"^[+-]\d*[.,]?\d+([eE][+-]?\d+)?$"


def iso_times(times: pd.Series) -> pd.Series:
    """ISO 8601 text, with an offset if the times have one, and fractions of a second only if some time needs them."""
    codes, distinct = pd.factorize(times)  # many series share their times
    wall = distinct.tz_localize(None).as_unit("us")
    unit = "us" if (wall.microsecond % 1000).any() else "ms" if wall.microsecond.any() else "s"
    spelt = np.datetime_as_string(wall.to_numpy(), unit=unit)
    if distinct.tz is not None:
        which, minutes = pd.factorize((wall - distinct.tz_convert(None)) // pd.Timedelta(minutes=1))
        offsets = [f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}" for each in minutes]
        spelt = np.strings.add(spelt, np.array(offsets, str)[which])
    return pd.Series(pd.array(spelt, dtype="str").take(codes, allow_fill=True), index=times.index)


def spelt_out(rows: pd.DataFrame) -> pa.Table:
    """With times as text, and NaN as null."""
    columns = []
    for _, values in rows.items():
        column = pa.array(values, from_pandas=True)
        if pa.types.is_timestamp(column.type):
            column = pa.array(iso_times(column.to_pandas()))
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        columns.append(column.cast(pa.string()) if pa.types.is_temporal(column.type) else column)
    return pa.table(columns, names=[str(name) for name in rows.columns])


def _guarded(text: pa.Array) -> pa.Array:
    runs = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER))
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


WRITERS = {"csv": write_csv, "json": write_json, "jsonl": write_jsonl, "parquet": write_parquet}
