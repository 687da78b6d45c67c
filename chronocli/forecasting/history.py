"""Which readings a model stores, so that years of updates leave it bounded."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from chronocli.errors import DataError, UsageError, note
from chronocli.forecasting.file import MOST_STORED_CELLS
from chronocli.models.forecaster import Forecaster
from chronocli.series.events import events_after_cut
from chronocli.series.merge import readings_of
from chronocli.series.naming import name_series
from chronocli.series.readings import Readings, from_arrow, to_arrow
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER, last_read, ranges, usual_spacing
from chronocli.series.spans import parse_span
from chronocli.text import counted

REFIT_ROWS = 100_000  # shared among the series, so that a refit has enough to learn from
FEWEST_KEPT = 14  # rows; a smaller bare number has lost its unit
STRAY_ROWS = 10  # so many rows with a mistyped year cannot push the true ones out


def kept_history(readings: Readings, schema: Schema, forecaster: Forecaster, keep: str | None) -> Readings:
    """What a model stores after an update."""
    kept = needed_history(readings if keep is None else _latest_span(readings, schema, keep), forecaster)
    if len(kept) > (most := most_stored_rows(kept)):
        raise DataError(f"The history would pass the {most:,} rows that this model can store. Use --keep.")
    return kept


def _with_events(cut: Readings, whole: Readings) -> Readings:
    return replace(cut, events=events_after_cut(whole.events, whole, cut)) if whole.events else cut


def needed_history(readings: Readings, forecaster: Forecaster) -> Readings:
    """For each series, what its seasonal lags read, or its share of the rows for refits if that is more."""
    if len(readings) <= REFIT_ROWS:
        return readings
    whole, memory = readings, forecaster.memory(usual_spacing(readings))
    last = last_read(readings)
    retired = (last < np.median(last[last != NEVER]) - memory) & (last != NEVER)
    if retired.any():
        note(f"Left out of the stored history, as silent for too long: {name_series(readings.keys[retired])}.")
        readings, memory, last = readings_of(readings, ~retired), memory[~retired], last[~retired]
    series, starts = np.arange(readings.series_count), readings.offsets[:-1]
    ends = readings.row_after(series, last)
    anchor = readings.time[np.maximum(ends - STRAY_ROWS, starts).clip(max=len(readings) - 1)]
    first = np.minimum(readings.row_after(series, anchor - memory - 1), ends - REFIT_ROWS // len(series))
    if (first > starts).any():
        first = np.maximum(first, starts)
        readings = readings.take(ranges(first, readings.offsets[1:] - first))
    return _with_events(readings, whole)


def _latest_span(readings: Readings, schema: Schema, keep: str) -> Readings:
    """The rows within `keep` of the latest reading, and the series that have any. A bare count is rows of each."""
    span, last = parse_span(keep, "--keep"), last_read(readings)
    if span.unit is None:
        if span.amount < FEWEST_KEPT:
            raise UsageError(f"--keep {keep} would drop all but {keep} of each series' rows. Add a unit, as in 1y.")
        first = readings.row_after(np.arange(readings.series_count), last) - int(span.amount)
        kept = readings.take(np.arange(len(readings)) >= first[readings.series])
    else:
        length = schema.clock(readings).add(last.max(), span) - last.max()
        kept = readings.take(readings.time > last.max() - length)
    return _with_events(readings_of(kept, np.diff(kept.offsets) > 0), readings)


def most_stored_rows(readings: Readings) -> int:
    return MOST_STORED_CELLS // (3 + readings.columns.shape[1])  # each row also has a time, an offset and a value


def to_tables(history: Readings | None) -> dict[str, pa.Table]:
    parts = {"history": history, "events": None if history is None else history.events}
    return {name: to_arrow(part) for name, part in parts.items() if part is not None}


def from_tables(tables: dict[str, pa.Table]) -> Readings | None:
    parts = {name: from_arrow(table) for name, table in tables.items()}
    return replace(parts["history"], events=parts.get("events")) if parts else None


def describe_history(readings: Readings, schema: Schema) -> str:
    clock = schema.clock(readings)
    first, last = clock.text(readings.time.min()), clock.text(last_read(readings).max())
    return f"{counted(len(readings), 'row')} of {readings.series_count:,} series, from {first} to {last}"
