"""`explain`, `report` and `encode` as calls."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from chronocli.forecasting.model import Data, Model


def explain(model: Model, data: Data = None) -> dict[str, Any]:
    """What `chrono explain --format json` writes."""
    from chronocli.analysis import explain as job

    return job.explain(model, job.readings_to_show(model, data)).document()


def report(model: Model, data: Data = None, *, series: str | Sequence[str] = (), known_from: Data = None) -> str:
    """The HTML of the page that `chrono report` writes."""
    from chronocli.analysis.overview import overview
    from chronocli.display.page.document import page_text

    return page_text(overview(model, data, [series] if isinstance(series, str) else series, known_from))


def encode(data: Data, model: Model) -> pd.DataFrame:
    """The rows with the model's time features beside them. A DataFrame keeps its index and its types."""
    from chronocli.analysis.encode import Encoded

    encoded = Encoded.by_model(data, model)
    if isinstance(data, pd.DataFrame):
        return pd.concat([data, encoded.features().set_index(data.index)], axis=1)
    return pd.concat(encoded.parts(), ignore_index=True)
