"""Fitting a `Mixture` to runs of errors.

The spread of a total rests on the mean correlation of all its pairs, which a sample of pairs measures too roughly.
So each run is cut into blocks of 1, 2, 4, ... errors, and the sums of neighbouring blocks are multiplied. That counts
every pair once, at the cost of one pass.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from chronocli.forecasting.joint.mixture import Mixture, correlation

PAIRS_SAMPLED = 32  # to find what a mixture predicts for a set of pairs
FEWEST_BLOCKS = 4
PRIOR_SPREAD = 4.0  # of the log weights around the default
ROUNDS = 25


@dataclass(frozen=True, eq=False)
class Runs:
    """Errors sorted by run, then lead. A run is one series seen from one origin."""

    run: np.ndarray
    lead: np.ndarray
    score: np.ndarray

    def take(self, which: np.ndarray) -> "Runs":
        return Runs(self.run[which], self.lead[which], self.score[which])


def fit_mixture(runs: Runs, reliability: float = 1.0) -> Mixture:
    """`reliability` is the share of the scores' variance that survives ties, which make correlations look weaker."""
    pair_sets = list(_pair_sets(runs))
    if not pair_sets:
        return Mixture()
    seen, noise, earlier, later = (np.array(part) for part in zip(*pair_sets, strict=True))
    seen = np.minimum(seen / reliability, 1)
    default = Mixture(usual_lead=float(np.median(runs.lead)), longest_lead=float(runs.lead.max()))
    prior = np.log(default.weights)
    first, second = default.growth(earlier), default.growth(later)
    covariance = np.sqrt(first * second) * correlation(earlier, later)

    def misfit(log_weights: np.ndarray) -> np.ndarray:
        weights = np.exp(log_weights).T
        predicted = (covariance @ weights / np.sqrt((first @ weights) * (second @ weights))).mean(axis=1).T
        return np.hstack([(predicted - seen) / noise, (log_weights - prior) / PRIOR_SPREAD])

    weights = np.exp(_least_squares(misfit, prior))
    return replace(default, weights=tuple((weights / weights.sum()).tolist()))


def _pair_sets(runs: Runs) -> Iterator[tuple[float, float, np.ndarray, np.ndarray]]:
    """For each block size and place in the run: the mean correlation, its standard error, and some pairs of leads."""
    rng = np.random.default_rng(0)
    _, run_start, run, run_length = np.unique(runs.run, return_index=True, return_inverse=True, return_counts=True)
    position = np.arange(len(run)) - run_start[run]
    remaining = run_length[run] - position
    sums, squares = (np.append(0, np.cumsum(values)) for values in (runs.score, runs.score**2))
    for size in 2 ** np.arange(int(run_length.max(initial=1) - 1).bit_length()):
        starts = np.flatnonzero((position % (2 * size) == 0) & (remaining > size))
        place = np.log2(position[starts] // (2 * size) + 1).astype(int).clip(max=2)
        for start in (starts[place == each] for each in range(3)):
            if len(start) < FEWEST_BLOCKS:
                continue
            middle, stop = start + size, start + np.minimum(remaining[start], 2 * size)
            blocks = []
            for begin, end in [(start, middle), (middle, stop)]:
                spread = np.sqrt((squares[end] - squares[begin]).sum() / (end - begin).sum())
                blocks.append((sums[end] - sums[begin]) / (end - begin) / max(spread, 1e-6))
            seen = float(np.mean(blocks[0] * blocks[1]))
            most = max(np.sqrt(np.mean(blocks[0] ** 2) * np.mean(blocks[1] ** 2)), 1e-6)
            # The standard error of a correlation, kept from vanishing where the blocks agree closely.
            noise = most * (1.1 - (seen / most) ** 2) / np.sqrt(len(start))
            pick = rng.integers(len(start), size=PAIRS_SAMPLED)
            earlier, later = rng.integers(start[pick], middle[pick]), rng.integers(middle[pick], stop[pick])
            yield seen, noise, runs.lead[earlier], runs.lead[later]


def _least_squares(misfit: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray:
    """Gauss-Newton, trying several dampings at once. `misfit` maps (point, parameter) to (point, residual)."""
    unit, nudge = np.eye(len(point)), 1e-5
    dampings = 10.0 ** np.arange(-2, 6)[:, None, None] * unit
    for _ in range(ROUNDS):
        here, *nudged = misfit(np.vstack([point, point + nudge * unit]))
        slopes = (np.array(nudged) - here) / nudge
        tries = point - np.linalg.solve(slopes @ slopes.T + dampings, slopes @ here).clip(-2, 2)
        costs = (misfit(tries) ** 2).sum(axis=1)
        if costs.min() > here @ here - 0.01:
            break
        point = tries[costs.argmin()]
    return point
