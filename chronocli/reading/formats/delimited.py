"""CSV in any usual dialect."""

import csv
import io
import itertools
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from chronocli.errors import DataError, warn
from chronocli.reading.formats.header import FIGURE, TOP_ROWS, find_header
from chronocli.reading.infer.names import matches
from chronocli.reading.table import Part, Table, check_width, make_table
from chronocli.series import limits
from chronocli.text import counted

TOP_BYTES = 2**18
SNIFFED_CHARACTERS = 2**13
BLOCK = 2**23  # a row must fit in one
NULLS = ["", "NaN", "nan", "NULL", "null", "#N/A"]  # not NA, which is also a place
QUOTE_THEM = "a cell that holds the separator must be in quotes"


def read_csv(data: bytes, name: str, wanted: Sequence[str], expected: str | None) -> Table:
    """`data` is UTF-8. The `expected` separator is kept if it brings out the first `wanted` column."""
    csv.field_size_limit(2 * BLOCK)
    lines = _top_lines(data, name)
    separator = expected
    if not (
        separator
        and wanted
        and any(matches(wanted[0], cell) for row, _ in _rows(lines, separator)[:20] for cell in row)
    ):
        separator = _sniff(lines)
    top = _rows(lines, separator)
    rows = [row for row, _ in top]
    check_width(max(map(len, rows)), name)
    header = find_header(rows, wanted)
    skipped = 0 if header is None else top[header][1]
    body = [row for row in rows[0 if header is None else header + 1 :] if any(map(str.strip, row))]
    names = [] if header is None else rows[header]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    if names and width == len(names) + 1 and all(row[-1].strip() for row in body if len(row) == width):
        names = _with_row_names(names, body, name)
    elif names and any(cell.strip() for row in body[:1] if len(row) == width for cell in row[len(names) :]):
        raise DataError(f"{name}: the header has {len(names)} names but rows have {width} cells; {QUOTE_THEM}.")
    width = max(width, len(names) - sum(1 for _ in itertools.takewhile(lambda cell: not cell.strip(), names[::-1])))
    start = len("".join(lines[:skipped]).encode())
    cells = _parse(pa.py_buffer(data)[start:], separator, width, Part(name, 0, skipped + 1))
    part = Part(name, len(cells), skipped + 1)
    _check_cells(cells, separator, part)
    return make_table((names + [""] * width)[:width], cells.columns, part, separator)


def _with_row_names(names: list[str], body: list[list[str]], name: str) -> list[str]:
    """R leaves out the name of the first column. Unquoted decimal commas give the same shape, and are refused."""
    first, last = ([row[at].strip() for row in body] for at in (0, -1))
    split_numbers = all(cell.isdigit() for cell in last) and all(
        row[-2].lstrip(" -").isdigit() for row in body if len(row) > 1
    )
    if len(set(first)) < len(first) or (
        split_numbers and not all(cell.isdigit() or not FIGURE.match(cell) for cell in first)
    ):
        raise DataError(f"{name}: the header has {len(names)} names but rows have one cell more; {QUOTE_THEM}.")
    return ["", *names]


def _top_lines(data: bytes, name: str) -> list[str]:
    size = TOP_BYTES
    while size < min(len(data), BLOCK) and len(data[:size].splitlines()) < 10:
        size *= 4
    lines = data[:size].splitlines(keepends=True)
    lines = (lines if size >= len(data) else lines[:-1])[:TOP_ROWS]
    if not lines:
        raise DataError(f"{name}: the first row is longer than the limit of {BLOCK // 2**20} MiB.")
    return [line.decode() for line in lines]


def _rows(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row's cells, and the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return [(row, reader.line_num) for row in reader]


def _sniff(lines: list[str]) -> str:
    import duckdb  # late: a file with the stored separator does without it

    lower = [line.rstrip("\r\n")[:SNIFFED_CHARACTERS] for line in lines if line.strip()]
    sample = lower[-max(3, min(len(lower) * 2 // 3 + 1, SNIFFED_CHARACTERS // len(lower[-1]))) :] if lower else [""]
    query = "select Delimiter from sniff_csv(?, all_varchar=true, null_padding=true, strict_mode=false)"
    try:
        with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as sniffer:
            path = Path(folder, "top.csv")
            path.write_text("\n".join([*lower[:1], *sample, ""]), encoding="utf-8")
            separator = sniffer.execute(query, [str(path)]).fetchall()[0][0]
    except (duckdb.Error, OSError):
        separator = ","
    spaced = separator not in sample[-1] and len({len(line.split(" ")) for line in [*lower[:1], *sample]}) == 1
    return " " if spaced and " " in sample[-1] and ":" not in sample[-1].split(" ")[-1] else separator


def _parse(body: pa.Buffer, separator: str, width: int, part: Part) -> pa.Table:
    """All cells as text. Short rows are padded."""
    names = [str(position) for position in range(width)]
    uneven: dict[int, list[str | None]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        cells = next(csv.reader(io.StringIO(row.text, newline=""), delimiter=separator, skipinitialspace=True), [])
        uneven[row.number - 1] = [None if cell in NULLS else cell for cell in cells]
        return "skip"

    if not body.size:
        return pa.table({name: pa.array([], pa.string()) for name in names})
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Threads would lose the row numbers.
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=NULLS, strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        cause = (
            f"a row is past the limit of {BLOCK // 2**20} MiB, or a quote is never closed"
            if "straddl" in str(error)
            else error
        )
        raise DataError(f"{part.name} cannot be read as CSV: {cause}") from None
    return _with_uneven_rows(cells, uneven, part) if uneven else cells


def _with_uneven_rows(cells: pa.Table, uneven: dict[int, list[str | None]], part: Part) -> pa.Table:
    width, total = cells.num_columns, len(cells) + len(uneven)
    long = [row for row, found in uneven.items() if any(cell and cell.strip() for cell in found[width:])]
    if long:
        fault = f"{part.where(long[0])} has {len(uneven[long[0]])} cells, not {width}"
        if len(long) > max(1, total // 100):
            raise DataError(f"{fault}; {QUOTE_THEM}.")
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
            line for line in later_lines if line.count(separator) == cells.num_columns - 1 and FIGURE.match(line[:80])
        ]
        if swallowed and 2 * len(swallowed) > len(later_lines):
            raise DataError(f"{part.where(row)}: a quote opens here and takes in the rows below.")
        if longest > limits.CELL_BYTES:
            raise DataError(f"{part.where(row)}: a cell is past the limit of {limits.CELL_BYTES:,} bytes.")
