"""Weights like a model's own, trained again without the latest readings, so that those can judge them."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.errors import DataError
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.model import Model
from chronocli.models.fit import fit_forecaster
from chronocli.models.forecaster import Forecaster
from chronocli.models.splits import Sampler, bounded
from chronocli.models.threads import limited_threads
from chronocli.progress import Progress
from chronocli.scoring.breakdown import Scored
from chronocli.scoring.metrics import Predictions, outcomes_of
from chronocli.series.merge import readings_of
from chronocli.series.readings import Readings

QUERIES = 4000


@dataclass(frozen=True, eq=False)
class HeldOut:
    forecaster: Forecaster  # has learned from the rows up to the cutoff alone
    cutoff: int
    checked: Predictions  # its forecasts of later rows, from rolling origins
    scored: Scored


def hold_out(model: Model, readings: Readings, progress: Progress | None = None) -> HeldOut | None:
    """The saved weights have learned from every row, so no row can judge them. None if the rows are too few."""
    schema, horizon = model.schema, model.forecaster.horizon
    settings = replace(model.forecaster.settings, horizon=str(horizon), device="auto")
    rng = np.random.default_rng(settings.seed)
    read = readings_of(readings, np.unique(readings.series[np.isfinite(readings.value)]))
    sample = readings_of(read, bounded(read, rng))
    sampler = Sampler(sample, horizon, rng)
    split = sampler.split()
    cutoff = split.validation_end
    queries = sampler.rolling(QUERIES, cutoff, split.end)
    if not len(queries):
        return None
    try:
        with limited_threads(settings):
            earlier = sample.take(sample.time <= cutoff)
            forecaster = fit_forecaster(earlier, schema.roles, schema.calendar, settings, progress=progress).forecaster
    except DataError:  # too few earlier rows for a model without the prior
        return None
    quantiles = within_bounds(forecaster.predict(sample, queries), sample, queries.row, schema)
    checked = Predictions(queries, quantiles).scorable(sample)
    if not len(checked):
        return None
    scored = Scored(sample, schema, checked.queries.row, outcomes_of(sample, checked, schema.calendar))
    return HeldOut(forecaster, cutoff, checked, scored)
