"""Forecasts of data too large for memory, one batch of whole series at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import CheckFailed, UsageError
from chronocli.forecasting.joint.answer import check_chance
from chronocli.forecasting.model import Model
from chronocli.forecasting.request import (
    Request,
    chosen_series,
    matching_series,
    nothing_to_forecast,
    with_unread_series,
)
from chronocli.models.related.siblings import Siblings
from chronocli.progress import Progress
from chronocli.reading.load import SeriesBatch
from chronocli.series.merge import match_keys, merge_readings, readings_of
from chronocli.series.readings import Readings

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True, eq=False)
class BatchResult:
    """What one batch gives."""

    keys: pd.DataFrame  # of all its series
    table: pd.DataFrame | None = None  # None if none of them is asked for
    line: np.ndarray | None = None  # the row of --at behind each row of the table
    failure: CheckFailed | None = None


@dataclass(frozen=True, eq=False)
class BatchForecast:
    model: Model
    request: Request
    batches: list[SeriesBatch]
    failures: list[CheckFailed] = field(default_factory=list)  # of --fail-if-chance, once the tables are drawn

    def __post_init__(self) -> None:
        if self.request.joint.sum_by and len(self.batches) > 1:
            raise UsageError("--sum-by needs all series at once, and DATA is too large for that. Give fewer files.")

    def tables(self, mapper: Mapper = map, progress: Progress | None = None) -> Iterator[pd.DataFrame]:
        """The forecast in pieces. `mapper` may spread the batches over workers, but must keep their order."""
        at, schema, parts = self.request.at, self.model.schema, []
        related = (
            any(isinstance(stage, Siblings) for stage, _ in self.model.forecaster.stages) and len(self.batches) > 1
        )
        hubs = replace(self.batches[0], selection=self.batches[0].hubs).load() if related else None
        forecast = partial(_forecast_batch, self.model, hubs)
        for number, part in enumerate(mapper(partial(forecast, self.request), self.batches), 1):
            if progress:
                progress(number / len(self.batches))
            if at is None and part.table is not None:
                yield part.table
            parts.append(replace(part, table=None) if at is None else part)
        keys = pd.concat([part.keys for part in parts], ignore_index=True)
        if at is not None and len(unread := np.flatnonzero(~at.fits(keys))):
            parts.append(forecast(replace(self.request, at=at.take(unread)), self.batches[0], True))
            keys = pd.concat([keys, parts[-1].keys], ignore_index=True)
        chosen_series(keys, schema, self.request.settings.series)  # refuses a name that no batch had
        self.failures.extend(part.failure for part in parts if part.failure)
        if at is not None:
            if not (tables := [part.table for part in parts if part.table is not None and len(part.table)]):
                raise nothing_to_forecast(at)
            table, lines = pd.concat(tables, ignore_index=True), [part.line for part in parts if part.line is not None]
            yield table.take(np.argsort(np.concatenate(lines), kind="stable")) if lines else table


def _forecast_batch(
    model: Model, hubs: Readings | None, request: Request, batch: SeriesBatch, unread: bool = False
) -> BatchResult:
    history, at, patterns = batch.load(), request.at, request.settings.series
    if at is not None and unread:
        history = with_unread_series(history, at, model.schema)
    if at is not None:
        at = at.take(np.flatnonzero(at.fits(history.keys)))
    fitting = matching_series(history.keys, model.schema, patterns)
    found = tuple(pattern for pattern, fits in zip(patterns, fitting, strict=True) if fits.any())
    if (at is not None and not len(at.key)) or (patterns and not found):
        return BatchResult(history.keys)
    settings = replace(request.settings, series=found)
    keys, chosen = history.keys, chosen_series(history.keys, model.schema, found)
    if hubs is not None:
        history = merge_readings(history, readings_of(hubs, match_keys(hubs.keys, keys) < 0))
        chosen = np.append(chosen, False)[match_keys(history.keys, keys)]
    forecast = model.forecast(history, replace(request, settings=settings, at=at, latest=batch.latest, chosen=chosen))
    try:
        check_chance(forecast.answer, request.joint)
    except CheckFailed as failure:
        return BatchResult(keys, forecast.table(), forecast.line, failure)
    return BatchResult(keys, forecast.table(), forecast.line)
