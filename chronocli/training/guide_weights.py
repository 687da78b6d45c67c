"""Which of the guide's terms are worth using, and their weights. The terms of the clock alone come last."""

import numpy as np

from chronocli.training.ridge import gain, ridge

_LEAST_GAIN = 0.07  # of the squared error that the clock leaves
_LEAST_WEEKDAY_GAIN = 0.015
_CLOCK_SHAPES = 8  # one for each weekday, and then one for all days
_PENALTIES = (2.0, 10.0, 50.0)


def chosen_weights(
    folds: list[np.ndarray], late: np.ndarray, of_clock: int, by_clock: bool
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """(stretch, term) from the train stretch's `folds`, and (1, term) with the `late` rows too. None for no guide."""
    train, terms = np.sum(folds, 0), len(late) - 1
    apart = {penalty: _apart(folds, penalty, terms) for penalty in _PENALTIES}
    penalty = min(apart, key=lambda each: sum(map(_error, apart[each], folds)))
    by_clock = by_clock and _weekdays_differ(folds, of_clock)
    early = final = None
    if size := _worth_using(train, penalty, of_clock, by_clock):
        # Each fold is guided by the others, so that later learning sees the guide's real errors.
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
    """Whether they explain the late rows at least half as well as the train stretch."""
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
