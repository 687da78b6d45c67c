"""From a file to the table that `impute` writes: the file's own with its blanks filled, or the rows of --at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.analysis.impute.cells import cells_as_written, with_fills
from chronocli.analysis.impute.fill import fill
from chronocli.analysis.impute.settings import ImputeSettings
from chronocli.errors import UsageError, note, warn
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.frames import labelled_rows, rounded, with_columns
from chronocli.forecasting.joint.traits import whole_numbered
from chronocli.progress import Progress
from chronocli.reading.formats.sources import Sources
from chronocli.reading.future_rows import read_future_rows
from chronocli.reading.load import Loaded, read_rows
from chronocli.reading.sheet import Sheet
from chronocli.scoring.quantiles import quantile
from chronocli.series.merge import insert_rows, match_keys
from chronocli.series.naming import name_series
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.settings import ReadSettings
from chronocli.text import counted


@dataclass(frozen=True, eq=False)
class Fills:
    schema: Schema
    readings: Readings
    rows: np.ndarray  # (fill,) among the readings
    values: np.ndarray  # (fill,) NaN in a series with no reading
    bands: dict[str, np.ndarray]
    band80: np.ndarray  # (2, fill) NaN unless the value is an estimate


@dataclass(frozen=True, eq=False)
class Imputed:
    table: pd.DataFrame
    filled: np.ndarray  # (row of the table,) whether it holds a filled value
    fills: Fills


def impute(
    data: Sources,
    at: Sources | None,
    read: ReadSettings,
    settings: ImputeSettings,
    *,
    as_text: bool = False,
    progress: Progress | None = None,
) -> Imputed:
    """With `as_text`, a target that was read as text stays so, and its readings keep their spelling."""
    if read.per or read.combine in ("sum", "count"):
        raise UsageError("impute keeps the file's rows, so it cannot add them up: leave out --per and --combine.")
    loaded = read_rows(data, read)
    if at is not None:
        return _at_times(loaded, at, settings, progress)
    table = data.copy() if isinstance(data, pd.DataFrame) else cells_as_written(loaded.source)
    return _in_place(loaded, table, settings, as_text, progress)


def _at_times(loaded: Loaded, at: Sources, settings: ImputeSettings, progress: Progress | None) -> Imputed:
    schema = loaded.schema
    readings, rows = insert_rows(loaded.readings, read_future_rows(at, schema).rows(loaded.readings), schema)
    fills, clock = _fills(readings, rows, schema, settings, progress), schema.clock(readings)
    filled = ~np.isnan(fills.band80[0])
    table = labelled_rows(readings.keys.take(readings.series[rows]), readings.time[rows], schema, clock)
    name = schema.targets[0] if len(schema.targets) == 1 else "value"
    bands = {band: np.where(filled, ends, np.nan) for band, ends in fills.bands.items()}
    table = with_columns(table, {name: fills.values, **bands, "imputed": filled})
    return Imputed(table, filled, fills)


def _in_place(
    loaded: Loaded, table: pd.DataFrame, settings: ImputeSettings, as_text: bool, progress: Progress | None
) -> Imputed:
    schema, sheet = loaded.schema, Sheet(loaded.source, loaded.schema)
    numbers = [_numbers(sheet, name) for name in schema.targets]
    blanks = [
        _blank_cells(sheet, loaded.readings, name, *each) for name, each in zip(schema.targets, numbers, strict=True)
    ]
    fills = _fills(loaded.readings, np.concatenate([rows for _, rows in blanks]), schema, settings, progress)
    if not len(fills.rows):
        note(f"{loaded.source.name} has no blank to fill. To fill times that have no row, give them by --at.")

    added, filled, done = {}, np.zeros(len(table), bool), 0
    comma = schema.decimal_comma and as_text
    for name, (values, unclear), (cells, _) in zip(schema.targets, numbers, blanks, strict=True):
        own = done + np.flatnonzero(~np.isnan(fills.values[done : done + len(cells)]))
        done, cells = done + len(cells), cells[own - done]
        prefix = f"{name}_" if len(schema.targets) > 1 else ""
        label = next((each for each in table if " ".join(str(each).split()) == name), name)
        keeps_text = (as_text and loaded.source[name].is_text) or unclear.any()
        table[label] = with_fills(table[label] if keeps_text else values, cells, fills.values[own], comma)
        for band, ends in fills.bands.items():
            empty = pd.Series(index=table.index, dtype="str") if comma else np.full(len(table), np.nan)
            added[prefix + band] = with_fills(empty, cells, ends[own], comma)
        added[f"{prefix}imputed"] = np.isin(np.arange(len(table)), cells)
        filled[cells] = True
    return Imputed(with_columns(table, added | {"imputed": filled}), filled, fills)


def _numbers(sheet: Sheet, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A target's cells as numbers; and a mask of those that are none, but may stand for one, as `<0.5` does."""
    column = sheet.table[name]
    values, unread = column.numbers(sheet.schema.decimal_comma, sheet.schema.settings.missing)
    unclear = np.zeros(len(values), bool)
    unclear[unread] = column.cells.take(unread).to_pandas().astype("str").str.contains(r"[\d<>]")
    if count := int(unclear.sum()):
        note(f"{name} keeps {counted(count, 'cell')} that may hold a reading; to fill such text, name it in --missing.")
    return np.where(values == sheet.schema.sentinels.get(name, np.nan), np.nan, values), unclear


def _blank_cells(
    sheet: Sheet, readings: Readings, name: str, values: np.ndarray, unclear: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The table's rows in which a target has no reading, and the row of the readings at each one's series and time."""
    cells, (codes, keys) = np.flatnonzero(~unclear), sheet.series(sheet.schema.ids)
    keys = keys.assign(**{TARGET: name}) if len(sheet.schema.targets) > 1 else keys
    series, time = match_keys(keys, readings.keys)[codes[cells]], sheet.times[0][cells]
    cells, series, time = cells[series >= 0], series[series >= 0], time[series >= 0]
    rows = readings.row_after(series, time) - 1
    kept = (rows >= readings.offsets[series]) & (readings.time[rows] == time)  # not untimed, or before --since
    kept &= np.isnan(values[cells]) | np.isnan(readings.value[rows])  # a column may have several sentinels
    return cells[kept], rows[kept]


def _fills(
    readings: Readings, rows: np.ndarray, schema: Schema, settings: ImputeSettings, progress: Progress | None
) -> Fills:
    quantiles, is_read = fill(readings, rows, schema, settings.independent, progress)
    values = quantile(quantiles, [0.5, 0.1, 0.9, *settings.bands().values()])
    width = np.where(values[:, 2] > values[:, 1], values[:, 2] - values[:, 1], np.ptp(values, axis=1))
    counts = whole_numbered(readings)[readings.series[rows]]
    values = within_bounds(rounded(values, width, values[:, 0], counts), readings, rows, schema)
    values[is_read] = quantiles[is_read, :1]
    if len(unfilled := rows[np.isnan(values[:, 0])]):
        names = name_series(readings.keys.take(np.unique(readings.series[unfilled])))
        warn(f"Left {counted(len(unfilled), 'blank')} unfilled, in series that have no reading at all: {names}.")
    bands = dict(zip(settings.bands(), values.T[3:], strict=True))
    return Fills(schema, readings, rows, values[:, 0], bands, np.where(is_read, np.nan, values.T[1:3]))
