"""Questions with their arrays and their truth, ready to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.data.readings import Questions, Readings
from chronocli.features.batch import Batch, joined
from chronocli.features.sequences import ReaderShape
from chronocli.forecasting.forecaster import Forecaster

TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Lessons:
    questions: Questions
    stretch: np.ndarray  # TRAIN, VALIDATION or TEST
    time: np.ndarray
    batch: Batch
    rows: dict[str, np.ndarray]  # what the members read, and `truth` and `weight`

    def of(self, stretch: int) -> np.ndarray:
        return np.flatnonzero(self.stretch == stretch)

    def part(self, which: np.ndarray) -> tuple[Batch, dict[str, np.ndarray]]:
        return self.batch.take(which), {name: array[which] for name, array in self.rows.items()}


def prepare(
    forecaster: Forecaster, readings: Readings, asked: list[Questions], ample: bool
) -> tuple[Forecaster, Lessons | None]:
    """Lessons from the questions of each stretch, and the forecaster with its members' inputs settled.

    Members read the inputs that vary only if the data is `ample`. With less, the prior's digest of them is safer.
    """
    questions = Questions(*(np.concatenate([getattr(part, name) for part in asked]) for name in ("row", "origin")))
    batches = list(forecaster.batches(readings, questions))
    if not batches:
        return forecaster, None
    batch = joined(batches)
    del batches
    questions, context = questions.take(batch.question), batch.context
    stretch = np.repeat(np.arange(3), [len(part) for part in asked])[batch.question]
    if not forecaster.ensemble.weights and (ample or not forecaster.ensemble.prior):
        shown = tuple(
            np.flatnonzero(
                np.ptp(context.inputs[stretch == TRAIN], axis=0) if (stretch == TRAIN).any() else []
            ).tolist()
        )
        forecaster = replace(forecaster, ensemble=replace(forecaster.ensemble, shown=shown))
    if batch.tokens and (kind := forecaster.layout.reader):
        _, count, channels = batch.tokens.values.shape
        counts = tuple(each.count for each in forecaster.layout.resolutions) or (count,)
        forecaster = replace(
            forecaster, ensemble=replace(forecaster.ensemble, reader=ReaderShape(kind, channels, counts))
        )
    rows = forecaster.ensemble.rows(batch, forecaster.embedded(readings))
    with np.errstate(over="ignore"):
        truth = ((readings.value[questions.row] - context.loc) / context.scale).clip(-30, 30)
    rows |= {
        "truth": np.nan_to_num(truth).astype(np.float32),
        "weight": _weights(batch, stretch == TRAIN) * ~np.isnan(truth),
    }
    return forecaster, Lessons(questions, stretch, readings.time[questions.row], batch, rows)


def _weights(batch: Batch, train: np.ndarray) -> np.ndarray:
    """Errors count in the series' own units, but a small series beside a large one still counts."""
    scale = np.nan_to_num(batch.context.scale)
    typical = np.median(scale[train]) if train.any() else 1.0
    return (scale.clip(0.3 * typical, 4 * typical) / typical).astype(np.float32)
