"""Forecasts of the latest readings, by the weights that a model had before it learned from them."""

from dataclasses import dataclass

import numpy as np

from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.model import Model
from chronocli.models.forecaster import Forecaster
from chronocli.scoring.breakdown import Scored
from chronocli.scoring.metrics import Predictions, outcomes_of
from chronocli.scoring.splits import Sampler, bounded, sampled
from chronocli.series.readings import Readings
from chronocli.series.side_tables import without_closures

QUERIES = 3000


@dataclass(frozen=True, eq=False)
class HeldOut:
    forecaster: Forecaster  # has learned from the rows up to the cutoff alone
    cutoff: int
    checked: Predictions  # its forecasts of later rows, from rolling origins
    scored: Scored


def hold_out(model: Model, readings: Readings) -> HeldOut | None:
    """None if no reading is later than those that the held-out weights have seen."""
    schema, forecaster, readings = model.schema, model.held_out, without_closures(readings)
    assert forecaster
    rng, cutoff = np.random.default_rng(forecaster.settings.seed), forecaster.learned[1]
    sample = sampled(readings, bounded(readings, rng))
    if not (np.isfinite(sample.value) & (sample.time > cutoff)).any():
        return None
    queries = Sampler(sample, forecaster.horizon, rng).rolling(QUERIES, cutoff, int(sample.time.max()))
    quantiles = within_bounds(forecaster.predict(sample, queries), sample, queries.row, schema)
    checked = Predictions(queries, quantiles).scorable(sample)
    if not len(checked):
        return None
    scored = Scored(sample, schema, checked.queries.row, outcomes_of(sample, checked, schema.calendar))
    return HeldOut(forecaster, cutoff, checked, scored)
