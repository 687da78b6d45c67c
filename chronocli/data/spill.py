"""Rows sorted into a file for each batch, so that Parquet split by time is read once and not once for each batch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from chronocli.data.cells import Column
from chronocli.data.folders import Selection
from chronocli.data.merge import offsets_of
from chronocli.data.schema import Schema
from chronocli.data.table import Part, Table, stack_tables

MOST_PASSES = 2  # over all rows; past that, writing them out once is quicker


@dataclass(frozen=True, eq=False)
class Spill:
    """The rows of one selection: Arrow streams end to end, as the source files may differ in their columns."""

    schema: Schema
    path: Path

    def append(self, cells: pa.Table, source: str) -> None:
        cells = cells.replace_schema_metadata({"source": os.fsencode(source)})
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with self.path.open("ab") as file, pa.ipc.new_stream(file, cells.schema, options=options) as stream:
            stream.write_table(cells)

    def table(self) -> Table:
        tables = []
        with pa.OSFile(os.fsencode(self.path)) as file:
            while file.tell() < file.size():
                cells = pa.ipc.open_stream(file).read_all()
                part = Part(os.fsdecode(cells.schema.metadata[b"source"]), len(cells), None)
                tables.append(Table({name: Column(name, cells[name]) for name in cells.column_names}, (part,)))
        return stack_tables(tables)


def are_interleaved(selections: Sequence[Selection]) -> bool:
    pieces = [piece for selection in selections for piece in selection.pieces]
    return sum(piece.rows for piece in pieces) > MOST_PASSES * sum(piece.rows for piece in set(pieces))


def spill(selections: Sequence[Selection], folder: Path) -> list[Spill]:
    """One pass over the pieces. Each selection's rows keep their order."""
    schema, keys = selections[0].schema, [selection.keys for selection in selections]
    since = np.concatenate([selection.since for selection in selections])
    pieces = sorted({piece for selection in selections for piece in selection.pieces}, key=lambda piece: piece.place)
    owner = np.repeat(np.arange(len(keys)), [len(each) for each in keys])
    spills = [Spill(schema, folder / f"{number}.arrows") for number in range(len(keys))]
    for table, position in Selection(schema, tuple(pieces), pa.concat_arrays(keys), since).scan():
        rows = np.flatnonzero(position >= 0)
        rows = rows[np.argsort(owner[position[rows]], kind="stable")]
        cells = pa.table({name: _plain(column.cells.take(rows)) for name, column in table.columns.items()})
        offsets = offsets_of(owner[position[rows]], len(spills))
        for number in np.flatnonzero(np.diff(offsets)):
            spills[number].append(cells[offsets[number] : offsets[number + 1]], table.parts[0].name)
    return spills


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A dictionary would be written whole with each slice."""
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
