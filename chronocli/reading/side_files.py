"""Reading the files of --join and --closed."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError, UsageError, note, warn
from chronocli.reading.cells import as_text, has
from chronocli.reading.dates import NO_TIME
from chronocli.reading.formats.sources import read_table
from chronocli.reading.infer.names import has_word, is_id_name, is_time_name, matches, part_named
from chronocli.reading.infer.probe import probe
from chronocli.reading.infer.roles import is_text
from chronocli.reading.infer.time import find_time, name_time
from chronocli.reading.marks import has_decimal_comma
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import FILE, Table
from chronocli.reading.times import EARLIEST, LATEST
from chronocli.series import limits
from chronocli.series.merge import with_side_columns
from chronocli.series.naming import name_series
from chronocli.series.readings import Readings
from chronocli.series.schema import UNNAMED, Roles, Schema, TimeLayout
from chronocli.series.side_tables import SideTable, labels_of
from chronocli.series.spacing import distinct
from chronocli.series.spans import DAY, month_of, month_start
from chronocli.settings import ReadSettings
from chronocli.text import folded, listed

FROM_WORDS, UNTIL_WORDS = "from start begin since", "until to end till through"
ALWAYS = 2**61


def for_main_table(settings: ReadSettings, table: Table, joined: list[Table]) -> ReadSettings:
    """Without the flags that name only columns of side tables."""

    def is_side(pattern: str | None) -> bool:
        found = [_named((pattern or "",), list(each.columns)) for each in (table, *joined)]
        return bool(pattern) and not found[0] and any(found[1:])

    known, ignore = (tuple(each for each in flag if not is_side(each)) for flag in (settings.known, settings.ignore))
    least, most = (None if is_side(bound) else bound for bound in (settings.min, settings.max))
    return replace(settings, known=known, ignore=ignore, min=least, max=most)


def with_side_tables(
    readings: Readings, schema: Schema, settings: ReadSettings, joined: list[Table]
) -> tuple[Readings, Schema]:
    """With the columns of the `joined` tables, and the closures, under the whole `settings`."""
    names = {flag: tuple(map(_name_of, getattr(settings, flag))) for flag in ("join", "closed")}
    schema = replace(schema, settings=replace(settings, timezone=schema.settings.timezone, **names))  # type: ignore[arg-type]
    for table in joined:
        schema = _join(table, readings, schema)
    schema = with_closures(schema, readings, settings.closed)
    return with_side_columns(readings, schema), schema


def with_closures(schema: Schema, readings: Readings, sources: tuple[Any, ...]) -> Schema:
    """A row with a blank id closes every series that its other ids fit."""
    for table in map(read_table, sources):
        if not len(table):
            continue
        keys, free = _keys(table, readings, schema)
        if not keys and schema.ids and (strange := [name for name in free if is_id_name(name)]):
            raise DataError(f"--closed {table.name}: {strange[0]} names no series; they go by {listed(schema.ids)}.")
        times, _ = _times(table, free, schema, by_ids=False)
        if times is None:
            raise DataError(f"--closed {table.name} needs a column of dates, or the columns from and until.")
        start, end = times
        labels = pd.DataFrame(keys, index=range(len(table)))[end > start]
        kinds = (labels != "").to_numpy() @ (2 ** np.arange(len(keys)))
        for _, rows in labels.groupby(kinds):
            given = {name: tuple(rows[name]) for name in keys if rows[name].iloc[0]}
            side = SideTable(given, tuple(start[rows.index].tolist()), tuple(end[rows.index].tolist()), {})
            own, found = side.groups(readings)
            if (unknown := ~np.isin(own, found)).any():
                strays = rows.loc[unknown, list(given)].drop_duplicates()
                warn(f"--closed {table.name} names series that the data lacks: {name_series(strays)}.")
            if side not in schema.side_tables:
                schema = replace(schema, side_tables=(*schema.side_tables, side))
    return schema


def _join(table: Table, readings: Readings, schema: Schema) -> Schema:
    settings, roles = schema.settings, schema.roles
    if not 0 < len(table) * len(table.columns) <= limits.SIDE_CELLS:
        raise DataError(f"--join {table.name} must have rows, and at most {limits.SIDE_CELLS:,} cells.")
    keys, free = _keys(table, readings, schema)
    unique = bool(keys) and not pd.DataFrame(keys).duplicated().any()
    times, free = _times(table, free, schema, by_ids=unique)
    if not keys and times is None:
        shared = listed([*schema.ids, schema.time_name])
        raise DataError(f"--join {table.name} shares no column with the data; give it one of {shared}.")
    start, end = times or (np.full(len(table), -ALWAYS), np.full(len(table), ALWAYS))
    columns = _columns(table, free, schema)
    if columns.empty and not free and times is not None:  # a bare list of dates
        columns[Path(table.name).stem] = 1.0
    rows = np.flatnonzero(end > start)
    if times is None:
        rows = pd.DataFrame(keys).join(columns).drop_duplicates().index.to_numpy()
        if (twice := pd.DataFrame(keys).take(rows).duplicated()).any():
            raise DataError(f"{table.where(int(twice.idxmax()))} repeats its {listed(keys)} with other values.")
    if columns.empty or not len(rows):
        raise DataError(f"--join {table.name} has no column to add.")
    columns, start, end = columns.take(rows), start[rows], end[rows]
    side = SideTable(
        {name: tuple(labels[rows]) for name, labels in keys.items()},
        tuple(start.tolist()),
        tuple(end.tolist()),
        {str(name): tuple(cells.astype(object).where(cells.notna(), None)) for name, cells in columns.items()},
    )
    own, found = side.groups(readings)
    if (found < 0).all():
        raise DataError(f"--join {table.name}: none of its {listed(keys)} is in the data.")
    new = [name for name in side.columns if name not in schema.column_names]
    if times is None:
        roles = replace(roles, constant=(*roles.constant, *new))
        if (found < 0).any():
            warn(f"--join {table.name} has no row for {name_series(readings.keys[found < 0])}.")
    else:
        held = np.maximum(end - start, schema.time.spacing) / (end.max() - start.min()) / (own.max() + 1)
        sparse = [name for name in new if held[columns[name].notna()].sum() < 0.5 or columns[name].nunique() == 1]
        side = replace(side, listed=tuple(name for name in sparse if name not in (settings.min, settings.max)))
        if side.listed:
            note(f"{table.name} is taken to list events: {listed(side.listed, 5)} is 0, or none, at all other times.")
        ahead = end.max() > readings.clock.max() + max(schema.time.spacing, DAY)
        known = [name for name in new if ahead or name in sparse or _named(settings.known, [name])]
        roles = Roles(
            (*roles.known, *known), (*roles.past, *(each for each in new if each not in known)), roles.constant
        )
    texts = [name for name in new if columns[name].dtype != float]
    floor, ceiling = (
        next(iter(_named((bound,), new)), None) if bound else None for bound in (settings.min, settings.max)
    )
    if worded := {floor, ceiling} & set(texts):
        raise UsageError(f"{worded.pop()} holds text, not numbers, so it is no bound.")
    return replace(
        schema,
        roles=roles,
        texts=(*schema.texts, *texts),
        floor=floor or schema.floor,
        ceiling=ceiling or schema.ceiling,
        side_tables=(*schema.side_tables, side),
    )


def _keys(table: Table, readings: Readings, schema: Schema) -> tuple[dict[str, np.ndarray], list[str]]:
    """The labels of the ids that the table shares, or else of the constant columns; and its other columns."""
    found = {name: own for name in schema.key_names if (own := table.find(name))}
    for name in [each for each in schema.ids if each not in found]:  # the same ids, under another heading
        for own in [each for each in table.columns if each not in found.values()]:
            like_an_id = is_id_name(own) or table[own].holds_words
            if like_an_id and table[own].labels.categories.isin(labels_of(readings, name)).mean() >= 0.5:
                found.setdefault(name, own)
    shared = [name for name in schema.roles.constant if table.find(name) and (name in schema.texts or is_id_name(name))]
    found = found or {name: str(table.find(name)) for name in shared}
    free = [name for name in table.columns if name not in (*found.values(), FILE)]
    return {name: np.asarray(table[own].labels, object) for name, own in found.items()}, free


def _times(
    table: Table, free: list[str], schema: Schema, by_ids: bool
) -> tuple[tuple[np.ndarray, np.ndarray] | None, list[str]]:
    """Each row's start and end, and the columns that are left. `by_ids`, a date of another name is no key."""
    ends = [next((name for name in free if has_word(name, words)), None) for words in (FROM_WORDS, UNTIL_WORDS)]
    start, end, used = np.full(len(table), -ALWAYS), np.full(len(table), ALWAYS), []
    blank = np.ones(len(table), bool)
    for name, side in zip(ends, (0, 1), strict=True):
        if name is None or (by_ids and None in ends):
            continue
        layout = name_time(table, [name], schema.decimal_comma)
        if layout.spelling == "number" and schema.calendar and table[name].cells.null_count < len(table):
            continue  # a measure, such as `time to deliver`
        times = _stretches(table, layout, schema)
        given = times[0] != NO_TIME
        (start, end)[side][given], blank = times[side][given], blank & ~given
        used.append(name)
    if used:
        if (reversed_ := end <= start).any():
            raise DataError(f"{table.where(int(np.argmax(reversed_)))} ends before it starts.")
        return (start, np.where(blank, start, end)), [name for name in free if name not in used]

    layout = replace(schema.time, columns=tuple(filter(None, map(table.find, schema.time.columns))))
    if len(layout.columns) < len(schema.time.columns):
        hinted = [name for name in free if is_time_name(name) or part_named(name)]
        try:
            layout = find_time(table, hinted if by_ids else free, schema.decimal_comma, not schema.calendar)
        except UsageError:
            return None, free
        if by_ids and folded(layout.columns[0]) not in ("date", "day"):
            return None, [name for name in free if name not in layout.columns]
    start, end = _stretches(table, layout, schema)
    starts = distinct(start[start != NO_TIME])
    if len(starts) > 2 and schema.calendar:
        months = month_of(starts)
        if (month_start(months) == starts).all() and (np.diff(months) == 1).all() and len(free) > len(layout.columns):
            end = month_start(month_of(start.clip(EARLIEST, LATEST)) + 1)
        elif (step := int(np.median(np.diff(starts)))) < DAY:
            end = start + step
    return (start, np.where(start == NO_TIME, start, end)), [name for name in free if name not in layout.columns]


def _stretches(table: Table, layout: TimeLayout, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of what each cell names: a date is its whole day. Blank cells start at NO_TIME."""
    spelling = schema.time.spelling if {layout.spelling, schema.time.spelling} <= {"text", "dmy", "mdy"} else None
    layout = replace(layout, zoned=schema.time.zoned, offset=schema.time.offset, spelling=spelling or layout.spelling)
    own = replace(table, columns={name: table[name] for name in layout.columns})
    sheet = Sheet(own, replace(schema, time=layout))
    if len(sheet.untimed):
        raise DataError(f"{sheet.describe_untimed()}.")
    written, cells = sheet.written_times, table[layout.columns[0]]
    whole = np.full(len(table), written.dates_only)
    if len(layout.columns) == 1 and cells.holds_words:
        whole |= (written.clock % DAY == 0) & ~has(as_text(cells.cells).combine_chunks(), r"\d:\d")
    start = np.where(whole, written.clock, sheet.times[1])
    return start, start + np.where(whole, DAY, 1)


def _columns(table: Table, names: list[str], schema: Schema) -> pd.DataFrame:
    """Under the data's spelling where it has them too."""
    missing, columns = schema.settings.missing, {}
    comma = has_decimal_comma(table, names, schema.decimal_comma)
    spelling = {folded(name): name for name in schema.column_names}
    unwanted = {folded(name) for name in (*schema.targets, *schema.left_out, *_named(schema.settings.ignore, names))}
    for own in [name for name in names if folded(name) not in unwanted and not UNNAMED.match(name)]:
        name = spelling.get(folded(own), own)
        if (stamp := probe(table[own], comma)) and stamp.spelling in ("iso", "text"):  # such as the day of opening
            continue
        if name in schema.texts or (name not in schema.column_names and is_text(table[own], missing)):
            columns[name] = pd.Series(table[own].categories(missing)).astype("str")
        else:
            columns[name] = pd.Series(table[own].numbers(comma, missing)[0])
    return pd.DataFrame(columns, index=range(len(table))).dropna(axis=1, how="all")


def _named(patterns: tuple[str, ...], names: list[str]) -> list[str]:
    return [name for name in names if any(matches(pattern, name) for pattern in patterns)]


def _name_of(source: Any) -> str:
    return "DataFrame" if isinstance(source, pd.DataFrame) else str(source)
