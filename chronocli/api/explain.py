"""`explain` as a call."""

from typing import Any

from chronocli.analysis import explain as job
from chronocli.forecasting.model import Data, Model


def explain(model: Model, data: Data = None) -> dict[str, Any]:
    """What `chrono explain --format json` writes."""
    return job.explain(model, job.readings_to_show(model, data)).document()
