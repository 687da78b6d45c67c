"""How one series' errors run together across leads: a mixture of simple processes that start at its last reading.

Errors are normal scores, and leads are counted in the series' usual spacing, so they need not be whole or even.
"""

from dataclasses import dataclass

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
