"""Series and columns as messages name them."""

from collections.abc import Collection, Iterable

import pandas as pd

from chronocli.series.schema import Schema
from chronocli.text import listed

MOST_NAMED = 5


def series_name(key: Iterable[object]) -> str:
    return " / ".join(map(str, key)) or "the series"


def name_few(names: Iterable[str]) -> str:
    """The first few, and a count of the rest."""
    return listed(names, MOST_NAMED)


def name_targets(schema: Schema) -> str:
    """Too many to list are named as the user named them, such as `QTY_*`."""
    return name_few(schema.targets if len(schema.targets) <= MOST_NAMED else schema.settings.target)


def series_title(key: Collection[object], schema: Schema) -> str:
    """A lone series, or a sum of all, goes by its target."""
    return series_name(key) if len(key) else name_targets(schema)


def name_series(keys: pd.DataFrame) -> str:
    return name_few([series_name(key) for key in keys.to_numpy().tolist()])
