"""A short history that scatters about a clear trend leans toward its least-squares line.

The network allows for a random walk, which so few readings cannot rule out by its features alone.
"""

from dataclasses import dataclass

import numpy as np

from chronocli.features.summaries import average
from chronocli.models.base import SCORES, Predictor, Proposal, spread_of
from chronocli.scoring.splits import Split
from chronocli.series.groups import read_by
from chronocli.series.readings import Queries, Readings

FEWEST_READINGS, MOST_READINGS = 8, 48


@dataclass(frozen=True)
class StraightLine:
    name = "straight line"
    usual_weight = 0.5

    @np.errstate(all="ignore")
    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal:
        read, start, stop = read_by(readings, readings.series_of(queries.row), queries.origin)
        if not len(which := np.flatnonzero((stop - start >= FEWEST_READINGS) & (stop - start <= MOST_READINGS))):
            return Proposal.none()
        count, rows = (stop - start)[which], stop[which] - 1 - np.arange(MOST_READINGS)[:, None]
        there, rows = np.where(rows >= start[which], 1.0, np.nan), read[rows.clip(0)]
        values, times = readings.value[rows] * there, (readings.time[rows] - readings.time[queries.row[which]]) * there
        time, level = average(times), average(values)
        variance = average((times - time) ** 2)
        slope = average((times - time) * (values - level)) / variance
        misses = values - level - slope * (times - time)
        noise = average(misses**2) * count / (count - 2)
        spread = np.sqrt(noise * (1 + (1 + time**2 / variance) / count) * count / (count - 3))
        # Steps between misses have twice their variance if the line is right, and less than it in a random walk.
        share = 0.9 / (1 + (average(np.diff(misses, axis=0) ** 2) / noise) ** (-count / 3))
        # A forecast that is surer than the line knows more, such as a season.
        share *= (slope**2 * variance * count > 25 * noise) * np.clip(
            3 - 2 * np.sqrt(noise) / spread_of(so_far[which]), 0, 1
        )
        kept = share > 0
        found = (level - slope * time)[:, None] + spread[:, None] * SCORES
        return Proposal(which[kept], found[kept], (share / (1 - share))[kept])

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        return False

    def trial(self, readings: Readings, split: Split) -> None:
        return None
