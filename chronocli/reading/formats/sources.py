"""Paths, folders, standard input and DataFrames as one table."""

import os
import posixpath
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from chronocli.errors import DataError, UsageError, warn
from chronocli.reading.formats.delimited import read_text
from chronocli.reading.formats.folders import files_in
from chronocli.reading.formats.others import read_frame, read_parquet, read_workbook
from chronocli.reading.formats.records import read_json
from chronocli.reading.formats.unpack import ZIP, read_stream, to_utf8, unpack
from chronocli.reading.table import FILE, Table, stack_tables
from chronocli.reading.wide import turn_long

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]

PARQUET = b"PAR1"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(rb'\s*(\{|\[\s*[{\[\]]|[^\r\n]{0,200}\r?\n\{")')  # also below a stray line, to name it
NOT_READ = {
    rb"\s*<(!doctype html|html|table)": "a web page",
    rb"\s*<\?xml": "XML",
    rb"%PDF-": "a PDF",
    rb"SQLite format 3": "an SQLite database",
    rb"ARROW1|FEA1": "a Feather file",
    rb"7z\xc2\xbc|Rar!": "a 7z or RAR archive",
    rb"\0?([^\0]\0){8}": "UTF-16 with no byte-order mark",
}


def as_list(sources: Sources) -> list[Source]:
    return [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)


def read_table(
    sources: Sources,
    wanted: Sequence[str] = (),
    separator: str | None = None,
    *,
    time: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> Table:
    """`wanted` are columns that the caller expects, and `separator` is the one that it expects.

    A wide table is turned long, and its new columns take the names of the `time` and the `targets`.
    """
    tables = []
    for source in as_list(sources):
        if isinstance(source, pd.DataFrame):
            tables.append(turn_long(read_frame(source), wanted, time, targets))
            continue
        folder = str(source) != "-" and os.path.isdir(source)  # noqa: PTH112 - Path.is_dir raises on a name too long
        for path in files_in(Path(source), quiet=False) if folder else [Path(source)]:
            for member, table in _read_file(path, wanted, separator):
                separator, table = table.separator or separator, turn_long(table, wanted, time, targets)
                tables.append(
                    with_path_columns(table, path / member, Path(source), FILE in wanted or folder or bool(member))
                )
    if not tables:
        raise UsageError("No data was given: name a file, a folder, or - for standard input.")
    for empty in [table for table in tables if not table.columns and len(tables) > 1]:
        warn(f"{empty.name} is empty.")
    pa.default_memory_pool().release_unused()  # what turning a large table has freed
    return stack_tables(tables)


def with_path_columns(table: Table, path: Path, folder: Path, by_file: bool) -> Table:
    """Adds what the path says: folders such as `site=north`, and the name of the file."""
    inner = path.relative_to(folder)
    labels = dict(unquote(part).split("=", 1) for part in inner.parts[:-1] if "=" in part)
    if by_file and table.columns:
        labels[FILE] = re.sub(r"(\.[A-Za-z][A-Za-z0-9]*){1,2}$", "", inner.as_posix() if inner.parts else path.name)
    return table.labelled(labels)


def _read_file(path: Path, wanted: Sequence[str], separator: str | None) -> list[tuple[str, Table]]:
    """Its tables. Those of an archive of several files come with their paths in the folder that it holds."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        if str(path) == "-":
            data = read_stream(sys.stdin.buffer, name)
        elif not path.is_file():  # a pipe, whose length is not known
            with path.open("rb") as pipe:
                data = read_stream(pipe, name)
        elif is_parquet(path):
            return [("", read_parquet(path, name))]
        else:
            data = path.read_bytes()
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.") from None
    files = unpack(data, name)
    shared = posixpath.commonpath([posixpath.dirname(member).lstrip("/") for member in files])
    root = re.sub("[^/]*=.*", "", shared)
    is_folder = len(files) > 1 or any("=" in member for member in files)
    return [
        (member.lstrip("/").removeprefix(root).lstrip("/") * is_folder, table)
        for member, content in files.items()
        for table in _read_content(content, f"{name}/{member}" if member else name, wanted, separator)
    ]


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PARQUET)) == PARQUET


def _read_content(data: bytes, name: str, wanted: Sequence[str], separator: str | None) -> list[Table]:
    if data.startswith(PARQUET):
        return [read_parquet(data, name)]
    if data.startswith((ZIP, OLD_WORKBOOK)):
        return read_workbook(data, name, wanted)
    data = to_utf8(data)
    if kind := next((kind for start, kind in NOT_READ.items() if re.match(start, data, re.IGNORECASE)), None):
        raise DataError(f"{name} is {kind}: save the table as CSV in UTF-8, or as Parquet or xlsx.")
    if not data or data.isspace() or JSON_START.match(data):
        return [read_json(data, name)]
    if data[:1000].count(b"\0") > data[:1000].count(b"\n") or len(re.findall(rb"[\1-\6\16-\31]", data[:1000])) > 20:
        raise DataError(f"{name} is not CSV, Parquet, xlsx or JSON.")
    return read_text(data, name, wanted, separator)
