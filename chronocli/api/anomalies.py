"""`anomalies` as a call. Flags are keywords, as in `chronocli.train`."""

from typing import Any

import pandas as pd

from chronocli.analysis.anomalies.detect import find_anomalies, readings_to_watch
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.config import split_settings
from chronocli.forecasting.model import Data, Model
from chronocli.settings import ReadSettings


def anomalies(
    data: Data = None, target: str | list[str] | None = None, *, model: Model | None = None, **flags: Any
) -> pd.DataFrame:
    """A score for each reading of `data`, or of the model's history. Give a `target` or a `model`."""
    read, settings = split_settings({"target": target or (), **flags}, ReadSettings, AnomalySettings)
    findings = find_anomalies(*readings_to_watch(data, read, model), model, settings)
    if settings.fail_if_any:
        findings.check_none()
    return findings.table(settings.only)
