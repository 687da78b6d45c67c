"""Forecasts for files whose timestamps are irregular.

model = chronocli.train(frame, target="occupancy")
model.predict()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chronocli.errors import CheckFailed, ChronoError, ChronoNote, ChronoWarning, DataError, UsageError

if TYPE_CHECKING:
    from chronocli.api import load, refit, train
    from chronocli.api_judging import backtest, compare, score, tune
    from chronocli.api_viewing import encode, explain, report
    from chronocli.api_watching import anomalies, impute
    from chronocli.forecasting.model import Model
    from chronocli.nets.encodings import ChronoVec
    from chronocli.represent.api import pretrain, train_classifier
    from chronocli.represent.classifier import Classifier
    from chronocli.represent.embedder import Embedder

# These load on first use, so that `chrono --help` needs neither pandas nor torch.
_HOMES = {
    "train": "api",
    "refit": "api",
    "load": "api",
    "Model": "forecasting.model",
    "ChronoVec": "nets.encodings",
    "pretrain": "represent.api",
    "train_classifier": "represent.api",
    "Embedder": "represent.embedder",
    "Classifier": "represent.classifier",
}
_HOMES |= dict.fromkeys(["score", "backtest", "compare", "tune"], "api_judging")
_HOMES |= dict.fromkeys(["anomalies", "impute"], "api_watching")
_HOMES |= dict.fromkeys(["explain", "report", "encode"], "api_viewing")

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
