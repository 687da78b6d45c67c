"""Queries with their arrays and their truth, ready to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.features.batch import Batch, joined
from chronocli.features.sequences import ReaderShape
from chronocli.models.forecaster import Forecaster
from chronocli.nets.ensemble import Ensemble
from chronocli.series.readings import Queries, Readings

TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Lessons:
    queries: Queries
    stretch: np.ndarray  # TRAIN, VALIDATION or TEST
    time: np.ndarray
    batch: Batch
    rows: dict[str, np.ndarray]  # what the members read, and `truth` and `weight`

    def of(self, stretch: int) -> np.ndarray:
        return np.flatnonzero(self.stretch == stretch)

    def part(self, which: np.ndarray) -> tuple[Batch, dict[str, np.ndarray]]:
        return self.batch.take(which), {name: array[which] for name, array in self.rows.items()}


def prepare(forecaster: Forecaster, readings: Readings, asked: list[Queries]) -> tuple[Forecaster, Lessons | None]:
    """Lessons from the queries of each stretch, and the forecaster with its members' inputs settled."""
    queries = Queries(*(np.concatenate([getattr(part, name) for part in asked]) for name in ("row", "origin")))
    batches = list(forecaster.batches(readings, queries))
    if not batches:
        return forecaster, None
    batch = joined(batches)
    del batches
    queries, context = queries.take(batch.question), batch.context
    stretch = np.repeat(np.arange(3), [len(part) for part in asked])[batch.question]
    forecaster = replace(forecaster, ensemble=_with_inputs_settled(forecaster, batch, stretch == TRAIN))
    rows = forecaster.ensemble.rows(batch, forecaster.embedded(readings))
    batch = replace(batch, context=replace(context, inputs=context.inputs[:, :0].copy()))  # large, and now digested
    with np.errstate(over="ignore"):
        truth = ((readings.value[queries.row] - context.loc) / context.scale).clip(-30, 30)
    # Equal readings teach only that nothing moves, and the first move would then get no band.
    still = ~context.candidates[:, :3].any(1) & ~context.adjustments.any(1) & bool(forecaster.ensemble.prior)
    rows |= {
        "truth": np.nan_to_num(truth).astype(np.float32),
        "weight": _weights(batch, stretch == TRAIN) * ~(np.isnan(truth) | still),
    }
    return forecaster, Lessons(queries, stretch, readings.time[queries.row], batch, rows)


def _with_inputs_settled(forecaster: Forecaster, batch: Batch, train: np.ndarray) -> Ensemble:
    """With no prior to digest the inputs, members read those that vary."""
    ensemble, layout = forecaster.ensemble, forecaster.layout
    if not ensemble.weights and not ensemble.prior and train.any():
        ensemble = replace(ensemble, shown=tuple(np.flatnonzero(np.ptp(batch.context.inputs[train], axis=0)).tolist()))
    if batch.tokens and layout.reader:
        _, count, channels = batch.tokens.values.shape
        counts = tuple(each.count for each in layout.resolutions) or (count,)
        ensemble = replace(ensemble, reader=ReaderShape(layout.reader, channels, counts))
    return ensemble


def _weights(batch: Batch, train: np.ndarray) -> np.ndarray:
    """Errors count in the series' own units, but a small series beside a large one still counts."""
    scale = np.nan_to_num(batch.context.scale)
    typical = np.median(scale[train]) if train.any() else 1.0
    return (scale.clip(0.3 * typical, 4 * typical) / typical).astype(np.float32)
