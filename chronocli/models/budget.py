"""Further networks, which a `--budget` buys: other architectures, other seeds, and longer training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chronocli.models.base import Predictor, Proposal
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.scoring.splits import Split
from chronocli.series.readings import Queries, Readings
from chronocli.settings import ModelSettings

_MOST = 12  # each one adds to the time of every forecast


@dataclass(frozen=True, eq=False)
class OtherNetwork:
    network: NeuralPredictor
    usual_weight: float

    name = "further networks"

    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal:
        return Proposal(np.arange(len(queries)), self.network.predict(readings, queries), np.ones(len(queries)))

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        return False

    def trial(self, readings: Readings, split: Split) -> None:
        return None


def further_settings(settings: ModelSettings, steps: int) -> Iterator[ModelSettings]:
    """In the order in which they are worth their time. `steps` are those of the first network."""
    kinds: list[tuple[Any, int]] = (
        [("mlp", 4), ("patch", 4), ("gru", 4), ("mlp", 8)] if settings.history else [("mlp", 2), ("gru", 1)]
    )
    for number in range(1, _MOST + 1):
        arch, longer = kinds[(number - 1) % len(kinds)]
        patch = settings.patch if arch == "patch" else ()
        yield replace(settings, arch=arch, patch=patch, steps=longer * steps, seed=(settings.seed + number) % 2**32)
