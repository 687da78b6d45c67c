"""A backtest on each origin's own past: how simple rules did at each lead, and the blend of them that did best."""

import numpy as np

from chronocli.features.feature_set import FeatureSet
from chronocli.features.origins import PATCHES_BACK
from chronocli.features.patch_grid import AHEAD, PatchGrid

_TRIALS = 128
# A blend is fitted to a band of leads. Fitted to one, it would lean on that lead's place in the cycle.
_BANDS = np.array([[1, 1], [2, 5], [5, 16], [16, 60]])
_LEADS = _BANDS[:, :1] + (np.arange(_TRIALS) * 0.414214 % 1 * (np.diff(_BANDS) + 1)).astype(int)
_MIDDLES = np.sqrt(_BANDS.prod(1))
_AHEAD = np.arange(1, AHEAD + 1)
_BETWEEN = np.array([np.interp(np.log(_AHEAD), np.log(_MIDDLES[1:]), one[1:]) for one in np.eye(4)], np.float32)
_BETWEEN[:, 0] = 1, 0, 0, 0
_SPREAD = np.sort((np.arange(_TRIALS) * 0.618034 % 1) ** 1.3)
# The terms: six gaps between recent means, two surprises for each of three patterns, the newest surprise, and then
# the steps of the three patterns, of the covariate regression's own pattern and of that regression.
_STATE, _TERMS = 13, 18
_RULES = [
    {},  # the last value
    {1: -1},  # the mean of the last four
    {3: -1},  # of the last turn
    {3: -1, 5: -1},  # of the whole grid
    # Each pattern: moved to meet the last value, moved to the last turn's level, and as it is.
    *({13 + k: 1} | dict.fromkeys(range(6 + 2 * k, 6 + 2 * k + undone), -1) for k in range(3) for undone in range(3)),
    {17: 1},  # the last value, moved as the regression moves
    {15: 1, 16: -1, 17: 1},  # and as the long pattern does, beyond the regression's own
]
_RULE_TERMS = np.array([[rule.get(term, 0) for term in range(_TERMS)] for rule in _RULES], np.float32)
_RULE_MISSES = np.hstack([-_RULE_TERMS, np.ones((len(_RULES), 1), np.float32)])
_DIAGONAL = np.arange(_TERMS)


def local_backtest(grid: PatchGrid) -> FeatureSet:
    """The blend lacks the covariate regression at the time asked, of which `regression_share` is to be added."""
    values, period, long_period = grid.values, grid.period, grid.long_period
    patterns = [
        (_usual(values, grid, each, keep), each) for each, keep in ((period, 0.1), (period, 0.9), (long_period, 0.7))
    ]
    state = _state(grid, patterns)
    fitted = np.zeros((len(values), PATCHES_BACK + AHEAD), np.float32)
    usual_fitted = fitted
    if grid.fitted is not None:
        usual_fitted = _usual(grid.fitted, grid, long_period or period, 0.7)
        fitted = np.pad(grid.fitted, ((0, 0), (0, AHEAD)))
    patterns += [(usual_fitted, long_period or period), (fitted, 0)]

    # A trial is one past moment: its state, how each pattern steps from there to the lead, and the true step.
    moment, weights = _trials(grid)
    cell = np.arange(len(values))[:, None, None] * PATCHES_BACK + moment
    longer = cell + np.arange(len(values))[:, None, None] * AHEAD
    trials = np.empty((*cell.shape, _TERMS + 1), np.float32)
    trials[..., :_STATE] = state.reshape(-1, _STATE).take(cell, 0)
    for term, (pattern, each) in enumerate(patterns, _STATE):
        later = longer + _known_lead(_LEADS, each)
        trials[..., term] = pattern.take(later) - pattern.take(longer) if pattern.any() else 0
    trials[..., -1] = values.take(cell + _LEADS) - values.take(cell)
    weights *= grid.read.take(cell) & grid.read.take(cell + _LEADS)
    shares, record = _blend(trials, weights, PATCHES_BACK - 1 - _LEADS - moment)

    shares = shares.swapaxes(1, 2) @ _BETWEEN
    forecast = values[:, -1:] + (state[:, -1:] @ shares[:, :_STATE])[:, 0]
    for term, (pattern, each) in enumerate(patterns, _STATE):
        forecast += shares[:, term] * (
            pattern[:, PATCHES_BACK - 1 + _known_lead(_AHEAD, each)] - pattern[:, PATCHES_BACK - 1 : PATCHES_BACK]
        )
    features = {name: np.moveaxis(bands, -1, 0) @ _BETWEEN for name, bands in record.items()}
    return FeatureSet(
        {"blend": forecast}, features=features | {"regression_share": shares[:, -1] * (grid.fitted is not None)}
    )


def _known_lead(lead: np.ndarray, period: int) -> np.ndarray:
    """A pattern is known only one period ahead, so a longer lead reads the same phase of that period."""
    return (lead - 1) % period + 1 if period else lead


def _usual(values: np.ndarray, grid: PatchGrid, period: int, keep: float) -> np.ndarray:
    """For each patch, past or coming, the mean of the same phase before it. Each older turn counts `keep` as much."""
    if not period:
        return np.zeros((len(values), PATCHES_BACK + AHEAD), np.float32)
    turns = -(-(PATCHES_BACK + AHEAD) // period)
    both = np.zeros((2, len(values), turns * period), np.float32)
    both[1, :, :PATCHES_BACK] = np.maximum(grid.read, np.float32(1e-3) * (np.arange(PATCHES_BACK) >= grid.first))
    both[0, :, :PATCHES_BACK] = values * both[1, :, :PATCHES_BACK]
    ago = np.arange(turns)[:, None] - np.arange(turns) - 1
    decay = np.where((ago >= 0) & (ago * np.log(keep) > -16), keep ** ago.clip(0, 99), 0).astype(np.float32)
    total, count = (decay @ both.reshape(2, len(values), turns, period)).reshape(both.shape)[
        ..., : PATCHES_BACK + AHEAD
    ]
    return total / (count + 1e-20)


def _state(grid: PatchGrid, patterns: list[tuple[np.ndarray, int]]) -> np.ndarray:
    """(origin, patch, term): how the latest values differ from their recent means, and from each pattern."""
    values, turn = grid.values, grid.period or 24
    two, four, ten, level, slower, slowest = _trailing(values, 2, 4, 10, turn, 3 * turn, PATCHES_BACK)
    terms = [2 * (values - two), values - four, values - ten, values - level, level - slower, level - slowest]
    lately = 0 * values
    for pattern, period in patterns:
        if not period:
            terms += [0 * values] * 2
            continue
        surprise = (values - pattern[:, :PATCHES_BACK]) * grid.read
        brief, lasting = _trailing(surprise, 4, turn)
        terms += [surprise - lasting, lasting]
        lately = surprise - brief
    return np.stack([*terms, lately], -1)


def _trailing(values: np.ndarray, *widths: int) -> list[np.ndarray]:
    totals, means = np.cumsum(values, 1), []
    for width in widths:
        total = totals.copy()
        total[:, width:] -= totals[:, :-width]
        means.append(total / np.minimum(np.arange(1, PATCHES_BACK + 1, dtype=np.float32), width))
    return means


def _trials(grid: PatchGrid) -> tuple[np.ndarray, np.ndarray]:
    """(origin, lead, trial): past moments at which the patterns had a turn to go by, and their weights."""
    first, latest = grid.first[..., None], PATCHES_BACK - 1 - _LEADS
    warmed = first + max(grid.period, 2)
    warmed = np.where(
        first + grid.long_period < PATCHES_BACK - 150, np.maximum(warmed, first + grid.long_period), warmed
    )
    room = latest + 1 - warmed
    back = np.where(room <= _TRIALS, np.arange(_TRIALS), (_SPREAD * room).astype(int))
    return np.maximum(latest - back, 0), (back < room) * np.exp(back.astype(np.float32) / -500)


def _blend(trials: np.ndarray, weights: np.ndarray, age: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """(origin, band, term) shares by a robust regression that is shrunk toward the best rules, and their record."""
    count = weights.sum(-1, keepdims=True)

    def mean_size(misses: np.ndarray) -> np.ndarray:
        return (np.abs(misses) @ weights[..., None])[..., 0] / (count + 1e-9) + 1e-3

    across = trials.swapaxes(-1, -2)
    rule_sizes = mean_size(_RULE_MISSES @ across)
    size = rule_sizes.min(-1, keepdims=True)
    favour = (size / rule_sizes) ** 8
    favour /= favour.sum(-1, keepdims=True)
    # Trials that even the best rules miss were upsets, which should not steer the blend.
    misses = ((favour @ _RULE_MISSES)[..., None, :] @ across)[..., 0, :]
    steadied = weights / np.sqrt(1 + (misses / size) ** 2)
    products = ((across * steadied[..., None, :]) @ trials).astype(float)
    gram = products[..., :-1, :-1]
    pull = 0.001 * gram[..., _DIAGONAL, _DIAGONAL] + 25 * _MIDDLES[:, None] ** 0.8 * size**2
    gram[..., _DIAGONAL, _DIAGONAL] += pull
    shares = np.linalg.solve(gram, products[..., :-1, -1:] + (pull * (favour @ _RULE_TERMS))[..., None]).astype(
        np.float32
    )
    misses = (across[..., -1:, :] - shares.swapaxes(-1, -2) @ across[..., :-1, :])[..., 0, :]
    error = mean_size(misses[..., None, :]) + 0.004
    sizes, lately = np.abs(misses) / error, [weights * np.exp(age.astype(np.float32) / -span) for span in (6, 40)]
    record = {
        "error": np.log(error) / 2 + 0.5,
        "count": np.log1p(count) / 3 - 1,
        "rule_error": 2 * np.log((rule_sizes + 0.004) / error),
        "recent_error": np.log(
            np.stack([((sizes * each).sum(-1) + 0.1) / (each.sum(-1) + 0.1) for each in lately], -1) + 0.02
        ),
        "bias": np.stack([(misses / error * each).sum(-1) / (each.sum(-1) + 0.1) for each in (weights, *lately)], -1),
        # Rare large misses, such as shifts of level, and the side that they fall on.
        "tail": np.log(np.stack([(side * misses * weights / error).max(-1) for side in (-1, 1)], -1).clip(0.1)) - 0.7,
    }
    return shares[..., 0], record
