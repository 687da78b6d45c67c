"""The readings that queries may see."""

import numpy as np

from chronocli.features.bounds import Bounds
from chronocli.features.sums import Sums, Timeline
from chronocli.features.wild import tame


class Store(Timeline):
    """The readings of some series, none of them blank, with wild values tamed."""

    def __init__(self, clock: np.ndarray, values: np.ndarray, guide: np.ndarray | None, offsets: np.ndarray) -> None:
        super().__init__(clock, offsets)
        self.tamed = tame(values, offsets)
        self._wild = self.tamed != values
        self.bounds = Bounds(self.tamed, offsets)
        self.zero = self.tamed[offsets[:-1]]  # sums count from here, which keeps the digits of 5e9 ± 40
        moved = self.tamed - np.repeat(self.zero, np.diff(offsets))
        steps = np.abs(np.diff(moved, prepend=0))
        steps[offsets[:-1]] = 0
        self.value, self.steps = Sums(moved, offsets), Sums(steps, offsets)
        self.guided = guide is not None
        if guide is not None:
            self.guide, self.guide_square = Sums(guide, offsets), Sums(guide**2, offsets)
            self.guide_product = Sums(guide * moved, offsets)

    def before_wild(self, series: np.ndarray, cap: np.ndarray) -> np.ndarray:
        """`cap`, moved back past wild readings. As the latest reading, a stand-in would pass for a change of level."""
        for _ in range(2):  # a third in a row is not wild
            cap = cap - (self._wild[cap - 1] & (cap - 1 > self.offsets[series]))
        return cap
