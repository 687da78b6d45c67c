"""A file of rows to forecast (--at), or of known columns (--known-from)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.errors import DataError
from chronocli.reading.build import input_columns
from chronocli.reading.dates import NO_TIME
from chronocli.reading.formats.sources import Sources
from chronocli.reading.load import sheet_for, table_for
from chronocli.reading.table import FILE
from chronocli.series import limits
from chronocli.series.clock import find_zone, zone_instants
from chronocli.series.merge import Rows, match_keys, offsets_of
from chronocli.series.naming import series_name
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY, TARGET, Schema
from chronocli.series.spacing import ranges, usual_spacing
from chronocli.series.spans import DAY, HOUR
from chronocli.text import counted, folded, listed


@dataclass(frozen=True, eq=False)
class FutureRows:
    name: str
    schema: Schema
    keys: pd.DataFrame  # (key, column) the distinct ids, in those key columns that the file has
    key: np.ndarray  # (row,) position in `keys`
    time: np.ndarray  # (row,)
    clock: np.ndarray  # (row,)
    bare: bool  # the times have no offsets, though the model's have
    columns: pd.DataFrame  # (row, column); if some are paired with targets, a block of rows for each target
    unused: tuple[str, ...]  # the file's columns that the model does not take

    def rows(self, readings: Readings) -> Rows:
        """In the file's order, each row for every series that its ids fit."""
        rows, unmatched = self._matched(readings)
        if len(unmatched):
            shown = listed(map(" / ".join, self.keys.take(unmatched).to_numpy()), 5)
            raise DataError(
                f"{self.name} asks for series with no history: {shown}; give their readings as DATA, or by update."
            )
        return rows

    def only(self, readings: Readings) -> tuple["FutureRows", np.ndarray]:
        """The rows whose ids fit a series of these readings, and their positions among all."""
        rows = np.flatnonzero(np.isin(self.key, match_keys(readings.keys, self.keys)))
        blocks = np.arange(0, len(self.columns), len(self.key))[:, None]
        columns = self.columns.take((blocks + rows).ravel()).reset_index(drop=True)
        return replace(self, key=self.key[rows], time=self.time[rows], clock=self.clock[rows], columns=columns), rows

    def supply(self, rows: Rows, readings: Readings) -> Rows:
        """The rows with this file's columns. Measures are interpolated; flags, text and daily values are held."""
        given = self._matched(readings)[0]
        given = given.take(np.lexsort((given.time, given.series)))
        offsets = offsets_of(given.series, readings.series_count)
        _check_agreement(given, readings, self)
        source = Readings(readings.keys, offsets, given.time, given.clock, np.zeros(len(given)), given.columns)
        columns = rows.columns.reindex(pd.RangeIndex(len(rows)))
        for name, column in given.columns.items():
            if column.notna().any():
                supplied = _values_at(source.take(column.notna().to_numpy()), str(name), rows)
                columns[name] = (
                    supplied
                    if name not in columns
                    else supplied.astype(object)
                    .fillna(columns[name])
                    .astype("category" if name in self.schema.texts else float)
                )
        return replace(rows, columns=columns)

    def _matched(self, readings: Readings) -> tuple[Rows, np.ndarray]:
        """The rows, and the keys that fit no series."""
        owner = match_keys(readings.keys, self.keys)  # (series,) the key that fits each
        fitting = np.flatnonzero(owner >= 0)
        fitting = fitting[np.argsort(owner[fitting], kind="stable")]
        offsets = offsets_of(owner[fitting], len(self.keys))
        counts = np.diff(offsets)[self.key]
        if counts.sum() > limits.FORECAST_ROWS:
            raise DataError(f"{self.name} gives {counts.sum():,} rows, past the limit of {limits.FORECAST_ROWS:,}.")
        series, row = fitting[ranges(offsets[self.key], counts)], np.repeat(np.arange(len(self.key)), counts)
        time = self.schema.clock(readings).instant(self.clock) if self.bare else self.time
        block = 0
        if len(self.columns) > len(self.key):
            block = pd.Index(self.schema.targets).get_indexer(readings.keys[TARGET])[series] * len(self.key)
        columns = self.columns.take(block + row).reset_index(drop=True)
        asked = np.unique(self.key)
        return Rows(series, time[row], self.clock[row], columns), asked[np.diff(offsets)[asked] == 0]


def _check_agreement(given: Rows, readings: Readings, file: FutureRows) -> None:
    for name, column in given.columns.items():
        stated = given.take(np.flatnonzero(column.notna()))
        values = stated.columns[name].to_numpy()
        if len(
            rows := np.intersect1d(repeated_rows(stated, file.schema), np.flatnonzero(values[1:] != values[:-1]) + 1)
        ):
            where = describe_row(stated, rows[0], readings, file.schema)
            raise DataError(
                f"{file.name} gives several values of {name} for {where}. "
                "Keep one, or name the column that says when each was issued with --issued."
            )


def repeated_rows(rows: Rows, schema: Schema) -> np.ndarray:
    """Those with the series and time of an earlier row, but for the hour that the wall clock shows twice."""
    again = np.flatnonzero(pd.DataFrame({"series": rows.series, "time": rows.time}).duplicated())
    if schema.settings.timezone and len(again):
        start, end = (
            zone_instants(rows.clock[again] + hours, find_zone(schema.settings.timezone)) for hours in (0, HOUR)
        )
        twice = pd.DataFrame({"series": rows.series[again], "time": rows.time[again]}).duplicated().to_numpy()
        again = again[(end - start <= HOUR) | twice]
    return again


def describe_row(rows: Rows, row: int, readings: Readings, schema: Schema) -> str:
    time = schema.clock(readings).text(rows.time[row])
    return f"{series_name(readings.keys.iloc[rows.series[row]])} at {time}" if schema.key_names else time


def _values_at(source: Readings, name: str, rows: Rows) -> pd.Series:
    """Blank before a series' first value, and more than a step past its last."""
    column, after = source.columns[name], source.row_after(rows.series, rows.time)
    before, later = np.maximum(after - 1, 0), np.minimum(after, len(source) - 1)
    started, between = after > source.offsets[rows.series], after < source.offsets[rows.series + 1]
    step, since = usual_spacing(source)[rows.series], rows.time - source.time[before]
    values = column.take(before).reset_index(drop=True)
    held = column.dtype != float or (not (column % 1).any() and column.nunique() <= 4) or not (source.clock % DAY).any()
    if not held:
        share = np.where(between, since / np.maximum(source.time[later] - source.time[before], 1), 0)
        values += share * (column.to_numpy()[later] - values)
    return values.where(started & (between | (since < step)))


def read_future_rows(source: Sources, schema: Schema) -> FutureRows:
    table = table_for(source, schema)
    if not len(table):
        raise DataError(f"{table.name} has no rows.")
    sheet = sheet_for(table, schema)
    time, clock = sheet.times
    if len(sheet.untimed):
        raise DataError(f"{sheet.describe_untimed()}, as in {counted(len(sheet.untimed), 'row')}.")
    rows = np.flatnonzero(time != NO_TIME)
    if not len(rows):
        raise DataError(f"{table.name} has no rows.")
    key_names = tuple(name for name in schema.key_names if table.find(name))
    key, keys = sheet.series(key_names)
    taken = [
        name
        for name in (*schema.roles.known, *schema.roles.constant, schema.floor, schema.ceiling)
        if name and name != HOLIDAY
    ]
    sources = {
        name: [found for each in schema.paired.get(name, (name,)) if (found := table.find(each))] for name in taken
    }
    names = tuple(name for name in sources if sources[name] or table.find(name))
    if any(table.find(name) for name in schema.paired):  # a long file gives a paired column under the glob's name
        sheet.schema = replace(sheet.schema, paired={})
    targets = range(len(schema.targets) if any(name in sheet.schema.paired for name in names) else 1)
    used = {folded(name) for found in sources.values() for name in found}
    used |= {
        folded(name)
        for name in (
            *schema.time.columns,
            schema.time_name,
            *key_names,
            *schema.targets,
            *names,
            *schema.left_out,
            FILE,
        )
    }
    unused = tuple(name for name in table.columns if folded(name) not in used)
    bare = schema.time.zoned and sheet.written_times.offset is None
    columns = input_columns(sheet, names, list(targets), rows)
    return FutureRows(table.name, schema, keys, key[rows], time[rows], clock[rows], bare, columns, unused)
