"""How far an average error can be trusted, when errors run together."""

import math

import numpy as np

FEWEST_BLOCKS, MOST_BLOCKS = 5, 8
# Student's t at 97.5%, by degrees of freedom. `train` would wait longer for scipy than for its report.
_T_975 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365}


def margin_of_mean(values: np.ndarray, time: np.ndarray, origin: np.ndarray) -> float:
    """Half the width of the 95% confidence interval of the mean. NaN for one value."""
    variance, freedom = _variance_of_mean(values, time, origin)
    return _T_975.get(freedom, math.nan) * math.sqrt(variance)


def paired_p_value(difference: np.ndarray, time: np.ndarray, origin: np.ndarray, seed: np.ndarray) -> float:
    """The chance of a mean difference this far from 0, if two models were equally good.

    Each entry is one model's loss less the other's, on one query with one seed. Both the period that was scored
    and the seeds could have come out otherwise, so their variances add.
    """
    from scipy.stats import t

    if len(difference) < 2 or not difference.any():
        return 1.0
    parts = [_variance_of_mean(difference, time, origin), _between(difference, np.unique(seed, return_inverse=True)[1])]
    variances, freedoms = np.array([part for part in parts if part[1]]).T
    if not variances.any():
        return 0.0
    freedom = 1 / ((variances / variances.sum()) ** 2 / freedoms).sum()  # Welch and Satterthwaite
    return float(2 * t.sf(abs(difference.mean()) / math.sqrt(variances.sum()), freedom))


def _variance_of_mean(values: np.ndarray, time: np.ndarray, origin: np.ndarray) -> tuple[float, int]:
    """And its degrees of freedom.

    Errors at nearby times run together, also across series, and so do errors from one origin. So the unit of evidence
    is a long block of times or of origins, whichever leaves more doubt.
    """
    groupings = [blocks for blocks in (_blocks(time), _blocks(origin)) if blocks.max() >= 2]
    estimates = [_between(values, blocks) for blocks in groupings or [_blocks(np.arange(len(values)))]]
    return max(estimates, key=lambda estimate: estimate[0] * _T_975.get(estimate[1], 0) ** 2)


def _blocks(when: np.ndarray) -> np.ndarray:
    distinct, rank = np.unique(when, return_inverse=True)
    count = min(len(distinct), MOST_BLOCKS, max(FEWEST_BLOCKS, math.isqrt(len(distinct))))
    return rank * count // len(distinct)


def _between(values: np.ndarray, blocks: np.ndarray) -> tuple[float, int]:
    sums = np.bincount(blocks, values - values.mean())
    freedom = len(sums) - 1
    return (sums**2).sum() * len(sums) / max(freedom, 1) / len(values) ** 2, freedom
