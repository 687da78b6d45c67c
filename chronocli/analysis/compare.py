"""Encodings and architectures side by side, with a test of whether their differences are more than noise."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, get_args, get_type_hints

import numpy as np
import pandas as pd

from chronocli.analysis.backtest import for_tasks
from chronocli.analysis.evaluation_settings import CompareSettings
from chronocli.errors import DataError
from chronocli.models.fit import fit_forecaster
from chronocli.parallel.pool import open_pool
from chronocli.parallel.settings import ParallelSettings
from chronocli.progress import Progress
from chronocli.scoring.metrics import Figures, Predictions, Report, deviation_report
from chronocli.scoring.quantiles import MEDIAN
from chronocli.scoring.uncertainty import paired_p_value
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.settings import ModelSettings

SPLITS = ("train", "validation", "test")
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Contender:
    arch: str
    encoding: str
    report: Report  # of all its seeds together
    difference: float  # in test deviation, from the reference
    p_value: float | None  # allowing for the number of comparisons; None for the reference

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "reference"
        return "noise" if self.p_value >= SIGNIFICANCE else "worse" if self.difference > 0 else "better"


def compare(
    readings: Readings,
    schema: Schema,
    settings: ModelSettings,
    plan: CompareSettings,
    parallel: ParallelSettings,
    progress: Progress | None = None,
) -> list[Contender]:
    """The reference is the best on validation, so that the test split has no say in choosing it."""
    settings = replace(for_tasks(settings, readings, schema), prior=False)
    archs = _choices("arch", plan.arch, without=() if settings.history else ("patch",))
    variants = list(product(archs, _choices("encoding", plan.encoding)))
    seeds = [(settings.seed + step) % 2**32 for step in range(plan.seeds)]
    runs = [replace(settings, arch=arch, encoding=code, seed=seed) for (arch, code), seed in product(variants, seeds)]
    with open_pool(parallel, len(runs)) as pool:
        checks = pool.map(partial(checks_of, readings, schema), runs, progress)
    by_variant = [checks[start : start + len(seeds)] for start in range(0, len(checks), len(seeds))]
    if not all(len(check["test"]) for check in checks):
        raise DataError("There are too few rows to hold any out, so models cannot be compared.")

    reports = [_pooled_report(readings, schema, each) for each in by_variant]
    choosing = "validation" if reports[0]["validation"]["readings"] else "train"
    reference = int(np.argmin([report[choosing]["deviation"] for report in reports]))
    deviations = [_test_deviations(readings, each) for each in by_variant]
    differences = [(each - deviations[reference]).dropna() for each in deviations]
    p_values = _holm({place: _p_value(readings, each) for place, each in enumerate(differences) if place != reference})
    return [
        Contender(*variant, reports[place], float(differences[place].mean()), p_values.get(place))
        for place, variant in enumerate(variants)
    ]


def comparison_rows(contenders: list[Contender]) -> pd.DataFrame:
    """A row for each model: the test split's figures, then the deviations of the other two."""

    def row(each: Contender) -> Figures:
        judged = {"difference": each.difference, "p_value": each.p_value, "verdict": each.verdict}
        others = {
            f"{split}_{name}": value
            for split in SPLITS[:2]
            for name, value in each.report[split].items()
            if name.startswith("deviation")
        }
        return {"arch": each.arch, "encoding": each.encoding, **judged, **each.report["test"], **others}

    return pd.DataFrame(map(row, contenders))


def checks_of(readings: Readings, schema: Schema, settings: ModelSettings) -> dict[str, Predictions]:
    fit = fit_forecaster(readings, schema, settings)
    return {name: check.scorable(readings) for name, check in fit.checks.items()}


def _choices(setting: str, asked: tuple[str, ...], without: tuple[str, ...] = ()) -> list[Any]:
    names = [name.strip() for text in asked for name in text.split(",")]
    every = [name for name in get_args(get_type_hints(ModelSettings)[setting]) if name not in without]
    return list(dict.fromkeys(names)) or every


def _pooled_report(readings: Readings, schema: Schema, seeds: list[dict[str, Predictions]]) -> Report:
    pooled = {split: Predictions.joined([checks[split] for checks in seeds]) for split in SPLITS}
    report = deviation_report(readings, pooled, schema.calendar)
    return {split: row | {"readings": row["readings"] // len(seeds)} for split, row in report.items()}


def _test_deviations(readings: Readings, seeds: list[dict[str, Predictions]]) -> pd.Series:
    """By seed, row and origin, so that two models' deviations pair up."""
    tests = Predictions.joined([checks["test"] for checks in seeds])
    seed = np.repeat(np.arange(len(seeds)), [len(checks["test"]) for checks in seeds])
    deviation = pd.Series(np.abs(tests.quantiles[:, MEDIAN] - readings.value[tests.queries.row]))
    return deviation.groupby([seed, tests.queries.row, tests.queries.origin]).mean()


def _p_value(readings: Readings, difference: pd.Series) -> float:
    seed, row, origin = difference.index.to_frame().to_numpy().T
    return paired_p_value(difference.to_numpy(), readings.time[row], origin, seed)


def _holm(p_values: dict[int, float]) -> dict[int, float]:
    """Holm's correction: among many comparisons, one would look real by chance."""
    order = sorted(p_values, key=p_values.__getitem__)
    scaled = [p_values[place] * (len(order) - rank) for rank, place in enumerate(order)]
    return dict(zip(order, np.minimum(np.maximum.accumulate(scaled), 1).tolist(), strict=True))
