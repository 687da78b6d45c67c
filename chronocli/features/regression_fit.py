"""The fit of the covariate regression: its rows, their weights, and which terms are worth using."""

from dataclasses import replace

import numpy as np

from chronocli.features.covariate_inputs import LaggedCovariate
from chronocli.features.history import NEGATIVE_SHARE
from chronocli.features.origins import TimeScales
from chronocli.features.panel import Panel
from chronocli.features.pipeline import FeaturePipeline
from chronocli.features.regression import CovariateRegression
from chronocli.features.ridge import FOLDS, gain, gram_of, ridge
from chronocli.scoring.splits import Split
from chronocli.series.readings import Readings
from chronocli.series.spacing import some_rows
from chronocli.series.spans import DAY, WEEK

_SHORTEST_LAG = 0.15  # horizons
_SPELL = 3  # horizons
_SLOW_SHARE = 0.25  # of what differs between spells is kept


Fits = tuple[CovariateRegression | None, CovariateRegression | None]


def fit_regressions(readings: Readings, pipeline: FeaturePipeline, split: Split, by_clock: bool) -> Fits:
    """One that has seen the train split alone, and one that has seen every row.

    With `by_clock`, one series whose weekdays differ gets a regression even if no column helps.
    """
    scales, indicators = pipeline.scales, _joining(pipeline)
    by_clock &= readings.series_count == 1 and scales.calendar and scales.spacing < DAY / 4
    early, final = _fit(readings, pipeline, indicators, split, by_clock=False) if indicators else (None, None)
    if not (early and final) and (pipeline.known or by_clock):
        unled = _fit(readings, pipeline, (), split, by_clock)
        early, final = early or unled[0], final or unled[1]
    return early, final


def _fit(
    readings: Readings, pipeline: FeaturePipeline, indicators: tuple[LaggedCovariate, ...], split: Split, by_clock: bool
) -> Fits:
    scales = pipeline.scales
    filled = np.flatnonzero(np.diff(readings.offsets))
    panel = Panel(readings, readings.offsets[filled], readings.offsets[filled + 1], pipeline.known)
    rows, part, firsts = _rows_in_blocks(readings, scales, split)
    target, curve = _target(readings.value[rows], firsts, part == 0)
    regression = CovariateRegression(scales, pipeline.known, np.zeros((1, 0)), curve, indicators)
    terms, of_clock = regression.terms(panel, rows)
    usual, time = terms[:, part == 0].mean(1), readings.time[rows]

    table = np.vstack([terms, target], dtype=np.float32)
    table -= _run_means(table, firsts)
    # A forecast starts from the latest level, so what matters most is what moves the target within a few horizons.
    horizon = max(scales.usual_horizon, 4 * scales.spacing)
    horizons, spells = (np.union1d(firsts, np.flatnonzero(np.diff(time // (horizon * n))) + 1) for n in (1, _SPELL))
    table -= (1 - _SLOW_SHARE) * _run_means(table, spells)
    table *= np.sqrt(_row_weights(table, time, part == 0, horizons, spells))
    ends = np.append(np.quantile(time[part == 0], np.arange(1, FOLDS) / FOLDS, method="lower"), split.train_end)
    fold = np.searchsorted(ends, time)
    *folds, late = (gram_of(table.compress(fold == each, 1).T) for each in range(FOLDS + 1))
    early, final = _chosen_weights(folds, late, of_clock, by_clock)

    def with_weights(weights: np.ndarray | None, until: tuple[int, ...]) -> CovariateRegression | None:
        if weights is None:
            return None
        return replace(regression, weights=np.column_stack([weights, -weights @ usual]).astype(np.float32), until=until)

    return with_weights(early, tuple(ends.tolist())), with_weights(final, ())


def _joining(pipeline: FeaturePipeline) -> tuple[LaggedCovariate, ...]:
    """The regression is silent past its indicators' lags, so a short lag joins only if it would silence nothing better.

    A target that follows slowly makes a lag look too long. So each column is also read at the least lag that will do.
    """
    horizon = lag = pipeline.scales.usual_horizon
    if (
        pipeline.indicators
        and not pipeline.known
        and _SHORTEST_LAG * horizon <= pipeline.indicators[0].lag < 0.75 * horizon
    ):
        lag = pipeline.indicators[0].lag
    joining = [each for each in pipeline.indicators if each.lag >= 0.75 * lag]
    return (*(replace(each, lag=lag) for each in joining), *(each for each in joining if each.lag > lag))


def _target(values: np.ndarray, firsts: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, float]:
    """The readings in units of their block's spread, and the curve that undoes the square root, if it is taken."""
    rooted = bool((values[train] < 0).mean() < NEGATIVE_SHARE) if train.any() else False
    values = np.sqrt(values.clip(0)) if rooted else values
    blocks, counts = np.split(values, firsts[1:]), np.diff(firsts, append=len(values))
    level = np.array([np.median(block) for block in blocks]).repeat(counts)
    # Capping at the 99th percentile keeps an outlier from setting the spread.
    spread = np.array(
        [
            np.minimum(apart := np.abs(block - np.median(block)), np.quantile(apart, 0.99, method="lower")).mean()
            for block in blocks
        ]
    )
    spread = 1.25 * spread.repeat(counts)
    scaled = np.divide(values - level, spread, out=np.zeros(len(values)), where=spread > 0).clip(-8, 8)
    telling = train & (level > 0)
    curve = float(np.median(spread[telling] / level[telling])) if rooted and telling.any() else 0.0
    return scaled, round(min(curve, 0.6), 3)


_ROWS = 14_000
_TRIAL_ROWS, _TRIAL_PENALTY = 4000, 5.0
_OLDEST_SHARE = 0.5  # of the latest row's weight


def _rows_in_blocks(readings: Readings, scales: TimeScales, split: Split) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some rows, each one's part, and where each block of them begins.

    Levels drift and series differ, so rows are compared within blocks of one series, time and part.
    """
    read = np.flatnonzero(~np.isnan(readings.value))
    length = max(min(8 * WEEK, 1400 * scales.spacing), 90 * scales.spacing)
    part = np.searchsorted([split.train_end, split.validation_end], readings.time[read])
    changes = [
        np.diff(part) != 0
        for part in (readings.series[read], (readings.time[read] - split.train_end - 1) // length, part)
    ]
    block = np.append(0, np.cumsum(np.any(changes, 0)))
    kept = _sample(block, part)
    return read[kept], part[kept], np.flatnonzero(np.diff(block[kept], prepend=-1))


def _row_weights(
    table: np.ndarray, time: np.ndarray, train: np.ndarray, horizons: np.ndarray, spells: np.ndarray
) -> np.ndarray:
    """Old rows count less. So do those of a horizon that a trial fit misses badly, as some other cause was at work.

    `table` is (term, row) with the target last. `horizons` and `spells` hold the first row of each, and a miss that
    lasts a whole spell is only a level. The weights average 1 in the train split, and again after it.
    """
    tried = some_rows(np.flatnonzero(train), _TRIAL_ROWS)
    trial = ridge(gram_of(table[:, tried].T), _TRIAL_PENALTY)[:, 0].astype(np.float32)
    errors = table[-1:] - trial @ table[:-1]
    missed = _run_means(np.abs(errors - _run_means(errors, spells)), horizons)[0]
    weights = np.ones(len(time), np.float32)
    for part in filter(np.any, (train, ~train)):
        age = (time[part].max() - time[part]) / (np.ptp(time[time <= time[part].max()]) + 1)
        weights[part] = _OLDEST_SHARE**age / np.maximum(missed[part], missed[part].mean() + 1e-6)
        weights[part] /= weights[part].mean()
    return weights


def _run_means(table: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """For each column of `table`, the mean of its run. The runs begin at `firsts`."""
    counts = np.diff(firsts, append=table.shape[1])
    return (np.add.reduceat(table, firsts, 1) / counts.astype(np.float32)).repeat(counts, 1)


def _sample(block: np.ndarray, part: np.ndarray) -> np.ndarray:
    """A bounded number of rows of each part in turn: whole blocks if there are many, and then some rows of each."""
    kept = []
    for each, most in enumerate((_ROWS, _ROWS // 6, _ROWS // 6)):
        rows = np.flatnonzero(part == each)
        number = np.unique(block[rows], return_inverse=True)[1]
        rows = rows[number * 0.618034 % 1 <= most / 40 / (number.max(initial=0) + 1)]
        kept.append(some_rows(rows, most))
    return np.concatenate(kept)


_LEAST_GAIN = 0.07  # of the squared error that the clock leaves
_LEAST_WEEKDAY_GAIN = 0.015
_CLOCK_SHAPES = 8  # one for each weekday, and then one for all days
_PENALTIES = (2.0, 10.0, 50.0)


def _chosen_weights(
    folds: list[np.ndarray], late: np.ndarray, of_clock: int, by_clock: bool
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """(part, term) from the train split's `folds`, and (1, term) with the `late` rows too. None for no regression."""
    train, terms = np.sum(folds, 0), len(late) - 1
    apart = {penalty: _apart(folds, penalty, terms) for penalty in _PENALTIES}
    penalty = min(apart, key=lambda each: sum(map(_error, apart[each], folds)))
    by_clock = by_clock and _weekdays_differ(folds, of_clock)
    early = final = None
    if size := _worth_using(train, penalty, of_clock, by_clock):
        # Each fold is fitted from the others, so that later learning sees its real errors.
        others = apart[penalty] if size == terms else _apart(folds, penalty, size)
        early = np.array([*others, _solve(train, penalty, size)])
    by_clock = by_clock and _still_holds(_solve(train, penalty, of_clock), train, late)
    if size := _worth_using(train + late, penalty, of_clock, by_clock):
        final = _solve(train + late, penalty, size)[None]
    return early, final


def _worth_using(gram: np.ndarray, penalty: float, of_clock: int, by_clock: bool) -> int:
    """How many of the last terms. Columns that add next to nothing to the clock would only add noise."""
    terms, left = len(gram) - 1, _error(_solve(gram, _PENALTIES[0], of_clock), gram)
    return terms if _error(_solve(gram, penalty, terms), gram) < (1 - _LEAST_GAIN) * left else of_clock * by_clock


def _weekdays_differ(folds: list[np.ndarray], of_clock: int) -> bool:
    """One shape for all days is better read from the latest days, which follow the season. Seven need more memory."""
    sizes = of_clock, of_clock // _CLOCK_SHAPES
    weekly, daily = (sum(map(_error, _apart(folds, _PENALTIES[-1], size), folds)) for size in sizes)
    return weekly < (1 - _LEAST_WEEKDAY_GAIN) * daily


def _still_holds(weights: np.ndarray, train: np.ndarray, late: np.ndarray) -> bool:
    """Whether they explain the late rows at least half as well as the train split."""
    then, now = (gain(weights[:, None], gram)[0] for gram in (train, late))
    return bool(now * train[-1, -1] >= 0.5 * then * late[-1, -1])


def _apart(folds: list[np.ndarray], penalty: float, size: int) -> list[np.ndarray]:
    """For each fold, the weights that the others give."""
    whole = np.sum(folds, 0)
    return [_solve(whole - fold, penalty, size) for fold in folds]


def _solve(gram: np.ndarray, penalty: float, size: int) -> np.ndarray:
    """Weights for the last `size` terms, and 0 for the rest."""
    return np.pad(ridge(gram[-size - 1 :, -size - 1 :], penalty)[:, 0], (len(gram) - 1 - size, 0))


def _error(weights: np.ndarray, gram: np.ndarray) -> float:
    return float(gram[-1, -1] - gain(weights[:, None], gram)[0])
