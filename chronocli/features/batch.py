"""The arrays of some queries."""

from dataclasses import dataclass, fields

import numpy as np

from chronocli.features.context import Context
from chronocli.features.sequences import Tokens

_ARRAYS = ("question", "series", "clock", "columns", "blank")


@dataclass(frozen=True, eq=False)
class Batch:
    """Arrays with a row for each of some queries."""

    question: np.ndarray  # its position among all that were asked
    series: np.ndarray
    clock: np.ndarray
    context: Context
    columns: np.ndarray  # the other columns
    blank: np.ndarray  # the share of the known columns that is blank
    tokens: Tokens | None = None
    sequence: np.ndarray | None = None  # its position in `tokens`

    def take(self, which: np.ndarray) -> "Batch":
        context = Context(*(getattr(self.context, field.name)[which] for field in fields(Context)))
        arrays = {name: getattr(self, name)[which] for name in _ARRAYS}
        if self.tokens is None or self.sequence is None:
            return Batch(context=context, **arrays)
        used, sequence = np.unique(self.sequence[which], return_inverse=True)
        return Batch(context=context, tokens=self.tokens.take(used), sequence=sequence, **arrays)


def joined(batches: list[Batch]) -> Batch:
    def stacked(parts: list, name: str) -> np.ndarray:
        return np.concatenate([getattr(part, name) for part in parts])

    contexts, tokens = [batch.context for batch in batches], [batch.tokens for batch in batches if batch.tokens]
    context = Context(*(stacked(contexts, field.name) for field in fields(Context)))
    arrays = {name: stacked(batches, name) for name in _ARRAYS}
    if not tokens:
        return Batch(context=context, tokens=None, **arrays)
    firsts = np.cumsum([0] + [len(part.clock) for part in tokens[:-1]])
    sequence = np.concatenate([batch.sequence + first for batch, first in zip(batches, firsts, strict=True)])
    return Batch(
        context=context, tokens=Tokens(stacked(tokens, "values"), stacked(tokens, "clock")), sequence=sequence, **arrays
    )
