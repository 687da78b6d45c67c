"""`encode` as a call."""

import pandas as pd

from chronocli.analysis.encode import Encoded
from chronocli.forecasting.model import Data, Model


def encode(data: Data, model: Model) -> pd.DataFrame:
    """The rows with the model's time features beside them. A DataFrame keeps its index and its types."""
    encoded = Encoded.by_model(data, model)
    if isinstance(data, pd.DataFrame):
        return pd.concat([data, encoded.features().set_index(data.index)], axis=1)
    return pd.concat(encoded.parts(), ignore_index=True)
