"""The shape of every table of results: the user's ids and time, then the figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from chronocli.data.clock import LocalClock
from chronocli.data.schema import TARGET, Schema


def labelled_rows(keys: pd.DataFrame, time: np.ndarray | None, schema: Schema, clock: LocalClock) -> pd.DataFrame:
    """The time stands after the ids, and before `target` if there are several."""
    table = keys.reset_index(drop=True)
    if time is not None:
        several = len(schema.targets) > 1 and TARGET in table
        table.insert(table.shape[1] - several, schema.time_name, clock.stamps(time))
    table.attrs["dates_only"] = clock.dates_only
    return table


def with_columns(table: pd.DataFrame, columns: Mapping[str, object]) -> pd.DataFrame:
    """The user's own columns keep their names, and an added one of such a name ends in `_`."""
    named: dict[str, object] = {}
    for name, values in columns.items():
        while name in table or name in named:
            name += "_"
        named[name] = values
    joined = pd.concat([table, pd.DataFrame(named, index=table.index)], axis=1)
    joined.attrs = table.attrs
    return joined
