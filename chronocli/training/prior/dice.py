"""The random choices that synthetic series are built from."""

from collections.abc import Sequence

import numpy as np


class Dice:
    def __init__(self, seed: int | Sequence[int]) -> None:
        self.rng = np.random.default_rng(seed)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return float(low * (high / low) ** self.rng.random())

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self.chance(positive) else -1

    def times(self, fewest: int, most: int) -> range:
        return range(self.rng.integers(fewest, most + 1))

    def noise(self, count: int, heavy: bool = False) -> np.ndarray:
        noise = self.rng.standard_normal(count, np.float32)
        return noise * np.exp(0.55 * self.rng.standard_normal(count, np.float32) - 0.3) if heavy else noise
