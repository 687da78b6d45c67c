"""A trained model: how it is made, brought up to date, asked and saved."""

import dataclasses
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError, note
from chronocli.forecasting.file import Archive, open_archive, write_archive
from chronocli.forecasting.forecast import Forecast, make_forecast
from chronocli.forecasting.history import (
    describe_history,
    from_tables,
    kept_history,
    most_stored_rows,
    needed_history,
    to_tables,
)
from chronocli.forecasting.joint.answer import check_chance
from chronocli.forecasting.joint.dependence import fit_dependence
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.migrate import MODEL_VERSION, stand_in
from chronocli.forecasting.request import Request
from chronocli.forecasting.seen import TrainingSeries
from chronocli.forecasting.settings import PredictSettings
from chronocli.forecasting.update import updated_history, with_more_closures
from chronocli.models.forecaster import Forecaster
from chronocli.models.state import from_state, to_state
from chronocli.models.threads import limited_threads
from chronocli.progress import Progress
from chronocli.reading.load import read_again
from chronocli.scoring.metrics import Report, deviation_report
from chronocli.series.naming import name_targets
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures
from chronocli.settings import ModelSettings, split_settings

Data = Any  # a DataFrame, a path, or a list of them


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Never changed in place: `update` gives a new one."""

    schema: Schema
    forecaster: Forecaster
    history: Readings | None  # None if it was too large to store
    seen: TrainingSeries
    report: Report
    dependence: dict[str, Any]
    losses: list[dict[str, float]]
    held_out: Forecaster | None  # has not learned from the latest rows; None if another release made the weights

    def __repr__(self) -> str:
        stored = "no history" if self.history is None else describe_history(self.history, self.schema)
        return f"<Model of {name_targets(self.schema)}, {self.forecaster.horizon} ahead, with {stored}>"

    def predict(self, data: Data = None, *, at: Data = None, known_from: Data = None, **flags: Any) -> pd.DataFrame:
        """The table that `chrono predict` writes. Its flags are keywords here: `every="15min"`, `level=[50, 99]`."""
        settings, joint = split_settings(flags, PredictSettings, JointSettings)
        request = Request.read(self.schema, settings, joint, at, known_from, fresh=data is not None)
        forecast = self.forecast(self.readings(data), request)
        check_chance(forecast.answer, joint)
        return forecast.table()

    def update(
        self, data: Data, *, keep: str | None = None, replace: bool = False, force: bool = False, closed: Data = None
    ) -> "Model":
        """With new rows united with its history, as by `chrono update`. The networks stay."""
        if self.history is None:
            raise DataError("This model stores no history to add to. Give `chrono predict` the DATA, or train again.")
        keep = None if keep is None else str(keep)
        history, schema = updated_history(self.history, self.schema, data, keep=keep, replace_span=replace, force=force)
        if closed is not None:
            history, schema = with_more_closures(history, schema, closed)
        if history is self.history and keep is None:
            return self
        from chronocli.models.refresh import refreshed

        kept = kept_history(history, schema, self.forecaster, keep)
        return dataclasses.replace(
            self, schema=schema, history=kept, forecaster=refreshed(self.forecaster, history, schema)
        )

    def readings(self, data: Data = None) -> Readings:
        """The given data, read as in training, or else the stored history."""
        if data is None or (isinstance(data, tuple) and not data):
            if self.history is None:
                raise DataError("This model's history was too large to store. Give it as DATA: `chrono predict DATA`.")
            return self.history
        readings = read_again(data, self.schema)
        if np.isnan(readings.value).all():
            raise DataError("DATA holds no reading to forecast from. To give only the rows to forecast, use --at.")
        return readings

    def forecast(self, history: Readings, request: Request) -> Forecast:
        model = self.migrated(history)
        return make_forecast(history, request, model.schema, model.forecaster, model.seen, model.dependence)

    def migrated(self, readings: Readings) -> "Model":
        """Itself; or, if another release made its weights, trained again with the same settings and time encoding."""
        if self.held_out:
            return self
        cure = "Run `chrono train` again" if self.history is None else "`chrono update` saves the result"
        note(f"The model is from another release, so it is trained again, which takes longer. {cure}.")
        old = self.forecaster
        model = train_model(readings, self.schema, old.settings, horizon=old.horizon, time_encoding=old.time_encoding)
        return dataclasses.replace(model, history=self.history)

    def save(self, path: str | PathLike[str]) -> None:
        (seen, own), forecaster = self.seen.state(), self.forecaster
        arrays = {f"seen/{name}": array for name, array in own.items()}
        stable = {
            "settings": forecaster.settings,
            "horizon": forecaster.horizon,
            "time_encoding": forecaster.time_encoding,
        }
        derived = {"forecaster": forecaster, "held_out": self.held_out} if self.held_out else {}
        contents = {"schema": self.schema.to_json(), "seen": seen, "model_version": MODEL_VERSION * bool(derived)}
        contents |= {name: to_state(part, arrays, name) for name, part in (stable | derived).items()}
        contents |= {"report": self.report, "dependence": self.dependence, "losses": self.losses}
        write_archive(Path(path), Archive("forecaster", contents, arrays, to_tables(self.history), self.schema.readers))

    @classmethod
    def load(cls, path: str | PathLike[str], *, history: bool = True, migrate: bool = True) -> "Model":
        """`history=False` skips the stored readings, for a caller that brings its own.

        `migrate=False` leaves a model of another release as it is, for a caller that does not forecast.
        """
        with open_archive(Path(path), "forecaster", tables=("history", "events") * history) as archive:
            contents, arrays = archive.contents, archive.arrays
            schema = dataclasses.replace(Schema.from_json(contents["schema"]), readers=archive.readers)
            if current := contents["model_version"] == MODEL_VERSION:
                forecaster, held_out = (from_state(contents[name], arrays) for name in ("forecaster", "held_out"))
            else:
                forecaster, held_out = stand_in(contents, arrays, schema), None
            seen = TrainingSeries.restore(contents["seen"], _under("seen/", arrays))
            others = {name: contents[name] for name in ("report", "dependence", "losses")}
            model = cls(schema, forecaster, from_tables(archive.tables), seen, held_out=held_out, **others)
        if current or not migrate:
            return model
        model = model if history else cls.load(path, migrate=False)
        return model if model.history is None else model.migrated(model.history)


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def train_model(
    readings: Readings, schema: Schema, settings: ModelSettings, progress: Progress | None = None, **given: Any
) -> Model:
    """`given` are the parts of an earlier model that `fit_forecaster` is to keep."""
    from chronocli.models.fit import fit_forecaster

    with limited_threads(settings):
        fit = fit_forecaster(readings, schema, settings, progress=progress, **given)
    opened = without_closures(readings)
    report, dependence = deviation_report(opened, fit.checks, schema.calendar), fit_dependence(opened, fit.checks)
    history: Readings | None = needed_history(readings, fit.forecaster)
    if schema.sampled or (history and len(history) > most_stored_rows(history)):
        note("The history is too large to store in the model, so `chrono predict` will need DATA.")
        history = None
    return Model(
        schema, fit.forecaster, history, TrainingSeries.of(readings), report, dependence, fit.losses, fit.held_out
    )


def refit_model(model: Model, progress: Progress | None = None) -> Model:
    """Trains on from the model's weights, on its stored history."""
    return train_model(model.readings(), model.schema, model.forecaster.settings, progress, start=model.forecaster)
