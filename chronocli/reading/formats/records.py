"""JSON as a table: one record on each line, or a document with the records somewhere inside."""

import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from chronocli.errors import DataError
from chronocli.reading.infer.names import is_time_name
from chronocli.reading.table import Part, Table, check_width, make_table

RECORDS_AT_ONCE = 50_000
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)  # numbers stay as they are written
STAMP = re.compile(r"\d{10}(\d{3}){0,3}(\.\d+)?$|\d{4}-\d\d")

Row = dict[str, Any]


def read_json(data: bytes, name: str) -> Table:
    blocks, rows = [], (row for record in _records(data, name) for row in _rows(record))
    try:
        while block := list(itertools.islice(rows, RECORDS_AT_ONCE)):
            names = dict.fromkeys(key for row in block for key in row)
            check_width(len(names), name)
            blocks.append(
                pa.table({key: pa.array([_text(row.get(key)) for row in block], pa.string()) for key in names})
            )
    except (RecursionError, UnicodeEncodeError):
        raise DataError(f"{name} is JSON that is nested too deeply, or holds broken characters.") from None
    cells = pa.concat_tables(blocks, promote_options="default") if blocks else pa.table({})
    return make_table(cells.column_names, cells.columns, Part(name, len(cells)))


def _text(cell: Any) -> str | None:
    return None if cell is None else str(cell)


def _records(data: bytes, name: str) -> Iterator[Row]:
    """One object is a wrapper, whatever else it holds, if there are rows inside it."""
    row = 0
    try:
        if not re.match(rb"\s*(\[|\{(?![^\n]*\}\s*\n\s*\S))", data):
            for row, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"), 1):  # noqa: B007
                yield _flat(DECODER.decode(line)) if line.strip() else {}
            return
        document = DECODER.decode(data.decode())
        outer = _flat(document) if isinstance(document, dict) else {"": document}
        rows = _unnested(outer, wrapper=True)
        yield from [outer] if rows is None else rows
    except (ValueError, AttributeError) as error:
        if not row:
            raise DataError(f"{name} is not valid JSON, and may be cut short: {error}.") from None
        raise DataError(f"{name}, row {row} is not a JSON object: write one object on each line.") from None


def _flat(record: Row, prefix: str = "") -> Row:
    flat: Row = {}
    for key, value in record.items():
        if isinstance(value, dict) and value and all(map(STAMP.match, value)):  # readings under their times
            flat[prefix + key] = [
                {"time": time, **(cell if isinstance(cell, dict) else {"value": cell})} for time, cell in value.items()
            ]
        elif isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _rows(record: Row) -> Iterator[Row]:
    """A record with no time of its own stands for the rows in its list, each with the record's labels."""
    nested = list in map(type, record.values())
    dated = nested and any(is_time_name(key) and isinstance(cell, str) for key, cell in record.items())
    inner = _unnested(record, wrapper=False) if nested and not dated else None
    if inner is None:
        yield record
    else:
        yield from (row for each in inner for row in _rows(each))


def _unnested(record: Row, wrapper: bool) -> list[Row] | None:
    """The rows of its lists: records, pairs of a time and a value, rows under a list of names, or whole columns."""
    lists = {key: cells for key, cells in record.items() if isinstance(cells, list)}
    if not any(lists.values()):
        return [] if lists else None
    key = max(lists, key=lambda key: (bool(lists[key]) and isinstance(lists[key][0], dict | list), len(lists[key])))
    cells = lists[key]
    if all(isinstance(cell, dict) for cell in cells):
        rows = [_flat(cell) for cell in cells]
    elif all(isinstance(cell, list) for cell in cells):
        names = next((own for each, own in lists.items() if _last(each) in ("columns", "fields", "names")), None)
        if not names and len(cells[0]) == 2:
            names = ["value", "time"] if STAMP.match(str(cells[0][1])) and not STAMP.match(str(cells[0][0])) else None
            names = names or ["time", "value"]
        names = names or [f"column {at}" for at in range(1, max(map(len, cells)) + 1)]
        rows = [dict(zip(map(str, names), cell, strict=False)) for cell in cells]
    elif wrapper and (inner := [cell for cell in cells if isinstance(cell, list)]):  # notes, then the records
        return _unnested({key: max(inner, key=len)}, wrapper)
    else:
        columns = {_last(each): own for each, own in lists.items() if len(own) == len(cells)}
        if len(columns) < 2:
            return None
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    labels = {} if wrapper else {_last(each): cell for each, cell in record.items() if each not in lists}
    return [labels | row for row in rows]


def _last(key: str) -> str:
    return key.rpartition(".")[2]
