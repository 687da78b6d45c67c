"""From a table and its `Schema` to `Readings`."""

from collections import Counter

import numpy as np
import pandas as pd

from chronocli.errors import DataError, note, warn
from chronocli.reading.dates import NO_TIME
from chronocli.reading.formats.others import check_length
from chronocli.reading.sheet import MOST_UNREAD, Sheet
from chronocli.reading.times import parse_when
from chronocli.series.aggregate import (
    MOST_CONFLICTS,
    adds_up,
    combine_repeats,
    period_of,
    period_starts,
    redundant_rows,
    repeats_row_before,
)
from chronocli.series.clock import LocalClock
from chronocli.series.merge import offsets_of, sort_order, stack_columns, with_empty_periods
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY, TARGET, Schema
from chronocli.series.spans import DAY
from chronocli.text import counted, listed

FEW_CONFLICTS = 12  # what a clock change can put in a small update


def build_readings(sheet: Sheet, again: bool) -> tuple[Readings, np.ndarray, Counter[str]]:
    """The readings, the table's row for each (-1 for an empty period), and counts of what was left out or merged."""
    schema, findings = sheet.schema, Counter[str]()
    time, clock = sheet.times
    kept = _usable_rows(sheet, findings, again)
    series, keys = sheet.series(schema.ids)
    rows: np.ndarray | slice = slice(None) if kept.all() else np.flatnonzero(kept)
    order = sort_order(series[rows], time[rows])
    rows = rows if order is None else order if isinstance(rows, slice) else rows[order]
    counts = np.bincount(series[rows], minlength=len(keys))
    keys, counts = keys[counts > 0].reset_index(drop=True), counts[counts > 0]
    time, clock = (time[rows],) * 2 if clock is time else (time[rows], clock[rows])
    if schema.settings.per and len(time):
        time, clock = period_starts(time, clock, period_of(schema), schema.clock())
    readings, source = _spread_targets(sheet, rows, keys, counts, time, clock)
    if len(readings):
        readings, source = _settle_repeats(sheet, readings, source, findings, again)
    if adds_up(schema) and len(readings):
        readings, added = with_empty_periods(readings, schema)
        source = np.insert(source, added - np.arange(len(added)), -1)
        findings["empty periods, taken as 0"] = len(added)
    return readings, source, +findings


def _usable_rows(sheet: Sheet, findings: Counter[str], again: bool) -> np.ndarray:
    schema, time = sheet.schema, sheet.times[0]
    kept = time != NO_TIME
    if untimed := len(sheet.untimed):
        if untimed > max(MOST_UNREAD * (kept.sum() + untimed), 3) or not kept.any():
            raise DataError(
                f"{sheet.describe_untimed()}, as in {counted(untimed, 'row')}; name the time with --time, or mend them."
            )
        warn(f"{sheet.describe_untimed()}; left out {counted(untimed, 'row')} without a time.")
        findings["rows without a time, left out"] = untimed
    if schema.settings.since:
        old = kept & (time < parse_when(schema.settings.since, "--since", schema.clock(), schema))
        findings["rows before --since, left out"] = int(old.sum())
        kept &= ~old
    if schema.settings.per and kept.any():
        kept &= ~_in_unfinished_period(sheet, kept, findings, again)
    return kept


def _in_unfinished_period(sheet: Sheet, kept: np.ndarray, findings: Counter[str], again: bool) -> np.ndarray:
    """The rows of the last period, if events stop too early in it; and of the first, if they start too late."""
    schema, span, events = sheet.schema, period_of(sheet.schema), sheet.times[1][kept]
    starts = span.floor(np.where(kept, sheet.times[1], 0))
    first, last = span.floor(events.min()), span.floor(events.max())
    opening, closing = schema.time.quiet
    unfinished = {"first": first} if adds_up(schema) and events.min() - first > opening else {}
    unfinished |= {"last": last} if span.add(last) - events.max() > closing else {}
    for which, start in unfinished.items():
        say = warn if which == "last" and not again else note
        label = LocalClock(schema.calendar, dates_only=span.length() >= DAY).text(start)
        say(f"{sheet.table.name}: left out the unfinished {which} period, from {label}")
    rows = kept & np.isin(starts, list(unfinished.values()))
    findings["rows of an unfinished period, left out"] = int(rows.sum())
    return rows


def input_columns(sheet: Sheet, names: tuple[str, ...], targets: list[int], rows: np.ndarray | slice) -> pd.DataFrame:
    """These columns at these rows, once for each of these targets, one under another."""
    schema = sheet.schema
    shared = {name: sheet.values(name, name in schema.texts)[rows] for name in names if name not in schema.paired}
    length, tables = len(sheet.times[0][rows]), []
    for target in targets:
        own = {
            name: sheet.values(schema.paired[name][target], name in schema.texts)[rows]
            for name in names
            if name in schema.paired
        }
        tables.append(
            pd.DataFrame({name: (shared | own)[name] for name in names}, index=pd.RangeIndex(length), copy=False)
        )
    return tables[0] if len(tables) == 1 else stack_columns(tables, [length] * len(tables))


def _targets_given(sheet: Sheet) -> list[int]:
    schema = sheet.schema
    if schema.settings.combine == "count" or not schema.targets:
        return list(range(max(len(schema.targets), 1)))
    given = [at for at, name in enumerate(schema.targets) if sheet.table.find(name) is not None]
    if not given:
        sheet.need(schema.targets[0], "target")
    if absent := [name for name in schema.targets if sheet.table.find(name) is None]:
        warn(f"{sheet.table.name} lacks the targets {listed(absent, 5)}.")
    return given


def _spread_targets(
    sheet: Sheet, rows: np.ndarray | slice, keys: pd.DataFrame, counts: np.ndarray, time: np.ndarray, clock: np.ndarray
) -> tuple[Readings, np.ndarray]:
    """A series for each id and target, from rows that are sorted by id and time."""
    schema, targets = sheet.schema, _targets_given(sheet)
    check_length(len(time) * len(targets), sheet.table.name)
    _check_inputs(sheet, schema)
    source = np.arange(len(sheet.table), dtype=np.int32)[rows]
    columns = input_columns(sheet, schema.column_names, targets, rows)
    values = (
        [sheet.target(schema.targets[at])[rows] for at in targets] if schema.targets else [np.full(len(time), np.nan)]
    )
    if len(schema.targets) < 2:
        return Readings(keys, np.append(0, np.cumsum(counts)), time, clock, values[0], columns), source
    owner = np.repeat(np.arange(len(keys)), counts) * len(targets)
    series = np.concatenate([owner + position for position in range(len(targets))])
    order = np.argsort(series, kind="stable")
    keys = keys.take(np.repeat(np.arange(len(keys)), len(targets))).reset_index(drop=True)
    keys[TARGET] = pd.array([schema.targets[at] for at in targets] * len(counts), dtype="str")
    row, columns = order % max(len(time), 1), columns.take(order).reset_index(drop=True)
    return Readings(
        keys, offsets_of(series, len(keys)), time[row], clock[row], np.concatenate(values)[order], columns
    ), source[row]


def _check_inputs(sheet: Sheet, schema: Schema) -> None:
    needed = [name for name in schema.column_names if name not in (HOLIDAY, schema.label, *schema.roles.constant)]
    absent = [name for name in needed if not any(sheet.table.find(each) for each in schema.paired.get(name, (name,)))]
    if absent and not schema.targets:
        sheet.need(absent[0], "channel")
    if absent:
        say = warn if set(absent) & set(schema.roles.known) else note
        say(f"{sheet.table.name} lacks {listed(absent, 5)}, which the model uses; taken as blank")


def _settle_repeats(
    sheet: Sheet, readings: Readings, source: np.ndarray, findings: Counter[str], again: bool
) -> tuple[Readings, np.ndarray]:
    schema, same = sheet.schema, repeats_row_before(readings)
    if schema.settings.combine:
        findings[f"rows merged by --combine {schema.settings.combine}"] = int(same.sum())
        return combine_repeats(readings, same, schema.settings.combine), source[~same]
    if not same.any():
        return readings, source
    redundant = redundant_rows(readings, same, by_columns=not schema.targets)
    total, readings, source = len(readings), readings.take(~redundant), source[~redundant]
    conflicts = np.flatnonzero(repeats_row_before(readings))
    findings["rows that repeat a time and its value, counted once"] = int(redundant.sum())
    findings["rows that repeat a time with another value, kept"] = len(conflicts)
    if len(conflicts) > max(MOST_CONFLICTS * total, FEW_CONFLICTS if again else 1):
        where, time = sheet.table.where(int(source[conflicts[0]])), readings.time[conflicts[0]]
        raise DataError(
            f"{where} repeats the time {schema.clock(readings).text(time)} with another value, as "
            f"{len(conflicts) / total:.0%} of rows do; pass --id COL if a column tells series apart, "
            "or --combine mean, sum, last or count."
        )
    return readings, source
