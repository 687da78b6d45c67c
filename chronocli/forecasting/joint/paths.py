"""Seeded sample paths of each group's cells."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from chronocli.errors import UsageError
from chronocli.forecasting.joint.cells import Cells
from chronocli.forecasting.joint.copula import Mixture
from chronocli.forecasting.joint.dependence import Dependence
from chronocli.forecasting.joint.traits import fingerprints
from chronocli.scoring.quantiles import value_at
from chronocli.series.readings import Readings

MOST_PATHS, FEWEST_PATHS = 2000, 200
MOST_SCORES = 10_000_000  # held for one series; a long forecast gets fewer paths
MOST_VALUES = 100_000_000  # drawn for one group; so does a sum of very many rows
CHUNK = 64_000  # values worked on at once, which fit the processor's cache
OWN_SEED, COMMON_SEED = 0, 1


def sample_paths(
    readings: Readings, quantiles: np.ndarray, cells: Cells, dependence: Dependence
) -> Iterator[tuple[slice, np.ndarray]]:
    """For each group, its cells and their values in every path: (cell, path). No group depends on another."""
    query, series, slot, lead, cell, weight = (
        cells.rows[name].to_numpy() for name in ("query", "series", "slot", "lead", "cell", "weight")
    )
    already, fingerprint = cells.table["already"].to_numpy(), fingerprints(readings)
    share = max(dependence.share_within.get(name, dependence.share) for name in cells.summed_by or [""])

    # Series with the same leads draw the same scores. In a sum each takes them in an order of its own.
    @lru_cache(maxsize=4)
    def draw(mixture: Mixture, leads: bytes, paths: int, seed: int) -> np.ndarray:
        return mixture.draw(np.frombuffer(leads), paths, np.random.default_rng(seed))

    for rows in cells.rows.groupby("group").indices.values():
        members = np.split(rows, np.flatnonzero(np.diff(series[rows])) + 1)
        slots, step = np.unique(slot[rows], return_inverse=True)
        paths = _path_count(max(len(slots), *map(len, members)), len(rows))
        first, stop = cell[rows].min(), cell[rows].max() + 1
        sums = np.repeat(already[first:stop, None], paths, axis=1)
        if len(members) > 1:
            common_lead = np.maximum.accumulate(np.bincount(step, lead[rows]) / np.bincount(step))
            common = share**0.5 * draw(dependence.common, common_lead.tobytes(), paths, COMMON_SEED)
        for member in members:
            name = fingerprint[series[member[0]]]
            scores = draw(dependence.own.get(name, dependence.usual), lead[member].tobytes(), paths, OWN_SEED)
            if len(members) > 1:
                own = scores[:, _mirrored_order(paths, name)]
                scores = (1 - share) ** 0.5 * own + common[np.searchsorted(slots, slot[member])]
            for start in range(0, len(member), CHUNK // paths):
                part = slice(start, start + CHUNK // paths)
                at = member[part]
                _add_rows(sums, cell[at] - first, quantiles[query[at]] * weight[at, None], scores[part])
        yield slice(first, stop), sums


def _path_count(steps: int, rows: int) -> int:
    if steps * FEWEST_PATHS > MOST_SCORES:
        raise UsageError(
            f"Totals and crossings take at most {MOST_SCORES // FEWEST_PATHS:,} times a series, and this asks for "
            f"{steps:,}. Shorten --horizon, or widen --every."
        )
    return min(MOST_PATHS, MOST_SCORES // steps, max(MOST_VALUES // rows, FEWEST_PATHS)) // 2 * 2


def _mirrored_order(paths: int, seed: int) -> np.ndarray:
    """A shuffle that keeps each path opposite its mirror image."""
    rng = np.random.default_rng(seed)
    half = rng.permutation(paths // 2) + rng.integers(2, size=paths // 2) * (paths // 2)
    return np.concatenate([half, (half + paths // 2) % paths])


def _add_rows(sums: np.ndarray, cell: np.ndarray, quantiles: np.ndarray, scores: np.ndarray) -> None:
    values = value_at(quantiles, scores)
    starts = np.flatnonzero(np.diff(cell, prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(cell)], strict=True):
        sums[cell[start]] += values[start:stop].sum(axis=0)
