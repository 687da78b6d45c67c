"""What each column is to a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """Names in `Readings.columns`, by when they may be seen."""

    known: tuple[str, ...] = ()  # at any time, also ahead of the origin
    past: tuple[str, ...] = ()  # up to the origin
    constant: tuple[str, ...] = ()  # the same in every row of a series
