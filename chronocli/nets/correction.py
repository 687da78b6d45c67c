"""A linear correction of the prior's median and width, from what it has tended to get wrong in one file."""

from dataclasses import dataclass

import numpy as np

from chronocli.features.batch import Batch
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.spans import DAY, HOUR

_GATES = 8
_GATED_OFFERS, _GATED_COLUMNS = 24, 12


@dataclass(frozen=True, eq=False)
class Correction:
    """The axes are principal ones, largest first, which keep the terms few."""

    offer_axes: np.ndarray
    column_axes: np.ndarray
    mood_axes: np.ndarray  # of the prior's raw outputs, which say what kind of moment it takes this to be
    usual_mood: np.ndarray
    weights: np.ndarray  # (term, 2): for the move of the median in spreads, and for the log of the widening

    def terms(
        self, prior: np.ndarray, batch: Batch, rows: dict[str, np.ndarray], time_encoding: TimeEncoding
    ) -> np.ndarray:
        """(query, term). The lead and the mood are gates: they change what each offer and column is worth."""
        offered, columns = offers(prior, batch) @ self.offer_axes, rows["columns"] @ self.column_axes
        mood = rows["base"] @ self.mood_axes - self.usual_mood
        ahead = np.minimum(batch.context.horizons_ahead, 1.2, dtype=np.float32)[:, None]
        gates = np.hstack([1.4 * ahead - 0.7, 1.4 * np.exp(-7 * ahead), 0.5 * np.tanh(mood[:, :_GATES])])
        gated = _products(gates, np.hstack([offered[:, :_GATED_OFFERS], columns[:, :_GATED_COLUMNS]]))
        return np.hstack([offered, columns, mood, gated, 4.5 * _of_time(batch.clock, rows["time"], time_encoding)])

    def applied(
        self, prior: np.ndarray, batch: Batch, rows: dict[str, np.ndarray], time_encoding: TimeEncoding
    ) -> np.ndarray:
        """The corrected quantiles, in local units. The limits are for moments unlike any that it learned from."""
        move, widening = (self.terms(prior, batch, rows, time_encoding) @ self.weights).T[..., None]
        middle = prior[:, [MEDIAN]]
        return middle + move.clip(-3, 3) * spread_of(prior) + (prior - middle) * np.exp(widening.clip(-1, 1))


def spread_of(prior: np.ndarray) -> np.ndarray:
    """(query, 1): the standard deviation of a normal distribution with the same 80% interval."""
    return (prior[:, [MEDIAN + 4]] - prior[:, [MEDIAN - 4]]) / 2.56 + 1e-6


def offers(prior: np.ndarray, batch: Batch) -> np.ndarray:
    """How far each candidate and adjustment would move the median, in spreads, and never very far."""
    spread, apart = spread_of(prior), batch.context.candidates - prior[:, [MEDIAN]]
    apart[np.isnan(apart)] = 0
    return np.hstack([2 * np.tanh(apart / (2 * spread)), np.tanh(batch.context.adjustments / (4 * spread))])


def _of_time(clock: np.ndarray, reduced: np.ndarray, time_encoding: TimeEncoding) -> np.ndarray:
    """The time code and a constant. Each weekday also gets its own rough shape of the day."""
    code, periods = time_encoding.encode(np, time_encoding.starting_weights(), reduced), time_encoding.column_periods
    one = np.ones((len(clock), 1), np.float32)
    daily = (periods >= 4 * HOUR) & (DAY % np.maximum(periods, 1) == 0)
    weekday = (clock // DAY % 7)[:, None] == np.arange(7 * daily.any())
    return np.hstack([code, one, _products(weekday, np.hstack([code[:, daily], one]))])


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[:, :, None] * right[:, None]).reshape(len(left), left.shape[1] * right.shape[1])
