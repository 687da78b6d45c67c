"""The ridge regression behind the correction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from chronocli.models.forecaster import Forecaster
from chronocli.nets.correction import Correction, offers, spread_of
from chronocli.scoring.quantiles import LEVELS, normal_score
from chronocli.training.lessons import TRAIN, Lessons
from chronocli.training.ridge import FOLDS, gain, gram_of, ridge

_OFFERS, _COLUMNS, _MOODS = 64, 48, 24
_PENALTIES = np.array([12.0, 3.0, 0.8, 0.2, 0.05])
_SPELL = 8  # horizons
_FEW_SPELLS, _MOST_SPELLS = 20, 150
_DRIFT_PENALTY = 5
_LATE_SHARE = 0.35  # of the final weight is on the validation and test stretches
_INNER = slice(2, -2)  # of the levels; the tails are too seldom crossed to teach much
_STEPS = (3.2, 4.1)  # from a slope of the loss to a move, and to a widening: a little short of Newton's steps


def fit_corrections(forecaster: Forecaster, lessons: Lessons) -> tuple[Correction | None, Correction | None]:
    """One that has seen the train stretch alone, and one that has seen them all. None where the prior does as well."""
    if not forecaster.ensemble.prior:
        return None, None
    train = lessons.of(TRAIN)
    correction = _with_axes(forecaster, lessons, train[:: len(train) // 4000 + 1])
    folds = np.array_split(train[np.argsort(lessons.time[train], kind="stable")], FOLDS)
    span = float(np.ptp(lessons.time[train]))
    spell = lessons.time // max(_SPELL * float(forecaster.layout.scales.usual_reach), span / _MOST_SPELLS)
    drift_penalty = _DRIFT_PENALTY * min(_FEW_SPELLS / len(np.unique(spell[train])), 1)
    gram_for = partial(_mean_gram, forecaster, correction, lessons, spell=spell, drift_penalty=drift_penalty)
    grams = np.array([gram_for(which) for which in folds]) / FOLDS
    early, late = grams.sum(0), gram_for(np.flatnonzero(lessons.stretch != TRAIN))

    apart = np.array([[ridge(early - gram, penalty, 2) for gram in grams] for penalty in _PENALTIES])
    gains = np.array([list(map(gain, weights, grams)) for weights in apart])
    gains = gains.sum(1) - gains.std(1, ddof=1) * FOLDS**0.5  # less a standard error, as one fold may be luck
    averaged = apart.mean(1)
    late_gains = (1 - _LATE_SHARE) * gains + _LATE_SHARE * np.array([gain(weights, late) for weights in averaged])
    both = (1 - _LATE_SHARE) * early + _LATE_SHARE * late

    def best(gains: np.ndarray, weights_at: Callable[[int], np.ndarray]) -> Correction | None:
        weights = np.column_stack([weights_at(each)[:, aim] for aim, each in enumerate(gains.argmax(0))])
        weights *= gains.max(0) > 0
        return replace(correction, weights=weights.astype(np.float32)) if weights.any() else None

    penalties = _PENALTIES * FOLDS / (FOLDS - 1)  # as strong beside all the folds as they were beside all but one
    return best(gains, lambda each: averaged[each]), best(late_gains, lambda each: ridge(both, penalties[each], 2))


def _with_axes(forecaster: Forecaster, lessons: Lessons, which: np.ndarray) -> Correction:
    batch, rows = lessons.part(which)
    usual = rows["base"].mean(0)
    moods = _axes(rows["base"] - usual, _MOODS)
    moods /= max((rows["base"] @ moods[:, 0]).std(), 1)
    offered = _axes(offers(forecaster.by_prior(batch, rows), batch), _OFFERS)
    return Correction(offered, 2 * _axes(rows["columns"], _COLUMNS), moods, usual @ moods, np.zeros((0, 2)))


def _axes(table: np.ndarray, most: int) -> np.ndarray:
    return np.linalg.eigh(table.T @ table).eigenvectors[:, ::-1][:, :most].copy()


def _mean_gram(
    forecaster: Forecaster,
    correction: Correction,
    lessons: Lessons,
    which: np.ndarray,
    spell: np.ndarray,
    drift_penalty: float,
) -> np.ndarray:
    """The mean products of the terms and the two aims. A question counts by how much can be lost on it."""
    batch, rows = lessons.part(which)
    prior, context = forecaster.by_prior(batch, rows), batch.context
    # The aims are the slopes of the pinball loss as the quantiles move together, and apart. A bound holds some still.
    floor, ceiling = (((bound - context.loc) / context.scale)[:, None] for bound in (context.floor, context.ceiling))
    pushes = ((LEVELS - (rows["truth"][:, None] < prior)) * (prior > floor) * (prior < ceiling))[:, _INNER]
    pushes *= rows["weight"][:, None] > 0
    aims = np.column_stack([pushes.mean(1), (pushes * normal_score(LEVELS[_INNER])).mean(1)]) * _STEPS
    table = np.hstack([correction.terms(prior, batch, rows, forecaster.ensemble.time_encoding), aims], dtype=np.float32)
    stakes = rows["weight"][:, None] * spread_of(prior) + 1e-9
    stakes = np.minimum(stakes, 4 * stakes.mean())
    stakes /= stakes.sum()
    gram = gram_of(table * np.sqrt(stakes))
    gram[:-2, :-2] += drift_penalty * _between_spells(table[:, :-2], stakes[:, 0], spell[which])
    return gram


def _between_spells(terms: np.ndarray, weights: np.ndarray, spell: np.ndarray) -> np.ndarray:
    """The products of the terms' means over each spell.

    What drifts with the season has shown few values, and may next show one far outside them. Penalising these products
    keeps the correction from taking a spring's warming for a habit.
    """
    shares = (spell == np.unique(spell)[:, None]) * weights
    return gram_of(shares / np.sqrt(shares.sum(1, keepdims=True)) @ terms)
