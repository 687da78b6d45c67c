"""Paths, folders, standard input and DataFrames as one table."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from chronocli.errors import DataError, UsageError, warn
from chronocli.reading.cells import Column
from chronocli.reading.formats.delimited import read_csv
from chronocli.reading.formats.others import read_frame, read_json, read_parquet, read_workbook
from chronocli.reading.formats.unpack import ZIP, read_stream, to_utf8, unpack
from chronocli.reading.table import FILE, Table, stack_tables

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]

PARQUET = b"PAR1"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(rb'\s*(\{|\[\s*[{\]]|[^\r\n]{0,200}\r?\n\{")')  # also below a stray line, to name it
DATA_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".jsonl", ".ndjson"}
OTHER_SUFFIXES = {".json", ".txt", ".zip"}  # read only from a folder that holds nothing surer


def as_list(sources: Sources) -> list[Source]:
    return [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)


def files_in(folder: Path) -> list[Path]:
    """The data files of a folder and its subfolders, but for hidden ones."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
    ]
    for suffixes in (DATA_SUFFIXES, OTHER_SUFFIXES):
        if found := [
            path
            for path in files
            if suffixes & {suffix.lower() for suffix in path.suffixes[-2:]} and path.suffix != ".tmp"
        ]:
            return found
    raise DataError(f"{folder} holds no CSV, Parquet, xlsx or JSON Lines file.")


def read_table(sources: Sources, wanted: Sequence[str] = (), separator: str | None = None) -> Table:
    """`wanted` are columns that the caller expects, and `separator` is the one that it expects."""
    tables, by_file = [], FILE in wanted
    for source in as_list(sources):
        if isinstance(source, pd.DataFrame):
            tables.append(read_frame(source))
            continue
        folder = str(source) != "-" and os.path.isdir(source)  # noqa: PTH112 - Path.is_dir raises on a name too long
        for path in files_in(Path(source)) if folder else [Path(source)]:
            for table in _read_file(path, wanted, separator):
                separator = table.separator or separator
                tables.append(with_path_columns(table, path, Path(source), by_file or folder))
    if not tables:
        raise UsageError("No data was given: name a file, a folder, or - for standard input.")
    for empty in [table for table in tables if not table.columns and len(tables) > 1]:
        warn(f"{empty.name} is empty.")
    return stack_tables(tables)


def with_path_columns(table: Table, path: Path, folder: Path, by_file: bool) -> Table:
    """Adds what the path says: folders such as `site=north`, and the name of the file."""
    inner = path.relative_to(folder)
    labels = dict(unquote(part).split("=", 1) for part in inner.parts[:-1] if "=" in part)
    if by_file and table.columns:
        labels[FILE] = re.sub(r"(\.[A-Za-z][A-Za-z0-9]*){1,2}$", "", inner.as_posix() if inner.parts else path.name)
    codes = pa.array(np.zeros(len(table), np.int32)) if labels else None
    added = {
        name: Column(name, pa.chunked_array([pa.DictionaryArray.from_arrays(codes, [label])]))
        for name, label in labels.items()
        if table.find(name) is None
    }
    return replace(table, columns=table.columns | added)


def _read_file(path: Path, wanted: Sequence[str], separator: str | None) -> list[Table]:
    name = "standard input" if str(path) == "-" else str(path)
    try:
        if str(path) == "-":
            data = read_stream(sys.stdin.buffer, name)
        elif not path.is_file():  # a pipe, whose length is not known
            with path.open("rb") as pipe:
                data = read_stream(pipe, name)
        elif is_parquet(path):
            return [read_parquet(path, name)]
        else:
            data = path.read_bytes()
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.") from None
    return [_read_content(content, inner, wanted, separator) for inner, content in unpack(data, name)]


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PARQUET)) == PARQUET


def _read_content(data: bytes, name: str, wanted: Sequence[str], separator: str | None) -> Table:
    if data.startswith(PARQUET):
        return read_parquet(data, name)
    if data.startswith((ZIP, OLD_WORKBOOK)):
        return read_workbook(data, name, wanted)
    data = to_utf8(data, name)
    if not data or data.isspace() or JSON_START.match(data):
        return read_json(data, name)
    if b"\0\0" in data[:1000] and data[:1000].count(b"\n") < 2:
        raise DataError(f"{name} is not CSV, Parquet, xlsx or JSON Lines.")
    return read_csv(data, name, wanted, separator)
