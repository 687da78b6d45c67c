"""`impute` as a call. Flags are keywords, as in `chronocli.train`."""

from typing import Any

import pandas as pd

from chronocli.analysis.impute import imputed
from chronocli.analysis.impute.settings import ImputeSettings
from chronocli.config import split_settings
from chronocli.forecasting.model import Data
from chronocli.settings import ReadSettings


def impute(data: Data, target: str | list[str], *, at: Data = None, **flags: Any) -> pd.DataFrame:
    """A copy of `data` with its blank targets filled, or else a row for each of `at`."""
    return imputed.impute(data, at, *split_settings({"target": target, **flags}, ReadSettings, ImputeSettings)).table
