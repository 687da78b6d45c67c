"""What each part of the default model adds, over three seeds: `python -m benchmarks.ablation DATA_FOLDER`"""

import sys
import warnings
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.accuracy import Trial, trial_of
from benchmarks.judges.tasks import chosen_tasks
from benchmarks.replay import replayed
from chronocli.features import context
from chronocli.models import fit

SEEDS = range(3)


def without_look_backs(trial: Trial, seed: int) -> dict[str, float]:
    look = context.cycles_back
    with mock.patch.object(
        context, "cycles_back", lambda o, asked, scales: look(o, asked, replace(scales, calendar=False, cycle=0))
    ):
        return trial.run(seed=seed)


def without_correction(trial: Trial, seed: int) -> dict[str, float]:
    with mock.patch.object(fit, "fit_corrections", return_value=(None, None)):
        return trial.run(seed=seed)


def ratios(trial: Trial, seed: int) -> dict[str, float]:
    default = trial.train(seed=seed)
    scores = {
        "default": trial.score(default.quantiles(trial.readings, trial.queries)),
        "with replay": trial.score(replayed(default, trial.readings, trial.queries)),
        "without the correction": without_correction(trial, seed),
        "without the members": trial.score(
            replace(default, calibration=replace(default.calibration, trust=0.0)).quantiles(
                trial.readings, trial.queries
            )
        ),
        "without ChronoVec": trial.run(seed=seed, encoding="none"),
        "without look-backs": without_look_backs(trial, seed),
        "without the prior": trial.run(seed=seed, prior=False, steps=300),
        "the prior alone": trial.run(seed=seed, steps=0),
    }
    return {variant: score["ratio"] for variant, score in scores.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)  # an origin may have nothing to replay
    trials = [trial_of(task) for task in chosen_tasks(sys.argv[1])]
    logs = np.log(pd.DataFrame({(trial.task.name, seed): ratios(trial, seed) for trial in trials for seed in SEEDS}).T)
    for level in (0, 1):
        print(np.exp(logs.groupby(level=level).mean()).round(3).to_string(), end="\n\n")
    print(np.exp(logs.mean()).round(3).to_string())
