"""The queries that the prior is learning from now. Fresh ones keep replacing the oldest."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor


class Pool:
    def __init__(self, families: Iterable[dict[str, np.ndarray]], generator: torch.Generator) -> None:
        parts = [each for each in families if each]
        self.table = {name: torch.from_numpy(np.concatenate([each[name] for each in parts])) for name in parts[0]}
        self._order = torch.randperm(len(self.table["futures"]), generator=generator)
        self._written = self._drawn = 0

    def renew(self, families: Iterable[dict[str, np.ndarray]]) -> None:
        for family in filter(None, families):
            places = self._places(self._written, len(family["futures"]))
            for name, array in family.items():
                self.table[name][places] = torch.from_numpy(array)
            self._written += len(places)

    def draw(self, count: int, device: str) -> dict[str, Tensor]:
        """The next queries of one shuffled round, so that each is learned from about as often."""
        which = self._order[self._places(self._drawn, count)]
        self._drawn += count
        return {name: array.index_select(0, which).to(device).float() for name, array in self.table.items()}

    def _places(self, first: int, count: int) -> Tensor:
        return torch.arange(first, first + count) % len(self._order)
