"""Forecasts of data too large for memory, one batch of whole series at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import CheckFailed, DataError, UsageError
from chronocli.forecasting.joint.answer import check_chance
from chronocli.forecasting.model import Model
from chronocli.forecasting.request import Request
from chronocli.progress import Progress
from chronocli.reading.load import Batch
from chronocli.series.merge import match_keys
from chronocli.series.naming import name_series

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True, eq=False)
class Part:
    """What one batch gives."""

    table: pd.DataFrame
    asked: np.ndarray | None  # with --at: the file's row behind each row that was forecast
    failure: CheckFailed | None


@dataclass(frozen=True, eq=False)
class BatchForecast:
    model: Model
    request: Request
    batches: list[Batch]
    failures: list[CheckFailed] = field(default_factory=list)  # of --fail-if-chance, once the tables are drawn

    def __post_init__(self) -> None:
        if self.request.joint.sum_by and len(self.batches) > 1:
            raise UsageError("--sum-by needs all series at once, and DATA is too large for that. Give fewer files.")

    def tables(self, mapper: Mapper = map, progress: Progress | None = None) -> Iterator[pd.DataFrame]:
        """The forecast in pieces. `mapper` may spread the batches over workers, but must keep their order."""
        waiting = []
        for number, part in enumerate(mapper(partial(_forecast_batch, self.model, self.request), self.batches), 1):
            if progress:
                progress(number / len(self.batches))
            if part is None:
                continue
            if part.failure:
                self.failures.append(part.failure)
            if part.asked is None:
                yield part.table
            else:
                waiting.append(part)
        if self.request.at is not None:
            yield self._as_asked(waiting)

    def _as_asked(self, parts: list[Part]) -> pd.DataFrame:
        at, joint = self.request.at, self.request.joint
        assert at is not None
        asked = np.concatenate([np.zeros(0, int), *(part.asked for part in parts if part.asked is not None)])
        if len(unmatched := np.setdiff1d(at.key, at.key[asked])):
            raise DataError(
                f"{at.name} asks for series that DATA does not have: {name_series(at.keys.take(unmatched))}."
            )
        table = pd.concat([part.table for part in parts], ignore_index=True)
        return table if joint.adds_up or joint.when else table.take(np.argsort(asked, kind="stable"))


def _forecast_batch(model: Model, request: Request, batch: Batch) -> Part | None:
    history, asked = batch.load(), None
    if (at := request.at) is not None:
        key_of_series = match_keys(history.keys, at.keys)
        series_of_key = np.bincount(key_of_series[key_of_series >= 0], minlength=len(at.keys))
        asked = np.repeat(np.arange(len(at.key)), series_of_key[at.key])
        if not len(asked):
            return None
        request = replace(request, at=at.only(history)[0])
    forecast = model.forecast(history, replace(request, latest=batch.latest))
    try:
        check_chance(forecast.answer, request.joint)
    except CheckFailed as failure:
        return Part(forecast.table(), asked, failure)
    return Part(forecast.table(), asked, None)
