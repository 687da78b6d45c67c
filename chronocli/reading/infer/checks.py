"""Values and times that cannot be real: sentinels, and stray far-off dates."""

import re
from collections import Counter

import numpy as np

from chronocli.errors import note, warn
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import Table
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER
from chronocli.series.spans import DAY
from chronocli.text import counted, listed

SENTINEL = re.compile(r"-?(9{2,}(\.9+|8)?|8{4,}|7{4,}|255|3276[78]|6553[56]|214748364[78]|4294967295|.*e\+\d+)$")
ROWS_SEEN = 200_000


def choose_sentinels(sheet: Sheet) -> dict[str, float]:
    """The sentinel of each column that has one. Each is named to the user."""
    schema = sheet.schema
    if "" in schema.settings.missing:
        return {}
    roles = [name for name in (*schema.roles.known, *schema.roles.past) if name not in schema.texts]
    inputs = [name for role in roles for name in schema.paired.get(role, (role,)) if name in sheet.table.columns]
    targets = () if schema.settings.combine == "count" else schema.targets or tuple(inputs)
    columns, series = {name: sheet.numbers(name) for name in (*targets, *inputs)}, sheet.series(schema.ids)[0]
    found = {name: find_sentinel(values, series, name in targets) for name, values in columns.items()}
    sentinels = {name: sentinel for name, sentinel in found.items() if sentinel is not None}
    for sentinel, count in Counter(sentinels.values()).items():
        if count > 1 and sentinel < 0:  # evident in several columns, it is trusted as the lowest value of any other
            sentinels |= {name: sentinel for name, values in columns.items() if np.fmin.reduce(values) == sentinel}
    for sentinel in dict.fromkeys(sentinels.values()):
        names = [name for name in columns if sentinels.get(name) == sentinel]
        cells = counted(sum(int((columns[name] == sentinel).sum()) for name in names), "cell")
        say = warn if set(names) & set(targets) else note
        say(f"{sentinel:.12g} is taken as no reading in {listed(names, 4)} ({cells}); to keep it, pass --missing=''.")
    return sentinels


def find_sentinel(values: np.ndarray, series: np.ndarray, is_target: bool) -> float | None:
    """The lowest or highest value, if it is repeated and lies far outside the rest."""
    if np.isnan(values).all():
        return None
    for side, extreme in ((-1, np.nanmin(values)), (1, np.nanmax(values))):
        hits = values == extreme
        if hits.sum() < 2 or (extreme == 0 and (is_target or hits.mean() > 0.005)):
            continue  # a target's zeros are closed days and sold-out shelves
        beside = np.bincount(series[hits], minlength=series.max() + 1).astype(bool)[series] & ~hits & ~np.isnan(values)
        rest = side * values[beside]  # the rest of the series that hold it, turned so that the extreme lies above
        if len(rest) >= 10 and _is_far(side * extreme, rest, side, int(hits.sum())):
            return float(extreme)
    return None


def _is_far(extreme: float, rest: np.ndarray, side: int, repeats: int) -> bool:
    gap = extreme - rest.max()
    some = rest[:: len(rest) // ROWS_SEEN + 1]
    low, lower, upper, high = np.quantile(some, [0.01, 0.25, 0.75, 0.99])
    spread, distinct = (high - low) or np.ptp(rest), np.unique(some)
    if SENTINEL.match(f"{side * extreme:.12g}") and gap > spread and (len(distinct) > 1 or abs(extreme) > 900):
        return True
    if repeats < 3 or len(distinct) < 2:
        return False
    if side == 1:  # a high value may be a real payday
        return bool(gap > 50 * spread and len(distinct) >= 10)
    only_negative = extreme > 0 and rest.max() <= 0
    if only_negative and len(distinct) >= 10:
        return bool(gap > 5 * np.median(np.diff(distinct[-10:])) and (gap > 0.1 * (upper - lower) or extreme % 1 == 0))
    return bool(gap > 3 * spread and (only_negative or len(distinct) >= 10))


def check_last_time(readings: Readings, schema: Schema, table: Table, row: np.ndarray) -> None:
    """Forecasts start from the latest reading, so a mistyped year there would move them all."""
    read = ~np.isnan(readings.value)
    last = int(np.argmax(np.where(read, readings.time, NEVER)))
    read[last] = False
    if read.sum() >= 10:
        first, before = readings.time.min(), readings.time.max(where=read, initial=NEVER)
        if readings.time[last] - before > max(before - first, 300 * DAY):
            late, usual = schema.clock(readings).texts(np.array([readings.time[last], before]))
            warn(f"{table.where(int(row[last]))}: forecasts start from {late}, but all other readings end by {usual}.")


def check_id_spellings(readings: Readings) -> None:
    """Ids such as `North` and `north.` stay apart. If they never share a time, they are likely one series."""
    if not readings.keys.shape[1]:
        return
    plain = readings.keys.apply(lambda ids: ids.str.normalize("NFKC").str.lower().str.rstrip("."))
    for later in np.flatnonzero(plain.duplicated())[:20]:
        pair = [int(np.argmax((plain == plain.iloc[later]).all(axis=1))), later]
        times = [readings.time[slice(*readings.offsets[each : each + 2])] for each in pair]
        if not np.isin(times[0], times[1]).any():
            one, other = (" / ".join(readings.keys.iloc[each])[:60] for each in pair)
            warn(f"{one!r} and {other!r} are taken as two series; if they are one, spell them alike.")
            return
