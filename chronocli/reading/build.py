"""From a table and its `Schema` to `Readings`."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.errors import DataError, note, warn
from chronocli.reading.dates import NO_TIME
from chronocli.reading.infer.checks import stray_rows
from chronocli.reading.sheet import MOST_UNREAD, Sheet
from chronocli.reading.table import check_length
from chronocli.reading.times import parse_when
from chronocli.series.aggregate import MOST_CONFLICTS, combine_repeats, redundant_rows, repeats_row_before
from chronocli.series.clock import LocalClock
from chronocli.series.events import latest_events, without_ids
from chronocli.series.merge import offsets_of, readings_of, sort_order, stack_columns
from chronocli.series.periods import adds_up, merged_by_period, period_of, unfinished, with_empty_periods
from chronocli.series.readings import Readings
from chronocli.series.schema import EVENT_ID, HOLIDAY, TARGET, Schema
from chronocli.series.spans import DAY
from chronocli.text import counted, listed

FEW_CONFLICTS = 12  # what a clock change can put in a small update


def build_readings(sheet: Sheet, again: bool) -> tuple[Readings, Counter[str]]:
    """The readings, and counts of what was left out or merged."""
    schema, findings = sheet.schema, Counter[str]()
    readings, source = build_rows(sheet, findings)
    if (stray := stray_rows(readings, source, sheet)) is not None:
        findings["rows with a far-off time, left out"] = int(stray.sum())
        readings, source = readings.take(~stray), source[~stray]
        readings = readings_of(readings, np.diff(readings.offsets) > 0)
    if len(readings) and schema.keeps_events:
        events, readings = readings, _merge_events(sheet, readings, source, findings, again)
        readings = replace(readings, events=None if again else latest_events(events, schema))
    elif len(readings):
        readings = settle_repeats(sheet, readings, source, findings, again)
    return readings, +findings


def build_rows(sheet: Sheet, findings: Counter[str]) -> tuple[Readings, np.ndarray]:
    """A reading for each usable row and target, with none merged yet; and the table's row for each."""
    schema, (time, clock) = sheet.schema, sheet.times
    kept = _usable_rows(sheet, findings)
    series, keys = sheet.series(schema.ids)
    rows: np.ndarray | slice = slice(None) if kept.all() else np.flatnonzero(kept)
    order = sort_order(series[rows], time[rows])
    rows = rows if order is None else order if isinstance(rows, slice) else rows[order]
    counts = np.bincount(series[rows], minlength=len(keys))
    keys, counts = keys[counts > 0].reset_index(drop=True), counts[counts > 0]
    time, clock = (time[rows],) * 2 if clock is time else (time[rows], clock[rows])
    readings, source = _spread_targets(sheet, rows, keys, counts, time, clock)
    if schema.event_id and (found := sheet.table.find(schema.event_id)):
        labels = sheet.table[found].labels
        hashes = pd.util.hash_array(np.asarray(labels.categories, object), categorize=False) >> 11  # fits a float
        readings = replace(readings, columns=readings.columns.assign(**{EVENT_ID: hashes[labels.codes[source]] * 1.0}))
    return readings, source


def _usable_rows(sheet: Sheet, findings: Counter[str]) -> np.ndarray:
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
    if schema.settings.last_period == "drop" and not schema.settings.per:
        last = time == time.max(initial=NO_TIME, where=kept & _has_a_target(sheet))
        findings["rows of the last period, left out"] = int((kept & last).sum())
        if (kept & last).any():
            note(f"{sheet.table.name}: left out the last period, {schema.clock().text(time[last][0])}.")
        kept &= ~last
    return kept


def _has_a_target(sheet: Sheet) -> np.ndarray:
    return np.any([~np.isnan(sheet.target(name)) for name in sheet.schema.targets or ("",)], axis=0)


def _merge_events(sheet: Sheet, events: Readings, source: np.ndarray, findings: Counter[str], again: bool) -> Readings:
    schema = sheet.schema
    periods = merged_by_period(without_ids(events), schema)
    findings[f"rows merged by --combine {schema.settings.combine}"] = len(events) - len(periods)
    if not schema.settings.per:
        return periods
    if adds_up(schema):
        file = np.searchsorted(np.cumsum([part.rows for part in sheet.table.parts]), source, "right")
        covered = pd.Series(events.clock, copy=False).groupby(file).agg(["min", "max"]).to_numpy()
        count, periods = len(periods), with_empty_periods(periods, schema, covered)
        findings["empty periods, taken as 0"] = len(periods) - count
    late, early = unfinished(periods, schema, schema.time.quiet, events.clock, events.clock)
    early &= schema.settings.last_period != "keep"
    text = LocalClock(schema.calendar, dates_only=period_of(schema).length() >= DAY).text
    for which, rows, say in (("first", late, note), ("last", early, note if again else warn)):
        if rows.any():
            starts = listed(map(text, np.unique(periods.clock[rows])), 3)
            say(f"{sheet.table.name}: left out the unfinished {which} period, from {starts}")
    findings["unfinished periods, left out"] = int((late | early).sum())
    periods = periods.take(~(late | early))
    return readings_of(periods, np.diff(periods.offsets) > 0)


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
    given = (
        HOLIDAY,
        schema.label,
        *schema.roles.constant,
        *(name for side in schema.side_tables for name in side.columns),
    )
    needed = [name for name in schema.column_names if name not in given]
    absent = [name for name in needed if not any(sheet.table.find(each) for each in schema.paired.get(name, (name,)))]
    if absent and not schema.targets:
        sheet.need(absent[0], "channel")
    if absent:
        say = warn if set(absent) & set(schema.roles.known) else note
        say(f"{sheet.table.name} lacks {listed(absent, 5)}, which the model uses; taken as blank")


def settle_repeats(
    sheet: Sheet, readings: Readings, source: np.ndarray, findings: Counter[str], again: bool
) -> Readings:
    schema, same = sheet.schema, repeats_row_before(readings)
    if schema.settings.combine:
        findings[f"rows merged by --combine {schema.settings.combine}"] = int(same.sum())
        return combine_repeats(readings, same, schema.settings.combine)
    if not same.any():
        return readings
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
    return readings
