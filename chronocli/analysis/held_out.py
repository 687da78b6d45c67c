"""Weights like a model's own, trained again without the latest readings, so that those can judge them."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.data.merge import readings_of
from chronocli.data.readings import Readings
from chronocli.errors import DataError
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.forecaster import Forecaster
from chronocli.forecasting.model import Model
from chronocli.progress import Progress
from chronocli.scoring.breakdown import Scored
from chronocli.scoring.checked import Checked
from chronocli.scoring.report import outcomes_of
from chronocli.training.fit import fit_forecaster
from chronocli.training.sampler import Sampler, bounded
from chronocli.training.threads import limited_threads

QUESTIONS = 4000


@dataclass(frozen=True, eq=False)
class HeldOut:
    forecaster: Forecaster  # has learned from the rows up to the cutoff alone
    cutoff: int
    checked: Checked  # its forecasts of later rows, from rolling origins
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
    questions = sampler.rolling(QUESTIONS, cutoff, split.end)
    if not len(questions):
        return None
    try:
        with limited_threads(settings):
            earlier = sample.take(sample.time <= cutoff)
            forecaster = fit_forecaster(earlier, schema.roles, schema.calendar, settings, progress=progress).forecaster
    except DataError:  # too few earlier rows for a model without the prior
        return None
    quantiles = within_bounds(forecaster.quantiles(sample, questions), sample, questions.row, schema)
    checked = Checked(questions, quantiles).scorable(sample)
    if not len(checked):
        return None
    scored = Scored(sample, schema, checked.questions.row, outcomes_of(sample, checked, schema.calendar))
    return HeldOut(forecaster, cutoff, checked, scored)
