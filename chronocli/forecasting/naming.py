"""Series and columns as messages name them."""

from collections.abc import Iterable

import pandas as pd

from chronocli.data.names import listed

MOST_NAMED = 5


def series_name(key: Iterable[object]) -> str:
    return " / ".join(map(str, key)) or "the series"


def name_few(names: Iterable[str]) -> str:
    """The first few, and a count of the rest."""
    return listed(names, MOST_NAMED)


def name_series(keys: pd.DataFrame) -> str:
    return name_few([series_name(key) for key in keys.to_numpy().tolist()])
