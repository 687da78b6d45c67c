"""Random processes over a series' rows, and over other futures that could have followed some of those rows.

One outcome says little about the spread of outcomes, so the network learns from many for each query. Each process
gives an array of *points*: the rows, and then those futures. Whatever is worked out point by point holds for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.signal import lfilter


class Random:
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


@dataclass(frozen=True, eq=False)
class Process:
    random: Random
    step: np.ndarray  # of each point
    origin: np.ndarray  # for each future, the last step that it shares with the rows

    def __len__(self) -> int:
        return len(self.step)

    @property
    def rows(self) -> int:
        return len(self.step) - len(self.origin)

    @cached_property
    def steps(self) -> int:
        return int(self.step.max()) + 1

    def by(self, step: np.ndarray) -> "Process":
        """The same points on coarser steps, such as days. For a process whose steps are its rows."""
        return Process(self.random, step, step[self.origin])

    @cached_property
    def fixed(self) -> "Process":
        """Processes that are the same in every future, as a known column is."""
        return Process(self.random, self.step, self.origin[:0])

    def noise(self, heavy: bool = False) -> np.ndarray:
        return self.random.noise(len(self), heavy)

    def ar1(self, memory: float, heavy: bool = False, smooth: bool = False) -> np.ndarray:
        """Noise of about unit variance that forgets itself over `memory` steps. A `smooth` one has momentum."""
        keep, shocks = np.exp(-1 / max(memory, 0.05)), self._shocks(heavy)
        shocks[0] /= np.sqrt(1 - keep**2)
        if not smooth:
            return np.sqrt(1 - keep**2) * self._carried(shocks, keep)
        brief = keep ** self.random.scale(1.5, 12)
        variance = keep**2 / (1 - keep**2) + brief**2 / (1 - brief**2) - 2 * keep * brief / (1 - keep * brief)
        return (keep * self._carried(shocks, keep) - brief * self._carried(shocks, brief)) / np.sqrt(variance)

    def stochastic_cycle(self, period: float, memory: float) -> np.ndarray:
        """A wave of unit variance that loses its phase over `memory` steps."""
        keep, shocks = np.exp(-1 / memory), self._shocks()
        shocks[0] /= np.sqrt(1 - keep**2)
        turned = self._carried(shocks, keep * np.exp(2j * np.pi / period))
        return np.sqrt(2 - 2 * keep**2) * turned.imag

    def walk(self, heavy: bool = False, rate: float = 1.0) -> np.ndarray:
        """A level that moves at this share of the steps, and does not return."""
        shocks = self._shocks(heavy)
        return self._carried(shocks * (self.random.rng.random(len(shocks)) < rate) if rate < 1 else shocks, 1.0)

    def drift(self, memory: float) -> np.ndarray:
        """A slow `ar1` that is the same in every future. It is made on a coarse grid, which is quicker."""
        stride = max(memory / 8, 1)
        coarse = plain_process(self.random, int(self.steps / stride) + 2).ar1(memory / stride)
        return np.interp(self.step, stride * np.arange(len(coarse)), coarse)

    def seasonal_ar(self, memory: float, lag: int) -> np.ndarray:
        """A `ar1` whose values carry on in part to those `lag` steps later. It is the same in every future."""
        keep, turns = self.random.between(0.3, 0.97), self.steps // lag + 1
        cycles = plain_process(self.random, turns * lag).ar1(memory).reshape(turns, lag)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], cycles, axis=0).ravel()[self.step]

    def events(self, rate: float, fading: float) -> np.ndarray:
        """Rises that fade over `fading` steps, whether sudden or building up, or that last as long and then stop."""
        if self.random.chance(0.25):
            return self.spells(rate, fading)
        shocks, keep = self._sizes(rate), np.exp(-1 / fading)
        faded = self._carried(shocks, keep)
        if fading < 2 or self.random.chance(0.6):
            return faded
        brief = keep ** self.random.scale(2, 10)
        return 1.6 * (keep * faded - brief * self._carried(shocks, brief)).clip(0)

    def spells(self, rate: float, length: float) -> np.ndarray:
        """Rises that last about `length` steps. They are the same in every future."""
        sizes = self._sizes(rate)[: self.steps]
        starts = np.flatnonzero(sizes)
        evenness = self.random.scale(0.7, 8)
        ends = starts + 1 + self.random.rng.gamma(evenness, length / evenness, len(starts)).astype(int)
        undone = np.bincount(ends.clip(max=self.steps), sizes[starts], self.steps + 1)[:-1]
        return np.cumsum(sizes - undone)[self.step].clip(0)

    def regimes(self, length: float, kinds: int) -> np.ndarray:
        """Which of some states holds. The first is the most usual, and one is drawn about every `length` steps."""
        rng, count = self.random.rng, self.steps + self._spare
        spell = np.cumsum(rng.random(count) < 1 / (length + 1))
        state = (kinds * rng.random(spell[-1] + 1) ** self.random.between(1, 2.5)).astype(int)[spell]
        start, end = self._lent
        futures = np.where(spell[start] == spell[end], state[self.origin], state[end])
        return np.concatenate([state[self.step[: self.rows]], futures])

    def _shocks(self, heavy: bool = False) -> np.ndarray:
        return self.random.noise(self.steps + self._spare, heavy).astype(float)

    def _sizes(self, rate: float) -> np.ndarray:
        sizes = (self.random.rng.random(self.steps + self._spare) < rate).astype(float)
        sizes[sizes > 0] = self.random.rng.exponential(1, int(sizes.sum())) ** self.random.between(0.5, 1.6)
        return sizes

    def _carried(self, shocks: np.ndarray, keep: complex) -> np.ndarray:
        """The sum of the shocks, each shrunk by `keep` a step. A future has its origin's sum, and shocks of its own."""
        path, (start, end) = lfilter([1], [1, -keep], shocks), self._lent
        remains = (keep ** np.arange(self._lead.max(initial=0) + 1))[self._lead]
        return np.concatenate([path[self.step[: self.rows]], path[end] + remains * (path[self.origin] - path[start])])

    @cached_property
    def _lead(self) -> np.ndarray:
        return self.step[self.rows :] - self.origin

    @cached_property
    def _spare(self) -> int:
        """Steps past the last row. Futures take their shocks from these, which no history holds."""
        return 8 * int(self._lead.max()) + 200 if len(self.origin) else 0

    @cached_property
    def _lent(self) -> tuple[np.ndarray, np.ndarray]:
        start = self.steps + (self.random.rng.random(len(self.origin)) * (self._spare - self._lead)).astype(int)
        return start, start + self._lead


def plain_process(random: Random, rows: int) -> Process:
    """Rows with no other futures."""
    return Process(random, np.arange(rows), np.arange(0))
