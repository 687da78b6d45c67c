"""Many short series, such as patients: one regression for each variable, learned from all of them.

A few readings cannot show how far a series strays, or to what it returns. The others can.
"""

from dataclasses import dataclass

import numpy as np

from chronocli.features.summaries import average, either, quantiles
from chronocli.models.base import Predictor, Proposal, precision_odds
from chronocli.models.related.variables import Subjects, Variables
from chronocli.scoring.quantiles import LEVELS
from chronocli.scoring.splits import Split
from chronocli.series.groups import distinct_pairs
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema

_FEWEST_SERIES = 20  # for each variable
_LONGEST = 100  # readings of the middle series
_LATEST = 24  # readings that are summarised
_EXAMPLES, _MOST_EXAMPLES = 8000, 80_000  # for each variable, and in all
_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Cohort:
    variables: Variables
    horizon: int
    companions: bool  # whether a subject's other variables are read
    usual_weight: float
    location: np.ndarray  # (variable, term)
    log_scale: np.ndarray  # (variable, term)
    levels: np.ndarray  # (variable, term, level): each quantile's distance from the location, in scales

    name = "cohort"

    def propose(self, zero_shot: Predictor, readings: Readings, queries: Queries, so_far: np.ndarray) -> Proposal:
        subjects = self.variables.index(readings)
        which = np.flatnonzero(subjects.variable[readings.series_of(queries.row)] >= 0)
        found = np.zeros((len(which), len(LEVELS)))
        for at in range(0, len(which), _AT_ONCE):
            some = queries.take(which[at : at + _AT_ONCE])
            series = readings.series_of(some.row)
            anchor, terms, shape = _terms(
                subjects, series, some.origin, readings.time[some.row], self.horizon, self.companions
            )
            variable = subjects.variable[series]
            scale = np.exp((shape * self.log_scale[variable]).sum(1).clip(-6, 2))
            standard = np.sort(np.einsum("qt,qtl->ql", shape, self.levels[variable])) * scale[:, None]
            standard += (anchor + (terms * self.location[variable]).sum(1))[:, None]
            found[at : at + _AT_ONCE] = self.variables.natural(standard, variable[:, None])
        return Proposal(which, found, precision_odds(so_far[which], found).clip(1))

    def is_needed(self, readings: Readings, queries: Queries, so_far: np.ndarray) -> bool:
        return bool(np.isnan(so_far[:, 0]).any())

    def trial(self, readings: Readings, split: Split) -> None:
        return None


def fit_cohort(readings: Readings, schema: Schema, horizon: int) -> Cohort | None:
    counts = np.bincount(readings.series[~np.isnan(readings.value)])
    if np.count_nonzero(counts) < _FEWEST_SERIES or np.median(counts[counts > 0]) > _LONGEST:
        return None
    variables = Variables.of(readings, schema)
    subjects, rng, fits = variables.index(readings), np.random.default_rng(0), []
    # Data too large for memory comes in batches, which may part a subject's variables.
    read, companions = subjects.read, bool(variables.columns) and not schema.sampled
    for variable in range(len(variables.names)):
        rows = np.flatnonzero(subjects.variable[read.series] == variable)
        if len(np.unique(read.series[rows])) < _FEWEST_SERIES / 4:
            return None
        count = min(_EXAMPLES, _MOST_EXAMPLES // len(variables.names), 8 * len(rows))
        chances = np.exp((read.time[rows] - read.time.max()) / (np.ptp(read.time) / 2 + 1))  # recent rows count more
        rows = rng.choice(rows, 4 * count, p=chances / chances.sum())
        origin = read.time[rows] - 1 - (rng.random(len(rows)) * 1.1 * horizon).astype(np.int64)
        # Most examples have a reading to start from, as most queries do.
        kept = (origin >= read.time[read.offsets[read.series[rows]]]) | (rng.random(len(rows)) < 0.05)
        rows, origin = rows[kept][:count], origin[kept][:count]
        anchor, terms, shape = _terms(subjects, read.series[rows], origin, read.time[rows], horizon, companions)
        cases = min(len(np.unique(rows)), 4 * len(np.unique(read.series[rows])))
        fits.append(_fit(terms, shape, variables.standard(read.value[rows], np.array(variable)) - anchor, cases))
    usual_weight = float(
        np.interp(np.median(counts[counts > 0]), [12, 30], [0.6, 0.05])
    )  # the shorter, the more it knows
    return Cohort(variables, horizon, companions, usual_weight, *map(np.array, zip(*fits, strict=True)))


@np.errstate(all="ignore")
def _terms(
    subjects: Subjects, series: np.ndarray, origin: np.ndarray, time: np.ndarray, horizon: int, companions: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A weighted mean of each query's readings, the terms of its move from there, and the terms of its spread."""
    at, shared = distinct_pairs(series, origin)
    values, ages = _latest(subjects, series[at], origin[at], _LATEST)
    ages, count = ages / horizon, (~np.isnan(values)).sum(0)
    means = [
        average(values, np.nan_to_num(0.5 ** ((ages - ages[0]) / half_life))) for half_life in (0.25, 0.06, 1, 100)
    ]
    anchor, (least, middle, most) = either(means[0], 0), quantiles(values, 0, 0.5, 1)
    moves = np.nan_to_num(np.stack([values[0], values[1], *means[1:], least, middle, most]) - anchor)
    unevenness = either(average(np.abs(np.diff(values, axis=0))), 0)
    own = np.vstack([moves, anchor, np.abs(anchor) - 0.8, np.maximum(np.abs(anchor) - 1.5, 0) * np.sign(anchor)])[
        :, shared
    ]
    lead = np.log(either(ages[0], 1)[shared] + (time - origin).clip(0, 2 * horizon) / horizon + 0.03) / 2 + 0.3
    few, none, one = 1 / np.maximum(count, 1)[shared], (count == 0)[shared], np.ones(len(series))
    terms = [one, lead, few, none, *own, *(own * lead), *(own * few)]
    if companions:
        others = subjects.companions[series[at]].T
        values, _ = _latest(subjects, others.clip(0).ravel(), np.tile(origin[at], len(others)), 6)
        level = average(values, 0.7 ** np.arange(6)[:, None])
        summaries = np.stack([level, values[0] - level, ~np.isnan(level) / 3]) * (others >= 0).ravel()
        terms += list(0.25 * np.nan_to_num(summaries).clip(-3, 3).reshape(-1, len(at))[:, shared])
    spreads = [np.log(each + 0.1) * (count > 1) for each in (unevenness, np.nan_to_num(most - least))]
    sizes = np.stack(
        [*spreads, anchor.clip(-2.5, 2.5), np.abs(anchor).clip(max=3), np.abs(moves[0]).clip(max=1), count == 1]
    )
    return anchor[shared], np.column_stack(terms), np.column_stack([one, lead, few, none, *sizes[:, shared]])


def _latest(subjects: Subjects, series: np.ndarray, origin: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(reading, pair), newest first: standard values, and how long before the origin they were read."""
    read = subjects.read
    rows = read.row_after(series, origin) - 1 - np.arange(count)[:, None]
    there = np.where(rows >= read.offsets[series], 1.0, np.nan)
    values = subjects.variables.standard(read.value[rows.clip(0)], subjects.variable[series])
    return values * there, (origin - read.time[rows.clip(0)]) * there


def _fit(
    terms: np.ndarray, shape: np.ndarray, move: np.ndarray, cases: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Least absolute deviations for the location, a gamma regression for the scale, then quantile regressions."""

    def ridge(table: np.ndarray, target: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
        weighted, pull = (
            table.T * (weights / weights.sum()),
            np.append(1e-9, np.full(table.shape[1] - 1, penalty / cases)),
        )
        return np.linalg.solve(weighted @ table + np.diag(pull), weighted @ target)

    weights, log_scale = np.ones(len(move)), np.zeros(shape.shape[1])
    for step in range(6):
        location = ridge(terms, move, weights, 2.0)
        miss = move - terms @ location
        log_scale[0] += (step == 0) * np.log(np.abs(miss).mean() + 1e-6)
        scale = np.exp((shape @ log_scale).clip(-6, 2))
        log_scale = ridge(shape, np.log(scale) + 0.8 * (np.abs(miss) / scale - 1).clip(max=6), np.ones(len(move)), 3.0)
        weights = 1 / (np.abs(miss) + 0.3 * scale)
    standard = miss / np.exp((shape @ log_scale).clip(-6, 2))
    levels = np.zeros((shape.shape[1], len(LEVELS)))
    levels[0] = np.quantile(standard, LEVELS)
    # Newton steps for each quantile, as a skew may depend on the level. The tails are too seldom passed to teach it.
    slopes = np.gradient(levels[0], LEVELS).clip(max=6)
    inverse = np.linalg.inv(
        shape.T @ shape / len(move) + np.diag(np.append(0, np.full(shape.shape[1] - 1, 40 / cases)))
    )
    for _ in range(3):
        levels += 0.6 * inverse @ shape.T @ (LEVELS - (standard[:, None] < shape @ levels)) / len(move) * slopes
    return location, log_scale, levels
