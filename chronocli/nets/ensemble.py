"""A model's networks as one: the prior, the members, and a reader if there is one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from chronocli.features.batch import Batch
from chronocli.features.sequences import ReaderShape
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.nets.head import Array, Namespace, output_size, quantiles
from chronocli.nets.members import run_members
from chronocli.nets.prior import run_prior
from chronocli.nets.prior_file import shipped_prior

READER = "reader."  # the start of the names of a reader's weights
_ROWS_AT_ONCE = 700  # small enough for the processor's cache


@dataclass(frozen=True, eq=False)
class Ensemble:
    time_encoding: TimeEncoding
    prior: int  # its edition, or 0 for none
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # empty for the prior alone
    shown: tuple[int, ...] = ()  # the inputs that members read; with none, they read the prior's last hidden layer
    reader: ReaderShape | None = None

    def rows(self, batch: Batch, embedded: np.ndarray) -> dict[str, np.ndarray]:
        """What `run_members` reads, with the prior's share of the work done. `embedded` is each series' embedding."""
        context = batch.context
        absent = np.isnan(context.candidates)
        rows = {
            "candidates": np.where(absent, 0, context.candidates),
            "absent": absent * np.float32(-40),
            "adjustments": context.adjustments,
            "columns": np.arcsinh(batch.columns),
            "time": self.time_encoding.reduce(batch.clock),
            "series": embedded[batch.series],
        }
        inputs = context.inputs[:, list(self.shown)]
        if self.prior:
            parts = np.array_split(context.inputs, len(absent) // _ROWS_AT_ONCE + 1)
            hidden, base = map(
                np.vstack, zip(*(run_prior(np, shipped_prior(self.prior), part) for part in parts), strict=True)
            )
            return rows | {"inputs": inputs if self.shown else hidden, "base": base}
        base = np.zeros((len(absent), output_size(absent.shape[1], context.adjustments.shape[1])), np.float32)
        return rows | {"inputs": inputs, "base": base}

    def untrained(self, rows: dict[str, np.ndarray]) -> np.ndarray:
        """The prior's own forecast: (query, level) in local units."""
        return quantiles(np, rows["base"], rows["candidates"], rows["absent"], rows["adjustments"])

    def trained(self, rows: dict[str, np.ndarray], batch: Batch) -> np.ndarray:
        """The members' mean forecast: (query, level) in local units."""
        if batch.tokens:
            import torch

            tokens = torch.from_numpy(batch.tokens.values)
            codes = torch.from_numpy(
                self.time_encoding.encode(np, self.weights, self.time_encoding.reduce(batch.tokens.clock))
            )
            with torch.no_grad():
                read = torch.cat(
                    [self._reader(*part) for part in zip(tokens.split(512), codes.split(512), strict=True)]
                )
            rows = rows | {"read": for_members(np, read.numpy()[batch.sequence], self.weights)}
        return run_members(np, self.weights, self.time_encoding, rows).mean(0)

    def new_reader(self) -> Any:
        """The reader, with its stored weights if it has any."""
        import torch

        from chronocli.nets.readers import READERS

        assert self.reader
        kind, channels, counts = self.reader
        reader = READERS[kind](channels, self.time_encoding.width, self.weights["in_bias"].size, list(counts))
        if stored := {
            name.removeprefix(READER): array for name, array in self.weights.items() if name.startswith(READER)
        }:
            reader.load_state_dict({name: torch.tensor(array) for name, array in stored.items()})
        return reader

    @cached_property
    def _reader(self) -> Any:
        return self.new_reader().eval()


def for_members(xp: Namespace, read: Array, weights: dict[str, Array]) -> Array:
    """A reader's (query, member * hidden) as (member, query, hidden)."""
    return xp.swapaxes(read.reshape(len(read), len(weights["in_bias"]), -1), 0, 1)
