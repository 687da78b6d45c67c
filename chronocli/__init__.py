"""Forecasts for files whose timestamps are irregular.

model = chronocli.train(frame, target="occupancy")
model.predict()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chronocli.errors import CheckFailed, ChronoError, ChronoNote, ChronoWarning, DataError, UsageError

if TYPE_CHECKING:
    from chronocli.api import (
        anomalies,
        backtest,
        compare,
        encode,
        explain,
        impute,
        load,
        pretrain,
        refit,
        report,
        score,
        train,
        train_classifier,
        tune,
    )
    from chronocli.forecasting.model import Model
    from chronocli.models.neural.torch_encodings import ChronoVec
    from chronocli.represent.classifier import Classifier
    from chronocli.represent.embedder import Embedder

# These load on first use, so that `chrono --help` needs neither pandas nor torch. The calls are in `api`.
_HOMES = {
    "Model": "forecasting.model",
    "ChronoVec": "models.neural.torch_encodings",
    "Embedder": "represent.embedder",
    "Classifier": "represent.classifier",
}

__all__ = [
    "CheckFailed",
    "ChronoError",
    "ChronoNote",
    "ChronoVec",
    "ChronoWarning",
    "Classifier",
    "DataError",
    "Embedder",
    "Model",
    "UsageError",
    "anomalies",
    "backtest",
    "compare",
    "encode",
    "explain",
    "impute",
    "load",
    "pretrain",
    "refit",
    "report",
    "score",
    "train",
    "train_classifier",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'chronocli' has no attribute {name!r}")
    return getattr(import_module(f"chronocli.{_HOMES.get(name, 'api')}"), name)
