"""Which columns tell series apart."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.reading.cells import Column, take_rows
from chronocli.reading.infer.names import is_id_name
from chronocli.reading.table import FILE, Table
from chronocli.series.aggregate import MOST_CONFLICTS, joint_codes
from chronocli.series.merge import sort_order
from chronocli.settings import ReadSettings

ROWS_SEEN = 200_000
MOST_CANDIDATES = 24


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    codes: np.ndarray  # (row,) from 0
    count: int
    text: bool


def rows_to_judge(time: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of the latest times, in a large file."""
    if len(rows) <= ROWS_SEEN:
        return rows
    some = np.sort(time[rows[:: len(rows) // 20_000 + 1]])
    start = min(some[-len(some) * ROWS_SEEN // len(rows)], np.unique(some)[-5:][0])
    return rows[time[rows] >= start]


def find_ids(
    table: Table,
    names: list[str],
    rows: np.ndarray,
    time: np.ndarray,
    measures: list[np.ndarray],
    settings: ReadSettings,
) -> list[str]:
    """Among `names`, the columns that explain repeated or interleaved times in these rows.

    Two rows of one time differ if any of the `measures` does. The first of those is the target.
    """
    candidates = _candidates(table, names, rows)
    if not candidates:
        return []
    stamp, value = pd.factorize(time)[0], measures[0]
    values = joint_codes([pd.factorize(each)[0] + 1 for each in measures], len(rows))
    fresh = ~pd.Series(joint_codes([stamp, values], len(rows))).duplicated().to_numpy()
    in_columns = [each for each in candidates if each.name != FILE]
    if fresh.sum() - stamp.max() - 1 > MOST_CONFLICTS * len(rows):
        found = _explaining_repeats(in_columns, stamp, values) or _explaining_repeats(candidates, stamp, values)
        if found or not settings.combine:
            return [each.name for each in found]
    if settings.per:  # events are all merged, unless they are the readings of regular series
        in_columns = [each for each in in_columns if _is_regular(_steps(each.codes, time))]
    chosen: list[Candidate] = []
    for candidate in sorted(in_columns, key=lambda each: (not is_id_name(each.name), not each.text, each.count)):
        judged = fresh | is_id_name(candidate.name)  # a reading told twice, with another remark, is no second series
        group = joint_codes([each.codes[judged] for each in chosen], int(judged.sum()))
        if _interleaves(replace(candidate, codes=candidate.codes[judged]), group, time[judged], value[judged]):
            chosen.append(candidate)
    return [each.name for each in candidates if each in chosen]


def _candidates(table: Table, names: list[str], rows: np.ndarray) -> list[Candidate]:
    found = []
    for name in sorted(names, key=lambda name: not is_id_name(name))[:100]:
        numbers, text = table[name].sample.numbers()[0], table[name].holds_words
        if text or is_id_name(name) or not (np.nan_to_num(numbers) % 1).any():
            labels = Column(name, take_rows(table[name].cells, rows)).labels
            codes = pd.factorize(labels.codes)[0]
            if 2 <= codes.max(initial=0) + 1 <= len(rows) / 2:
                found.append(Candidate(name, codes, int(codes.max()) + 1, text))
    kept = sorted(found, key=lambda each: (not is_id_name(each.name), not each.text))[:MOST_CANDIDATES]
    return sorted(kept, key=lambda each: names.index(each.name))


def _pairs(codes: np.ndarray) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1) / 2)


def _explaining_repeats(candidates: list[Candidate], stamp: np.ndarray, values: np.ndarray) -> list[Candidate]:
    """Starts from all, and drops each that the others can do without, the least like an id first."""
    rows = len(stamp)

    def conflicts(chosen: list[Candidate]) -> int:
        slot = joint_codes([stamp, *(each.codes for each in chosen)], rows)
        return int(joint_codes([slot, values], rows).max() - slot.max())

    def chance(group: np.ndarray) -> tuple[float, float]:
        """Pairs of rows that share a time and a group, and how many would if groups were dealt at random."""
        return _pairs(joint_codes([stamp, group], rows)), _pairs(stamp) * _pairs(group) / (rows * (rows - 1) / 2)

    def likeness(each: Candidate) -> tuple[float, ...]:
        shared, expected = chance(each.codes)
        return (
            shared < 0.5 * expected,
            is_id_name(each.name),
            each.text,
            -round(shared / (expected + 1), 1),
            -each.count,
        )

    chosen, left = list(candidates), conflicts(candidates)
    if left > MOST_CONFLICTS * rows:
        return []
    for candidate in sorted(candidates, key=lambda each: (likeness(each), -candidates.index(each))):
        rest = [each for each in chosen if each is not candidate]
        without = conflicts(rest)
        needed = is_id_name(candidate.name) and left == 0 and without > 0.002 * rows and candidate.count < 0.01 * rows
        if without <= MOST_CONFLICTS * rows and not needed:
            chosen, left = rest, without
    group = joint_codes([each.codes for each in chosen], rows)
    distinct = ~pd.Series(joint_codes([stamp, group, values], rows)).duplicated().to_numpy()
    stamp, group, rows = stamp[distinct], group[distinct], int(distinct.sum())
    shared, expected = chance(group)
    return chosen if group.max() < rows / 2 and shared <= 0.5 * expected and expected >= 1 else []


def _steps(group: np.ndarray, time: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """Changes from one reading to the next within each group: of the time, or of the values."""
    order = sort_order(group, time)
    order = np.arange(len(time)) if order is None else order
    within = (np.diff(group[order]) == 0) & (np.diff(time[order]) > 0)
    return np.abs(np.diff((time if values is None else values)[order]))[within]


def _is_regular(steps: np.ndarray) -> bool:
    return len(steps) > 0 and bool(np.mean(np.abs(steps / np.median(steps) - 1) <= 0.15) >= 0.55)


def _interleaves(candidate: Candidate, group: np.ndarray, time: np.ndarray, value: np.ndarray) -> bool:
    """Whether the candidate splits groups into series that run side by side."""
    split = joint_codes([group, candidate.codes], len(time))
    count, before = int(split.max()) + 1, int(group.max()) + 1
    if count == before or count > len(time) / 3:
        return False
    spans = pd.Series(time).groupby(split).agg(["min", "max"]).to_numpy(float)
    whole = pd.Series(time).groupby(group).agg(["min", "max"]).to_numpy(float)
    changes, direction = (np.diff(split) != 0) & (np.diff(group) == 0), np.sign(np.diff(time))
    in_blocks = 0 < changes.sum() < 2 * count and np.mean(direction[changes] != np.sign(direction.sum())) >= 0.5
    if np.diff(spans).sum() <= np.diff(whole).sum() and not in_blocks:  # they follow one another
        return False
    steps, own_steps = _steps(group, time), _steps(split, time)
    if not len(steps) or not len(own_steps):
        return False
    take_turns = _is_regular(own_steps) and np.median(own_steps) > 1.5 * np.median(steps)
    if in_blocks or is_id_name(candidate.name):
        return bool(in_blocks or take_turns or not _is_regular(steps) or _shares_times(group, split, time))
    if before > 1 or not candidate.text:
        return False
    jumps, own_jumps = (np.nanmean(np.append(_steps(each, time, value), 0)) for each in (group, split))
    if _is_regular(steps):
        return bool(take_turns and own_jumps < 0.5 * jumps)
    return bool(take_turns or own_jumps < 0.5 * jumps or _go_in_rounds(split[np.argsort(time, kind="stable")]))


def _shares_times(group: np.ndarray, split: np.ndarray, time: np.ndarray) -> bool:
    stamp = pd.factorize(time)[0]
    return bool(joint_codes([split, stamp], len(time)).max() > joint_codes([group, stamp], len(time)).max())


def _go_in_rounds(codes: np.ndarray) -> bool:
    """Whether groups are visited in rounds: each comes back only after most of the others."""
    runs = codes[np.diff(codes, prepend=-1) != 0]
    shares = np.bincount(runs) / len(runs)
    groups = 1 / (shares @ shares)
    waits = _steps(runs, np.arange(len(runs)))
    return bool(groups >= 4 and len(waits) >= 20 and np.quantile(waits, 0.25) >= max(0.6 * groups, 3))
