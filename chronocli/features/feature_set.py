"""What a family of features is asked, and the named arrays that it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from chronocli.features.origins import Leads, Origins

Named = dict[str, np.ndarray]
KINDS = ("candidates", "adjustments", "levels", "features")


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Arrays of shape (query,) or (several, query), in local units. NaN means that the history does not say."""

    candidates: Named = field(default_factory=dict)  # simple forecasts, to be weighed against each other
    adjustments: Named = field(default_factory=dict)  # changes, any share of which may be added
    levels: Named = field(default_factory=dict)  # other values of the series
    features: Named = field(default_factory=dict)  # everything else

    def __or__(self, other: "FeatureSet") -> "FeatureSet":
        return FeatureSet(*(getattr(self, kind) | getattr(other, kind) for kind in KINDS))

    @staticmethod
    def joined(parts: list["FeatureSet"]) -> "FeatureSet":
        """The queries of each part in turn."""
        tables = [[getattr(part, kind) for part in parts] for kind in KINDS]
        return FeatureSet(
            *({name: np.concatenate([one[name] for one in each], -1) for name in each[0]} for each in tables)
        )

    def map(self, change: Callable[[np.ndarray], np.ndarray] = np.asarray, prefix: str = "") -> "FeatureSet":
        return FeatureSet(
            *({prefix + name: change(array) for name, array in getattr(self, kind).items()} for kind in KINDS)
        )

    def under(self, name: str) -> "FeatureSet":
        return self.map(prefix=name + ".")

    def for_each(self, origin: np.ndarray) -> "FeatureSet":
        """Features of origins, repeated for their queries."""
        return self.map(lambda array: array.take(origin, -1))

    def blank(self, count: int) -> "FeatureSet":
        """The same names, with NaN for so many queries."""
        return self.map(lambda array: np.broadcast_to(np.float32(np.nan), (*array.shape[:-1], count)))

    def stacked(self, kind: str) -> np.ndarray:
        """(name, query), in the order of `names`."""
        return np.vstack(list(getattr(self, kind).values()), dtype=np.float32)

    def names(self, kind: str) -> list[str]:
        return [
            name if array.ndim == 1 else f"{name}_{row}"
            for name, array in getattr(self, kind).items()
            for row in range(1 if array.ndim == 1 else len(array))
        ]


Family = Callable[[Origins, Leads], FeatureSet]


def only_where(applies: np.ndarray, family: Family, origins: Origins, leads: Leads) -> FeatureSet:
    """`family` for the origins to which it applies, and NaN for the rest."""
    if applies.all():
        return family(origins, leads)
    kept = applies[leads.origin]
    renumbered = (np.cumsum(applies) - 1)[leads.origin[kept]]
    found = family(origins.take(applies), Leads(renumbered, leads.lead[kept], leads.fitted[kept]))
    if not kept.any():
        return found.blank(len(kept))

    def among_all(array: np.ndarray) -> np.ndarray:
        whole = np.full((*array.shape[:-1], len(kept)), np.nan, np.float32)
        whole[..., kept] = array
        return whole

    return found.map(among_all)
