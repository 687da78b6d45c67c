"""CSV in any usual dialect."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from chronocli.errors import DataError, note, warn
from chronocli.reading.formats.aligned import with_tabs
from chronocli.reading.formats.header import count_wanted, is_figure, trimmed, usual_width
from chronocli.reading.formats.sections import ROW_BYTES, Section, find_sections, split_rows, top_lines
from chronocli.reading.infer.names import is_time_name
from chronocli.reading.table import TITLE, Part, Table, check_length, make_table
from chronocli.series import limits
from chronocli.text import counted, listed

SNIFFED_CHARACTERS = 2**13
LONG_PREAMBLE = re.compile(rb"(?:(?:#.*|\r?)\n(?=(?:(?:#.*|\r?)\n){10}))++")  # comments, but for the last ten
NULLS = ["", "NaN", "nan", "NULL", "null", "#N/A"]  # not NA, which is also a place
QUOTE_THEM = "a cell that holds the separator must be in quotes"


def read_text(data: bytes, name: str, wanted: Sequence[str], expected: str | None) -> list[Table]:
    """`data` is UTF-8. The `expected` separator is kept if it brings out a `wanted` column."""
    if data.count(b"\r", 0, ROW_BYTES // 64) > data.count(b"\n", 0, ROW_BYTES // 64) + 1:
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    line = 1
    if preamble := LONG_PREAMBLE.match(data):
        data, line = data[preamble.end() :], 1 + preamble[0].count(b"\n")
    lines = top_lines(data, name)
    kept = expected not in (None, " ") and any(
        count_wanted(row, wanted) for row in split_rows(lines[:20], expected or ",")[0] if len(row) > 1
    )
    if separator := expected if kept else _sniff(lines):
        return read_tables(data, name, wanted, separator, line)
    return [
        replace(table, separator=" ") for table in read_tables(with_tabs(data, lines, wanted), name, wanted, "\t", line)
    ]


def _sniff(lines: list[str]) -> str:
    """The separator, among the marks that the rows under any title hold. Empty if there is none."""
    import clevercsv  # late: a file with the stored separator does without it

    lines = [line[: 8 * SNIFFED_CHARACTERS] for line in lines if line.strip()] or [" "]
    figures = [line for line in lines if re.match(r"(?!#)\D*\d", line)] or lines
    lower = figures[len(figures) // 2 :]
    marks = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lower) >= len(lower)]
    if all(re.search(r"[^,;|]\t[^,;|]", line) for line in lower):  # unlike a comma, a tab is not found within a cell
        marks = ["\t"]
    sample = [line for line in lines if any(mark in line for mark in marks) and (line[0] != "#" or line in lower)]
    sample = sample[: max(3, min(40, SNIFFED_CHARACTERS // len(lower[-1])))]
    dialect = clevercsv.Detector().detect("".join(sample).replace("\0", ""), delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter else ""


def read_tables(data: bytes, name: str, wanted: Sequence[str], separator: str, line: int = 1) -> list[Table]:
    """The table that holds the readings, in as many parts as it has headers."""
    sections, tables, seen = find_sections(data, name, wanted, separator), [], 0
    titled = TITLE in wanted or len({section.header.title for section in sections}) > 1
    for section in sections:
        line, seen = line + data.count(b"\n", seen, section.start), section.start
        table = _read_section(data, section, separator, Part(name, 0, line), wanted)
        tables.append(table.labelled({TITLE: section.header.title} if titled else {}))
    return tables


def _read_section(data: bytes, section: Section, separator: str, part: Part, wanted: Sequence[str]) -> Table:
    names, body = section.header.names, [row for row in section.top if any(map(str.strip, row))]
    width = usual_width(body) or len(names)
    if names and width == len(names) + 1 and all(row[-1].strip() for row in body if len(row) == width):
        names = _with_row_names(names, body, part.name)
    elif names and any(cell.strip() for row in body[:1] if len(row) == width for cell in row[len(names) :]):
        raise DataError(
            f"{part.where(0)} has {width} cells, but the header has {len(names)} names; name every column, "
            f"and note that {QUOTE_THEM}."
        )
    if 2 * sum(is_figure(each.strip()) for each in names) > width:  # a wide table, whose every cell is a reading
        check_length(data.count(b"\n", section.start, section.stop) * (width - 1), part.name)
    names = (names + [""] * width)[: max(width, len(trimmed(names)))]
    cells = _parse(pa.py_buffer(data)[section.start : section.stop], separator, width, len(names), part)
    part = replace(part, rows=len(cells))
    _check_cells(cells, separator, part)
    own = _own_columns(names, cells, wanted, part.name)
    return make_table(names[own], cells.columns[own], part, separator)


def _own_columns(names: list[str], cells: pa.Table, wanted: Sequence[str], name: str) -> slice:
    """Of tables side by side, each with a time and an empty column between them, the one that fits best."""
    gaps = [at for at, each in enumerate(names) if not each.strip() and cells[at].null_count == len(cells)]
    sides = [slice(left + 1, right) for left, right in pairwise([-1, *gaps, len(names)]) if right - left > 1]
    if len(sides) < 2 or not all(len(names[side]) > 1 and any(map(is_time_name, names[side])) for side in sides):
        return slice(None)

    def rank(side: slice) -> tuple[int, int]:
        return count_wanted(names[side], wanted), -cells[side.start].null_count

    own = max(sides, key=rank)
    note(f"{name} has {len(sides)} tables side by side; read that of {listed(names[own], 4)}.")
    return own


def _with_row_names(names: list[str], body: list[list[str]], name: str) -> list[str]:
    """R leaves out the name of the first column. Unquoted decimal commas give the same shape, and are refused."""
    first, last = ([row[at].strip() for row in body] for at in (0, -1))
    split_numbers = all(cell.isdigit() for cell in last) and all(
        row[-2].lstrip(" -").isdigit() for row in body if len(row) > 1
    )
    if len(set(first)) < len(first) or (
        split_numbers and not all(cell.isdigit() or not is_figure(cell) for cell in first)
    ):
        raise DataError(f"{name}: the header has {len(names)} names but rows have one cell more; {QUOTE_THEM}.")
    return ["", *names]


def _parse(body: pa.Buffer, separator: str, usual: int, width: int, part: Part) -> pa.Table:
    """All cells as text. Rows of the `usual` length are the quickest to read, and all are padded to `width`."""
    names = [str(position) for position in range(width)]
    uneven: dict[int, list[str | None]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        cells = next(csv.reader(io.StringIO(row.text, newline=""), delimiter=separator, skipinitialspace=True), [])
        uneven[row.number - 1] = [None if cell in NULLS else cell for cell in cells]
        return "skip"

    if not body.size or not width:
        return pa.table({name: pa.array([], pa.string()) for name in names})
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Threads would lose the row numbers.
            pyarrow.csv.ReadOptions(column_names=names[:usual], block_size=ROW_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names[:usual], pa.string()), null_values=NULLS, strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        cause = (
            f"a row is past the limit of {ROW_BYTES // 2**20} MiB, or a quote is never closed"
            if "straddl" in str(error)
            else error
        )
        raise DataError(f"{part.name} cannot be read as CSV: {cause}") from None
    cells = pa.table([*cells.columns, *[pa.nulls(len(cells), pa.string())] * (width - usual)], names)
    return _with_uneven_rows(cells, uneven, part) if uneven else cells


def _with_uneven_rows(cells: pa.Table, uneven: dict[int, list[str | None]], part: Part) -> pa.Table:
    width, total = cells.num_columns, len(cells) + len(uneven)
    long = [row for row, found in uneven.items() if any(cell and cell.strip() for cell in found[width:])]
    if long:
        fault = f"{part.where(long[0])} has {len(uneven[long[0]])} cells, not {width}"
        if len(long) > max(1, total // 100):
            raise DataError(f"{fault}; {QUOTE_THEM}, and another table needs an empty row above its header.")
        warn(f"{fault}: left out {counted(len(long), 'such row')}.")
        uneven |= {row: [] for row in long}
    padded = zip(*([*found, *[None] * width][:width] for found in uneven.values()), strict=True)
    extra = pa.table([pa.array(column, pa.string()) for column in padded], schema=cells.schema)
    before = np.array(list(uneven)) - np.arange(len(uneven))
    both = pa.concat_tables([cells, extra])
    return (
        both
        if before[0] == len(cells)
        else both.take(np.insert(np.arange(len(cells)), before, np.arange(len(cells), total)))
    )


def _check_cells(cells: pa.Table, separator: str, part: Part) -> None:
    for column in cells.columns:
        lengths = pc.binary_length(column)
        longest = pc.max(lengths).as_py() or 0
        if longest < 2 * cells.num_columns:
            continue
        row = pc.index(lengths, longest).as_py()
        later_lines = column[row].as_py().splitlines()[1:]
        swallowed = [
            line for line in later_lines if line.count(separator) == cells.num_columns - 1 and is_figure(line[:80])
        ]
        if swallowed and 2 * len(swallowed) > len(later_lines):
            raise DataError(f"{part.where(row)}: a quote opens here and takes in the rows below.")
        if longest > limits.CELL_BYTES:
            raise DataError(f"{part.where(row)}: a cell is past the limit of {limits.CELL_BYTES:,} bytes.")
