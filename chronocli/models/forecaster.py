"""The one forecast path. Validation, the deviation report, `predict` and every analysis go through it."""

from dataclasses import dataclass, field

import numpy as np

from chronocli.models.base import Stage
from chronocli.models.bounds import never_falling, shown_bounds
from chronocli.models.calibration import widened
from chronocli.models.effects.linear import LinearEffects, Removed
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.series.readings import Queries, Readings
from chronocli.series.side_tables import without_closures, zero_if_closed
from chronocli.series.spans import Span
from chronocli.settings import ModelSettings


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Trained weights that answer queries about any readings. They hold no history.

    Calendar effects are taken out of the readings, the network forecasts what is left, and each stage may propose
    another forecast. Then the effects are put back, and the intervals are calibrated and bounded.
    """

    settings: ModelSettings
    network: NeuralPredictor
    effects: tuple[LinearEffects, ...] = ()
    stages: tuple[tuple[Stage, float], ...] = ()  # each with its weight
    widths: np.ndarray = field(default_factory=lambda: np.zeros(2))
    given_bounds: tuple[bool, bool] = (False, False)  # --min and --max, which replace what the readings show
    learned: tuple[int, int, int] = (0, 0, 0)  # from when, until when, and from how many series

    @property
    def horizon(self) -> Span:
        return self.network.pipeline.scales.horizon

    @property
    def time_encoding(self) -> TimeEncoding:
        return self.network.time_encoding

    def memory(self, spacing: np.ndarray) -> np.ndarray:
        return self.network.pipeline.scales.memory(spacing)

    def predict(self, readings: Readings, queries: Queries) -> np.ndarray:
        """(query, level). A query that neither its own series nor a related one can speak for gets NaN."""
        readings = without_closures(readings)
        removed = Removed.of(readings, self.effects)
        quantiles = self.network.predict(removed.readings, queries)
        for stage, weight in self.stages:
            if weight or stage.is_needed(removed.readings, queries, quantiles):
                proposal = stage.propose(self.network.zero_shot(), removed.readings, queries, quantiles)
                quantiles = proposal.blended(quantiles, weight)
        return self.calibrated(removed.restored(quantiles, queries.row), readings, queries)

    def calibrated(self, quantiles: np.ndarray, readings: Readings, queries: Queries) -> np.ndarray:
        quantiles = widened(quantiles, self.widths)
        if self.settings.history:
            (floor, ceiling, near), rising = shown_bounds(quantiles, readings, queries)
            for bound in (floor[:, None], ceiling[:, None]):
                quantiles = np.where(np.abs(quantiles - bound) < near[:, None], bound, quantiles)
            quantiles = never_falling(quantiles, readings, queries, rising)
        else:
            floor, ceiling = self.network.units_for(readings, queries)[2], np.full(len(queries), np.inf)
            rising = np.zeros(len(queries), bool)
        floor = np.where(self.given_bounds[0] & ~rising, -np.inf, floor)
        quantiles = quantiles.clip(floor[:, None], np.where(self.given_bounds[1], np.inf, ceiling)[:, None])
        return zero_if_closed(quantiles, readings, queries.row)
