"""A trained model: its weights, how it reads files, its history and its report."""

import dataclasses
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError
from chronocli.forecasting.file import Archive, open_archive, write_archive
from chronocli.forecasting.forecast import Forecast, make_forecast
from chronocli.forecasting.history import describe_history, from_tables, kept_history, to_tables
from chronocli.forecasting.joint.answer import check_chance
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.request import Request
from chronocli.forecasting.seen import TrainingSeries
from chronocli.forecasting.settings import PredictSettings
from chronocli.forecasting.update import updated_history, with_more_closures
from chronocli.models.forecaster import Forecaster
from chronocli.reading.load import read_again
from chronocli.scoring.metrics import Report
from chronocli.series.naming import name_targets
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.settings import split_settings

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
        """With new rows united with its history, as by `chrono update`. The weights stay."""
        if self.history is None:
            raise DataError("This model stores no history to add to. Give `chrono predict` the DATA, or train again.")
        keep = None if keep is None else str(keep)
        history, schema = updated_history(self.history, self.schema, data, keep=keep, replace_span=replace, force=force)
        if closed is not None:
            history, schema = with_more_closures(history, schema, closed)
        if history is self.history and keep is None:
            return self
        return dataclasses.replace(self, schema=schema, history=kept_history(history, schema, self.forecaster, keep))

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
        return make_forecast(history, request, self.schema, self.forecaster, self.seen, self.dependence)

    def save(self, path: str | PathLike[str]) -> None:
        contents = {
            "schema": self.schema.to_json(),
            "report": self.report,
            "dependence": self.dependence,
            "losses": self.losses,
        }
        arrays: dict[str, np.ndarray] = {}
        for name, part in (("forecaster", self.forecaster), ("seen", self.seen)):
            contents[name], own = part.state()
            arrays |= {f"{name}/{key}": array for key, array in own.items()}
        write_archive(Path(path), Archive("forecaster", contents, arrays, to_tables(self.history), self.schema.readers))

    @classmethod
    def load(cls, path: str | PathLike[str], *, history: bool = True) -> "Model":
        """`history=False` skips the stored readings, for a caller that brings its own."""
        with open_archive(Path(path), "forecaster", tables=("history", "events") * history) as archive:
            contents = archive.contents
            return cls(
                dataclasses.replace(Schema.from_json(contents["schema"]), readers=archive.readers),
                Forecaster.restore(contents["forecaster"], _under("forecaster/", archive.arrays)),
                from_tables(archive.tables),
                TrainingSeries.restore(contents["seen"], _under("seen/", archive.arrays)),
                contents["report"],
                contents["dependence"],
                contents["losses"],
            )


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
