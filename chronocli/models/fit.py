"""From readings to a forecaster: learn on the train stretch, stop and calibrate on validation, score test once."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.errors import DataError
from chronocli.models.forecaster import Forecaster
from chronocli.models.splits import Sampler, bounded
from chronocli.nets.members import new_members
from chronocli.progress import Progress
from chronocli.schedule.future_times import default_horizon
from chronocli.scoring.metrics import Predictions
from chronocli.scoring.quantiles import LEVELS
from chronocli.series.merge import readings_of
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Roles
from chronocli.series.spans import parse_span
from chronocli.settings import ModelSettings
from chronocli.training.calibration import calibrate
from chronocli.training.fit_correction import fit_corrections
from chronocli.training.fit_guide import fit_guides
from chronocli.training.lessons import TEST, TRAIN, VALIDATION, Lessons, prepare
from chronocli.training.plan import plan
from chronocli.training.schedule import Losses, is_ample, learn, learn_the_rest, usual_queries, usual_steps

_STRETCHES = {"train": TRAIN, "validation": VALIDATION, "test": TEST}
_CHECK_QUERIES = 4000


@dataclass(frozen=True, eq=False)
class Fit:
    forecaster: Forecaster  # has learned from every row
    checks: dict[str, Predictions]  # answered before that last learning
    losses: Losses


def fit_forecaster(
    readings: Readings,
    roles: Roles,
    calendar: bool,
    settings: ModelSettings,
    *,
    start: Forecaster | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Trains a new forecaster, or trains on from `start`. `progress` is told the share that is done."""
    if np.isnan(readings.value).all():
        raise DataError("There is no reading to learn from: every target is blank.")
    report, rng = progress or (lambda share: None), np.random.default_rng(settings.seed)
    if start:
        horizon = start.horizon
    else:
        horizon = parse_span(settings.horizon, "--horizon") if settings.horizon else default_horizon(readings, calendar)
    chosen = bounded(readings, rng) if settings.history else np.arange(readings.series_count)
    sample = readings if len(chosen) == readings.series_count else readings_of(readings, chosen)
    sampler = Sampler(sample, horizon, rng)
    split = sampler.split()
    forecaster = start or plan(
        sample, sampler.read.take(sampler.read.time <= split.train_end), roles, calendar, horizon, settings
    )
    layout = final_layout = forecaster.layout
    cases = sampler.cases(split.train_end)
    ample = is_ample(cases, (split.train_end - split.start) / layout.scales.usual_reach)
    steps = usual_steps(forecaster, cases) if settings.steps is None else settings.steps
    if settings.history:
        guides = fit_guides(sample, layout, split, by_clock=bool(steps and forecaster.ensemble.prior))
        layout, final_layout = (replace(layout, guide=each) for each in guides)

    asked = [sampler.random(usual_queries(forecaster, steps), split.train_end)]
    asked.append(sampler.rolling(_CHECK_QUERIES, split.train_end, split.validation_end))
    asked.append(sampler.rolling(_CHECK_QUERIES, split.validation_end, split.end))
    forecaster, lessons = prepare(replace(forecaster, layout=layout, correction=None), sample, asked)
    report(0.3)

    learner, losses, final_correction = None, Losses(), None
    enough = lessons and len(lessons.of(TRAIN)) and len(lessons.of(VALIDATION))
    if lessons and enough and (steps or not forecaster.ensemble.prior):
        correction, final_correction = fit_corrections(forecaster, lessons)
        from chronocli.training.loop import Learner  # late, as it brings torch

        learner = Learner(_with_members(forecaster, lessons, rng).ensemble, lessons, settings, rng, ample)
        ensemble, losses = learn(learner, steps, lambda share: report(0.3 + 0.55 * share))
        forecaster = replace(forecaster, ensemble=ensemble, correction=correction)
    elif not forecaster.ensemble.prior:
        raise DataError(
            "There are too few readings to learn from without the prior. Leave out --no-prior and --no-history."
        )

    forecaster = replace(forecaster, calibration=calibrate(forecaster, lessons, ample))
    row_shift = readings.offsets[chosen] - sample.offsets[:-1]
    checks = {name: _check(forecaster, lessons, stretch, row_shift) for name, stretch in _STRETCHES.items()}
    if learner:
        forecaster = replace(forecaster, ensemble=learn_the_rest(learner, forecaster.ensemble, losses))
    report(1.0)
    return Fit(replace(forecaster, layout=final_layout, correction=final_correction), checks, losses)


def _with_members(forecaster: Forecaster, lessons: Lessons, rng: np.random.Generator) -> Forecaster:
    ensemble, settings, rows = forecaster.ensemble, forecaster.settings, lessons.rows
    weights = ensemble.weights or new_members(
        rng,
        ensemble.time_encoding,
        settings,
        inputs=rows["inputs"].shape[1],
        columns=rows["columns"].shape[1],
        outputs=rows["base"].shape[1],
        series=len(forecaster.keys),
    )
    return replace(forecaster, ensemble=replace(ensemble, weights=weights))


def _check(forecaster: Forecaster, lessons: Lessons | None, stretch: int, row_shift: np.ndarray) -> Predictions:
    """`row_shift` leads from each sampled series' rows back to those of the whole file."""
    if lessons is None or not len(which := lessons.of(stretch)):
        return Predictions(Queries(*np.zeros((2, 0), np.int64)), np.zeros((0, len(LEVELS))))
    which = which[:: len(which) // 2000 + 1] if stretch == TRAIN else which
    batch, rows = lessons.part(which)
    queries = Queries(lessons.queries.row[which] + row_shift[batch.series], lessons.queries.origin[which])
    bounds = batch.context.floor[:, None], batch.context.ceiling[:, None]
    return Predictions(queries, forecaster.answer(batch, rows).clip(*bounds))
