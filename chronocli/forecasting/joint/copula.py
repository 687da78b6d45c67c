"""The copula: a mixture of correlated parts, and its fit to held-out errors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

# In order: white noise; errors that fade at five rates; a random walk; a wrong level; a wrong slope.
FADING_STEPS = np.array([1.0, 4.0, 16.0, 64.0, 256.0])
PROCESSES = len(FADING_STEPS) + 4


@dataclass(frozen=True)
class Mixture:
    """The default is what is assumed when there are too few errors to tell."""

    weights: tuple[float, ...] = (0.4, 0.05, 0.15, 0.1, 0.03, 0.01, 0.1, 0.15, 0.01)  # shares at the `usual_lead`
    usual_lead: float = 8.0
    longest_lead: float = 32.0  # of the errors that were fitted; past it the shares stay as they are

    def growth(self, lead: np.ndarray) -> np.ndarray:
        """Each process' variance, over that at the usual lead: (..., process)."""
        return _variance(np.minimum(lead, self.longest_lead)) / _variance(np.array(self.usual_lead))

    def draw(self, lead: np.ndarray, paths: int, rng: np.random.Generator) -> np.ndarray:
        """Standard normal scores at ascending leads: (lead, path). Each path has its mirror image."""
        variances = self.growth(lead) * self.weights
        scales = np.sqrt(variances / variances.sum(axis=1, keepdims=True))
        kept = np.concatenate([np.zeros((1, PROCESSES)), correlation(lead[:-1], lead[1:])])[..., None]
        fresh = np.sqrt(np.maximum(1 - kept**2, 0))
        state = np.zeros((PROCESSES, paths // 2))
        scores = np.empty((len(lead), paths // 2), np.float32)
        for step in range(len(lead)):
            state = kept[step] * state + fresh[step] * rng.standard_normal(state.shape)
            scores[step] = scales[step] @ state
        scores /= np.sqrt(np.mean(scores**2, axis=1, keepdims=True))
        return np.concatenate([scores, -scores], axis=1)


def correlation(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Of each process between two leads: (..., process)."""
    carried = np.sqrt(_variance(earlier) / _variance(later))
    carried[..., 0] = 0
    carried[..., 1:-3] *= np.exp((earlier - later)[..., None] / FADING_STEPS)
    carried[..., -2:] = 1
    return carried


def _variance(lead: np.ndarray) -> np.ndarray:
    lead = lead[..., None]
    steady = np.ones_like(lead)
    return np.concatenate([steady, -np.expm1(-2 * lead / FADING_STEPS), lead, steady, lead**2], axis=-1)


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
