"""A file's cells, given back as they came."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.reading.cells import RUNS_IN_A_SPREADSHEET
from chronocli.reading.table import Table


def cells_as_written(source: Table) -> pd.DataFrame:
    columns = {}
    for name, column in source.columns.items():
        cells = column.cells
        if pa.types.is_string(cells.type):  # writing puts a formula's guard back
            cells = pc.replace_substring_regex(cells, f"^'({RUNS_IN_A_SPREADSHEET})", r"\1")
        # NumPy has no blank for whole numbers and flags, and would round long ones.
        has_no_blank = pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)
        columns[name] = cells.to_pandas(types_mapper=pd.ArrowDtype if has_no_blank and cells.null_count else None)
    return pd.DataFrame(columns)


def with_fills(column: pd.Series | np.ndarray, rows: np.ndarray, values: np.ndarray, comma: bool) -> np.ndarray:
    """A column of numbers, or a Series of text, with these values in these rows."""
    if isinstance(column, np.ndarray):
        filled = column.copy()
        filled[rows] = values
        return filled
    texts = pa.array(values, from_pandas=True).cast(pa.string())
    filled = column.astype("str").array.copy()
    filled[rows] = pd.array(pc.replace_substring(texts, ".", ",") if comma else texts, dtype="str")
    return filled
