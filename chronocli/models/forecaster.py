"""Trained weights that answer queries about any readings. They hold no history."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.features.batch import Batch
from chronocli.features.context import Context
from chronocli.features.layout import Layout
from chronocli.features.own_units import units_for
from chronocli.features.straight_line import toward_line
from chronocli.nets.correction import Correction
from chronocli.nets.ensemble import Ensemble
from chronocli.scoring.quantiles import LEVELS, MEDIAN
from chronocli.series.merge import match_keys
from chronocli.series.readings import Queries, Readings
from chronocli.series.spans import Span
from chronocli.settings import ModelSettings

_BLANK_WIDENING = 1.05


@dataclass(frozen=True, eq=False)
class Calibration:
    """What the validation stretch said about the members."""

    trust: float = 0.0  # their share of the forecast; the rest is the corrected prior's
    widths: np.ndarray = field(
        default_factory=lambda: np.ones(len(LEVELS))
    )  # for each quantile's distance from the median
    horizons_ahead: float = 1.0  # the longest lead that they learned from


@dataclass(frozen=True, eq=False)
class Forecaster:
    settings: ModelSettings
    layout: Layout
    ensemble: Ensemble
    keys: pd.DataFrame  # the series that have an embedding
    units: np.ndarray  # (key, 3) each one's level, spread and floor; empty unless the model sees no history
    calibration: Calibration = field(default_factory=Calibration)
    correction: Correction | None = None

    @property
    def horizon(self) -> Span:
        return self.layout.scales.horizon

    def memory(self, spacing: np.ndarray) -> np.ndarray:
        return self.layout.scales.memory(spacing)

    def predict(self, readings: Readings, queries: Queries) -> np.ndarray:
        """(query, level). A question with no reading by its origin gets NaN."""
        answers, blank = np.full((len(queries), len(LEVELS)), np.nan), np.zeros(len(queries))
        bounds, embedded = np.zeros((2, len(queries), 1)), self.embedded(readings)
        for batch in self.batches(readings, queries):
            answers[batch.question] = self.answer(batch, self.ensemble.rows(batch, embedded))
            blank[batch.question], bounds[:, batch.question, 0] = (
                batch.blank,
                (batch.context.floor, batch.context.ceiling),
            )
        if len(unsure := np.flatnonzero(blank)):
            answers[unsure] = self._without_columns(
                readings, queries.take(unsure), answers[unsure], blank[unsure, None]
            )
        return answers.clip(*bounds)

    def embedded(self, readings: Readings) -> np.ndarray:
        """Each series' row in the embedding, or 0 if it has none."""
        return match_keys(readings.keys, self.keys) + 1

    def batches(self, readings: Readings, queries: Queries) -> Iterator[Batch]:
        if self.settings.history:
            return self.layout.batches(readings, queries)
        stored = np.vstack([np.full(3, np.nan), self.units])[self.embedded(readings)]
        return self.layout.batches_without_history(readings, queries, *units_for(readings, queries, stored))

    def answer(self, batch: Batch, rows: dict[str, np.ndarray]) -> np.ndarray:
        calibration, context = self.calibration, batch.context
        if not self.ensemble.prior:
            local = self.ensemble.trained(rows, batch)
        else:
            prior = self.by_prior(batch, rows)
            learned = self.corrected(prior, batch, rows)
            if calibration.trust:
                learned = learned + calibration.trust * (self.ensemble.trained(rows, batch) - learned)
            fading = np.minimum(calibration.horizons_ahead / context.horizons_ahead, 1) ** 2
            local = prior + fading[:, None] * (learned - prior)
        return in_own_units(local, context, calibration.widths)

    def by_prior(self, batch: Batch, rows: dict[str, np.ndarray]) -> np.ndarray:
        """What is forecast before anything is learned from the file: (query, level) in local units."""
        local = self.ensemble.untrained(rows)
        spread = (local[:, MEDIAN + 3] - local[:, MEDIAN - 3]) / 1.68  # from 20% to 80%
        return toward_line(local, local[:, MEDIAN], spread, batch.context.line)

    def corrected(self, prior: np.ndarray, batch: Batch, rows: dict[str, np.ndarray]) -> np.ndarray:
        return self.correction.applied(prior, batch, rows, self.ensemble.time_encoding) if self.correction else prior

    def _without_columns(
        self, readings: Readings, queries: Queries, guessed: np.ndarray, blank: np.ndarray
    ) -> np.ndarray:
        """Moves answers that rest on guessed known values toward the prior's, which uses none, and widens them."""
        if self.settings.history:
            layout = replace(self.layout, known=(), guide=None, reader=None)
            plain = replace(
                self,
                layout=layout,
                ensemble=Ensemble(self.ensemble.time_encoding, layout.scales.edition),
                calibration=Calibration(),
                correction=None,
            )
            other = plain.predict(readings, queries)
        else:
            other = guessed[:, [MEDIAN]] + 2 * (guessed - guessed[:, [MEDIAN]])
        mine, theirs = (answers - answers[:, [MEDIAN]] for answers in (guessed, other))
        middle = guessed[:, [MEDIAN]] + blank * (other - guessed)[:, [MEDIAN]]
        return middle + _BLANK_WIDENING * np.where(np.abs(theirs) > np.abs(mine), theirs, mine)

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        from chronocli.models.forecaster_state import to_state

        return to_state(self)

    @staticmethod
    def restore(contents: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Forecaster":
        from chronocli.models.forecaster_state import from_state

        return from_state(contents, arrays)


def in_own_units(local: np.ndarray, context: Context, widths: np.ndarray) -> np.ndarray:
    middle = local[:, [MEDIAN]].astype(float)
    spread = np.maximum.accumulate((local - middle) * widths, axis=1) * np.sqrt(context.overreach)[:, None]
    return context.loc[:, None] + context.scale[:, None] * (middle + spread)
