"""The queries that the network is learning from now. Fresh ones keep replacing the oldest."""

from collections.abc import Callable
from concurrent.futures import Executor

import torch
from torch import Tensor

from pretraining.examples import Arrays, joined


class Pool:
    """Holds the queries of `size` draws. While they are learned from, `makers` make the next `fresh` draws."""

    def __init__(self, make: Callable[[int], Arrays], makers: Executor, size: int, fresh: int, device: str) -> None:
        first = joined(makers.map(make, range(size)))
        self.table = {name: torch.from_numpy(array).to(device) for name, array in first.items()}
        self._make, self._makers, self._fresh, self._drawn, self._written = make, makers, fresh, size, 0
        self._coming = iter(list[Arrays]())

    def __len__(self) -> int:
        return len(self.table["futures"])

    def renew(self) -> None:
        arrived, self._coming = (
            self._coming,
            self._makers.map(self._make, range(self._drawn, self._drawn + self._fresh)),
        )
        self._drawn += self._fresh
        for part in filter(None, arrived):
            places = torch.arange(self._written, self._written + len(part["futures"])) % len(self)
            for name, array in part.items():
                self.table[name][places] = torch.from_numpy(array).to(self.table[name].device)
            self._written += len(places)

    def draw(self, count: int, generator: torch.Generator) -> dict[str, Tensor]:
        which = torch.randint(len(self), (count,), generator=generator)
        return {name: array.index_select(0, which.to(array.device)) for name, array in self.table.items()}
