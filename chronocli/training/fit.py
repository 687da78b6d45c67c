"""From readings to a forecaster: learn on the train stretch, stop and calibrate on validation, score test once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from chronocli.data.merge import readings_of
from chronocli.data.readings import Questions, Readings
from chronocli.data.roles import Roles
from chronocli.data.horizon import default_horizon
from chronocli.data.spans import parse_span
from chronocli.errors import DataError
from chronocli.forecasting.forecaster import Calibration, Forecaster
from chronocli.nets.ensemble import Ensemble
from chronocli.nets.members import new_members
from chronocli.scoring.checked import Checked
from chronocli.settings import ModelSettings
from chronocli.training.calibration import choose_trust, choose_widths, independent_cases
from chronocli.training.fit_guide import fit_guides
from chronocli.training.lessons import TEST, TRAIN, VALIDATION, Lessons, prepare
from chronocli.training.loss import pinball
from chronocli.training.plan import plan
from chronocli.training.sampler import Sampler, bounded

if TYPE_CHECKING:
    from chronocli.training.loop import Learner

STRETCHES = {"train": TRAIN, "validation": VALIDATION, "test": TEST}
QUESTIONS = 20_000
CHECKED = 4000
STEPS = 300
FINAL = 0.3


@dataclass(frozen=True, eq=False)
class Fit:
    forecaster: Forecaster  # has learned from every row
    checks: dict[str, Checked]  # answered before that last learning
    losses: list[dict[str, float]]


def fit_forecaster(
    readings: Readings,
    roles: Roles,
    calendar: bool,
    settings: ModelSettings,
    *,
    start: Forecaster | None = None,
    progress: Callable[[float], None] | None = None,
) -> Fit:
    """Trains a new forecaster, or trains on from `start`. `progress` is told the share that is done."""
    report = progress or (lambda share: None)
    rng = np.random.default_rng(settings.seed)
    if np.isnan(readings.value).all():
        raise DataError("there is no reading to learn from: every target is blank")
    horizon = parse_span(settings.horizon, "--horizon") if settings.horizon else default_horizon(readings, calendar)
    chosen = bounded(readings, rng) if settings.history else np.arange(readings.series_count)
    sample = readings if len(chosen) == readings.series_count else readings_of(readings, chosen)
    sampler = Sampler(sample, start.horizon if start else horizon, rng)
    split = sampler.split()
    forecaster = start or plan(sample, sample.take(sample.time <= split.train_end), roles, calendar, horizon, settings)
    layout = late_layout = forecaster.layout
    if layout.known and settings.history:
        layout, late_layout = (
            replace(layout, guide=each) for each in fit_guides(sample, layout.known, layout.scales, split)
        )

    steps = (
        STEPS * (1 if forecaster.ensemble.prior and not layout.reader else 3)
        if settings.steps is None
        else settings.steps
    )
    learning = steps > 0 or not forecaster.ensemble.prior
    asked = [sampler.random(int(np.clip(QUESTIONS * steps / STEPS, 2000, 80_000)), split.train_end)]
    asked += [
        sampler.rolling(CHECKED, *ends)
        for ends in ((split.train_end, split.validation_end), (split.validation_end, split.end))
    ]
    forecaster, lessons = prepare(replace(forecaster, layout=layout), sample, asked)
    if lessons is None or not len(lessons.of(TRAIN)) or not len(lessons.of(VALIDATION)):
        if not forecaster.ensemble.prior:
            raise DataError(
                "there are too few readings to learn from without the prior: leave out --no-prior and --no-history"
            )
        learning = False
    report(0.3)
    if lessons is None:
        nothing = Checked(
            Questions(asked[0].row[:0], asked[0].origin[:0]), np.zeros((0, len(forecaster.calibration.widths)))
        )
        return Fit(replace(forecaster, layout=late_layout), dict.fromkeys(STRETCHES, nothing), [])

    losses: list[dict[str, float]] = []
    if learning:
        from chronocli.training.loop import Learner

        learner = Learner(_with_members(forecaster, lessons, rng), lessons, settings, rng)
        ensemble, losses = _learn(learner, steps, lambda share: report(0.3 + 0.55 * share))
        forecaster = replace(forecaster, ensemble=ensemble)
    forecaster = replace(forecaster, calibration=_calibrate(forecaster, lessons))
    checks = {
        name: _check(forecaster, lessons, stretch, readings.offsets[chosen] - sample.offsets[:-1])
        for name, stretch in STRETCHES.items()
    }
    if learning:
        forecaster = replace(forecaster, ensemble=_learn_the_rest(learner, forecaster.ensemble, steps, losses))
    report(1.0)
    return Fit(replace(forecaster, layout=late_layout), checks, losses)


def _with_members(forecaster: Forecaster, lessons: Lessons, rng: np.random.Generator) -> Ensemble:
    ensemble, settings, rows = forecaster.ensemble, forecaster.settings, lessons.rows
    weights = ensemble.weights or new_members(
        rng,
        ensemble.time_code,
        members=settings.members,
        layers=settings.layers,
        hidden=settings.hidden,
        inputs=rows["inputs"].shape[1],
        columns=rows["columns"].shape[1],
        outputs=rows["base"].shape[1],
        series=len(forecaster.keys),
        split_frequencies=settings.split_frequencies,
    )
    return replace(ensemble, weights=weights)


def _learn(learner: "Learner", steps: int, report: Callable[[float], None]) -> tuple[Ensemble, list[dict[str, float]]]:
    """The weights that did best on validation, and the losses on the way."""
    lessons, peak = learner.lessons, learner.settings.learning_rate
    checked = lessons.of(VALIDATION)
    batch, rows = lessons.part(checked[:: len(checked) // 2500 + 1])
    draw, best, least, recent, losses = learner.drawer(lessons.of(TRAIN)), learner.learned(), np.inf, [], []
    for step in range(1, steps + 1):
        recent.append(learner.step(draw(), peak * min(step / 10, 1) * (1 - 0.9 * step / steps)))
        if step % max(steps // 6, 1) == 0 or step == steps:
            now = learner.learned()
            loss = float((pinball(np, now.trained(rows, batch), rows["truth"]) * rows["weight"]).mean())
            losses.append({"step": step, "train": float(np.mean(recent)), "validation": loss})
            best, least, recent = (now, loss, []) if loss < least else (best, least, [])
            report(step / steps)
    return best, losses


def _learn_the_rest(learner: "Learner", best: Ensemble, steps: int, losses: list[dict[str, float]]) -> Ensemble:
    """Goes on briefly from the best weights, with the validation and test stretches too."""
    lessons = learner.lessons
    learner.restart(best.weights)
    late = lessons.stretch != TRAIN
    draw = learner.drawer(np.arange(len(late)), np.where(late, 0.4 / late.sum(), 0.6 / (~late).sum()))
    rest = int(np.ceil(FINAL * min(losses, key=lambda loss: loss["validation"])["step"])) if losses else 0
    for step in range(rest):
        learner.step(draw(), 0.5 * learner.settings.learning_rate * min((step + 1) / 10, 1) * (1 - step / rest))
    return learner.learned()


def _calibrate(forecaster: Forecaster, lessons: Lessons) -> Calibration:
    checked, ensemble = lessons.of(VALIDATION), forecaster.ensemble
    if not len(checked):
        return Calibration()
    batch, rows = lessons.part(checked)
    forecast, trust = ensemble.untrained(rows), 0.0
    if ensemble.weights:
        members = ensemble.trained(rows, batch)
        trust = (
            choose_trust(forecast, members, rows["truth"], rows["weight"], lessons.time[checked])
            if ensemble.prior
            else 1.0
        )
        forecast = forecast + trust * (members - forecast)
    scales = forecaster.layout.scales
    cases = independent_cases(lessons.time[checked], batch.series, int(scales.reach(np.array(scales.spacing))))
    longest = max(float(np.quantile(lessons.batch.context.horizons_ahead, 0.99)), 1.2)
    return Calibration(trust, choose_widths(forecast, rows["truth"], cases), longest)


def _check(forecaster: Forecaster, lessons: Lessons, stretch: int, row_shift: np.ndarray) -> Checked:
    """`row_shift` leads from each sampled series' rows back to those of the whole file."""
    which = lessons.of(stretch)
    which = which[:: len(which) // 2000 + 1] if stretch == TRAIN else which
    batch, rows = lessons.part(which)
    questions = Questions(lessons.questions.row[which] + row_shift[batch.series], lessons.questions.origin[which])
    if not len(which):
        return Checked(questions, np.zeros((0, len(forecaster.calibration.widths))))
    return Checked(
        questions, forecaster.answer(batch, rows).clip(batch.context.floor[:, None], batch.context.ceiling[:, None])
    )
