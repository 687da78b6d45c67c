"""The formulas of the time encodings, over the array API."""

import math
from dataclasses import dataclass, field

import numpy as np

from chronocli.models.neural.head import Array, Namespace


def chronovec(xp: Namespace, turns: Array, progress: Array, drift: Array, phase: Array) -> Array:
    """Sines, then cosines. `drift` is (1 or 2, ..., pair): the radians that each wave gains per unit of `progress`."""
    angles = math.tau * turns + phase
    return xp.concat([xp.sin(angles + drift[0] * progress), xp.cos(angles + drift[-1] * progress)], axis=-1)


def time2vec(xp: Namespace, turns: Array, progress: Array, drift: Array, phase: Array, line: Array) -> Array:
    """A straight line with slope `line[0]` and intercept `line[1]`, then sines."""
    waves = xp.sin(math.tau * turns + phase + drift[0] * progress)
    return xp.concat([line[0] * progress[..., :1] + line[1], waves], axis=-1)


def drifted(periods: Array, drift: Array, span: Array) -> Array:
    """The periods of waves that gain `drift` radians over each `span`."""
    return 1 / (1 / periods + drift / (math.tau * span))


@dataclass(frozen=True, eq=False)
class TimeEncoding:
    """Which encoding a model uses, where its waves start, the time that it learned from, and what it learned."""

    kind: str
    periods: tuple[int, ...]
    end: int
    span: int
    frequencies: int = 1  # with two, the sine and the cosine of a pair each learn their own
    learned: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.column_periods)

    @property
    def column_periods(self) -> np.ndarray:
        """The starting period of each column of the encoding; 0 for a straight line."""
        layouts = {"chronovec": 2 * self.periods, "time2vec": (0, *self.periods), "raw": (0,), "none": ()}
        return np.array(layouts[self.kind], np.int64)

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        drift = np.zeros((self.frequencies, len(self.periods)), np.float32)
        return self.learned or {"drift": drift, "phase": drift[0].copy(), "line": np.array([1, 0], np.float32)}

    def reduce(self, clock: np.ndarray) -> np.ndarray:
        """(..., period + 1): the turn of each period, then the progress through the data.

        It is done in whole microseconds, as float32 cannot hold a Unix time to the minute.
        """
        periods, elapsed = np.array(self.periods, np.int64), (clock - self.end)[..., None]
        return np.concatenate([elapsed % periods / periods, elapsed / self.span], -1, dtype=np.float32)

    def encode(self, xp: Namespace, weights: dict[str, Array], reduced: Array) -> Array:
        turns, progress = reduced[..., :-1], reduced[..., -1:]
        if self.kind == "chronovec":
            return chronovec(xp, turns, progress, weights["drift"], weights["phase"])
        if self.kind == "time2vec":
            return time2vec(xp, turns, progress, weights["drift"], weights["phase"], weights["line"])
        return progress[..., : self.width]

    def learned_periods(self) -> np.ndarray:
        """The period of each sine, as training has left it."""
        return drifted(np.array(self.periods, float), self.parameters["drift"][0], self.span)
