"""A search for settings within a time budget, which never sees the test split."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from chronocli.analysis.backtest import for_tasks
from chronocli.analysis.compare import SIGNIFICANCE, checks_of
from chronocli.analysis.evaluation_settings import TuneSettings
from chronocli.errors import DataError, UsageError
from chronocli.models.fit import fit_forecaster
from chronocli.parallel.pool import Pool, open_pool
from chronocli.parallel.settings import ParallelSettings
from chronocli.progress import Progress
from chronocli.scoring.quantiles import LEVELS
from chronocli.scoring.uncertainty import paired_p_value
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spans import SECOND, parse_span
from chronocli.settings import ModelSettings

SPACE: dict[str, BaseDistribution] = {
    "learning_rate": FloatDistribution(3e-4, 2e-2, log=True),
    "steps": IntDistribution(50, 2000, log=True),
    "batch_size": CategoricalDistribution([128, 256, 512]),
    "dropout": FloatDistribution(0, 0.3, step=0.1),
    "hidden": CategoricalDistribution([ModelSettings.hidden // 2, ModelSettings.hidden, ModelSettings.hidden * 2]),
    "layers": IntDistribution(1, 3),
    "members": CategoricalDistribution([2, 4, 8]),
}
ROUND = 8  # trials proposed at once. It is fixed, so that the search does not depend on --jobs.

Choices = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Tuned:
    settings: ModelSettings  # the best found
    trials: pd.DataFrame  # a row for each: its choices, and its `loss` over that of the first, the settings as given
    p_value: float  # of the best trial's gain over the first, allowing for the number of trials

    @property
    def summary(self) -> str:
        tried, gain = len(self.trials) - 1, 1 - self.trials["loss"].min()
        if not tried:
            return "There was no time for a trial beside the settings as given. Give a longer --budget."
        if gain <= 0:
            return f"None of {tried} trials beat the settings as given."
        doubt = "more than noise" if self.p_value < SIGNIFICANCE else "within noise"
        return f"The best of {tried} trials has {gain:.1%} less pinball loss than the settings as given: {doubt}."


class _OutOfTime(Exception):
    pass


def tune(
    readings: Readings,
    schema: Schema,
    settings: ModelSettings,
    plan: TuneSettings,
    parallel: ParallelSettings,
    progress: Progress | None = None,
) -> Tuned:
    """What `settings` sets stays fixed. The first trial always runs to its end, even past the budget."""
    budget = parse_span(plan.budget, "--budget")
    if budget.unit is None:
        raise UsageError(f"--budget {plan.budget} needs a unit, as in 10min. To count trials, use --trials.")
    seconds, started = budget.length() / SECOND, time.monotonic()
    space = {name: values for name, values in SPACE.items() if name not in settings.changes()}
    settings = replace(settings, budget=None)  # here the flag is the search's
    shared = for_tasks(settings, readings, schema)
    # The test split is cut off, and trials are scored on the latest split of what remains.
    readings = _before(readings, latest_split(readings, schema, shared))
    asked = latest_split(readings, schema, shared)
    trial = partial(_trial, readings, schema, shared, asked)
    trials: list[tuple[Choices, float]] = [({}, 1.0)]
    with open_pool(parallel, ROUND) as pool:
        best = given = pool.map(partial(trial, math.inf), [{}])[0]
        for choices, losses in _search(pool, trial, space, plan.trials - 1, settings.seed, started + seconds):
            trials.append((choices, losses.mean() / given.mean() if given.any() else 1.0))
            best = losses if losses.mean() < best.mean() else best
            if progress:
                progress(min(max((time.monotonic() - started) / seconds, len(trials) / plan.trials), 1))
    p_value = paired_p_value(best - given, readings.time[asked.row], asked.origin, np.zeros(len(asked)))
    table = pd.DataFrame([{**choices, "loss": loss} for choices, loss in trials], columns=[*space, "loss"])
    chosen = trials[int(table["loss"].argmin())][0]
    return Tuned(replace(settings, **chosen), table, min(p_value * len(trials), 1))


def latest_split(readings: Readings, schema: Schema, settings: ModelSettings) -> Queries:
    """The queries that `train` would report as its test."""
    test = checks_of(readings, schema, ModelSettings(horizon=settings.horizon, seed=settings.seed, steps=0))["test"]
    if not len(test):
        raise DataError("There are too few rows to tune on. Train with the default settings.")
    return test.queries


def _before(readings: Readings, queries: Queries) -> Readings:
    return readings.take(readings.time <= queries.origin.min())


def _search(
    pool: Pool,
    trial: Callable[..., np.ndarray | None],
    space: dict[str, BaseDistribution],
    count: int,
    seed: int,
    deadline: float,
) -> Iterator[tuple[Choices, np.ndarray]]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=ROUND))
    for done in range(0, count if space else 0, ROUND):
        proposed = [study.ask(space) for _ in range(min(ROUND, count - done))]
        choices = [{name: _tidy(value) for name, value in each.params.items()} for each in proposed]
        for start in range(0, len(proposed), pool.width):
            wave = slice(start, start + pool.width)
            results = pool.map(partial(trial, deadline - time.monotonic()), choices[wave])
            for asked, chosen, losses in zip(proposed[wave], choices[wave], results, strict=True):
                if losses is None:
                    study.tell(asked, state=optuna.trial.TrialState.FAIL)
                else:
                    study.tell(asked, float(losses.mean()))
                    yield chosen, losses
            if time.monotonic() >= deadline:
                return


def _tidy(value: Any) -> Any:
    return float(f"{value:.2g}") if isinstance(value, float) else value


def _trial(
    readings: Readings, schema: Schema, settings: ModelSettings, asked: Queries, seconds: float, choices: Choices
) -> np.ndarray | None:
    """The loss on each held-out query, or None if time ran out."""
    deadline = time.monotonic() + seconds

    def watch(_share: float) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    past = _before(readings, asked)
    try:
        watch(0)
        fit = fit_forecaster(past, schema, replace(settings, **choices), progress=watch)
    except _OutOfTime:
        return None
    miss = readings.value[asked.row, None] - fit.forecaster.predict(readings, asked)
    pinball = np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(axis=1)
    return pinball / _usual_change(readings)[readings.series[asked.row]]


def _usual_change(readings: Readings) -> np.ndarray:
    """Each series' mean change between readings, so that a small series counts as much as a large one."""
    values = pd.Series(readings.value).dropna()
    series = readings.series[values.index]
    change = values.groupby(series).diff().abs().groupby(series).mean().reindex(range(readings.series_count))
    return change.where(change > 0, np.inf).to_numpy()
