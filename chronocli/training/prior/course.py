"""Random processes over a series' rows, and over other futures that could have followed some of those rows.

One outcome says little about the spread of outcomes, so the prior learns from many for each question. Each process here
gives an array of *points*: the rows, and then those futures. Whatever is worked out point by point holds for both.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.signal import lfilter

from chronocli.training.prior.dice import Dice


@dataclass(frozen=True, eq=False)
class Course:
    dice: Dice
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

    def by(self, step: np.ndarray) -> "Course":
        """The same points on coarser steps, such as days. For a course whose steps are its rows."""
        return Course(self.dice, step, step[self.origin])

    @cached_property
    def fixed(self) -> "Course":
        """Processes that are the same in every future, as a known column is."""
        return Course(self.dice, self.step, self.origin[:0])

    def noise(self, heavy: bool = False) -> np.ndarray:
        return self.dice.noise(len(self), heavy)

    def wander(self, memory: float, heavy: bool = False, smooth: bool = False) -> np.ndarray:
        """Noise of about unit variance that forgets itself over `memory` steps. A `smooth` one has momentum."""
        keep, shocks = np.exp(-1 / max(memory, 0.05)), self._shocks(heavy)
        shocks[0] /= np.sqrt(1 - keep**2)
        if not smooth:
            return np.sqrt(1 - keep**2) * self._carried(shocks, keep)
        brief = keep ** self.dice.scale(1.5, 12)
        variance = keep**2 / (1 - keep**2) + brief**2 / (1 - brief**2) - 2 * keep * brief / (1 - keep * brief)
        return (keep * self._carried(shocks, keep) - brief * self._carried(shocks, brief)) / np.sqrt(variance)

    def swing(self, period: float, memory: float) -> np.ndarray:
        """A wave of unit variance that loses its phase over `memory` steps."""
        keep, shocks = np.exp(-1 / memory), self._shocks()
        shocks[0] /= np.sqrt(1 - keep**2)
        turned = self._carried(shocks, keep * np.exp(2j * np.pi / period))
        return np.sqrt(2 - 2 * keep**2) * turned.imag

    def walk(self, heavy: bool = False, rate: float = 1.0) -> np.ndarray:
        """A level that moves at this share of the steps, and does not return."""
        shocks = self._shocks(heavy)
        return self._carried(shocks * (self.dice.rng.random(len(shocks)) < rate) if rate < 1 else shocks, 1.0)

    def drift(self, memory: float) -> np.ndarray:
        """A slow `wander` that is the same in every future. It is made on a coarse grid, which is quicker."""
        stride = max(memory / 8, 1)
        coarse = plain_course(self.dice, int(self.steps / stride) + 2).wander(memory / stride)
        return np.interp(self.step, stride * np.arange(len(coarse)), coarse)

    def echo(self, memory: float, lag: int) -> np.ndarray:
        """A `wander` whose values carry on in part to those `lag` steps later. It is the same in every future."""
        keep, turns = self.dice.between(0.3, 0.97), self.steps // lag + 1
        cycles = plain_course(self.dice, turns * lag).wander(memory).reshape(turns, lag)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], cycles, axis=0).ravel()[self.step]

    def events(self, rate: float, fading: float) -> np.ndarray:
        """Rises that fade over `fading` steps, whether sudden or building up, or that last as long and then stop."""
        if self.dice.chance(0.25):
            return self.spells(rate, fading)
        shocks, keep = self._sizes(rate), np.exp(-1 / fading)
        faded = self._carried(shocks, keep)
        if fading < 2 or self.dice.chance(0.6):
            return faded
        brief = keep ** self.dice.scale(2, 10)
        return 1.6 * (keep * faded - brief * self._carried(shocks, brief)).clip(0)

    def spells(self, rate: float, length: float) -> np.ndarray:
        """Rises that last about `length` steps. They are the same in every future."""
        sizes = self._sizes(rate)[: self.steps]
        starts = np.flatnonzero(sizes)
        evenness = self.dice.scale(0.7, 8)
        ends = starts + 1 + self.dice.rng.gamma(evenness, length / evenness, len(starts)).astype(int)
        undone = np.bincount(ends.clip(max=self.steps), sizes[starts], self.steps + 1)[:-1]
        return np.cumsum(sizes - undone)[self.step].clip(0)

    def regimes(self, length: float, kinds: int) -> np.ndarray:
        """Which of some states holds. The first is the most usual, and one is drawn about every `length` steps."""
        rng, count = self.dice.rng, self.steps + self._spare
        spell = np.cumsum(rng.random(count) < 1 / (length + 1))
        state = (kinds * rng.random(spell[-1] + 1) ** self.dice.between(1, 2.5)).astype(int)[spell]
        start, end = self._lent
        futures = np.where(spell[start] == spell[end], state[self.origin], state[end])
        return np.concatenate([state[self.step[: self.rows]], futures])

    def _shocks(self, heavy: bool = False) -> np.ndarray:
        return self.dice.noise(self.steps + self._spare, heavy).astype(float)

    def _sizes(self, rate: float) -> np.ndarray:
        sizes = (self.dice.rng.random(self.steps + self._spare) < rate).astype(float)
        sizes[sizes > 0] = self.dice.rng.exponential(1, int(sizes.sum())) ** self.dice.between(0.5, 1.6)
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
        start = self.steps + (self.dice.rng.random(len(self.origin)) * (self._spare - self._lead)).astype(int)
        return start, start + self._lead


def plain_course(dice: Dice, rows: int) -> Course:
    """Rows with no other futures."""
    return Course(dice, np.arange(rows), np.arange(0))
