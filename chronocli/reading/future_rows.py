"""A file of rows to forecast (--at), or of known columns (--known-from)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError, UsageError
from chronocli.reading.build import input_columns
from chronocli.reading.dates import NO_TIME
from chronocli.reading.formats.sources import Sources
from chronocli.reading.load import sheet_for, table_for
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import FILE, Table
from chronocli.series import limits
from chronocli.series.clock import find_zone, zone_instants
from chronocli.series.merge import Rows, match_keys, offsets_of
from chronocli.series.naming import name_series, series_name
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY, TARGET, Schema
from chronocli.series.spacing import NEVER, ranges, usual_spacing
from chronocli.series.spans import DAY, HOUR
from chronocli.text import counted, folded, listed, suggestion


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
    line: np.ndarray  # (row,) position in the whole file
    scenario: np.ndarray | None = None  # (row,) the name of its plan
    issued: np.ndarray | None = None  # (row,) the instant from which it could be known

    def take(self, rows: np.ndarray) -> "FutureRows":
        blocks = np.arange(0, len(self.columns), max(len(self.key), 1))[:, None]
        arrays = {name: getattr(self, name) for name in ("key", "time", "clock", "line", "scenario", "issued")}
        taken: dict[str, Any] = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, columns=self.columns.take((blocks + rows).ravel()).reset_index(drop=True), **taken)

    def fits(self, keys: pd.DataFrame) -> np.ndarray:
        """Whether each row's ids fit one of these series."""
        return np.isin(self.key, match_keys(keys, self.keys))

    def unknown_keys(self, keys: pd.DataFrame) -> pd.DataFrame:
        return self.keys.take(np.unique(self.key[~self.fits(keys)]))

    def rows(self, readings: Readings) -> Rows:
        """As `matched`, for a caller that needs every row to fit a series."""
        if len(unknown := self.unknown_keys(readings.keys)):
            raise DataError(f"{self.name} asks for series with no history: {name_series(unknown)}.")
        return self.matched(readings)[0]

    def matched(self, readings: Readings) -> tuple[Rows, np.ndarray]:
        """In the file's order, each row for every series that its ids fit; and the row that each came from."""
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
        return Rows(series, time[row], self.clock[row], columns), row

    def values_for(self, rows: Rows, readings: Readings, cutoff: np.ndarray) -> pd.DataFrame:
        """This file's columns at other rows. Of several vintages, each row gets the latest issued by its cutoff."""
        given, row = self.matched(readings)
        issued = np.full(len(given), NEVER) if self.issued is None else self.issued[row]
        order = np.lexsort((issued, given.time, given.series))
        given, issued, vintages = given.take(order), issued[order], np.unique(issued)
        values = pd.DataFrame(index=pd.RangeIndex(len(rows)))
        alike = pd.Series(cutoff).groupby(np.searchsorted(vintages, cutoff, "right")).indices.values()
        for name, column in given.columns.items():
            stated = np.flatnonzero(column.notna())
            self._check_agreement(given.take(stated), issued[stated], str(name), readings)
            parts = [column.iloc[:0]]
            for asked in alike:
                if len(usable := stated[issued[stated] <= cutoff[asked[0]]]):
                    source = _latest_vintage(given.take(usable), readings)
                    parts.append(_values_at(source, str(name), rows.take(asked)).set_axis(asked))
            values[name] = pd.concat(parts).reindex(values.index)
        return values

    def _check_agreement(self, given: Rows, issued: np.ndarray, name: str, readings: Readings) -> None:
        again, values = repeated_rows(given, self.schema), given.columns[name].to_numpy()
        if len(again := again[(values[again] != values[again - 1]) & (issued[again] == issued[again - 1])]):
            where = describe_row(given, again[0], readings, self.schema)
            cure = ", or name the column that says when each was issued with --issued" * (self.issued is None)
            raise DataError(f"{self.name} gives several values of {name} for {where}. Keep one{cure}.")


def _latest_vintage(given: Rows, readings: Readings) -> Readings:
    """Of rows sorted by series, time and issue, the last at each time."""
    given = given.take(np.flatnonzero(np.append((np.diff(given.series) != 0) | (np.diff(given.time) != 0), True)))
    offsets = offsets_of(given.series, readings.series_count)
    return Readings(readings.keys, offsets, given.time, given.clock, np.zeros(len(given)), given.columns)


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


def other_times(sheet: Sheet, name: str) -> np.ndarray:
    """The instants in a second column of times, which is spelled as the first is, or as `predict` writes times."""
    layout = sheet.schema.time
    alike = layout.parts == ("stamp",) or not sheet.schema.calendar
    layout = replace(layout, columns=(name,), parts=("stamp",), spelling=layout.spelling if alike else "iso")
    return Sheet(sheet.table, replace(sheet.schema, time=layout)).times[0]


def _named_column(table: Table, name: str, flag: str, schema: Schema) -> str:
    if (found := table.find(name)) is None:
        hint = suggestion(name, table.columns)
        raise UsageError(f"{flag} {name}: {table.name} has no such column. It has {listed(table.columns)}.{hint}")
    if found in map(table.find, (*schema.key_names, *schema.time.columns)):
        raise UsageError(f"{flag} {name}: that is the model's time or one of its ids. Name another column.")
    return found


def _issue_times(sheet: Sheet, name: str, rows: np.ndarray) -> np.ndarray:
    issued, table = other_times(sheet, name)[rows], sheet.table
    if len(untimed := rows[issued == NO_TIME]):
        raise DataError(f"{table.where(int(untimed[0]))}: {table.quote(name, int(untimed[0]))} in {name} is no time.")
    return issued


def read_future_rows(
    source: Sources, schema: Schema, *, scenario: str | None = None, issued: str | None = None
) -> FutureRows:
    table = table_for(source, schema)
    if not len(table):
        raise DataError(f"{table.name} has no rows.")
    scenario = scenario and _named_column(table, scenario, "--scenario", schema)
    issued = issued and _named_column(table, issued, "--issued", schema)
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
    unused = tuple(name for name in table.columns if folded(name) not in used and name not in (scenario, issued))
    bare = schema.time.zoned and sheet.written_times.offset is None
    columns = input_columns(sheet, names, list(targets), rows)
    return FutureRows(
        *(table.name, schema, keys, key[rows], time[rows], clock[rows], bare, columns, unused, rows),
        scenario=np.asarray(table[scenario].labels[rows], object) if scenario else None,
        issued=_issue_times(sheet, issued, rows) if issued else None,
    )
