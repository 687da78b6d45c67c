"""From readings to a whole `Model`."""

from dataclasses import replace

from chronocli.errors import note
from chronocli.forecasting.history import most_stored_rows, needed_history
from chronocli.forecasting.joint.dependence import fit_dependence
from chronocli.forecasting.model import Model
from chronocli.forecasting.seen import TrainingSeries
from chronocli.models.fit import fit_forecaster
from chronocli.models.forecaster import Forecaster
from chronocli.models.threads import limited_threads
from chronocli.progress import Progress
from chronocli.scoring.metrics import deviation_report
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.settings import ModelSettings


def train_model(
    readings: Readings,
    schema: Schema,
    settings: ModelSettings,
    progress: Progress | None = None,
    *,
    start: Forecaster | None = None,
) -> Model:
    with limited_threads(settings):
        fit = fit_forecaster(readings, schema.roles, schema.calendar, settings, start=start, progress=progress)
    report = deviation_report(readings, fit.checks, schema.calendar)
    dependence = fit_dependence(readings, fit.checks)
    history = needed_history(readings, fit.forecaster)
    model = Model(schema, fit.forecaster, history, TrainingSeries.of(readings), report, dependence, fit.losses)
    if schema.sampled or len(history) > most_stored_rows(history):
        note("The history is too large to store in the model, so `chrono predict` will need DATA.")
        return replace(model, history=None)
    return model


def refit_model(model: Model, progress: Progress | None = None) -> Model:
    """Trains on from the model's weights, on its stored history."""
    return train_model(model.readings(), model.schema, model.forecaster.settings, progress, start=model.forecaster)
