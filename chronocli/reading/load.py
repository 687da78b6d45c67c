"""Reading files: for the first time, or again with the choices that were stored."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from chronocli.errors import DataError, UsageError, note
from chronocli.reading.access import readers_of
from chronocli.reading.build import build_readings, build_rows, settle_repeats
from chronocli.reading.formats.sources import Sources, as_list, read_table
from chronocli.reading.infer.ambiguity import check_absent_periods, check_last_period
from chronocli.reading.infer.checks import check_date_order, check_id_spellings, find_event_id
from chronocli.reading.infer.sentinels import choose_sentinels
from chronocli.reading.marks import has_decimal_comma
from chronocli.reading.out_of_core import Selection, Spill, Survey, are_interleaved, large_pieces, probe_schema, spill
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import Table
from chronocli.series.groups import HUB_ROWS, HUBS, lots
from chronocli.series.merge import readings_of, with_side_columns
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import some_series, typical_spacing
from chronocli.series.spans import DAY
from chronocli.settings import ReadSettings
from chronocli.text import listed


@dataclass(frozen=True, eq=False)
class Loaded:
    readings: Readings
    schema: Schema
    source: Table
    findings: Counter[str]  # how many rows were left out or merged, and why

    @cached_property
    def table(self) -> pd.DataFrame:
        """The cells as they were written."""
        return self.source.to_frame()


def read_readings(sources: Sources, settings: ReadSettings, *, need_target: bool = True) -> tuple[Readings, Schema]:
    """Unless a target is needed, the likeliest column stands in for a missing one."""
    loaded = read_some(sources, settings, need_target=need_target)
    readings, schema, name = loaded.readings, loaded.schema, loaded.source.name
    del loaded
    pa.default_memory_pool().release_unused()  # Arrow keeps the cells' memory, which NumPy cannot use
    check_last_period(readings, schema, name)
    check_absent_periods(readings, schema, name)
    return readings, schema


def read_some(sources: Sources, settings: ReadSettings, *, need_target: bool = True) -> Loaded:
    """All rows; or, of Parquet too large for memory, a sample of whole series."""
    if not (pieces := large_pieces(sources)):
        return read_rows(sources, settings, need_target=need_target)
    survey = Survey(pieces, probe_schema(pieces, settings, need_target))
    sample = survey.sample()
    settings = replace(settings, time=survey.schema.time.columns, id=survey.schema.ids)
    loaded = load_table(sample.table(every_column=True), settings, need_target=need_target)
    rows, series = f"{len(loaded.source):,} of {survey.counts.sum():,}", f"{len(sample.keys):,} of {len(survey.keys):,}"
    note(f"The data is too large to hold at once; took a sample of {rows} rows, in {series} series.")
    return replace(loaded, schema=replace(loaded.schema, sampled=True, readers=_readers(sources, settings)))


@dataclass(frozen=True, eq=False)
class SeriesBatch:
    """Whole series of data that is too large for memory. A worker that sees the same files can load it."""

    selection: Selection | Spill
    latest: int  # the time of the last reading in all batches
    hubs: Selection  # the series, of any batch, that others may be forecast from

    def load(self) -> Readings:
        return load_again(self.selection.table(), self.selection.schema).readings


def read_batches(sources: Sources, schema: Schema) -> list[SeriesBatch]:
    """In the order of their series. Empty if the data is small enough for `read_again`."""
    if not (pieces := large_pieces(sources)):
        return []
    survey = Survey(pieces, schema)
    hubs = survey.select(np.argsort(lots(survey.keys.to_pylist()), kind="stable")[:HUBS], 2 * HUB_ROWS)
    return [SeriesBatch(selection, survey.latest, hubs) for selection in survey.batches()]


@contextmanager
def set_apart(batches: list[SeriesBatch]) -> Iterator[list[SeriesBatch]]:
    """The same batches, for this machine alone. If they share their files, a temporary folder holds them apart."""
    selections = [batch.selection for batch in batches if isinstance(batch.selection, Selection)]
    if not are_interleaved(selections):
        yield batches
        return
    with ExitStack() as stack:
        try:
            spills = spill(selections, Path(stack.enter_context(TemporaryDirectory(prefix="chrono-"))))
        except OSError as error:
            raise DataError(f"DATA cannot be sorted by series: {error}. Set TMPDIR to a folder with room.") from None
        yield [replace(batches[0], selection=each) for each in spills]


def read_again(sources: Sources, schema: Schema) -> Readings:
    """With the stored choices. The readings may be empty."""
    readings = read_rows(sources, schema).readings
    pa.default_memory_pool().release_unused()
    return readings


def read_channels(sources: Sources, settings: ReadSettings, label: str | None = None) -> tuple[Readings, Schema]:
    """A series for each id, with no target: the numeric columns are past columns, and the label is a text column."""
    loaded = read_rows(sources, settings, channels=True, label=label)
    return loaded.readings, loaded.schema


def read_rows(
    sources: Sources,
    choices: ReadSettings | Schema,
    *,
    channels: bool = False,
    label: str | None = None,
    need_target: bool = True,
) -> Loaded:
    if isinstance(choices, Schema):
        return load_again(table_for(sources, choices), choices)
    table = read_table(
        sources,
        [*choices.time, *choices.target, *choices.id, *choices.known],
        time=choices.time,
        targets=choices.target,
    )
    loaded = load_table(table, choices, channels=channels, label=label, need_target=need_target and not channels)
    return replace(loaded, schema=replace(loaded.schema, readers=_readers(sources, choices)))


def _readers(sources: Sources, settings: ReadSettings) -> tuple[int, ...]:
    return readers_of([*as_list(sources), *settings.join, *settings.closed])


def load_table(
    table: Table, settings: ReadSettings, *, channels: bool = False, label: str | None = None, need_target: bool = True
) -> Loaded:
    from chronocli.reading.infer.schema import choose_schema  # late: reading again does without it
    from chronocli.reading.side_files import for_main_table, with_side_tables

    if channels and (settings.join or settings.closed):
        raise UsageError("--join and --closed are for forecasts: leave them out here.")
    joined = [read_table(source) for source in settings.join]
    own = for_main_table(settings, table, joined)
    sheet = choose_schema(table, own, need_target=need_target, channels=channels, label=label)
    if sheet.schema.keeps_events:
        sheet.schema = replace(sheet.schema, event_id=find_event_id(sheet))
    readings, findings = build_readings(sheet, again=False)
    schema = sheet.schema
    if not len(readings):
        raise DataError(
            f"{table.name} has no rows left: {listed(f'{count:,} {what}' for what, count in findings.items())}."
        )
    if schema.targets and np.isnan(readings.value).all():
        raise DataError(f"{table.name}: {listed(schema.targets, 5)} is blank in every row.")
    check_id_spellings(readings)
    dates_only = schema.time.dates_only if not settings.per else schema.calendar and not (readings.clock % DAY).any()
    spacing = typical_spacing(readings_of(readings, some_series(readings)))
    schema = replace(
        schema, time=replace(schema.time, dates_only=dates_only, spacing=spacing), separator=table.separator
    )
    if joined or settings.closed:
        readings, schema = with_side_tables(readings, schema, settings, joined)
    return Loaded(readings, schema, table, findings)


def load_again(table: Table, schema: Schema) -> Loaded:
    sheet = sheet_for(table, schema)
    choose_sentinels(sheet)
    readings, findings = build_readings(sheet, again=True)
    return Loaded(with_side_columns(readings, schema), schema, sheet.table, findings)


def read_update(sources: Sources, schema: Schema, history: Readings, force: bool) -> tuple[Readings, Schema, str]:
    """Rows for a stored history, as single events if it keeps those; the schema after them; and the files' name."""
    sheet, findings = sheet_for(table_for(sources, schema), schema), Counter[str]()
    if not force:
        check_date_order(sheet, history)
    sentinels = choose_sentinels(sheet, history.events or history)
    readings, source = build_rows(sheet, findings)
    if len(readings) and not schema.keeps_events:
        readings = settle_repeats(sheet, readings, source, findings, again=True)
    readers = (*schema.readers, *readers_of(sources))
    return readings, replace(schema, sentinels=sentinels, readers=readers), sheet.table.name


def table_for(sources: Sources, schema: Schema) -> Table:
    wanted = [*schema.time.columns, *schema.targets[:5], *schema.ids, *schema.roles.known, *schema.targets[5:]]
    return read_table(sources, wanted, schema.separator, time=schema.time.columns, targets=schema.targets)


def sheet_for(table: Table, schema: Schema) -> Sheet:
    """The stored decimal mark holds unless the table shows another."""
    if not table.columns:  # a file of no bytes has no rows either
        table = read_table(pd.DataFrame(columns=list(schema.source_names)))
    first = [found for name in (*schema.targets[:5], *schema.roles.known) if (found := table.find(name))]
    return Sheet(table, replace(schema, decimal_comma=has_decimal_comma(table, first, schema.decimal_comma)))
