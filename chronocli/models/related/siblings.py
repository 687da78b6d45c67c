"""A young series follows the path that its older siblings are forecast to take, from its own level."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.features.origins import TimeScales
from chronocli.features.summaries import average
from chronocli.models.base import (
    SCORES,
    Predictor,
    Proposal,
    added_errors,
    offsets_of_levels,
    precision_odds,
    spread_of,
)
from chronocli.models.effects.linear import LinearEffects, Removed
from chronocli.scoring.quantiles import MEDIAN
from chronocli.scoring.splits import Split
from chronocli.series.groups import (
    HUB_ROWS,
    HUBS,
    attributes,
    by_lot,
    distinct_pairs,
    latest_rows,
    read_by,
    shared_attributes,
    values_at,
    with_blank_rows,
)
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.series.spans import DAY, WEEK, YEAR

_DONORS = 32  # for each young series
_ANCHORS = 14  # its latest readings, which set its level beside theirs
_SHARED_ERROR = 0.8  # of the donors' errors is left when their forecasts are averaged
_OWN = 0.35  # of what series do not share is in their forecasts; the rest is noise
_TRIAL_AGES = np.array([3, 24, 8, 40])


@dataclass(frozen=True, eq=False)
class Siblings:
    """Donors are weighed by kriging, in which series that share an id or a static covariate move more alike."""

    scales: TimeScales
    affinity: dict[str, float]  # what sharing each attribute adds to the correlation of two series' moves
    covariates: LinearEffects | None = None  # each series' own are taken out first

    name = "siblings"
    usual_weight = 0.8

    @property
    def grown(self) -> int:
        """The age at which a series has shown its own longest cycle."""
        spacing = self.scales.spacing
        cycle = (YEAR if spacing > DAY / 2 else WEEK) * (self.scales.calendar and spacing > DAY / 2000)
        return max(cycle, self.scales.cycle, 8 * spacing)

    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal:
        if readings.series_count < 2:
            return Proposal.none()
        series = readings.series_of(queries.row)
        at, shared = distinct_pairs(series, queries.origin)
        read, start, stop = read_by(readings, series[at], queries.origin[at])
        if not len(read):
            return Proposal.none()
        born = np.where(stop > start, readings.time[read[start.clip(max=len(read) - 1)]], queries.origin[at])
        age = queries.origin[at] - born
        # A donor must have been read for much longer.
        since = np.where(stop > start, born - np.maximum(age, 2 * self.scales.usual_horizon), born)
        young = np.flatnonzero((age < 2 * self.grown) & (since >= readings.time[read].min()))
        if not len(young):
            return Proposal.none()
        removed = Removed.of(readings, (self.covariates,) if self.covariates else ())
        hubs = np.sort(by_lot(readings.keys)[:HUBS])
        pool = latest_rows(removed.readings, hubs, len(readings))
        donors, kernel, nearness = self._donors(
            readings, pool, hubs, series[at[young]], since[young], queries.origin[at[young]]
        )
        rows = stop[young] - 1 - np.arange(_ANCHORS)[:, None]
        own = np.where(rows >= start[young], removed.readings.value[read[rows.clip(0)]], np.nan)
        theirs = values_at(
            pool, donors.clip(0), readings.time[read[rows.clip(0)]][..., None], queries.origin[at[young], None]
        )

        place = np.full(len(at), -1)
        place[young] = np.where((donors >= 0).any(1), np.arange(len(young)), -1)
        which = np.flatnonzero(place[shared] >= 0)
        if not len(which):
            return Proposal.none()
        each = place[shared[which]]
        paths = _forecasts(zero_shot, pool, donors[each], readings, queries.take(which))
        found = removed.restored(_followed(own, theirs, paths, each, donors >= 0, kernel, nearness), queries.row[which])
        maturity = age[shared[which]] / self.grown
        # The more readings it has, the better the network knows what is its own.
        odds = (2 - maturity) / (1 + 8 * maturity**2) * 6 / (3 + (stop - start).clip(max=30))[shared[which]]
        return Proposal(which, found, odds * precision_odds(so_far[which], found) ** 1.5)

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        return bool(np.isnan(so_far[:, 0]).any())

    def trial(self, readings: Readings, split: Split) -> tuple[Readings, Queries] | None:
        """Some series lose all but their last few readings. A file in which all began together is spared the time."""
        if np.ptp(readings.time[readings.offsets[:-1].clip(max=len(readings) - 1)]) < 2 * self.scales.usual_horizon:
            return None
        series = by_lot(readings.keys)[: min(-(-readings.series_count // 4), 32)]
        ends = readings.row_after(series, np.full(len(series), split.train_end))
        value, asked = readings.value.copy(), []
        for one, end, age in zip(series, ends, np.resize(_TRIAL_AGES, len(series)), strict=True):
            value[readings.offsets[one] : max(end - min(age, self.grown // self.scales.spacing // 2), 0)] = np.nan
            rows = np.arange(end, min(end + 48, readings.offsets[one + 1]))
            asked.append(
                rows[readings.time[rows] <= min(split.train_end + self.scales.usual_horizon, split.validation_end)]
            )
        rows = np.concatenate(asked)
        return replace(readings, value=value), Queries(rows, np.full(len(rows), split.train_end))

    def _donors(
        self,
        readings: Readings,
        pool: Readings,
        hubs: np.ndarray,
        series: np.ndarray,
        since: np.ndarray,
        origin: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(young, donor) positions in the pool or -1, the donors' kernel, and their kernel with the young series."""
        labels = {
            name: np.unique(each, return_inverse=True)[1]
            for name, each in attributes(readings, (*self.affinity, TARGET)).items()
        }

        def kernel(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            shared = (self.affinity.get(name, 0) * (each[one] == each[other]) for name, each in labels.items())
            return sum(shared, np.zeros(np.broadcast_shapes(one.shape, other.shape)))

        began = np.where(
            np.diff(pool.offsets) > 0, pool.time[pool.offsets[:-1].clip(max=len(pool) - 1)], np.iinfo(np.int64).max
        )
        ends = pool.row_after(np.tile(np.arange(len(hubs)), len(series)), origin.repeat(len(hubs))).reshape(
            len(series), -1
        )
        alive = pool.time[(ends - 1).clip(0)] >= origin[:, None] - 3 * self.scales.usual_horizon
        fit = (began <= since[:, None]) & alive & (hubs != series[:, None])
        if TARGET in labels:
            fit &= labels[TARGET][hubs] == labels[TARGET][series, None]
        rank = np.where(fit, kernel(series[:, None], hubs) - 1e-6 * np.argsort(by_lot(pool.keys)), -1)
        donors = np.argsort(-rank, 1)[:, :_DONORS]
        chosen, own = hubs[donors], max(1 - sum(self.affinity.values()), 0.05) * _OWN
        among = kernel(chosen[..., None], chosen[:, None]) + own * np.eye(donors.shape[1])
        return np.where(np.take_along_axis(fit, donors, 1), donors, -1), among, kernel(series[:, None], chosen)


def fit_siblings(readings: Readings, schema: Schema, scales: TimeScales, covariates: LinearEffects | None) -> Siblings:
    """Each attribute's affinity is what it adds to the correlation of two series' moves, beyond that of any two."""
    pool = latest_rows(readings, np.sort(by_lot(readings.keys)[:HUBS]), 200)
    labels = attributes(pool, shared_attributes(readings, schema.roles.constant))
    if not labels or not len(pool):
        return Siblings(scales, {}, covariates)
    times = pool.time.max() - scales.spacing * np.arange(100)[:, None]
    values = values_at(pool, np.arange(pool.series_count), times, pool.time.max())
    with np.errstate(all="ignore"):
        moves = np.vstack([values[:-lag] - values[lag:] for lag in (1, 3, 6)]) / average(np.abs(values))
        moves = np.nan_to_num(moves - average(moves.T)[:, None], posinf=0, neginf=0)
        moves = np.nan_to_num(moves / np.linalg.norm(moves, axis=0))
    pairs = np.triu(np.outer(moves.any(0), moves.any(0)), 1)
    same = np.column_stack([np.ones(pairs.sum()), *((each[:, None] == each)[pairs] for each in labels.values())])
    gains = np.linalg.solve(same.T @ same + np.eye(len(labels) + 1), same.T @ (moves.T @ moves)[pairs])[1:].clip(0.03)
    return Siblings(scales, dict(zip(labels, (gains / max(gains.sum() / 0.9, 1)).tolist(), strict=True)), covariates)


def _forecasts(
    zero_shot: Predictor, pool: Readings, donors: np.ndarray, readings: Readings, queries: Queries
) -> np.ndarray:
    """(query, donor, level): each donor's own forecast for the time of each query, from the same origin."""
    query, place = np.nonzero(donors >= 0)
    series, row, origin = donors[query, place], queries.row[query], queries.origin[query]
    at, shared = distinct_pairs(distinct_pairs(series, readings.time[row])[1], origin)
    pool = pool.take(
        np.arange(len(pool))
        >= (pool.row_after(np.arange(pool.series_count), np.full(pool.series_count, origin.min())) - HUB_ROWS)[
            pool.series
        ]
    )
    extended, rows = with_blank_rows(pool, series[at], readings.time[row[at]], readings.clock[row[at]])
    # A time that the donor has passed is forecast from just before it.
    answers = zero_shot.predict(extended, Queries(rows, np.minimum(origin[at], extended.time[rows] - 1)))
    found = np.zeros((*donors.shape, len(SCORES)))
    found[query, place] = np.nan_to_num(answers)[shared]
    return found


@np.errstate(all="ignore")
def _followed(
    own: np.ndarray,
    theirs: np.ndarray,
    paths: np.ndarray,
    each: np.ndarray,
    fit: np.ndarray,
    among: np.ndarray,
    near: np.ndarray,
) -> np.ndarray:
    """(query, level). `own` is (anchor, young), `theirs` (anchor, young, donor), and `each` a query's young one."""
    recency = 0.75 ** np.arange(len(own))[:, None]
    level, levels = average(own, recency), average(theirs + 0 * own[..., None], recency[..., None])
    in_proportion = ((levels >= 0) | ~fit).all(1) & (level >= 0)
    # With no reading, the donors' own values are the paths.
    small = 0.05 * average(np.where(fit, levels, np.nan).T)[:, None] * (levels < 1e-9)
    gain = np.nan_to_num(
        np.where(in_proportion[:, None], (level[:, None] + small) / (levels + small), 1), nan=1, posinf=1
    )
    moves = (paths[..., MEDIAN] - np.nan_to_num(levels)[each]) * gain[each]

    # A vast variance leaves a donor out. The constant makes the weights add up to 1.
    inverse = np.linalg.inv(among + 100 + 1e9 * ~fit[:, None] * np.eye(fit.shape[1]))
    weights = np.einsum("yde,ye->yd", inverse, near + 100) * fit
    weights = (weights / weights.sum(1, keepdims=True))[each]
    move = (weights * moves).sum(1)
    shares = weights.clip(0) / weights.clip(0).sum(1, keepdims=True)
    common = np.einsum("qd,qdl->ql", shares * gain[each], paths - paths[..., [MEDIAN]])
    alone = (shares**2).sum(1)
    apart = (shares * (moves - move[:, None]) ** 2).sum(1) * (1 + alone) / np.maximum(1 - alone, 0.2)
    doubt = np.sqrt(np.maximum(apart - spread_of(common) ** 2, 0.1 * apart))  # the donors' intervals hold part of it
    middle = np.nan_to_num(level)[each] + move
    return middle[:, None] + added_errors(_SHARED_ERROR * offsets_of_levels(common), doubt[:, None] * SCORES)
