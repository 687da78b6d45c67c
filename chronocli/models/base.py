"""The interfaces of the forecast path, and the arithmetic on quantiles that its parts share."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from chronocli.scoring.quantiles import LEVELS, MEDIAN, normal_score
from chronocli.scoring.splits import Split
from chronocli.series.readings import Queries, Readings

SCORES = normal_score(LEVELS)


class Predictor(Protocol):
    def predict(self, readings: Readings, queries: Queries) -> np.ndarray:
        """(query, level) in the series' units. NaN where it has nothing to go on."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """Another forecast of some queries. `odds` multiply those of the stage's weight: infinity overrules it."""

    which: np.ndarray
    quantiles: np.ndarray
    odds: np.ndarray

    @staticmethod
    def none() -> "Proposal":
        return Proposal(np.zeros(0, int), np.zeros((0, len(LEVELS))), np.zeros(0))

    @np.errstate(all="ignore")
    def blended(self, so_far: np.ndarray, weight: float) -> np.ndarray:
        before = so_far[self.which]
        share = np.where(np.isinf(self.odds), 1, weight * self.odds / (weight * self.odds + 1 - weight))[:, None]
        mixed = np.where(np.isnan(before), self.quantiles, before + share * (self.quantiles - before))
        found = so_far.copy()
        found[self.which] = np.where(np.isfinite(mixed).all(1, keepdims=True), mixed, before)
        return found


class Stage(Protocol):
    """A forecaster whose proposals are blended into the network's forecast, by a weight that validation chooses."""

    @property
    def name(self) -> str: ...

    @property
    def usual_weight(self) -> float:
        """Its weight where validation says little. With none, it is not tried unless it is needed."""

    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal: ...

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        """Whether it may overrule the network on any of these queries, even with no weight."""

    def trial(self, readings: Readings, split: Split) -> tuple[Readings, Queries] | None:
        """Validation queries that stage the situation that it is for, if the usual ones seldom meet it."""


def spread_of(quantiles: np.ndarray) -> np.ndarray:
    """The standard deviation of a normal distribution with the same 80% interval."""
    return (quantiles[:, MEDIAN + 4] - quantiles[:, MEDIAN - 4]) / 2.56


def offsets_of_levels(quantiles: np.ndarray) -> np.ndarray:
    return quantiles - quantiles[:, [MEDIAN]]


def added_errors(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The offsets of each level from the median, for the sum of two independent errors."""
    return np.sign(SCORES.round(6)) * np.hypot(one, other)


def precision_odds(so_far: np.ndarray, proposed: np.ndarray) -> np.ndarray:
    """Of two forecasts, the surer counts for more. One that is sure only for want of readings counts for little."""
    with np.errstate(all="ignore"):
        return np.nan_to_num((spread_of(so_far) / spread_of(proposed)) ** 2, nan=1).clip(0.1, 1e4)
