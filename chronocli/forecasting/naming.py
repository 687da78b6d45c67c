"""Series and columns as messages name them."""

from collections.abc import Collection, Iterable
from itertools import islice

import pandas as pd

MOST_NAMED = 5


def series_name(key: Iterable[object]) -> str:
    return " / ".join(map(str, key)) or "the series"


def name_few(names: Collection[str]) -> str:
    """The first few, and a count of the rest."""
    rest = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(islice(names, MOST_NAMED)) + rest


def name_series(keys: pd.DataFrame) -> str:
    return name_few([series_name(key) for key in keys.to_numpy().tolist()])
