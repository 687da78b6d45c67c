"""The random choices that made-up series are built from."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter


class Dice:
    def __init__(self, seed: int | Sequence[int]) -> None:
        self.rng = np.random.default_rng(seed)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def scale(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return float(np.exp(self.between(np.log(low), np.log(high))))

    def noise(self, count: int, heavy: bool = False) -> np.ndarray:
        noise = self.rng.standard_normal(count)
        return noise * np.exp(0.55 * self.rng.standard_normal(count) - 0.3) if heavy else noise

    def wander(self, count: int, memory: float, heavy: bool = False, smooth: bool = False) -> np.ndarray:
        """Noise of unit variance that forgets itself over `memory` steps."""
        keep = np.exp(-1 / max(memory, 0.05))
        path = lfilter([np.sqrt(1 - keep**2)], [1, -keep], self.noise(count, heavy), zi=[keep * self.rng.normal()])[0]
        if not smooth:
            return path
        keep **= 3
        return 1.15 * lfilter([1 - keep], [1, -keep], path, zi=[keep * path[0]])[0]

    def drift(self, steps: np.ndarray, memory: float) -> np.ndarray:
        """A slow `wander` at the given steps, made on a coarse grid, which is quicker."""
        stride = max(memory / 8, 1)
        coarse = self.wander(int(steps[-1] / stride) + 2, memory / stride)
        return np.interp(steps, stride * np.arange(len(coarse)), coarse)

    def echo(self, noise: np.ndarray, lag: int) -> np.ndarray:
        """`noise`, with each value carried on in part to the one `lag` steps later."""
        keep, cycles = self.between(0.3, 0.97), np.resize(noise, (len(noise) // lag + 1, lag))
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], cycles, axis=0).ravel()[: len(noise)]

    def events(self, count: int, rate: float | np.ndarray, fading: float) -> np.ndarray:
        """Sudden rises that fade over `fading` steps, or that last about as long and then stop."""
        shocks = (self.rng.random(count) < rate) * self.rng.exponential(1, count) ** self.between(1, 1.6)
        keep = np.exp(-1 / fading)
        faded = lfilter([1], [1, -keep], shocks)
        if self.chance(0.7):
            return faded
        starts = np.flatnonzero(shocks)
        ends = np.minimum(starts + 1 + self.rng.exponential(fading, len(starts)).astype(int), count)
        return np.cumsum(shocks - np.bincount(ends, shocks[starts], count + 1)[:count])
