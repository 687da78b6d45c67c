"""How far to trust the members, and how wide the intervals must be, judged on the validation stretch."""

import numpy as np

from chronocli.scoring.levels import LEVELS, MEDIAN, normal_score
from chronocli.training.loss import pinball

_TRUSTS = np.linspace(0, 1, 6)
_BLOCKS = 12


def independent_cases(time: np.ndarray, series: np.ndarray, reach: int) -> float:
    """Errors of one horizon run together, and so in part do those of different series."""
    return len(np.unique(time // max(reach // 2, 1))) * len(np.unique(series)) ** 0.3


def choose_trust(
    prior: np.ndarray, members: np.ndarray, truth: np.ndarray, weight: np.ndarray, time: np.ndarray
) -> float:
    """The members' share. Each share counts by how often it wins when blocks of time are drawn again."""
    moments = np.unique(time, return_inverse=True)[1]
    block = moments * min(_BLOCKS, moments.max() + 1) // (moments.max() + 1)
    losses = np.stack(
        [np.bincount(block, pinball(np, prior + trust * (members - prior), truth) * weight) for trust in _TRUSTS]
    )
    draws = np.random.default_rng(0).dirichlet(np.full(losses.shape[1], 0.5), 200)
    return float(_TRUSTS[(draws @ losses.T).argmin(1)].mean())


def choose_widths(forecast: np.ndarray, truth: np.ndarray, cases: float) -> np.ndarray:
    """A factor for each quantile's distance from the median, shrunk toward 1 when there are few cases."""
    middle = forecast[:, MEDIAN]
    factors = []
    for level in (0.8, 0.95):
        low, high = (forecast[:, np.isclose(LEVELS, 0.5 + side * level / 2)][:, 0] for side in (-1, 1))
        needed = np.abs(truth - middle) / np.maximum(np.where(truth > middle, high - middle, middle - low), 1e-9)
        factors.append(np.log(np.clip(np.quantile(needed, level), 0.5, 3)) * cases / (cases + 30))
    return np.exp(np.interp(np.abs(normal_score(LEVELS)), normal_score(np.array([0.9, 0.975])), factors))
