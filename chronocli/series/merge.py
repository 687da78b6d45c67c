"""Joining readings by key: with other readings, or with rows to forecast."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from chronocli.series.clock import is_holiday
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY, Schema
from chronocli.series.side_tables import CLOSED
from chronocli.series.spacing import distinct, ranges


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to forecast, in the order of the answer."""

    series: np.ndarray  # (row,) position in `Readings.keys`
    time: np.ndarray  # (row,)
    clock: np.ndarray  # (row,)
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)  # (row, column) those that were given

    def __len__(self) -> int:
        return len(self.time)

    def take(self, which: np.ndarray) -> "Rows":
        columns = self.columns.iloc[which].reset_index(drop=True) if self.columns.shape[1] else self.columns
        return Rows(self.series[which], self.time[which], self.clock[which], columns)


def match_keys(keys: pd.DataFrame, among: pd.DataFrame) -> np.ndarray:
    """The position in `among` of each row of `keys`, or -1."""
    if not among.shape[1]:
        return np.full(len(keys), 0 if len(among) else -1)
    position = {key: row for row, key in enumerate(zip(*(among[name].tolist() for name in among), strict=True))}
    wanted = zip(*(keys[name].tolist() for name in among), strict=True)
    return np.array([position.get(key, -1) for key in wanted], np.int64)


def sort_order(series: np.ndarray, time: np.ndarray) -> np.ndarray | None:
    """The stable order by series, then time. None if the rows are in it already."""

    def is_sorted(series: np.ndarray, time: np.ndarray) -> bool:
        return bool(((series[1:] > series[:-1]) | ((series[1:] == series[:-1]) & (time[1:] >= time[:-1]))).all())

    if is_sorted(series, time):
        return None
    series = series.astype(np.min_scalar_type(series.max()))  # small integers sort in linear time
    order = np.argsort(series, kind="stable")
    if is_sorted(series[order], time[order]):
        return order
    order = np.argsort(time, kind="stable")
    return order[np.argsort(series[order], kind="stable")]


def offsets_of(series: np.ndarray, count: int) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.bincount(series, minlength=count))])


def readings_of(readings: Readings, series: np.ndarray) -> Readings:
    """Only these series, given by a mask or by positions."""
    series = np.flatnonzero(series) if series.dtype == bool else series
    if np.array_equal(series, np.arange(readings.series_count)):
        return readings
    counts, keys = np.diff(readings.offsets)[series], readings.keys.take(series).reset_index(drop=True)
    return readings.rearranged(ranges(readings.offsets[series], counts), keys, np.append(0, np.cumsum(counts)))


def united_keys(first: Readings, *others: Readings) -> pd.DataFrame:
    """The keys of the first, and then those that it lacks."""
    keys = first.keys
    for other in others:
        keys = pd.concat([keys, other.keys[match_keys(other.keys, keys) < 0]], ignore_index=True)
    return keys


def on_keys(readings: Readings, keys: pd.DataFrame) -> Readings:
    """With these series in this order. One that the readings lack has no rows."""
    position = match_keys(keys, readings.keys)
    counts = np.append(np.diff(readings.offsets), 0)[position]
    readings = readings_of(readings, position[position >= 0])
    return Readings(
        keys, np.append(0, np.cumsum(counts)), readings.time, readings.clock, readings.value, readings.columns
    )


def stack_columns(tables: list[pd.DataFrame], lengths: list[int]) -> pd.DataFrame:
    """Tables one under another. A column that one lacks is blank there."""
    stacked = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        given = [table[name] for table in tables if name in table]
        pairs = list(zip(tables, lengths, strict=True))
        if isinstance(given[0].dtype, pd.CategoricalDtype):
            kinds = pd.Index(sorted({kind for column in given for kind in column.cat.categories}), dtype="str")
            codes = [
                table[name].cat.set_categories(kinds).cat.codes if name in table else np.full(length, -1, np.int8)
                for table, length in pairs
            ]
            stacked[name] = pd.Categorical.from_codes(np.concatenate(codes), kinds)
        else:
            stacked[name] = np.concatenate([table.get(name, np.full(length, np.nan)) for table, length in pairs])
    return pd.DataFrame(stacked, index=pd.RangeIndex(sum(lengths)), copy=False)


def _row_at(readings: Readings, series: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each pair would be inserted, and whether the row before that has the same series and time."""
    after = readings.row_after(series, time)
    same = after > readings.offsets[series]
    same[same] = readings.time[after[same] - 1] == time[same]
    return after, same


def has_row_at(readings: Readings, others: Readings) -> np.ndarray:
    """For each of `others`, which have the same keys, whether a row has its series and time."""
    return _row_at(readings, others.series, others.time)[1]


def rows_at(readings: Readings, series: np.ndarray, time: np.ndarray) -> np.ndarray:
    """All rows with one of these pairs of series and time, ascending."""
    first, after = readings.row_after(series, time - 1), readings.row_after(series, time)
    first, after = distinct(first[after > first]), distinct(after[after > first])
    return ranges(first, after - first)


def insert(readings: Readings, rows: Rows, value: np.ndarray) -> tuple[Readings, np.ndarray]:
    """With these rows as they are, each after any others of its time; and where each went."""
    order = sort_order(rows.series, rows.time)
    order = np.arange(len(rows)) if order is None else order
    before = readings.row_after(rows.series, rows.time)[order]
    positions = np.empty(len(rows), np.int64)
    positions[order] = before + np.arange(len(rows))
    columns = stack_columns([readings.columns, rows.columns], [len(readings), len(rows)])
    if columns.shape[1]:
        columns = columns.take(np.insert(np.arange(len(readings)), before, len(readings) + order))
    time, value = np.insert(readings.time, before, rows.time[order]), np.insert(readings.value, before, value[order])
    unzoned = readings.clock is readings.time and np.array_equal(rows.clock, rows.time)
    clock = time if unzoned else np.insert(readings.clock, before, rows.clock[order])
    offsets = readings.offsets + offsets_of(rows.series, readings.series_count)
    return Readings(readings.keys, offsets, time, clock, value, columns.reset_index(drop=True)), positions


def _fill(columns: pd.DataFrame, name: str, stored: pd.Series, source: np.ndarray) -> None:
    """Fills the blanks of a column from these rows of `stored`. A row of -1 gives nothing."""
    count = len(source)
    lent = pd.DataFrame({name: stored.array.take(source, allow_fill=True)})
    both = stack_columns([lent, columns.filter([name])], [count, count])[name].array
    columns[name] = both.take(np.arange(count) + count * ~pd.isna(both[count:]))


def latest_given(readings: Readings, name: str, series: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The last row of each series before `after` in which a column is not blank, or -1."""
    given = np.append(-1, np.flatnonzero(readings.columns[name].notna()))
    row = given[np.searchsorted(given, after) - 1]
    return np.where(row >= readings.offsets[series], row, -1)


def _fill_from_side_tables(
    columns: pd.DataFrame, readings: Readings, series: np.ndarray, clock: np.ndarray, schema: Schema
) -> None:
    for side in schema.side_tables:
        for name, values in side.at(readings, series, *schema.stretches(clock)).items():
            if name == CLOSED:
                columns[name] = np.fmax(values, columns.get(name, 0))
            else:
                _fill(columns, name, pd.Series(values), np.arange(len(clock)))


def with_side_columns(readings: Readings, schema: Schema) -> Readings:
    """With what --join and --closed say of each row. A row's own value wins."""
    for side in schema.side_tables if len(readings) else ():  # one may be matched by a column that another gave
        columns = readings.columns.copy(deep=False)
        _fill_from_side_tables(columns, readings, readings.series, readings.clock, replace(schema, side_tables=(side,)))
        readings = replace(readings, columns=columns)
    return readings


def insert_rows(readings: Readings, rows: Rows, schema: Schema) -> tuple[Readings, np.ndarray]:
    """Adds rows with a blank target, and tells where each went. Their columns are filled in where they can be."""
    after, same = _row_at(readings, rows.series, rows.time)
    columns = rows.columns.filter(list(readings.columns)).reindex(pd.RangeIndex(len(rows)))
    for name in schema.roles.known:
        if name == HOLIDAY and schema.settings.holidays:
            columns[name] = is_holiday(rows.clock, schema.settings.holidays).astype(float)
        elif same.any():
            _fill(columns, name, readings.columns[name], np.where(same, after - 1, -1))
    _fill_from_side_tables(columns, readings, rows.series, rows.clock, schema)
    for name in dict.fromkeys(filter(None, [*schema.roles.constant, schema.floor, schema.ceiling])):
        _fill(columns, name, readings.columns[name], latest_given(readings, name, rows.series, after))
    return insert(readings, Rows(rows.series, rows.time, rows.clock, columns), np.full(len(rows), np.nan))


def merge_readings(old: Readings, new: Readings, schema: Schema | None = None) -> Readings:
    """Both, with new rows in place of old ones of the same series and time. A blank never erases what is stored."""
    keys = united_keys(old, new)
    old, series = on_keys(old, keys), match_keys(new.keys, keys)[new.series]
    after, same = _row_at(old, series, new.time)
    value, columns = new.value.copy(), new.columns.copy()
    kept = same & np.isnan(value)
    value[kept] = old.value[after[kept] - 1]
    for name in old.columns:
        constant = schema is not None and name in schema.roles.constant
        source = latest_given(old, name, series, after) if constant else np.where(same, after - 1, -1)
        _fill(columns, name, old.columns[name], source)
    if same.any():
        stays = np.ones(len(old), bool)
        stays[rows_at(old, series[same], new.time[same])] = False
        old = old.take(stays)
    return insert(old, Rows(series, new.time, new.clock, columns), value)[0]
