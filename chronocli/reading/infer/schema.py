"""From a table and the flags to a `Schema`."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from chronocli.errors import DataError, UsageError, note, warn
from chronocli.reading.cells import Column, take_rows
from chronocli.reading.dates import NO_TIME
from chronocli.reading.infer.ids import find_ids, rows_to_judge
from chronocli.reading.infer.names import starred
from chronocli.reading.infer.roles import (
    Calendar,
    counts_rows,
    is_constant,
    is_free_text,
    is_measure,
    is_text,
    likely_target,
    word_among_measurements,
)
from chronocli.reading.infer.sentinels import choose_sentinels
from chronocli.reading.infer.time import find_time, name_time
from chronocli.reading.marks import has_decimal_comma
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import FILE, TITLE, Table
from chronocli.series.clock import find_zone
from chronocli.series.periods import period_of, usual_quiet
from chronocli.series.schema import COUNT, HOLIDAY, TARGET, Roles, Schema
from chronocli.settings import ReadSettings
from chronocli.text import folded, listed

INFLUX_QUERY = ("result", "table", "_start", "_stop")
MOST_SHARED_CELLS = 50_000_000  # a column of a wide file is repeated for each target


def choose_schema(
    table: Table, settings: ReadSettings, *, need_target: bool, channels: bool, label: str | None
) -> Sheet:
    """The table under the choices made for it. As `channels`, numeric columns are read side by side, with no target."""
    if not table.columns or not len(table):
        raise DataError(f"{table.name} {'has a header but no rows' if table.columns else 'is empty'}.")
    if settings.per and not settings.combine:
        raise UsageError("--per needs --combine mean, sum, last or count.")
    if need_target and not settings.target and settings.combine != "count" and len(table.turned) != 2:
        raise UsageError(f"--target is needed, to name what to forecast. {table.name} has {listed(table.columns)}.")
    chooser = Chooser(table, settings, label)
    chooser.choose_time(steps=channels)
    chooser.leave_out_idle()
    chooser.choose_targets(channels)
    chooser.choose_ids()
    if channels:
        chooser.choose_channels()
    else:
        chooser.choose_roles()
    numeric = [name for name in chooser.schema.source_names if name in table.columns and name not in chooser.texts]
    chooser.update(units={name: table[name].unit for name in numeric if table[name].unit})
    chooser.update(sentinels=choose_sentinels(chooser.sheet))
    return chooser.sheet


class Chooser:
    """Each step takes some of the `free` columns, and writes its choice into the sheet's schema."""

    def __init__(self, table: Table, settings: ReadSettings, label: str | None) -> None:
        self.table, self.named = table, named_columns(table, settings, label)
        taken = {name for names in self.named.values() for name in names}
        self.free = [name for name in table.columns if name not in taken]
        comma = (
            settings.decimal == "comma" if settings.decimal else has_decimal_comma(table, self.named["target"], None)
        )
        self.texts = {name for name in [*self.free, *self.named["known"]] if is_text(table[name], settings.missing)}
        self.rows = np.zeros(0, np.int64)  # those that have a time
        self.sheet = Sheet(table, Schema(settings, decimal_comma=comma, label=next(iter(self.named["label"]), None)))
        self.update(
            floor=bound_column(table, settings.min, "--min"), ceiling=bound_column(table, settings.max, "--max")
        )
        self.update(left_out=dict.fromkeys(self.named["ignore"], "--ignore"))

    @property
    def schema(self) -> Schema:
        return self.sheet.schema

    def update(self, **choices: Any) -> None:
        self.sheet.schema = replace(self.schema, **choices)

    def take(self, names: Iterable[str]) -> None:
        taken = set(names)
        self.free = [name for name in self.free if name not in taken]

    def leave_out(self, reasons: dict[str, str]) -> None:
        reasons = {name: why for name, why in reasons.items() if name not in (self.schema.floor, self.schema.ceiling)}
        self.update(left_out=self.schema.left_out | reasons)
        self.take(reasons)

    def choose_time(self, steps: bool) -> None:
        sheet, settings, comma = self.sheet, self.schema.settings, self.schema.decimal_comma
        if names := self.named["time"] or list(self.table.turned[:1]):
            self.update(time=name_time(self.table, names, comma))
        else:
            self.update(time=find_time(self.table, [*self.free, *self.named["known"]], comma, steps))
        self.take(self.schema.time.columns)
        written = sheet.written_times
        layout = replace(self.schema.time, spelling=written.spelling, dates_only=written.dates_only)
        layout = replace(layout, zoned=written.offset is not None)
        self.update(time=layout, settings=replace(settings, timezone=settings.timezone or written.zone))
        if settings.timezone:
            find_zone(settings.timezone)
        if not self.schema.calendar and (settings.holidays or settings.timezone):
            raise UsageError(f"--holidays and --timezone need dates, but {self.schema.time_name} holds plain numbers.")
        time, clock = sheet.times
        self.rows, latest = np.arange(len(time), dtype=np.int32)[time != NO_TIME], np.argmax(time)
        if not len(self.rows) and not len(sheet.untimed):
            raise DataError(f"{self.table.name} has a header but no rows.")
        if not len(self.rows):
            raise DataError(f"{sheet.describe_untimed()}; name the time with --time.")
        quiet = usual_quiet(clock[self.rows], period_of(self.schema)) if settings.per else (0, 0)
        self.update(time=replace(layout, offset=int(clock[latest] - time[latest]), quiet=quiet))

    def leave_out_idle(self) -> None:
        """Empty columns, and those that only repeat the time."""
        blank = [
            name
            for name in self.free
            if name not in self.texts and np.isnan(self.table[name].sample.numbers()[0]).all()
        ]
        self.leave_out(dict.fromkeys(blank, "empty"))
        if self._is_influx():
            self.leave_out({name: "differs between queries" for name in self.free if name in INFLUX_QUERY})
        if self.free and self.schema.calendar:
            calendar = Calendar(self.sheet.times[1], self.rows, self.schema.decimal_comma)
            self.leave_out({name: why for name in self.free if (why := calendar.repeated_by(self.table[name]))})

    def _is_influx(self) -> bool:
        return {"table", "_time"} <= self.table.columns.keys()

    def choose_targets(self, channels: bool) -> None:
        """With none named, the likeliest column stands in, with any family such as `QTY_*` that it belongs to."""
        targets = self.named["target"] or [COUNT] * (self.schema.settings.combine == "count")
        if not targets:
            numeric = [name for name in self.free if name in self.table.turned]
            numeric = numeric or [name for name in self.free if name not in self.texts]
            if not numeric:
                raise DataError(
                    f"{self.table.name} has no column of numbers; to count rows, pass --combine count --per 1h."
                )
            targets = [likely_target([self.table[name] for name in numeric])]
            start = targets[0].partition("_")[0] + "_"
            if not channels and len(family := [name for name in numeric if name.startswith(start)]) >= 4:
                targets = family
                self.update(settings=replace(self.schema.settings, target=(start + "*",)))
        self.update(targets=tuple(targets))
        self.take([] if channels else targets)

    def choose_ids(self) -> None:
        if not (ids := self.named["id"]) and (ids := self._found_ids()):
            note(f"Series are told apart by {listed(ids)}; to choose other columns, pass --id.")
        self.update(ids=tuple(ids))
        self.take([*ids, FILE, TITLE])
        self.leave_out({name: "row number" for name in self.free if counts_rows(self.table[name])})

    def _found_ids(self) -> list[str]:
        settings, target = self.schema.settings, self.schema.targets[0]
        names = [name for name in self.free if name != target]
        if self._is_influx() and target == "_value":  # every other column is a tag
            return [name for name in names if name not in (FILE, TITLE)]
        if (keys := [name for name in self.table.keys if name in names]) or not names:
            return keys
        time = self.sheet.times[0]
        rows = rows_to_judge(time, self.rows)
        value = rows.astype(float) if settings.combine == "count" else self.sheet.numbers(target)[rows]
        return find_ids(self.table, names, rows, time[rows], [value, *self._measures(names, rows)], settings)

    def _measures(self, names: list[str], rows: np.ndarray) -> list[np.ndarray]:
        """The likeliest target too: so the ids do not depend on which column is named, or guessed by `inspect`."""
        names = [*names[:100], *self.named["known"], *self.schema.targets[:1]]
        numeric = [column for name, column in self.table.columns.items() if name in names and name not in self.texts]
        if not numeric or (name := likely_target(numeric)) in self.schema.targets or not is_measure(self.table[name]):
            return []
        return [Column(name, take_rows(self.table[name].cells, rows)).numbers(self.schema.decimal_comma)[0]]

    def choose_channels(self) -> None:
        channels = self.named["target"] or [name for name in self.free if name not in self.texts]
        self.take(channels)
        self.leave_out(dict.fromkeys(self.free, "not a channel"))
        self.update(targets=(), roles=Roles(past=tuple(channels)), texts=tuple(self.named["label"]))

    def choose_roles(self) -> None:
        settings, targets = self.schema.settings, self.schema.targets
        if len(targets) > 1 and TARGET in self.schema.ids:
            raise UsageError(f"An id column named {TARGET} cannot stand beside several targets: rename it.")
        paired = pair_columns(targets, settings, [*self.named["known"], *self.free])
        glob_of = {name: glob for glob, names in paired.items() for name in names if name}
        self.take(glob_of)
        named = [name for name in self.named["known"] if name not in self.schema.time.columns]
        known = [*dict.fromkeys(glob_of.get(name, name) for name in named), *[HOLIDAY] * bool(settings.holidays)]
        if len(targets) > 1:
            room = MOST_SHARED_CELLS // (len(self.rows) * len(targets))
            self.leave_out(dict.fromkeys(self.free[room:], "too many columns for so many targets"))
        constant = self._constant_columns()
        self.take(constant)
        self.leave_out(
            {name: "free text" for name in self.free if name in self.texts and is_free_text(self.table[name])}
        )
        past = [*(glob for glob in paired if glob not in known), *self.free]
        self.update(roles=Roles(tuple(known), tuple(past), tuple(constant)), paired=paired)
        texts = {glob_of.get(name, name) for name in self.texts}
        self.update(texts=tuple(name for name in self.schema.column_names if name in texts))
        for name in named:
            if name in self.texts and (word := word_among_measurements(self.table[name], settings.missing)):
                warn(f"{name} is taken as categories, as it holds {word!r}; if that means no reading, pass --missing.")

    def _constant_columns(self) -> list[str]:
        """Judged on the rows that hold a reading: rows to come may leave them blank."""
        if not self.free:
            return []
        read = self.rows[~np.isnan(self.sheet.target(self.schema.targets[0])[self.rows])]
        rows = read if len(read) else self.rows
        series = self.sheet.series(self.schema.ids)[0][rows]
        return [name for name in self.free if is_constant(self.sheet.values(name, name in self.texts)[rows], series)]


ALWAYS_KNOWN = ("time", "id")


def named_columns(table: Table, settings: ReadSettings, label: str | None) -> dict[str, list[str]]:
    """For each flag. A glob gives way to a flag that names the column itself."""
    patterns = {flag: getattr(settings, flag) for flag in ("time", "id", "ignore", "target", "known")}
    patterns["label"] = (label,) if label else ()
    named = {flag: table.select(given, f"--{flag}") for flag, given in patterns.items()}
    owner: dict[str, str] = {}
    for flag, given in patterns.items():
        for name in filter(None, map(table.find, given)):
            first = owner.setdefault(name, flag)
            if first != flag and not (flag == "known" and first in ALWAYS_KNOWN):
                raise UsageError(f"{name} is named by both --{first} and --{flag}.")
    named = {flag: [name for name in names if owner.setdefault(name, flag) == flag] for flag, names in named.items()}
    if settings.target and not named["target"]:
        raise UsageError(f"--target {listed(settings.target)}: other flags take every column that it matches.")
    return named


def bound_column(table: Table, text: str | None, flag: str) -> str | None:
    """The column that --min or --max names, if it is no number."""
    if text is None:
        return None
    with suppress(ValueError):
        if math.isfinite(float(text)):
            return None
    name = table.select([text], flag)[0]
    if table[name].holds_words:
        raise UsageError(f"{flag} {name}: that column holds text, not numbers.")
    return name


def pair_columns(targets: tuple[str, ...], settings: ReadSettings, others: list[str]) -> dict[str, tuple[str, ...]]:
    """For a glob such as `PROMO_*`, its column for each target: the one whose `*` matches the same text, or ""."""
    stars = [next(filter(None, (starred(glob, target) for glob in settings.target)), None) for target in targets]
    globs = [pattern for pattern in settings.known if "*" in pattern]
    if len(stars) > 1 and stars[0] and (ending := stars[0][-1]):  # families that no flag names pair too
        globs += [name[: -len(ending)] + "*" for name in others if folded(name)[1:].endswith(ending)]
    paired: dict[str, tuple[str, ...]] = {}
    for glob in globs if any(stars) else ():
        by_star = {starred(glob, name): name for name in others}
        names = tuple(by_star.get(star, "") if star else "" for star in stars)
        unpaired = [target for target, name in zip(targets, names, strict=True) if not name]
        if len(unpaired) >= len(targets) / (1 if glob in settings.known else 2):
            continue
        paired[glob], taken = names, set(names)
        others = [name for name in others if name not in taken]
        if unpaired and glob in settings.known:
            warn(f"--known {glob} has no column for {listed(unpaired, 5)}.")
    return paired
