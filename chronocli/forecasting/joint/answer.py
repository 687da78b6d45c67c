"""From a forecast of single readings to what was asked: means, totals, chances and crossing times."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import CheckFailed, DataError
from chronocli.forecasting.joint.cells import Cells, find_cells
from chronocli.forecasting.joint.dependence import Dependence
from chronocli.forecasting.joint.paths import sample_paths
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.joint.thresholds import Thresholds, reading_thresholds, stated_thresholds
from chronocli.forecasting.joint.traits import whole_numbered
from chronocli.scoring.quantiles import mean, quantile
from chronocli.scoring.totals import as_labels, descriptions, trimmed_tails
from chronocli.series.naming import series_name
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER
from chronocli.text import counted

# A crossing time is the first by which this share of the paths has crossed.
CROSSING_LEVELS = {"early": 0.1, "median": 0.5, "late": 0.9}
CHANCE_DIGITS = 4
ALL = "all"


@dataclass(frozen=True, eq=False)
class Answer:
    """Every array has an entry for each row of the answer."""

    keys: pd.DataFrame  # the series' key, or the columns of --sum-by
    time: np.ndarray  # of the reading, or the start of the period
    origin: np.ndarray
    quantiles: np.ndarray | None = None  # (row, level asked for); None with --when
    mean: np.ndarray | None = None
    chance: np.ndarray | None = None
    crossing: np.ndarray | None = None  # with --when: (row, CROSSING_LEVELS) times; NEVER if past the horizon
    whole: np.ndarray | None = None  # whether the row is of whole numbers
    bounds: np.ndarray | None = None  # (row, 2) those of --min and --max, which rounding must keep to

    def take(self, rows: np.ndarray) -> "Answer":
        arrays = {name: array[rows] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return Answer(self.keys.take(rows).reset_index(drop=True), **arrays)

    @staticmethod
    def joined(parts: Sequence["Answer"]) -> "Answer":
        if len(parts := [part for part in parts if len(part.time)] or parts[:1]) == 1:
            return parts[0]
        names = [name for name, array in vars(parts[0]).items() if isinstance(array, np.ndarray)]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return Answer(pd.concat([part.keys for part in parts], ignore_index=True), **arrays)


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
    """At one level of sums. `readings` holds the history and the asked rows, and `quantiles` each one's forecast."""
    if not (settings.adds_up or settings.when) or not len(queries):
        return _each_reading(readings, queries, quantiles, settings, levels)
    cells = find_cells(readings, queries, settings, schema)
    if settings.adds_up:
        quantiles = trimmed_tails(quantiles, readings, queries)
    paths = sample_paths(readings, quantiles, cells, Dependence.from_json(dependence))
    thresholds = _cell_thresholds(readings, quantiles, cells, settings) if settings.has_threshold else None
    if settings.when and thresholds is not None:
        return _crossings(cells, paths, thresholds, settings)
    values, chance = np.empty((len(cells.table), len(levels))), np.empty(len(cells.table))
    for which, sums in paths:
        values[which] = np.quantile(sums, levels, axis=1).T
        if thresholds is not None:
            chance[which] = np.where(np.isnan(sums[:, 0]), np.nan, thresholds.take(which).passed(sums).mean(axis=1))
    means = cells.table["already"].to_numpy() + cells.add_up(mean(quantiles)[cells.rows["query"]])
    return Answer(
        *_labels(cells, cells.table), values, means if settings.mean else None, chance if thresholds else None
    )


def across_levels(answers: list[Answer], readings: Readings) -> Answer:
    """Several levels as one, in which a summed row holds `all` in the columns that it sums over."""
    if len(answers) == 1:
        return answers[0]
    described, ids = descriptions(readings), list(readings.keys)
    names = [*dict.fromkeys(name for each in answers for name in each.keys if name not in ids), *ids]
    if clashing := [name for name in names if (described[name] == ALL).any()]:
        raise DataError(f"A series' {clashing[0]} is {ALL}, which also marks a sum. Ask for one level at a time.")

    def labelled(keys: pd.DataFrame) -> pd.DataFrame:
        level = list(keys)
        for name in names:  # a shop's row names its region too
            if level and name not in (*level, *ids):
                pairs = described[[*level, name]].drop_duplicates()
                keys = keys if pairs.duplicated(level).any() else keys.merge(pairs, "left", level)
        return pd.DataFrame({name: as_labels(keys[name]) if name in keys else ALL for name in names}, keys.index)

    return Answer.joined([replace(each, keys=labelled(each.keys)) for each in answers])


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
    means = mean(trimmed_tails(quantiles, readings, queries)) if settings.mean else None
    return Answer(keys, readings.time[queries.row], queries.origin, quantile(quantiles, levels), means, chance)


def _cell_thresholds(readings: Readings, quantiles: np.ndarray, cells: Cells, settings: JointSettings) -> Thresholds:
    """A level from a column is averaged over a cell's times, and summed over its series, as capacities are."""
    rows = cells.rows
    if settings.adds_up:
        thresholds = stated_thresholds(readings, rows["row"].to_numpy(), settings)
    else:
        thresholds = reading_thresholds(readings, rows["row"].to_numpy(), quantiles[rows["query"]], settings)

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
    return Answer(*_labels(cells, cells.table.take(firsts)), chance=np.array(chances), crossing=np.array(crossings))


def _labels(cells: Cells, table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    return cells.keys.take(table["group"]).reset_index(drop=True), table["time"].to_numpy(), table["origin"].to_numpy()
