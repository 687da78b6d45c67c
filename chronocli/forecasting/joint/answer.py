"""From a forecast of single readings to what was asked: means, totals, chances and crossing times."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import CheckFailed
from chronocli.forecasting.joint.cells import Cells, find_cells
from chronocli.forecasting.joint.dependence import Dependence
from chronocli.forecasting.joint.paths import sample_paths
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.joint.thresholds import Thresholds, reading_thresholds, stated_thresholds
from chronocli.forecasting.joint.traits import whole_numbered
from chronocli.scoring.quantiles import mean, quantile
from chronocli.series.naming import series_name
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER
from chronocli.text import counted

# A crossing time is the first by which this share of the paths has crossed.
CROSSING_LEVELS = {"early": 0.1, "median": 0.5, "late": 0.9}
CHANCE_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Answer:
    """Every array has an entry for each row of the answer."""

    keys: pd.DataFrame  # the series' key, or the columns of --sum-by
    time: np.ndarray  # of the reading, or the start of the period
    origin: np.ndarray
    quantiles: np.ndarray | None = None  # (row, level asked for); None with --when
    mean: np.ndarray | None = None
    chance: np.ndarray | None = None
    crossing: dict[str, np.ndarray] | None = None  # with --when: times by CROSSING_LEVELS' names; NEVER if too late


def answer(
    readings: Readings,
    queries: Queries,
    quantiles: np.ndarray,
    settings: JointSettings,
    *,
    levels: Sequence[float],
    dependence: Mapping[str, Any],
    schema: Schema,
) -> Answer:
    """`readings` holds the history and the asked rows, and `quantiles` is the forecast of each question."""
    if not (settings.adds_up or settings.when) or not len(queries):
        return _each_reading(readings, queries, quantiles, settings, levels)
    cells = find_cells(readings, queries, settings, schema)
    paths = sample_paths(readings, quantiles, cells, Dependence.from_json(dependence))
    thresholds = _cell_thresholds(readings, quantiles, cells, settings) if settings.has_threshold else None
    if settings.when and thresholds is not None:
        return _crossings(cells, paths, thresholds, settings)
    values, chance = np.empty((len(cells.table), len(levels))), np.empty(len(cells.table))
    for which, sums in paths:
        values[which] = np.quantile(sums, levels, axis=1).T
        if thresholds is not None:
            chance[which] = np.where(np.isnan(sums[:, 0]), np.nan, thresholds.take(which).passed(sums).mean(axis=1))
    means = cells.table["already"].to_numpy() + cells.add_up(mean(quantiles)[cells.rows["question"]])
    return Answer(
        *_labels(cells, cells.table), values, means if settings.mean else None, chance if thresholds else None
    )


def check_chance(answer: Answer, settings: JointSettings) -> None:
    """Raises CheckFailed if --fail-if-chance is met."""
    if settings.fail_if_chance is None or answer.chance is None:
        return
    if likely := int(np.count_nonzero(answer.chance >= settings.fail_if_chance)):
        worst = np.nanargmax(answer.chance)
        named = f" for {series_name(answer.keys.iloc[worst])}" if answer.keys.shape[1] else ""
        others = f" So does that of {counted(likely - 1, 'more row')}." if likely > 1 else ""
        raise CheckFailed(
            f"The chance is {answer.chance[worst]:.3g}{named}, which meets --fail-if-chance "
            f"{settings.fail_if_chance:g}.{others}"
        )


def _each_reading(
    readings: Readings, queries: Queries, quantiles: np.ndarray, settings: JointSettings, levels: Sequence[float]
) -> Answer:
    chance = None
    if settings.has_threshold:
        chance = reading_thresholds(readings, queries.row, quantiles, settings).chance(quantiles).round(CHANCE_DIGITS)
    keys = readings.keys.take(readings.series[queries.row]).reset_index(drop=True)
    means = mean(quantiles) if settings.mean else None
    return Answer(keys, readings.time[queries.row], queries.origin, quantile(quantiles, levels), means, chance)


def _cell_thresholds(readings: Readings, quantiles: np.ndarray, cells: Cells, settings: JointSettings) -> Thresholds:
    """A level from a column is averaged over a cell's times, and summed over its series, as capacities are."""
    rows = cells.rows
    if settings.adds_up:
        thresholds = stated_thresholds(readings, rows["row"].to_numpy(), settings)
    else:
        thresholds = reading_thresholds(readings, rows["row"].to_numpy(), quantiles[rows["question"]], settings)

    def of_cells(level: np.ndarray, text: str | None) -> np.ndarray:
        by_series = pd.Series(level).groupby([rows["cell"], rows["series"]]).mean().groupby("cell")
        return (by_series.sum() if text and np.isnan(pd.to_numeric(text, "coerce")) else by_series.first()).to_numpy()

    thresholds = Thresholds(of_cells(thresholds.above, settings.above), of_cells(thresholds.below, settings.below))
    if not settings.adds_up or settings.average is not None:
        return thresholds
    return thresholds.for_counts(cells.add_up(~whole_numbered(readings)[rows["series"]]) == 0)


def _crossings(
    cells: Cells, paths: Iterator[tuple[slice, np.ndarray]], thresholds: Thresholds, settings: JointSettings
) -> Answer:
    time = cells.table["time"].to_numpy()
    firsts, chances, crossings = [], [], []
    for which, values in paths:
        if settings.over_horizon:  # the running total or average
            values = values.cumsum(axis=0) / (np.arange(len(values))[:, None] + 1 if settings.total is None else 1)
        crossed_by = np.logical_or.accumulate(thresholds.take(which).passed(values)).mean(axis=1)
        firsts.append(which.start)
        chances.append(np.nan if np.isnan(values[:, 0]).all() else crossed_by[-1])
        crossings.append(np.append(time[which], NEVER)[np.searchsorted(crossed_by, list(CROSSING_LEVELS.values()))])
    crossing = dict(zip(CROSSING_LEVELS, np.array(crossings).T, strict=True))
    return Answer(*_labels(cells, cells.table.take(firsts)), chance=np.array(chances), crossing=crossing)


def _labels(cells: Cells, table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    return cells.keys.take(table["group"]).reset_index(drop=True), table["time"].to_numpy(), table["origin"].to_numpy()
