"""A trained model: its weights, how it reads files, its history and its report."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError, note
from chronocli.forecasting.file import Archive, open_archive, write_archive
from chronocli.forecasting.forecast import Forecast, levels_for, within_bounds
from chronocli.forecasting.history import describe_history, latest_stretch, most_stored_rows, needed_history
from chronocli.forecasting.joint.answer import answer, check_chance
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.request import Request, pose_queries
from chronocli.forecasting.seen import TrainingSeries
from chronocli.forecasting.settings import PredictSettings
from chronocli.forecasting.warnings import ForecastWarnings, check_fresh
from chronocli.models.forecaster import Forecaster
from chronocli.reading.future_rows import read_future_rows
from chronocli.reading.load import read_again
from chronocli.scoring.metrics import Report
from chronocli.series.merge import merge_readings
from chronocli.series.naming import name_targets
from chronocli.series.readings import Readings, from_arrow, to_arrow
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
        request = self.request(settings, joint, at=at, known_from=known_from, fresh=data is not None)
        forecast = self.forecast(self.readings(data), request)
        check_chance(forecast.answer, joint)
        return forecast.table()

    def update(self, data: Data, *, keep: str | None = None) -> "Model":
        """With new rows in its history, in place of stored rows of the same series and time. The weights stay."""
        if self.history is None:
            raise DataError("This model stores no history to add to. Give `chrono predict` the DATA, or train again.")
        new = read_again(data, self.schema)
        if not len(new):
            note("No new rows.")
            if keep is None:
                return self
        history = merge_readings(self.history, new, self.schema) if len(new) else self.history
        if keep is not None:
            history = latest_stretch(history, self.schema, str(keep))
        history = needed_history(history, self.forecaster)
        if len(history) > (most := most_stored_rows(history)):
            raise DataError(f"The history would pass the {most:,} rows that this model can store. Use --keep.")
        return replace(self, history=history)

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

    def request(
        self, settings: PredictSettings, joint: JointSettings, *, at: Data, known_from: Data, fresh: bool
    ) -> Request:
        at, known_from = (
            None if source is None else read_future_rows(source, self.schema) for source in (at, known_from)
        )
        return Request(settings, joint, at, known_from, fresh)

    def forecast(self, history: Readings, request: Request) -> Forecast:
        if request.settings.fail_if_older is not None:
            check_fresh(history, self.schema, request.settings.fail_if_older)
        readings, queries = pose_queries(history, self.schema, self.forecaster, request)
        quantiles = within_bounds(self.forecaster.predict(readings, queries), readings, queries.row, self.schema)
        ForecastWarnings(self.schema, self.forecaster, self.seen, request, readings, queries).give(quantiles)
        answered = answer(
            readings,
            queries,
            quantiles,
            request.joint,
            levels=levels_for(request),
            dependence=self.dependence,
            schema=self.schema,
        )
        return Forecast(self.schema, request, readings, queries, answered)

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
        table = None if self.history is None else to_arrow(self.history)
        write_archive(Path(path), Archive("forecaster", contents, arrays, table))

    @classmethod
    def load(cls, path: str | PathLike[str], *, history: bool = True) -> "Model":
        """`history=False` skips the stored readings, for a caller that brings its own."""
        with open_archive(Path(path), "forecaster", table=history) as archive:
            contents = archive.contents
            return cls(
                Schema.from_json(contents["schema"]),
                Forecaster.restore(contents["forecaster"], _under("forecaster/", archive.arrays)),
                None if archive.table is None else from_arrow(archive.table),
                TrainingSeries.restore(contents["seen"], _under("seen/", archive.arrays)),
                contents["report"],
                contents["dependence"],
                contents["losses"],
            )


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
