"""`anomalies` and `impute` as calls. Flags are keywords, as in `chronocli.train`."""

from typing import Any

import pandas as pd

from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.impute.settings import ImputeSettings
from chronocli.config import split_settings
from chronocli.forecasting.model import Data, Model
from chronocli.settings import ReadSettings


def anomalies(
    data: Data = None, target: str | list[str] | None = None, *, model: Model | None = None, **flags: Any
) -> pd.DataFrame:
    """A score for each reading of `data`, or of the model's history. Give a `target` or a `model`."""
    from chronocli.analysis.anomalies.detect import find_anomalies, readings_to_watch

    read, settings = split_settings({"target": target or (), **flags}, ReadSettings, AnomalySettings)
    findings = find_anomalies(*readings_to_watch(data, read, model), model, settings)
    if settings.fail_if_any:
        findings.check_none()
    return findings.table(settings.only)


def impute(data: Data, target: str | list[str], *, at: Data = None, **flags: Any) -> pd.DataFrame:
    """A copy of `data` with its blank targets filled, or else a row for each of `at`."""
    from chronocli.analysis.impute import imputed

    return imputed.impute(data, at, *split_settings({"target": target, **flags}, ReadSettings, ImputeSettings)).table
