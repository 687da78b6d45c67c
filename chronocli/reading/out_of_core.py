"""Parquet files too large for memory: a sample of their series, or all of them in batches."""

import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.errors import DataError
from chronocli.reading.cells import Column
from chronocli.reading.dates import NO_TIME
from chronocli.reading.formats.folders import files_in
from chronocli.reading.formats.others import open_parquet
from chronocli.reading.formats.sources import Sources, as_list, is_parquet, read_table, with_path_columns
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import Part, Table, make_table, stack_tables
from chronocli.series import limits
from chronocli.series.merge import offsets_of
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER
from chronocli.settings import ReadSettings

CELLS_AT_ONCE = 4_000_000
PROBED_PIECES, PROBED_CELLS = 8, 200_000
MARK_EVERY = 997  # rows between the times that a survey notes; a prime, so that it falls on every series in turn
FEWEST_SAMPLED = 20  # series, even if each must be cut to its latest rows


@dataclass(frozen=True)
class Piece:
    """A row group of a Parquet file."""

    place: int  # among all pieces
    path: Path
    source: Path  # the folder that was named, or the file itself
    group: int
    rows: int
    width: int

    def tables(self, names: Sequence[str] | None, ids: Sequence[str], cells: int = CELLS_AT_ONCE) -> Iterator[Table]:
        """Its rows, a bounded number at a time. `names` None is every column."""
        name = str(self.path)
        with open_parquet(self.path, name) as file:
            own = make_table(file.schema_arrow.names, [pa.chunked_array([[0]])] * len(file.schema_arrow), Part(name, 1))
            written = dict(zip(own.columns, file.schema_arrow.names, strict=True))
            columns = [written[found] for each in names or own.columns if (found := own.find(each))]
            labels = [written[found] for each in ids if (found := own.find(each))]
        with open_parquet(self.path, name, labels) as file:
            try:
                for block in file.iter_batches(max(cells // max(len(columns), 1), 1), [self.group], columns, False):
                    arrays = [pa.chunked_array([array]) for array in block.columns]
                    table = make_table(block.schema.names, arrays, Part(name, len(block), None))
                    yield with_path_columns(table, self.path, self.source, self.path != self.source)
            except (pa.ArrowException, OSError) as error:
                raise DataError(f"{name} cannot be read as Parquet: {error}") from None


def large_pieces(sources: Sources) -> list[Piece]:
    """The row groups of the sources if all are Parquet, and too large to read at once. Otherwise none."""
    pieces: list[Piece] = []
    for source in as_list(sources):
        if isinstance(source, pd.DataFrame):
            return []
        source = Path(source)
        try:
            paths = files_in(source) if source.is_dir() else [source]
            if not all(path.is_file() and is_parquet(path) for path in paths):
                return []
        except OSError:
            return []  # reading it names the cause
        for path in paths:
            with open_parquet(path, str(path)) as file:
                sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
                width = file.metadata.num_columns
            for group, rows in enumerate(sizes):
                if rows:
                    pieces.append(Piece(len(pieces), path.absolute(), source.absolute(), group, rows, width))
    return pieces if sum(piece.rows * max(piece.width, 3) for piece in pieces) > limits.WHOLE_CELLS else []


def _row_keys(sheet: Sheet) -> tuple[np.ndarray, pa.Array]:
    """Each row's series, and each series' ids as one text."""
    series, keys = sheet.series(sheet.schema.ids)
    texts = [pa.chunked_array(pa.array(keys[name])).combine_chunks().cast(pa.string()) for name in keys]
    return series, pc.binary_join_element_wise(*texts, "\0") if texts else pa.array([""])


@dataclass(frozen=True, eq=False)
class Selection:
    """Some whole series, and where their rows are. It can be sent to a worker that sees the same files."""

    schema: Schema
    pieces: tuple[Piece, ...]
    keys: pa.Array
    since: np.ndarray  # (series,) a series too long for memory is read from this time on

    def scan(self, every_column: bool = False) -> Iterator[tuple[Table, np.ndarray]]:
        """The pieces' rows, each with its series' position in `keys`, or -1 if it is not selected."""
        for piece in self.pieces:
            for table in piece.tables(None if every_column else self.schema.source_names, self.schema.ids):
                sheet = Sheet(table, self.schema)
                series, keys = _row_keys(sheet)
                position = pc.index_in(keys, self.keys).fill_null(-1).to_numpy()[series]
                if (self.since != NO_TIME).any():
                    position[sheet.times[0] < self.since[position]] = -1
                yield table, position

    def table(self, every_column: bool = False) -> Table:
        tables = []
        for table, position in self.scan(every_column):
            kept = pa.array(position >= 0)
            columns = {name: Column(name, column.cells.filter(kept)) for name, column in table.columns.items()}
            tables.append(Table(columns, (replace(table.parts[0], rows=kept.true_count),)))
        return stack_tables(tables)


class Survey:
    """One pass over the pieces: the series, in order, with their sizes and places."""

    def __init__(self, pieces: Sequence[Piece], schema: Schema) -> None:
        self.pieces, self.schema, self.latest = pieces, schema, NEVER
        keys, counts, self.members, marks = pa.array([], pa.string()), np.zeros(0, np.int64), [], []
        for piece in pieces:
            members = []
            for table in piece.tables([*schema.time.columns, *schema.ids, *schema.targets], schema.ids):
                sheet = Sheet(table, schema)
                series, own = _row_keys(sheet)
                keys = pa.concat_arrays([keys, own.filter(pc.invert(pc.is_in(own, keys)))])
                members.append(position := pc.index_in(own, keys).to_numpy())
                counts = np.pad(counts, (0, len(keys) - len(counts)))
                counts[position] += np.bincount(series, minlength=len(own))
                marks.append(np.stack([position[series[::MARK_EVERY]], sheet.times[0][::MARK_EVERY]]))
                self.latest = max(self.latest, _latest_reading(sheet))
            self.members.append(np.unique(np.concatenate(members)))
        self.keys, self.counts, self.marks = keys, counts, np.concatenate(marks, axis=1)
        self.order = pc.sort_indices(keys).to_numpy().astype(np.int64)

    def select(self, series: np.ndarray, longest: int) -> Selection:
        """These series, each cut to about its latest `longest` rows."""
        since, chosen = np.full(len(series), NO_TIME), np.zeros(len(self.keys), bool)
        for at in np.flatnonzero(self.counts[series] > longest):
            if len(times := self.marks[1, self.marks[0] == series[at]]):
                since[at] = np.quantile(times, 1 - longest / self.counts[series[at]], method="lower")
        chosen[series] = True
        pieces = tuple(piece for piece, held in zip(self.pieces, self.members, strict=True) if chosen[held].any())
        return Selection(self.schema, pieces, self.keys.take(series), since)

    def batches(self) -> list[Selection]:
        most = _rows_within(limits.BATCH_CELLS, len(self.schema.source_names))
        ends, batches, start = np.cumsum(np.minimum(self.counts[self.order], most)), [], 0
        while start < len(ends):
            stop = int(np.searchsorted(ends, (ends[start - 1] if start else 0) + most, "right"))
            batches.append(self.select(self.order[start:stop], most))
            start = stop
        return batches

    def sample(self) -> Selection:
        most = _rows_within(limits.BATCH_CELLS, self.pieces[0].width)
        longest = most // min(len(self.keys), FEWEST_SAMPLED)
        shuffled = np.random.default_rng(0).permutation(self.order)
        return self.select(shuffled[np.cumsum(np.minimum(self.counts[shuffled], longest)) <= most], longest)


def _rows_within(cells: int, width: int) -> int:
    return max(cells // max(width, 3), FEWEST_SAMPLED)


def _latest_reading(sheet: Sheet) -> int:
    read = np.zeros(len(sheet.table), bool) | (sheet.schema.settings.combine == "count" or not sheet.schema.targets)
    for name in sheet.schema.targets:
        if found := sheet.table.find(name):
            read |= ~np.isnan(sheet.table[found].numbers(missing=sheet.schema.settings.missing)[0])
    return int(sheet.times[0].max(initial=NEVER, where=read))


def probe_schema(pieces: Sequence[Piece], settings: ReadSettings, need_target: bool) -> Schema:
    """The time and the ids, from the first rows of a few pieces."""
    from chronocli.reading.infer.schema import choose_schema  # late: `predict` does without it
    from chronocli.reading.side_files import for_main_table

    probed = pieces[:: -(-len(pieces) // PROBED_PIECES)]
    table = stack_tables([next(piece.tables(None, settings.id, PROBED_CELLS)) for piece in probed])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # reading the sample says it all again
        settings = for_main_table(settings, table, [read_table(source) for source in settings.join])
        return choose_schema(table, settings, need_target=need_target, channels=False, label=None).schema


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
