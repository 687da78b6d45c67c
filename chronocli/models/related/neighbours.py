"""A series that reports late is forecast from the newer readings of those that move with it.

It is split in two: a weighted sum of its neighbours, which is known up to their last readings, and the rest.
The network forecasts each.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.features.origins import TimeScales
from chronocli.models.base import Predictor, Proposal, added_errors, offsets_of_levels
from chronocli.scoring.quantiles import LEVELS, MEDIAN
from chronocli.scoring.splits import Split
from chronocli.series.groups import (
    HUB_ROWS,
    HUBS,
    by_lot,
    distinct_pairs,
    latest_rows,
    read_by,
    with_blank_rows,
)
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import last_read
from chronocli.series.spans import DAY, WEEK, YEAR

_FEWEST_ROWS, _ROWS, _SCREENED_ROWS = 24, 2000, 600  # of the late series
_NEIGHBOURS = 16
_SHIFTS = np.array([0, -1, 1, -3, 3])  # in spacings, as a front reaches one station before another
_LONGEST_FILL = 500  # readings


@dataclass(frozen=True, eq=False)
class Neighbours:
    scales: TimeScales

    name = "neighbours"
    usual_weight = 0.8

    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal:
        if readings.series_count < 2:
            return Proposal.none()
        series = readings.series_of(queries.row)
        at, shared = distinct_pairs(series, queries.origin)
        read, start, stop = read_by(readings, series[at], queries.origin[at])
        pairs = np.flatnonzero(stop - start >= _FEWEST_ROWS)
        last, earlier = (readings.time[read[stop[pairs] - back]] for back in (1, 9))
        pairs = pairs[queries.origin[at[pairs]] - last > 0.75 * np.maximum((last - earlier) // 8, self.scales.spacing)]
        if not len(pairs):
            return Proposal.none()
        pool = latest_rows(readings, np.sort(by_lot(readings.keys)[:HUBS]), len(readings))
        order = np.argsort(shared, kind="stable")
        edges, parts, asked = np.searchsorted(shared[order], np.arange(len(at) + 1)), [], []
        for pair in pairs:
            rows = read[max(start[pair], stop[pair] - _ROWS) : stop[pair]]
            if split := _split(readings, rows, pool, int(queries.origin[at[pair]])):
                parts += split
                asked.append(order[edges[pair] : edges[pair + 1]])
        if not parts:
            return Proposal.none()
        which, owner = np.concatenate(asked), 2 * np.repeat(np.arange(len(asked)), [len(each) for each in asked])
        shared_part, rest = _forecast_parts(zero_shot, parts, owner, readings, queries.take(which))
        middle = shared_part[:, [MEDIAN]] + rest[:, [MEDIAN]]
        return Proposal(which, middle + added_errors(*map(offsets_of_levels, (shared_part, rest))), np.ones(len(which)))

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        return False

    def trial(self, readings: Readings, split: Split) -> tuple[Readings, Queries] | None:
        """Some series fall silent for half a horizon. A file with none late is spared the time."""
        if np.ptp(last_read(readings)) < self.scales.spacing:
            return None
        series, horizon = by_lot(readings.keys)[: min(readings.series_count // 2, 8)], self.scales.usual_horizon
        room = max(split.validation_end - split.train_end - horizon, 0)
        value, asked, origins = readings.value.copy(), [np.zeros(0, int)], [np.zeros(0, int)]
        for number, one in enumerate(series):
            silent = split.train_end + int(room * (number + 1) / len(series))
            origin = min(silent + max(horizon // 2, self.scales.spacing), split.validation_end)
            first, end = readings.row_after(
                np.array([one, one]), np.array([silent, min(silent + horizon, split.validation_end)])
            )
            value[first : readings.offsets[one + 1]] = np.nan
            asked.append(np.arange(first, end, (end - first) // 48 + 1))
            origins.append(np.full(len(asked[-1]), origin))
        return replace(readings, value=value), Queries(np.concatenate(asked), np.concatenate(origins))


Part = tuple[np.ndarray, np.ndarray, np.ndarray]  # times, clocks and values


@np.errstate(all="ignore")
def _split(readings: Readings, rows: np.ndarray, pool: Readings, origin: int) -> list[Part] | None:
    """The part that neighbours explain, up to their last readings, and the rest. None if no neighbour helps."""
    time, value = readings.time[rows], readings.value[rows]
    spacing = max(int(np.median(np.diff(time[-33:]))), 1)
    ends = pool.row_after(np.arange(pool.series_count), np.full(pool.series_count, origin))
    newer = np.flatnonzero(
        (ends - pool.offsets[:-1] >= _FEWEST_ROWS) & (pool.time[(ends - 1).clip(0)] > time[-1] + 0.75 * spacing)
    )
    if not len(newer):
        return None

    def at(hubs: np.ndarray, times: np.ndarray) -> np.ndarray:
        own = [slice(max(pool.offsets[hub], ends[hub] - HUB_ROWS), ends[hub]) for hub in hubs]
        return np.stack([np.interp(times, pool.time[each], pool.value[each]) for each in own], -1)

    def changes(values: np.ndarray, lags: tuple[int, ...]) -> np.ndarray:
        return np.concatenate([(values[lag:] - values[:-lag]) / lag**0.4 for lag in lags])

    gap = int(np.clip((origin - time[-1]) / spacing, 2, len(time) / 6))
    # Any two series with a daily or weekly pattern move together, so only what departs from it counts.
    cycle = round((DAY if spacing < DAY / 2 else WEEK if spacing < 3 * DAY else YEAR) / spacing)
    mine, theirs = (changes(each, (2,)) for each in (value[-_SCREENED_ROWS:], at(newer, time[-_SCREENED_ROWS:])))
    if 1 < cycle <= len(mine) / 2:
        mine, theirs = changes(mine, (cycle,)), changes(theirs, (cycle,))
    strength = np.nan_to_num(np.abs(mine @ theirs) / np.linalg.norm(mine) / np.linalg.norm(theirs, axis=0))
    best = np.argsort(-strength, kind="stable")[: min(_NEIGHBOURS, len(time) // 8)]
    if not len(hubs := newer[best[strength[best] > min(4 / len(mine) ** 0.5, 0.6)]]):
        return None

    fresh = int(np.median(pool.time[ends[hubs] - 1]))
    times = np.append(time, np.arange(time[-1] + spacing, fresh + spacing // 4 + 1, spacing)[-_LONGEST_FILL:])
    shifts = _SHIFTS[: 1 if len(time) < 200 else None]
    table = at(hubs, times + spacing * shifts[:, None]).swapaxes(0, 1)
    table[:, 1:] = 0.5 * (table[:, 1:] - table[:, :1])
    table = (table / changes(table[: len(time), 0], (gap,)).std(0).clip(1e-300)).reshape(len(times), -1)
    terms, target = (changes(each, (1, (gap + 1) // 2, gap)) for each in (table[: len(time)], value))
    weights = 1 / (np.abs(target) + 2 * np.abs(target).mean() + 1e-300)  # so that no upset decides
    weighted = terms.T * (weights / weights.mean())
    explained = table @ np.linalg.solve(weighted @ terms + 6 * gap**0.5 * np.eye(table.shape[1]), weighted @ target)
    clock = np.append(readings.clock[rows], times[len(time) :] + readings.clock[rows[-1]] - time[-1])
    # The offset makes both parts negative, so that neither is taken for an amount with a floor.
    explained = explained - explained.max() - np.ptp(explained)
    return [(times, clock, explained), (time, clock[: len(time)], value - explained[: len(time)])]


def _forecast_parts(
    zero_shot: Predictor, parts: list[Part], owner: np.ndarray, readings: Readings, queries: Queries
) -> list[np.ndarray]:
    """(query, level) for the part that neighbours explain, and for the rest."""
    time, clock, value = map(np.concatenate, zip(*parts, strict=True))
    offsets, index = np.cumsum([0] + [len(part[0]) for part in parts]), pd.RangeIndex(len(parts))
    both = Readings(
        pd.DataFrame(index=index), offsets, time, clock, value, pd.DataFrame(index=pd.RangeIndex(len(time)))
    )
    series, rows = np.append(owner, owner + 1), np.tile(queries.row, 2)
    extended, asked = with_blank_rows(both, series, readings.time[rows], readings.clock[rows])
    last = time[offsets[series + 1] - 1]
    ahead, found = readings.time[rows] > last, np.zeros((len(rows), len(LEVELS)))
    found[ahead] = zero_shot.predict(extended, Queries(asked[ahead], last[ahead]))
    for one in np.unique(series[~ahead]):
        passed = ~ahead & (series == one)
        found[passed] = np.interp(readings.time[rows[passed]], parts[one][0], parts[one][2])[:, None]
    return np.split(found, 2)
