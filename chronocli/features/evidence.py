"""What each kind of look at the past is asked, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields

import numpy as np

from chronocli.features.origins import Origins


@dataclass(frozen=True, eq=False)
class Asked:
    """Queries, each tied to one of some `Origins`."""

    origin: np.ndarray  # a position in the origins
    lead: np.ndarray  # time since that origin's last reading
    guide: np.ndarray  # the guide at the time asked, in local units; NaN without one


@dataclass
class Evidence:
    """Arrays of shape (query,) or (several, query). NaN means that the history does not say."""

    candidates: list[np.ndarray] = field(default_factory=list)  # simple forecasts, to be weighed against each other
    adjustments: list[np.ndarray] = field(default_factory=list)  # changes, any share of which may be added
    levels: list[np.ndarray] = field(default_factory=list)  # other values of the series
    facts: list[np.ndarray] = field(default_factory=list)  # everything else

    def parts(self) -> list[list[np.ndarray]]:
        return [getattr(self, kind.name) for kind in fields(self)]

    def for_each(self, origin: np.ndarray) -> "Evidence":
        """Evidence about origins, repeated for their queries."""
        return Evidence(*([array[..., origin] for array in part] for part in self.parts()))

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(*(mine + theirs for mine, theirs in zip(self.parts(), other.parts(), strict=True)))


def only_where(
    applies: np.ndarray, look: Callable[[Origins, Asked], Evidence], origins: Origins, asked: Asked
) -> Evidence:
    """`look` for the origins to which it applies, and NaN for the rest."""
    if applies.all():
        return look(origins, asked)
    kept = applies[asked.origin]
    renumbered = (np.cumsum(applies) - 1)[asked.origin[kept]]
    found = look(origins.take(applies), Asked(renumbered, asked.lead[kept], asked.guide[kept]))

    def among_all(array: np.ndarray) -> np.ndarray:
        whole = np.full((*array.shape[:-1], len(kept)), np.nan, np.float32)
        whole[..., kept] = array
        return whole

    return Evidence(*([among_all(array) for array in part] for part in found.parts()))
