"""Readings as the Arrow table that a model stores."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from chronocli.data.readings import Readings


def to_arrow(readings: Readings) -> pa.Table:
    """One table. The keys, and how many rows each has, are in its metadata."""
    arrays = {"time": readings.time, "offset": readings.clock - readings.time, "value": readings.value}
    arrays |= {
        f"column {name}": pa.array(column, from_pandas=False) if column.dtype == float else pa.array(column)
        for name, column in readings.columns.items()
    }
    layout = {"keys": readings.keys.to_dict("list"), "counts": np.diff(readings.offsets).tolist()}
    return pa.table(arrays, metadata={"readings": json.dumps(layout)})


def from_arrow(table: pa.Table) -> Readings:
    """Raises ValueError, KeyError or TypeError for a table that `to_arrow` did not make."""
    layout = json.loads(table.schema.metadata[b"readings"])
    counts = np.array(layout["counts"], np.int64)
    if counts.sum() != len(table) or (counts < 0).any():
        raise ValueError("the history's rows do not match its series")
    keys = pd.DataFrame(layout["keys"], index=pd.RangeIndex(len(counts)), dtype="str")
    time, offset, value = (table[name].to_numpy() for name in ("time", "offset", "value"))
    others = {name.removeprefix("column "): table[name].to_pandas() for name in table.column_names[3:]}
    columns = pd.DataFrame(others, index=pd.RangeIndex(len(table)), copy=False)
    return Readings(
        keys, np.append(0, np.cumsum(counts)), time, time + offset if offset.any() else time, value, columns
    )
