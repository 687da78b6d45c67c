"""How long the members learn, from how many queries, and on which stretches."""

from typing import TYPE_CHECKING

import numpy as np

from chronocli.models.forecaster import Forecaster
from chronocli.nets.ensemble import Ensemble
from chronocli.progress import Progress
from chronocli.training.lessons import TRAIN, VALIDATION
from chronocli.training.loss import pinball

if TYPE_CHECKING:
    from chronocli.training.loop import Learner

_FEWEST_CASES = 300  # with fewer, members learn the noise and the prior alone does better
_AMPLE_CASES, _AMPLE_HORIZONS = 4000, 80
_CHECKS = 4
_NOISE = 0.05  # a validation loss this much above the least says nothing
_MOST_LATE_STEPS = 300
_LATE_SHARE = 0.4  # of the last learning's queries come from the validation and test stretches

Losses = list[dict[str, float]]


def is_ample(cases: float, horizons: float) -> bool:
    """Whether members can be given their head. Many rows from only a few horizons still teach just those few."""
    return cases >= _AMPLE_CASES and horizons >= _AMPLE_HORIZONS


def usual_steps(forecaster: Forecaster, cases: float) -> int:
    if not forecaster.ensemble.prior:
        return int(np.clip(cases / 4, 400, 1500))
    steps = int(np.clip(cases / 50, 30, 130)) if cases >= _FEWEST_CASES else 0
    return steps * (4 if forecaster.layout.reader else 1)  # a reader starts from nothing


def usual_queries(forecaster: Forecaster, steps: int) -> int:
    """How many to draw from the train stretch. Learning from nothing takes more."""
    return int(np.clip(4000 + 80 * steps if forecaster.ensemble.prior and steps else 160 * steps, 2000, 60_000))


def learn(learner: "Learner", steps: int, progress: Progress) -> tuple[Ensemble, Losses]:
    """The latest weights that validation does not speak against, and the losses on the way."""
    lessons, checked = learner.lessons, learner.lessons.of(VALIDATION)
    batch, rows = lessons.part(checked[:: len(checked) // 2000 + 1])
    draw, recent = learner.drawer(lessons.of(TRAIN)), []
    kept, losses = learner.learned(), Losses()
    for step in range(1, steps + 1):
        recent.append(learner.step(draw(), min(step / 10, 1) * (1 - 0.7 * step / steps)))
        if step * _CHECKS // steps > (step - 1) * _CHECKS // steps:
            now = learner.learned()
            loss = float((pinball(np, now.trained(rows, batch), rows["truth"]) * rows["weight"]).mean())
            losses.append({"step": step, "train": float(np.mean(recent)), "validation": loss})
            kept, recent = now if _kept_step(losses) == step else kept, []
            progress(step / steps)
    return kept, losses


def learn_the_rest(learner: "Learner", kept: Ensemble, losses: Losses) -> Ensemble:
    """Goes on from the weights that were kept, with the validation and test stretches too."""
    learner.restart(kept.weights)
    late = learner.lessons.stretch != TRAIN
    chances = np.where(late, _LATE_SHARE / late.sum(), (1 - _LATE_SHARE) / (~late).sum())
    draw = learner.drawer(np.arange(len(late)), chances)
    steps = min(int(_kept_step(losses)), _MOST_LATE_STEPS) if losses else 0
    for step in range(steps):
        learner.step(draw(), min((step + 1) / 5, 1) * 0.8 * (1 - 0.9 * step / steps))
    return learner.learned()


def _kept_step(losses: Losses) -> float:
    least = min(loss["validation"] for loss in losses)
    return max(loss["step"] for loss in losses if not loss["validation"] > (1 + _NOISE) * least)
