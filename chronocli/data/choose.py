"""From a table and the flags to a `Schema`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.data.clock import find_zone
from chronocli.data.column_roles import Calendar, is_constant, is_free_text, is_text, reason_to_leave_out
from chronocli.data.dates import NO_TIME
from chronocli.data.fillers import find_filler
from chronocli.data.ids import find_ids, rows_to_judge
from chronocli.data.marks import has_decimal_comma
from chronocli.data.names import counted, folded, is_id_name, listed, starred, words_of
from chronocli.data.periods import period_of, usual_quiet
from chronocli.data.roles import Roles
from chronocli.data.schema import COUNT, HOLIDAY, TARGET, Schema
from chronocli.data.sheet import Sheet
from chronocli.data.table import FILE, Table
from chronocli.data.time_columns import find_time, name_time
from chronocli.errors import DataError, UsageError, note, warn
from chronocli.settings import ReadSettings

TARGET_WORDS = {
    "y",
    "target",
    "value",
    "sales",
    "demand",
    "load",
    "count",
    "cnt",
    "qty",
    "quantity",
    "number",
    "occupancy",
    "used",
}
MOST_SHARED_CELLS = 50_000_000  # a column of a wide file is repeated for each target


def choose_schema(
    table: Table, settings: ReadSettings, *, need_target: bool, channels: bool, label: str | None
) -> Sheet:
    """The table under the choices made for it. As `channels`, numeric columns are read side by side, with no target."""
    if not table.columns or not len(table):
        raise DataError(f"{table.name} {'has a header but no rows' if table.columns else 'is empty'}")
    if settings.per and not settings.combine:
        raise UsageError("--per needs --combine mean, sum, last or count")
    if need_target and not settings.target and settings.combine != "count":
        raise UsageError(f"--target is needed, to name what to forecast. {table.name} has {listed(table.columns)}")
    named = _named_columns(table, settings, label)
    free = [name for name in table.columns if not any(name in names for names in named.values())]
    comma = settings.decimal == "comma" if settings.decimal else has_decimal_comma(table, named["target"], None)
    if named["time"]:
        layout = name_time(table, named["time"], comma)
    else:
        layout = find_time(table, [name for name in table.columns if name in {*free, *named["known"]}], comma, channels)
    sheet = Sheet(table, Schema(settings, layout, decimal_comma=comma, label=next(iter(named["label"]), None)))
    rows = _settle_clock(sheet)
    free = [name for name in free if name not in layout.columns]
    texts = {name for name in [*free, *named["known"]] if is_text(table[name], comma, settings.missing)}
    calendar = Calendar(sheet.times[1], rows) if free and sheet.schema.calendar else None
    left_out = dict.fromkeys(named["ignore"], "--ignore")
    bounds = [_bound(table, text, flag) for text, flag in ((settings.min, "--min"), (settings.max, "--max"))]
    for name in free:
        if name not in bounds and (reason := reason_to_leave_out(table[name], name in texts, comma, calendar)):
            left_out[name] = reason
    free = [name for name in free if name not in left_out]
    targets = named["target"] or ([COUNT] if settings.combine == "count" else [])
    likely = targets or [name for name in free if name not in texts]
    if not likely:
        raise DataError(
            f"{table.name} has no column of numbers; to forecast how many rows come, pass --combine count --per 1h"
        )
    telling = targets[0] if targets else likely_target(table, likely)
    if not targets and not channels and (glob := _family_of(telling, likely)):
        return choose_schema(table, replace(settings, target=(glob,)), need_target=True, channels=False, label=label)
    ids = named["id"] or _found_ids(sheet, [name for name in free if name != telling], rows, telling)
    free = [name for name in free if name not in (*ids, FILE)]
    if len(targets) > 1 and not channels and TARGET in ids:
        raise UsageError(f"an id column named {TARGET} cannot stand beside several targets: rename it")
    if not targets and not channels:
        targets, free = [telling], [name for name in free if name != telling]
    sheet.schema = replace(sheet.schema, ids=tuple(ids), targets=tuple(targets), floor=bounds[0], ceiling=bounds[1])
    if channels:
        _choose_channels(sheet, [name for name in targets or free if name not in texts], free, left_out)
    else:
        _choose_roles(sheet, named["known"], free, texts, left_out, rows)
    _choose_fillers(sheet)
    return sheet


def _named_columns(table: Table, settings: ReadSettings, label: str | None) -> dict[str, list[str]]:
    """The columns that each flag names. A glob gives way to a flag that names the column itself."""
    patterns = {flag: getattr(settings, flag) for flag in ("time", "id", "ignore", "target", "known")}
    patterns["label"] = (label,) if label else ()
    named = {flag: table.select(given, f"--{flag}") for flag, given in patterns.items()}
    exact = {flag: {table.find(pattern) for pattern in given} for flag, given in patterns.items()}
    owner: dict[str, str] = {}
    for by_name in (True, False):
        for flag, names in named.items():
            for name in names:
                if (name in exact[flag]) == by_name and owner.setdefault(name, flag) != flag and by_name:
                    if {owner[name], flag} in ({"time", "known"}, {"id", "known"}):
                        continue  # they are known ahead anyway
                    raise UsageError(f"{name} is named by both --{owner[name]} and --{flag}")
    named = {flag: [name for name in names if owner[name] == flag] for flag, names in named.items()}
    if settings.target and not named["target"]:
        raise UsageError(f"--target {listed(settings.target)}: other flags take every column that it matches")
    return named


def _settle_clock(sheet: Sheet) -> np.ndarray:
    """Completes the layout of the time from all rows, and returns those that have one."""
    schema, written = sheet.schema, sheet.written_times
    settings = replace(schema.settings, timezone=schema.settings.timezone or written.zone)
    if settings.timezone:
        find_zone(settings.timezone)
    layout = replace(
        schema.time, spelling=written.spelling, zoned=written.offset is not None, dates_only=written.dates_only
    )
    sheet.schema = schema = replace(schema, settings=settings, time=layout)
    if not schema.calendar and (settings.holidays or settings.timezone):
        raise UsageError(f"--holidays and --timezone need dates, but {schema.time_name} holds plain numbers")
    time, clock = sheet.times
    rows = np.flatnonzero(time != NO_TIME)
    if not len(rows):
        raise DataError(
            f"{sheet.describe_untimed()}; name the time with --time"
            if len(sheet.untimed)
            else f"{sheet.table.name} has no rows"
        )
    latest = np.argmax(time)
    quiet = usual_quiet(clock[rows], period_of(schema)) if settings.per else (0, 0)
    sheet.schema = replace(schema, time=replace(layout, offset=int(clock[latest] - time[latest]), quiet=quiet))
    return rows


def _bound(table: Table, text: str | None, flag: str) -> str | None:
    """The column that --min or --max names, if it is no number."""
    try:
        if text is None or np.isfinite(float(text)):
            return None
    except ValueError:
        pass
    return table.select([str(text)], flag)[0]


def likely_target(table: Table, numeric: list[str]) -> str:
    """The column of numbers that looks most like what is measured."""

    def rank(name: str) -> tuple[bool, ...]:
        return (
            len(table[name].sample.cells.unique()) > 2,
            not is_id_name(name),
            bool(TARGET_WORDS & set(words_of(name))),
        )

    return max(numeric[::-1], key=rank)


def _family_of(name: str, numeric: list[str]) -> str | None:
    """A glob such as `QTY_*`, if several columns start as this one does."""
    start = name.partition("_")[0] + "_"
    return start + "*" if sum(each.startswith(start) for each in numeric) >= 4 else None


def _found_ids(sheet: Sheet, names: list[str], rows: np.ndarray, telling: str) -> list[str]:
    if not names:
        return []
    settings, time = sheet.schema.settings, sheet.times[0]
    rows = rows_to_judge(time, rows)
    value = np.arange(len(rows), dtype=float) if settings.combine == "count" else sheet.numbers(telling)[rows]

    ids = find_ids(sheet.table, names, rows, time[rows], value, settings)
    if ids:
        note(f"series are told apart by {listed(ids)}; to choose other columns, pass --id")
    return ids


def _choose_channels(sheet: Sheet, channels: list[str], free: list[str], left_out: dict[str, str]) -> None:
    channels = [name for name in channels if name not in sheet.schema.ids]
    left_out |= {name: "not a channel" for name in free if name not in channels}
    label = sheet.schema.label
    sheet.schema = replace(
        sheet.schema, targets=(), roles=Roles(past=tuple(channels)), texts=(label,) if label else (), left_out=left_out
    )


def _choose_roles(
    sheet: Sheet, known: list[str], free: list[str], texts: set[str], left_out: dict[str, str], rows: np.ndarray
) -> None:
    table, schema = sheet.table, sheet.schema
    paired = _pair_columns(schema, [*known, *free])
    taken = {name: glob for glob, names in paired.items() for name in names if name}
    known_names = dict.fromkeys(taken.get(name, name) for name in known)
    past = [glob for glob in paired if glob not in known_names]
    texts = {taken.get(name, name) for name in texts}
    free, constant = [name for name in free if name not in taken], []
    if free and schema.settings.combine != "count":
        read = rows[~np.isnan(sheet.numbers(schema.targets[0])[rows])]
        rows = read if len(read) else rows
    series = sheet.series(schema.ids)[0][rows] if free else rows
    room = MOST_SHARED_CELLS // (len(rows) * len(schema.targets)) if len(schema.targets) > 1 else len(free)
    for position, name in enumerate(free):
        values = sheet.values(name, name in texts)
        if position >= room and name not in (schema.floor, schema.ceiling):
            left_out[name] = "too many columns for so many targets"
        elif is_constant((values.codes if isinstance(values, pd.Categorical) else values)[rows], series):
            constant.append(name)
        elif name in texts and is_free_text(table[name]):
            left_out[name] = "free text"
        else:
            past.append(name)
    for flag, name in (("--min", schema.floor), ("--max", schema.ceiling)):
        if name in texts:
            raise UsageError(f"{flag} {name}: that column holds text, not numbers")
    roles = Roles((*known_names, *[HOLIDAY] * bool(schema.settings.holidays)), tuple(past), tuple(constant))
    schema = replace(schema, roles=roles, paired=paired, left_out=left_out)
    sheet.schema = replace(schema, texts=tuple(name for name in schema.column_names if name in texts))


def _pair_columns(schema: Schema, others: list[str]) -> dict[str, tuple[str, ...]]:
    """For a glob such as `PROMO_*`, its column for each target: the one whose `*` matches the same text."""
    stars = []
    for target in schema.targets:
        found = (starred(pattern, target) for pattern in schema.settings.target if "*" in pattern)
        stars.append(next((each for each in found if each), None))
    globs = [pattern for pattern in schema.settings.known if "*" in pattern]
    if len(stars) > 1 and stars[0] and len(stars[0]) == 1 and stars[0][0]:  # other families of columns pair too
        size = len(stars[0][0])
        globs += [name[:-size] + "*" for name in others if folded(name).endswith(stars[0][0]) and len(name) > size]
    paired: dict[str, tuple[str, ...]] = {}
    for glob in globs if any(stars) else ():
        by_star = {starred(glob, name): name for name in others}
        names = tuple(by_star.get(star, "") if star else "" for star in stars)
        given = glob in schema.settings.known
        if sum(map(bool, names)) > (0 if given else len(names) / 2):
            paired[glob] = names
            others = [name for name in others if name not in set(names)]
            if given and not all(names):
                warn(
                    f"--known {glob} has no column for {listed([t for t, n in zip(schema.targets, names, strict=True) if not n], 5)}"
                )
    return paired


def _choose_fillers(sheet: Sheet) -> None:
    schema, fillers = sheet.schema, {}
    if "" in schema.settings.missing:
        return
    inputs = [
        name
        for role in (*schema.roles.known, *schema.roles.past)
        if role not in schema.texts
        for name in schema.paired.get(role, (role,))
    ]
    measured = [*schema.targets, *([] if schema.targets else inputs)] if schema.settings.combine != "count" else []
    series = sheet.series(schema.ids)[0]
    for name in dict.fromkeys([*measured, *inputs]):
        if (
            name in sheet.table.columns
            and (filler := find_filler(sheet.numbers(name), series, name in measured)) is not None
        ):
            fillers[name] = filler
    for filler in set(fillers.values()) - {0}:  # evident in one column, it is trusted at the edge of another
        for name in [name for name in (*measured, *inputs) if name in sheet.table.columns and name not in fillers]:
            if len(fillers) > 1 and filler < 0 and np.fmin.reduce(sheet.numbers(name)) == filler:
                fillers[name] = filler
    for filler in dict.fromkeys(fillers.values()):
        names = [name for name, value in fillers.items() if value == filler]
        cells = counted(sum(int((sheet.numbers(name) == filler).sum()) for name in names), "cell")
        say = warn if set(names) & set(measured) else note
        say(f"{filler:.12g} is taken as no reading in {listed(names, 4)} ({cells}); to keep it, pass --missing=''")
    sheet.schema = replace(schema, fillers=fillers)
