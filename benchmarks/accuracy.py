"""The referee's figures without its processes: each task is trained once, and every cutoff is asked in one call.

    python -m benchmarks.accuracy DATA_FOLDER [TASK ...] [SETTING=VALUE ...]

A forecast sees no row after its origin, so the rows of later cutoffs can stay in the table.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.judges.referee import horizon_of
from benchmarks.judges.score import QUANTILES
from benchmarks.judges.tasks import Task, chosen_tasks
from chronocli.models.fit import fit_forecaster
from chronocli.models.forecaster import Forecaster
from chronocli.reading.load import read_again, read_readings
from chronocli.scoring.quantiles import quantile
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.settings import ModelSettings, ReadSettings

PEERS = json.loads(Path(__file__).with_name("judges").joinpath("peers.json").read_text())


@dataclass(frozen=True)
class Trial:
    """A task as readings and queries."""

    task: Task
    schema: Schema
    history: Readings
    readings: Readings
    queries: Queries

    def train(self, **settings: object) -> Forecaster:
        chosen = ModelSettings(horizon=horizon_of(self.task), **settings)
        return fit_forecaster(self.history, self.schema, chosen).forecaster

    def score(self, answers: np.ndarray) -> dict[str, float]:
        truth = self.readings.value[self.queries.row]
        error = truth[:, None] - quantile(answers, QUANTILES)
        pinball = 2 * np.maximum(QUANTILES * error, (QUANTILES - 1) * error).mean()
        scores = {"ratio": pinball / PEERS["chronos2"][self.task.name]["pinball"]}
        for level in (80, 95):
            low, high = quantile(answers, np.array([0.5 - level / 200, 0.5 + level / 200])).T
            scores[f"cover{level}"] = ((truth >= low) & (truth <= high)).mean()
        return scores

    def run(self, **settings: object) -> dict[str, float]:
        return self.score(self.train(**settings).predict(self.readings, self.queries))


def trial_of(task: Task) -> Trial:
    table = task.table()
    splits = list(task.splits(table))
    history, schema = read_readings(splits[0][1], ReadSettings(("y",), ("time",), ("id",), task.known))
    readings = read_again(table[table.id.isin(splits[0][1].id)], schema)
    asked = pd.concat([truth.assign(cutoff=cutoff) for cutoff, _, truth in splits])
    series = pd.Index(readings.keys["id"]).get_indexer(asked.id)
    time, origin = (asked[name].to_numpy("datetime64[us]").astype(np.int64) for name in ("time", "cutoff"))
    return Trial(task, schema, history, readings, Queries(readings.row_after(series, time) - 1, origin))


def table_of(trials: list[Trial], run: Callable[[Trial], dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame({trial.task.name: run(trial) for trial in trials}).T
    table.loc["all"] = dict(table.mean()) | {"ratio": np.exp(np.log(table["ratio"]).mean())}
    return table


def names_and_flags(words: list[str]) -> tuple[list[str], dict[str, object]]:
    """`park steps=0 independent=true arch=gru` names one task, and three keywords of `train`."""
    flags: dict[str, object] = {}
    for name, text in (word.split("=", 1) for word in words if "=" in word):
        try:
            flags[name] = json.loads(text)
        except ValueError:
            flags[name] = text
    return [word for word in words if "=" not in word and word != "--"], flags


if __name__ == "__main__":
    names, flags = names_and_flags(sys.argv[2:])
    tasks = chosen_tasks(sys.argv[1], names)
    print(table_of([trial_of(task) for task in tasks], lambda trial: trial.run(**flags)).round(3))
