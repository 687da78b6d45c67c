"""Effects that are a weighted sum of terms: on the logarithm of an amount, or on any other series as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd

from chronocli.features.history import NEGATIVE_SHARE, Sums
from chronocli.models.base import SCORES, added_errors, offsets_of_levels
from chronocli.models.effects.pooled import PooledWeights, fit_pooled
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.groups import attributes, by_lot, labels_of, latest_rows, shared_attributes
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema

OWN = ""  # the level at which each series has weights of its own
Table = Callable[[np.ndarray], np.ndarray]  # rows -> (row, term)
_CELLS_AT_ONCE = 2_000_000
_MOST_SERIES = 3000
_CLOSED = 0.15  # a row that effects leave less of than this says nothing of the usual level


class Terms(Protocol):
    @property
    def names(self) -> list[str]:
        """Of the effects that `explain` lists."""

    def bind(self, readings: Readings) -> tuple[np.ndarray, Table]:
        """The rows in which any term is not 0, and the terms of any rows."""


@dataclass(frozen=True, eq=False)
class Link:
    """For each series of training: whether effects multiply it, and the units that make series alike."""

    labels: tuple[str, ...]
    offset: np.ndarray  # added before the logarithm, as a share of the level
    level: np.ndarray
    unit: np.ndarray  # that effects are added in; 0 where they multiply

    @staticmethod
    def fit(readings: Readings, multiply: np.ndarray | bool) -> "Link":
        values = pd.Series(_winsorised(readings))
        about = pd.DataFrame({"level": values, "zeros": values == 0, "negative": values < 0}).groupby(readings.series)
        level, zeros, negative = about.mean().reindex(range(readings.series_count)).fillna(0).to_numpy(float).T
        spread = about["level"].std().reindex(range(readings.series_count)).fillna(0).to_numpy()
        multiplies = multiply & (negative < NEGATIVE_SHARE) & (level > 0)
        return Link(
            tuple(labels_of(readings.keys)),
            0.02 + 2 * zeros,
            level,
            ~multiplies * (3 * spread + 1e-9 * np.abs(level) + 1e-30),
        )

    def transformed(self, readings: Readings) -> np.ndarray:
        """The values of the readings that it was fitted to."""
        values, (offset, level, unit) = (
            _winsorised(readings),
            (each[readings.series] for each in (self.offset, self.level, self.unit)),
        )
        with np.errstate(all="ignore"):
            return np.where(unit > 0, (values - level) / unit, np.log(values.clip(0) / level + offset))

    def log_slope(self, readings: Readings) -> np.ndarray:
        """The log of how far a value moves with its transform, which makes errors under two links comparable."""
        unit, level = self.unit[readings.series], self.level[readings.series]
        with np.errstate(all="ignore"):
            return np.where(unit > 0, np.log(unit), self.transformed(readings) + np.log(level))

    def places(self, readings: Readings) -> np.ndarray:
        """Each series' position here. One that training did not see takes that of the middle series."""
        at = pd.Index(self.labels).get_indexer(labels_of(readings.keys))
        return np.where(at >= 0, at, np.argsort(self.unit)[len(self.unit) // 2])


@dataclass(frozen=True, eq=False)
class LinearEffects:
    name: str
    terms: Terms
    link: Link
    weights: PooledWeights
    variance: float = 0.002  # of an effect from one time to the next, for each unit of its size

    def weights_of(self, readings: Readings) -> np.ndarray:
        labels = attributes(readings, tuple(level.attribute for level in self.weights.levels))
        return self.weights.of(labels | {OWN: labels_of(readings.keys)}, readings.series_count).astype(np.float32)

    def sizes(self, readings: Readings, rows: np.ndarray, table: Table) -> np.ndarray:
        """The effect in each of some rows, under the link."""
        weights, found = self.weights_of(readings), [np.zeros(0)]
        for some in np.array_split(rows, len(rows) * weights.shape[1] // _CELLS_AT_ONCE + 1):
            found.append(np.einsum("ij,ij->i", table(some), weights[readings.series_of(some)]))
        return np.concatenate(found)

    def factor_and_shift(self, sizes: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset, unit = self.link.offset[places], self.link.unit[places]
        factor = np.where(unit > 0, 1, (1 + offset) * np.exp(sizes.clip(-9, 8)) - offset)
        return np.where(factor < 0.02, 0, factor), sizes * unit


@dataclass(frozen=True, eq=False)
class Removed:
    """Readings with some effects taken out, and the way back."""

    readings: Readings
    layers: tuple[tuple[LinearEffects, np.ndarray, Table], ...]

    @staticmethod
    def of(readings: Readings, effects: Sequence[LinearEffects]) -> "Removed":
        if not effects:
            return Removed(readings, ())
        value, layers = readings.value.copy(), []
        for each in effects:
            (rows, table), places = each.terms.bind(readings), each.link.places(readings)
            rows = rows[~np.isnan(value[rows])]
            series = readings.series_of(rows)
            factor, shift = each.factor_and_shift(each.sizes(readings, rows, table), places[series])
            telling = (factor > _CLOSED) | (rows == readings.offsets[series])
            value[rows] = np.where(telling, (value[rows] - shift) / factor.clip(_CLOSED), np.nan)
            layers.append((each, places, table))
        return Removed(replace(readings, value=value), tuple(layers))

    def restored(self, quantiles: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Forecasts of these rows with their effects, and wider by the doubt about those."""
        for each, places, table in reversed(self.layers):
            sizes, places = each.sizes(self.readings, rows, table), places[self.readings.series_of(rows)]
            factor, shift = each.factor_and_shift(sizes, places)
            quantiles, variance = quantiles * factor[:, None] + shift[:, None], [np.zeros(0)]
            for some in np.array_split(rows, len(rows) * len(each.weights.common) // _CELLS_AT_ONCE + 1):
                variance.append(((terms := table(some)) @ each.weights.covariance * terms).sum(1))
            unit, doubt = (
                each.link.unit[places],
                np.sqrt(np.concatenate(variance).clip(0) + each.variance * np.abs(sizes)),
            )
            doubt = np.where(unit > 0, unit * doubt, np.abs(quantiles[:, MEDIAN]) * doubt.clip(max=0.4))
            quantiles = quantiles[:, [MEDIAN]] + added_errors(offsets_of_levels(quantiles), doubt[:, None] * SCORES)
        return quantiles


def sample_of(readings: Readings, rows: int, fewest_each: int) -> Readings:
    """The latest readings of some series: about so many in all."""
    counts = np.bincount(readings.series[~np.isnan(readings.value)], minlength=readings.series_count)
    order = by_lot(readings.keys)
    order = order[counts[order] > 0][:_MOST_SERIES]
    order = order[: np.searchsorted(np.cumsum(np.minimum(counts[order], fewest_each)), rows) + 1]
    return latest_rows(readings, np.sort(order), max(rows // max(len(order), 1), fewest_each))


def levels_of(sample: Readings, schema: Schema) -> dict[str, np.ndarray]:
    return attributes(sample, shared_attributes(sample, schema.roles.constant)) | {OWN: labels_of(sample.keys)}


def fit_against_neighbours(
    name: str, sample: Readings, schema: Schema, terms: Terms, link: Link, window: int, phase: np.ndarray, hurdle: float
) -> tuple[LinearEffects | None, float]:
    """Effects from how rows differ from the `window` around them and from their `phase`; and their log error."""
    rows, series = np.arange(len(sample)), sample.series
    table = np.column_stack([terms.bind(sample)[1](rows), link.transformed(sample)])
    low, high = (
        np.maximum(rows - window // 2, sample.offsets[series]),
        np.minimum(rows + window // 2 + 1, sample.offsets[series + 1]),
    )
    table -= Sums(table, np.unique(sample.offsets)).mean(low, high)
    cell = np.unique(series * (phase.max() + 1) + phase, return_inverse=True)[1]
    if len(rows) >= 1.9 * (cell.max() + 1):
        table -= pd.DataFrame(table).groupby(cell).transform("mean").to_numpy()
    freedom = 1 - (cell.max() + 1) / len(rows) if len(rows) >= 1.9 * (cell.max() + 1) else 1
    table, target = table[:, :-1].astype(np.float32), table[:, -1].astype(np.float32)
    age = (sample.time.max() - sample.time) / (np.ptp(sample.time) + 1)
    miss, labels, counts = target, levels_of(sample, schema), np.bincount(series)
    for _ in range(2):  # the first fit shows the size of each series' errors
        noise = np.sqrt((np.bincount(series, miss**2) + 3 * np.mean(miss**2)) / (counts + 3))[series] + 1e-4
        standard = miss / noise
        correlation = np.clip(standard[1:] @ standard[:-1] / len(rows), 0.1, 0.95)
        scale = (np.sqrt(freedom * (1 - correlation) / (1 + correlation) * 1.4 * 0.4**age) / noise).astype(np.float32)
        weights = fit_pooled(table * scale[:, None], target * scale, series, labels, np.zeros(table.shape[1]), hurdle)
        miss = target - np.einsum("ij,ij->i", table, weights.of(labels, sample.series_count)[series])
    error = np.log(np.bincount(series, np.abs(miss)) / counts.clip(1) + 1e-6)[series] + link.log_slope(sample)
    matters = np.sum((target - miss) ** 2 / noise**2) > min(8 * len(counts), 0.002 * len(rows) + 8)
    return LinearEffects(name, terms, link, weights) if matters else None, float(error.mean())


def _winsorised(readings: Readings) -> np.ndarray:
    """Only what lies absurdly far out is drawn in, as rare events are what is looked for."""
    groups = pd.Series(readings.value).groupby(readings.series)
    low, high = (
        groups.quantile(share, "nearest").reindex(range(readings.series_count)).to_numpy()[readings.series]
        for share in (0.02, 0.98)
    )
    room = 5000 * np.maximum(high - low, 0.1 * np.abs(high)) + np.where((low == 0) & (high == 0), np.inf, 0)
    return readings.value.clip(low - room, high + room)
