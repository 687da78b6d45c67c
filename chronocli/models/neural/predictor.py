"""The pretrained network and the adapters as one predictor. They share one pass over the features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from chronocli.features.history import NEGATIVE_SHARE
from chronocli.features.pipeline import Batch, FeaturePipeline
from chronocli.models.base import offsets_of_levels
from chronocli.models.neural.adapters import Adapters
from chronocli.models.neural.head import Rows, head_rows, output_size, quantiles
from chronocli.models.neural.pretrained import network_inputs, read_weights, run_network
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.related.variables import Variables
from chronocli.models.threads import in_threads
from chronocli.scoring.quantiles import LEVELS, MEDIAN
from chronocli.series.merge import match_keys
from chronocli.series.readings import Queries, Readings

Made = TypeVar("Made")
_BLANK_WIDENING = 1.05
_ROWS_AT_ONCE = 512  # small enough for the processor's cache


@dataclass(frozen=True, eq=False)
class NeuralPredictor:
    pipeline: FeaturePipeline
    time_encoding: TimeEncoding
    pretrained: bool = True
    adapters: Adapters | None = None
    weight: float = 0.0  # of the adapters, beside the pretrained network
    horizons_ahead: float = 1.0  # the longest lead that they learned from
    keys: pd.DataFrame = field(default_factory=pd.DataFrame)  # the series that have an embedding
    units: np.ndarray | None = None  # (key, 3) each one's level, spread and floor, if no past target is read
    variables: Variables | None = None  # a sequence encoder reads a subject's other variables too

    def zero_shot(self) -> "NeuralPredictor":
        """The pretrained network alone, which reads no covariate."""
        return NeuralPredictor(FeaturePipeline(self.pipeline.scales), TimeEncoding("none", (), 0, 1))

    def predict(self, readings: Readings, queries: Queries) -> np.ndarray:
        """(query, level). A query with no reading by its origin gets NaN."""

        def answer(batch: Batch, rows: Rows, tokens: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            context, local = batch.context, self.blend(rows, *self.forecasts(rows, tokens), self.weight)
            local = local[:, [MEDIAN]] + offsets_of_levels(local) * np.sqrt(context.overreach)[:, None]
            return batch.query, context.loc[:, None] + context.scale[:, None] * local, batch.blank

        answers, blank = np.full((len(queries), len(LEVELS)), np.nan), np.zeros(len(queries))
        for query, found, share in self.each_batch(readings, queries, answer):
            answers[query], blank[query] = found, share
        if len(unsure := np.flatnonzero(blank)):
            answers[unsure] = self._with_blanks(readings, queries.take(unsure), answers[unsure], blank[unsure, None])
        return answers

    def each_batch(
        self, readings: Readings, queries: Queries, use: Callable[[Batch, Rows, Rows], Made]
    ) -> Iterator[Made]:
        """What `use` makes of each batch, of what the adapters read, and of its tokens."""
        embedded = match_keys(readings.keys, self.keys) + 1
        companions = self.variables and self.variables.index(readings)

        def job(make: Callable[[], Batch]) -> Made:
            batch, tokens = make(), {}
            rows = self._rows(batch) | {"series": embedded[batch.series]}
            if batch.tokens and batch.sequence is not None:
                rows["sequence"], values = batch.sequence, batch.tokens.values
                if companions:
                    first = np.unique(batch.sequence, return_index=True)[1]
                    values = np.dstack([values, companions.at(queries.take(batch.query[first]), batch.tokens.clock)])
                tokens = {"values": values, "time": self.time_encoding.reduce(batch.tokens.clock)}
            return use(batch, rows, tokens)

        if self.units is None:
            makers = self.pipeline.makers(readings, queries)
        else:
            makers = self.pipeline.makers_without_history(readings, queries, *self.units_for(readings, queries)[:2])
        return in_threads(partial(job, make) for make in makers)

    def forecasts(self, rows: Rows, tokens: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Those of the pretrained network and of the adapters: (query, level) in local units."""
        base = quantiles(np, rows["base"], rows)
        return base, self.adapters.forecast(self.time_encoding, rows, tokens) if self.adapters else base

    def blend(self, rows: Rows, base: np.ndarray, adapted: np.ndarray, weight: float) -> np.ndarray:
        """What was learned from the file fades for leads past those that it was learned on."""
        if not self.pretrained:
            return adapted
        return base + (weight * np.minimum(self.horizons_ahead / rows["horizons_ahead"], 1) ** 2)[:, None] * (
            adapted - base
        )

    def units_for(self, readings: Readings, queries: Queries) -> np.ndarray:
        """(3, query). A new series takes those of its readings by the origin, or else the middle series'."""
        assert self.units is not None
        series = readings.series_of(queries.row)
        units = np.vstack([np.full(3, np.nan), self.units])[match_keys(readings.keys, self.keys)[series] + 1]
        if len(new := np.flatnonzero(np.isnan(units[:, 0]))):
            windows = np.stack([readings.offsets[series[new]], readings.row_after(series[new], queries.origin[new])])
            distinct, shared = np.unique(windows, axis=1, return_inverse=True)
            units[new] = np.array([units_of(readings.value[start:stop]) for start, stop in distinct.T])[shared]
            known = self.units[~np.isnan(self.units[:, 0])]
            usual = np.median(known[:, 0]), np.hypot(np.median(known[:, 1]), 2 * known[:, 0].std()), known[:, 2].min()
            units[np.isnan(units[:, 0])] = usual
        return units.T

    def _rows(self, batch: Batch) -> Rows:
        context, parts = vars(batch.context), []
        for at in range(0, len(batch.query), _ROWS_AT_ONCE):
            some = {name: array[at : at + _ROWS_AT_ONCE] for name, array in context.items()}
            rows, inputs = (
                head_rows(np, some["candidates"], some["adjustments"], some["error"]),
                network_inputs(np, some),
            )
            if self.pretrained:
                rows["inputs"], rows["base"] = run_network(np, read_weights(), inputs)
            else:
                outputs = output_size(some["candidates"].shape[1], some["adjustments"].shape[1])
                rows["inputs"], rows["base"] = (
                    inputs * (self.units is None),
                    np.zeros((len(inputs), outputs), np.float32),
                )
            parts.append(rows)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} | {
            "columns": np.arcsinh(batch.columns),
            "time": self.time_encoding.reduce(batch.clock),
            "horizons_ahead": batch.context.horizons_ahead,
        }

    def _with_blanks(self, readings: Readings, queries: Queries, guessed: np.ndarray, blank: np.ndarray) -> np.ndarray:
        """Widens answers that rest on guessed covariates, and moves them toward a forecast that uses none."""
        other = guessed + offsets_of_levels(guessed)
        if self.pretrained:
            other = self.zero_shot().predict(readings, queries)
        mine, theirs = offsets_of_levels(guessed), offsets_of_levels(other)
        middle = guessed[:, [MEDIAN]] + blank * (other - guessed)[:, [MEDIAN]]
        return middle + _BLANK_WIDENING * np.where(np.abs(theirs) > np.abs(mine), theirs, mine)


def units_of(values: np.ndarray) -> tuple[float, float, float]:
    """The level, the spread and the floor of some readings; NaN if all are blank."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan, np.nan, np.nan
    kept = values.clip(*np.quantile(values, [0.01, 0.99]))
    spread = kept.std() or values.std() or 1e-6 * abs(values[0]) or 1e-12
    return kept.mean(), spread, 0 if (values < 0).mean() < NEGATIVE_SHARE else -np.inf
