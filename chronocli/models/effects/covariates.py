"""The effects of known covariates, pooled over the series: slopes for amounts, and a weight for each rare value."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.features.covariates import CATEGORIES, ColumnCode, encode
from chronocli.features.origins import TimeScales
from chronocli.models.base import Predictor, Proposal
from chronocli.models.effects.linear import LinearEffects, Link, Removed, Table, fit_against_neighbours, sample_of
from chronocli.scoring.splits import Split
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import HOLIDAY, TARGET, Schema
from chronocli.series.spans import DAY, HOUR, WEEK, month_of

_RARE = 0.03  # of the rows
_MOST_RARE = 200
_ROWS, _CELLS = 40_000, 1_500_000
_KNOTS = (-0.7, 0.7)


@dataclass(frozen=True, eq=False)
class RareValues:
    """A term for each value that is too rare for a network to learn, such as the name of a holiday."""

    values: dict[str, tuple[str | float, ...]]

    @property
    def names(self) -> list[str]:
        return [
            f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
            for name, each in self.values.items()
            for value in each
        ]

    def bind(self, readings: Readings) -> tuple[np.ndarray, Table]:
        columns = readings.columns.reindex(columns=list(self.values))
        codes = [pd.Index(each, object).get_indexer(columns[name]) for name, each in self.values.items()]

        def table(rows: np.ndarray) -> np.ndarray:
            flags = [
                code[rows, None] == np.arange(len(each)) for code, each in zip(codes, self.values.values(), strict=True)
            ]
            return np.hstack(flags, dtype=np.float32)

        return np.flatnonzero(np.max(codes, 0) >= 0), table


@dataclass(frozen=True, eq=False)
class Slopes:
    """Each covariate, its value in the row before, and its mean among rivals. An amount may also bend twice."""

    codes: tuple[ColumnCode, ...]
    logarithms: bool  # effects multiply, so positive amounts are logged: a constant elasticity
    shelves: tuple[str, ...]  # ids, each of which rivals share

    @property
    def names(self) -> list[str]:
        return []  # response curves show these

    def bind(self, readings: Readings) -> tuple[np.ndarray, Table]:
        every = np.arange(len(readings))
        values = np.nan_to_num(np.hstack([self._standard(code, readings, every) for code in self.codes]))
        amounts = ~np.array([flag for code in self.codes for flag in code.flags])
        numbers = np.array([not code.kinds for code in self.codes for _ in code.flags])
        rivals = [_among_rivals(readings, name, values[:, numbers]) for name in self.shelves]

        def table(rows: np.ndarray) -> np.ndarray:
            now, before = values[rows], values[np.maximum(rows - 1, readings.offsets[readings.series_of(rows)])]
            bends = [np.maximum(np.sign(knot) * (now[:, amounts] - knot), 0) for knot in _KNOTS]
            return np.hstack([now, before[:, numbers], *bends, *(each[rows] for each in rivals)], dtype=np.float32)

        return every, table

    def _standard(self, code: ColumnCode, readings: Readings, rows: np.ndarray) -> np.ndarray:
        if code.kinds or code.two_valued or code.name not in readings.columns:
            return encode((code,), readings.columns, rows)
        values = readings.columns[code.name].to_numpy(float)[rows, None]
        if self.logarithms and code.positive:
            return (np.log(values.clip(0.05 * code.center) / code.center) * code.center / code.scale).astype(np.float32)
        inside = values.clip(code.low, code.high)
        beyond = ((values - inside) / code.scale).clip(-100, 100)
        return ((inside - code.center) / code.scale + (np.arcsinh(beyond) if self.logarithms else beyond)).astype(
            np.float32
        )


def _among_rivals(readings: Readings, shelf: str, values: np.ndarray) -> np.ndarray:
    """The mean of the other series of the same id at the same time; 0, the usual value, where there is none."""
    group, time = pd.factorize(readings.keys[shelf])[0][readings.series], pd.factorize(readings.time)[0]
    cell = pd.factorize(time * (group.max() + 1) + group)[0]
    totals = np.column_stack([np.bincount(cell, column) for column in values.T])
    return ((totals[cell] - values) / np.maximum(np.bincount(cell)[cell] - 1, 1)[:, None]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class RegressionWithErrors:
    """The covariates' effects, with the pretrained network forecasting what they leave. It can extrapolate."""

    effects: LinearEffects
    usual_weight: float

    name = "pooled regression"

    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal:
        assert isinstance(self.effects.terms, Slopes)
        codes = self.effects.terms.codes
        which = np.flatnonzero(~np.isnan(encode(codes, readings.columns, queries.row)).any(1))
        if not len(which):
            return Proposal.none()
        removed, rows = Removed.of(readings, [self.effects]), queries.row[which]
        outside = self._outside(readings, rows)
        found = removed.restored(zero_shot.predict(removed.readings, queries.take(which)), rows)
        return Proposal(
            which, found, np.where(outside > 0.5, np.inf, 1 + 40 * outside)
        )  # the network's inputs are clipped

    def _outside(self, readings: Readings, rows: np.ndarray) -> np.ndarray:
        """How many spreads beyond the range of training each row's furthest covariate lies."""
        assert isinstance(self.effects.terms, Slopes)
        outside = np.zeros(len(rows))
        for code in (code for code in self.effects.terms.codes if not code.kinds and code.name in readings.columns):
            values = readings.columns[code.name].to_numpy(float)[rows]
            outside = np.fmax(outside, np.abs(values - values.clip(code.low, code.high)) / code.scale)
        return outside

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        return bool((self._outside(readings, queries.row) > 0.5).any())

    def trial(self, readings: Readings, split: Split) -> None:
        return None


def fit_rare_values(readings: Readings, schema: Schema, scales: TimeScales) -> LinearEffects | None:
    values, room = {}, _MOST_RARE
    for name in (name for name in schema.roles.known if name != HOLIDAY or not schema.settings.holidays):
        column = readings.columns[name]
        is_text = isinstance(column.dtype, pd.CategoricalDtype)
        if is_text or column.iloc[:: len(column) // 2000 + 1].nunique() <= 2:
            counts = column.value_counts().loc[lambda counts: counts > 0]
            rare = counts.index[(counts < _RARE * len(column)) | (np.arange(len(counts)) >= CATEGORIES)][:room]
            if len(rare) and (is_text or len(counts) == 2):
                values[name], room = tuple(rare.tolist()), room - len(rare)
    if not values:
        return None
    sample = sample_of(readings, 2 * _CELLS // (_MOST_RARE - room + 20), 800)
    return _fit("rare values", sample, schema, scales, RareValues(values), Link.fit(sample, True), 5.0)[0]


def fit_slopes(
    readings: Readings, schema: Schema, scales: TimeScales, codes: tuple[ColumnCode, ...], independent: bool
) -> RegressionWithErrors | None:
    if not codes:
        return None
    # Data too large for memory comes in batches, which may part a series from its rivals.
    shelves = [
        name for name in readings.keys if name != TARGET and readings.keys[name].nunique() <= readings.series_count / 2
    ]
    has_rivals = not (independent or schema.sampled) and any(not code.kinds for code in codes) and len(codes) <= 8
    terms = Slopes(codes, True, tuple(shelves[:2]) * has_rivals)
    sample = sample_of(
        readings, min(_ROWS * (1 + bool(terms.shelves)), _CELLS // (6 * sum(len(code.flags) for code in codes))), 60
    )
    links = [Link.fit(sample, True), Link.fit(sample, False)]
    fits = [
        _fit("known covariates", sample, schema, scales, replace(terms, logarithms=not link.unit.all()), link, 1.0)
        for link in links[int(links[0].unit.all()) :]
    ]
    effects = min(fits, key=lambda fit: fit[1])[0]
    # With one series there is nothing to pool, and the network's own regression knows the time of day better.
    return RegressionWithErrors(effects, 0.3 * (sample.series_count > 1)) if effects else None


def _fit(
    name: str,
    sample: Readings,
    schema: Schema,
    scales: TimeScales,
    terms: RareValues | Slopes,
    link: Link,
    hurdle: float,
) -> tuple[LinearEffects | None, float]:
    if len(sample) < 12:
        return None, np.inf
    spacing, phase = scales.spacing, np.zeros(len(sample), int)
    if scales.calendar and spacing < 3 * DAY:
        phase = (sample.clock + spacing // 2) % WEEK // max(spacing, HOUR)
    elif scales.calendar and spacing > 3 * WEEK:
        phase = month_of(sample.clock) % 12
    window = max(2 * scales.usual_horizon // spacing, 41, 7 * DAY // spacing * scales.calendar * (spacing >= HOUR / 6))
    return fit_against_neighbours(name, sample, schema, terms, link, int(window), phase, hurdle)
