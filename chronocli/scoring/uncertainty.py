"""How far an average error can be trusted, when errors run together."""

import math

import numpy as np

MOST_BLOCKS = 8
# Student's t at 97.5%, by degrees of freedom.
_T_975 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365}


def margin_of_mean(values: np.ndarray, time: np.ndarray, origin: np.ndarray) -> float:
    """Half the width of the 95% confidence interval of the mean. NaN for one value.

    Errors at nearby times run together, also across series, and so do errors from one origin. So the unit of evidence
    is a long block of times or of origins, whichever gives the wider interval.
    """
    groupings = [blocks for blocks in (_blocks(time), _blocks(origin)) if blocks.max() >= 2]
    if not groupings:
        groupings = [_blocks(np.arange(len(values)))]
    return max(_margin(values, blocks) for blocks in groupings)


def _blocks(when: np.ndarray) -> np.ndarray:
    distinct, rank = np.unique(when, return_inverse=True)
    count = min(len(distinct), MOST_BLOCKS, max(3, math.isqrt(len(distinct))))
    return rank * count // len(distinct)


def _margin(values: np.ndarray, blocks: np.ndarray) -> float:
    sums = np.bincount(blocks, values - values.mean())
    freedom = len(sums) - 1
    if not freedom:
        return math.nan
    return _T_975[freedom] * math.sqrt((sums**2).sum() * len(sums) / freedom) / len(values)
