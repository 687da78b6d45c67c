"""Sentinels: numbers such as -9999 that stand for no reading. A value that could be real is never one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chronocli.errors import note, warn
from chronocli.reading.dates import NO_TIME
from chronocli.reading.sheet import Sheet
from chronocli.series.merge import match_keys
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET
from chronocli.series.spans import DAY
from chronocli.text import counted, listed

TYPE_LIMIT = re.compile(r"-?(3276[78]|6553[56]|214748364[78]|4294967295|.*e\+([3-9]\d|\d{3})|1e\+20)$")
NINES = re.compile(r"(-9{1,2}|-?9{3,}8?)(\.9+)?$|-?(8{4,}|7{4,})$|255$")
ROUND_CODES = (-1, -100, -200)
FEWEST_OTHERS = 10
ROWS_SEEN = 200_000


@dataclass(frozen=True, eq=False)
class TimedValues:
    """A column's values, with the series and the clock of each."""

    value: np.ndarray
    series: np.ndarray
    clock: np.ndarray


def choose_sentinels(sheet: Sheet, stored: Readings | None = None) -> dict[str, float]:
    """The schema's, and those that the table shows beside the `stored` rows, which are blanked and named."""
    schema = sheet.schema
    if "" in schema.settings.missing or not len(sheet.table):
        return schema.sentinels
    roles = [name for name in (*schema.roles.known, *schema.roles.past) if name not in schema.texts]
    inputs = [name for role in roles for name in schema.paired.get(role, (role,)) if name]
    targets = () if schema.settings.combine == "count" else schema.targets or tuple(inputs)
    names = [name for name in dict.fromkeys((*targets, *inputs)) if sheet.table.find(name)]
    found: dict[float, dict[str, int]] = {}

    def blank(name: str, sentinel: float) -> None:
        if count := sheet.blank(name, sentinel):
            found.setdefault(sentinel, {})[name] = count

    for name in names:
        for sentinel in _sentinels_in(_cells(sheet, name, stored)):
            blank(name, sentinel)
    for sentinel in [each for each in found if each < 0 and len(found[each]) > 1]:
        for name in inputs:  # evident in several columns, it is trusted as the lowest value of another input
            if name in names and np.fmin.reduce(np.asarray(sheet.values(name))) == sentinel:
                blank(name, sentinel)
    for sentinel, counts in found.items():
        say, cells = warn if set(counts) & set(targets) else note, counted(sum(counts.values()), "cell")
        say(f"{sentinel:.12g} is taken as no reading in {listed(counts, 4)} ({cells}); to keep it, pass --missing=''.")
    return {name: sentinel for sentinel in reversed(found) for name in found[sentinel]} | schema.sentinels


def _cells(sheet: Sheet, name: str, stored: Readings | None) -> TimedValues:
    schema, (series, keys) = sheet.schema, sheet.series(sheet.schema.ids)
    value, clock = np.asarray(sheet.values(name)), sheet.times[1]
    if stored is None or not (name in schema.targets or name in stored.columns):
        return TimedValues(value, series, clock)
    owner = match_keys(stored.keys, keys)
    if len(schema.targets) > 1:
        owner[stored.keys[TARGET] != (name if name in schema.targets else schema.targets[0])] = -1
    owner = owner[stored.series]
    rows, old = owner >= 0, stored.value if name in schema.targets else stored.columns[name].to_numpy()
    return TimedValues(
        np.append(old[rows], value), np.append(owner[rows], series), np.append(stored.clock[rows], clock)
    )


def _sentinels_in(cells: TimedValues) -> Iterator[float]:
    """From the outside in, as a column may have several."""
    for extreme_of in (np.fmin, np.fmax, np.fmin):  # a high one may hide a low one
        while _cannot_be_real(extreme := float(extreme_of.reduce(cells.value)), cells):
            yield extreme
            cells = TimedValues(np.where(cells.value == extreme, np.nan, cells.value), cells.series, cells.clock)


def _cannot_be_real(extreme: float, cells: TimedValues) -> bool:
    text = f"{extreme:.12g}"
    limit, nines = bool(TYPE_LIMIT.match(text)), bool(NINES.match(text))
    if not (limit or nines or extreme < 0):  # a high value with no such look is a payday or a peak
        return False
    hits = cells.value == extreme
    count, long = int(hits.sum()), abs(extreme) > 7000
    if count < (1 if limit or (nines and (long or extreme < -900)) else 2 if nines else 3):
        return False
    holds = np.bincount(cells.series[hits], minlength=cells.series.max() + 1) > 0
    beside = holds[cells.series] & ~hits & ~np.isnan(cells.value)  # the rest of the series that hold it
    if (others := int(beside.sum())) < FEWEST_OTHERS:
        return False
    rest = cells.value[beside]
    least, most, some = rest.min(), rest.max(), rest[:: others // ROWS_SEEN + 1]
    gap, levels = max(least - extreme, extreme - most), np.unique(some)
    spread = np.ptp(np.quantile(some, [0.01, 0.99])) or most - least
    if limit:
        return bool(gap > spread)
    if extreme > 0:
        prices = np.mean([f"{level:.12g}".endswith("9") for level in levels[-50:]]) > 0.6
        far = extreme > (3 if long else 10) * max(most, -least) and (long or len(levels) >= FEWEST_OTHERS)
        return far and extreme > most and not prices and (long or not _keeps_to_calendar(cells, hits))
    if nines and extreme < -900:
        far = gap > spread
    elif least >= 0 and len(levels) >= FEWEST_OTHERS:  # the only negative value, well apart from the lowest others
        far = gap > 5 * np.median(np.diff(levels[:FEWEST_OTHERS])) and (gap > 0.1 * spread or extreme % 1 == 0)
    else:
        far = gap > 3 * spread and (nines or len(levels) >= FEWEST_OTHERS)
    if not far or (nines and long):
        return bool(far)
    coded = nines or (extreme in ROUND_CODES and least >= 0)
    return (coded or _comes_in_runs(cells, hits)) and not _keeps_to_calendar(cells, hits)


def _runs(cells: TimedValues, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series and the clock at which each run of hits starts."""
    order = np.lexsort((cells.clock, cells.series))
    order = order[cells.clock[order] != NO_TIME]
    hit, series = hits[order], cells.series[order]
    starts = order[hit & ~np.append(False, hit[:-1] & (series[1:] == series[:-1]))]
    return cells.series[starts], cells.clock[starts]


def _comes_in_runs(cells: TimedValues, hits: np.ndarray) -> bool:
    """As outages do, and payments do not."""
    return 2 * len(_runs(cells, hits)[0]) < hits.sum()


def _keeps_to_calendar(cells: TimedValues, hits: np.ndarray) -> bool:
    """Whether it comes back at even steps of whole days, or of a week or more: once or twice in each."""
    series, clock = _runs(cells, hits)
    for lag in (1, 2):
        steps = (clock[lag:] - clock[:-lag])[series[lag:] == series[:-lag]] / DAY
        if len(steps) >= 2 and (usual := float(np.median(steps))) > 0.9:
            even = np.mean(np.abs(steps - usual) <= min(0.15 * usual, 5)) >= 0.7
            if even and (usual > 6 or abs(usual - round(usual)) < 0.01):
                return True
    return False
