"""Forecasts for files whose timestamps are irregular.

model = chronocli.train(frame, target="occupancy")
model.predict()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chronocli.errors import CheckFailed, ChronoError, ChronoNote, ChronoWarning, DataError, UsageError

if TYPE_CHECKING:
    from chronocli.api.anomalies import anomalies
    from chronocli.api.encode import encode
    from chronocli.api.evaluation import backtest, compare, score, tune
    from chronocli.api.explain import explain
    from chronocli.api.impute import impute
    from chronocli.api.report import report
    from chronocli.api.representing import pretrain, train_classifier
    from chronocli.api.training import load, refit, train
    from chronocli.forecasting.model import Model
    from chronocli.nets.encodings import ChronoVec
    from chronocli.represent.classifier import Classifier
    from chronocli.represent.embedder import Embedder

# These load on first use, so that `chrono --help` needs neither pandas nor torch.
_HOMES = {
    **dict.fromkeys(["train", "refit", "load"], "api.training"),
    **dict.fromkeys(["score", "backtest", "compare", "tune"], "api.evaluation"),
    **{name: f"api.{name}" for name in ["anomalies", "encode", "explain", "impute", "report"]},
    **dict.fromkeys(["pretrain", "train_classifier"], "api.representing"),
    "Model": "forecasting.model",
    "ChronoVec": "nets.encodings",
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
    if name not in _HOMES:
        raise AttributeError(f"module 'chronocli' has no attribute {name!r}")
    return getattr(import_module(f"chronocli.{_HOMES[name]}"), name)
