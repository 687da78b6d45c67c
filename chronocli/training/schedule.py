"""How long the members learn, and on which stretches."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from chronocli.forecasting.forecaster import Forecaster
from chronocli.nets.ensemble import Ensemble
from chronocli.training.lessons import TRAIN, VALIDATION
from chronocli.training.loss import pinball

if TYPE_CHECKING:
    from chronocli.training.loop import Learner

_FEWEST_CASES = 300  # with fewer, members learn the noise and the prior alone does better
_CHECKS = 5
_LATE_SHARE = 0.35  # of the last learning's questions come from the validation and test stretches

Losses = list[dict[str, float]]


def usual_steps(forecaster: Forecaster, cases: float) -> int:
    if not forecaster.ensemble.prior:
        return int(np.clip(cases / 4, 400, 1500))
    steps = int(np.clip(cases / 50, 50, 200)) if cases >= _FEWEST_CASES else 0
    return steps * (3 if forecaster.layout.reader else 1)  # a reader starts from nothing


def learn(learner: "Learner", steps: int, progress: Callable[[float], None]) -> tuple[Ensemble, Losses]:
    """The weights that did best on validation, and the losses on the way. Two checks with no gain end it."""
    lessons, checked = learner.lessons, learner.lessons.of(VALIDATION)
    batch, rows = lessons.part(checked[:: len(checked) // 2000 + 1])
    draw, recent = learner.drawer(lessons.of(TRAIN)), []
    best, losses = learner.learned(), Losses()
    for step in range(1, steps + 1):
        recent.append(learner.step(draw(), min(step / 10, 1) * (1 - 0.9 * step / steps)))
        if step * _CHECKS // steps > (step - 1) * _CHECKS // steps:
            now = learner.learned()
            loss = float((pinball(np, now.trained(rows, batch), rows["truth"]) * rows["weight"]).mean())
            losses.append({"step": step, "train": float(np.mean(recent)), "validation": loss})
            best, recent = now if _best_step(losses) == step else best, []
            progress(step / steps)
            if (
                learner.settings.steps is None
                and best.prior
                and not best.reader
                and len(losses) > 2
                and _best_step(losses) < losses[-2]["step"]
            ):
                break
    return best, losses


def learn_the_rest(learner: "Learner", best: Ensemble, losses: Losses) -> Ensemble:
    """Goes on briefly from the best weights, with the validation and test stretches too."""
    learner.restart(best.weights)
    late = learner.lessons.stretch != TRAIN
    draw = learner.drawer(
        np.arange(len(late)), np.where(late, _LATE_SHARE / late.sum(), (1 - _LATE_SHARE) / (~late).sum())
    )
    steps = int(np.ceil(0.3 * _best_step(losses) + 0.1 * losses[-1]["step"])) if losses else 0
    for step in range(steps):
        learner.step(draw(), min((step + 1) / 5, 1) * 0.7 * (1 - 0.8 * step / steps))
    return learner.learned()


def _best_step(losses: Losses) -> float:
    return min(losses, key=lambda loss: loss["validation"])["step"]
