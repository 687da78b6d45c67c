"""The commands as Python calls. Flags are keywords."""

from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.evaluation_settings import BacktestSettings, CompareSettings, ScoreSettings, TuneSettings
from chronocli.analysis.impute.settings import ImputeSettings
from chronocli.errors import note
from chronocli.forecasting.model import Data, Model
from chronocli.forecasting.settings import PredictSettings
from chronocli.parallel.settings import ParallelSettings
from chronocli.reading.load import read_channels, read_readings
from chronocli.represent.settings import EncoderSettings
from chronocli.scoring.breakdown import Scored
from chronocli.settings import ModelSettings, ReadSettings, split_settings

if TYPE_CHECKING:  # each call imports its own job, as some bring torch or bokeh
    from chronocli.represent.classifier import Classifier
    from chronocli.represent.embedder import Embedder


def train(data: Data, target: str | list[str], **flags: Any) -> Model:
    """What `chrono train` does, short of saving: `train(frame, "load", id="site", horizon="36h")`."""
    from chronocli.forecasting.model import train_model

    read, settings = split_settings({"target": target, **flags}, ReadSettings, ModelSettings)
    return train_model(*read_readings(data, read), settings)


def refit(model: Model) -> Model:
    """A model trained on from this one's weights, on its stored history."""
    from chronocli.forecasting.model import refit_model

    return refit_model(model)


def load(path: str | PathLike[str] = "model.chrono") -> Model:
    return Model.load(path)


_SHARED = (ReadSettings, ModelSettings, ParallelSettings)


def score(forecast: Data, actuals: Data, model: Model | None = None, **flags: Any) -> pd.DataFrame:
    """The deviation report of saved forecasts. `actuals` is read as `model` reads its data, or else by the flags."""
    from chronocli.analysis.score import score_forecasts

    read, report = split_settings(flags, ReadSettings, ScoreSettings)
    scored = score_forecasts(forecast, actuals, read, model)
    scored.check(report.fail_above)
    return _report(scored, report.by)


def backtest(data: Data, target: str | list[str], *, known_from: Data = None, **flags: Any) -> pd.DataFrame:
    """A row for each forecast from each cutoff; or with `by`, the deviation report."""
    from chronocli.analysis import backtest as job

    kinds = (*_SHARED, BacktestSettings, ScoreSettings)
    read, settings, parallel, plan, report = split_settings({"target": target, **flags}, *kinds)
    scored = job.backtest(*read_readings(data, read), settings, plan, parallel, known_from=known_from, by=report.by)
    scored.check(report.fail_above)
    return _report(scored, report.by) if report.by else job.forecast_rows(scored)


def compare(data: Data, target: str | list[str], arch: Any = (), encoding: Any = (), **flags: Any) -> pd.DataFrame:
    """A row for each architecture and encoding: `compare(frame, "load", arch="mlp", encoding=["raw", "none"])`."""
    from chronocli.analysis import compare as job

    read, settings, parallel, plan = split_settings({"target": target, **flags}, *_SHARED, CompareSettings)
    plan = CompareSettings(arch, encoding, plan.seeds)
    return job.comparison_rows(job.compare(*read_readings(data, read), settings, plan, parallel))


def tune(data: Data, target: str | list[str], **flags: Any) -> dict[str, Any]:
    """The best settings found, as keywords for `train`."""
    from chronocli.analysis import tune as job

    read, settings, parallel, plan = split_settings({"target": target, **flags}, *_SHARED, TuneSettings)
    tuned = job.tune(*read_readings(data, read), settings, plan, parallel)
    note(tuned.summary)
    return read.changes() | tuned.settings.changes()


def _report(scored: Scored, by: str | None) -> pd.DataFrame:
    from chronocli.display.report import report_rows

    return report_rows(scored.report(by), by or "scored")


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


def encode(data: Data, model: Model) -> pd.DataFrame:
    """The rows with the model's time features beside them. A DataFrame keeps its index and its types."""
    from chronocli.analysis.encode import Encoded

    encoded = Encoded.by_model(data, model)
    if isinstance(data, pd.DataFrame):
        return pd.concat([data, encoded.features().set_index(data.index)], axis=1)
    return pd.concat(encoded.parts(), ignore_index=True)


def explain(model: Model, data: Data = None) -> dict[str, Any]:
    """What `chrono explain --format json` writes."""
    from chronocli.analysis.explain import summary as job

    return job.explain(model, job.readings_to_show(model, data)).document()


def impute(data: Data, target: str | list[str], *, at: Data = None, **flags: Any) -> pd.DataFrame:
    """A copy of `data` with its blank targets filled, or else a row for each of `at`."""
    from chronocli.analysis.impute import imputed

    return imputed.impute(data, at, *split_settings({"target": target, **flags}, ReadSettings, ImputeSettings)).table


def report(model: Model, data: Data = None, *, at: Data = None, known_from: Data = None, **flags: Any) -> str:
    """The HTML of the page that `chrono report` writes. Its flags are keywords, as for `predict`."""
    from chronocli.analysis.overview import overview
    from chronocli.display.page.document import page_text

    (settings,) = split_settings(flags, PredictSettings)
    return page_text(overview(model, data, settings, at, known_from))


def pretrain(data: Any, **flags: Any) -> "Embedder":
    """What `chrono pretrain` does, short of saving: `pretrain(frame, id="device").embed(frame)`."""
    from chronocli.represent.embedder import Embedder

    read, settings = split_settings(flags, ReadSettings, EncoderSettings)
    return Embedder.fit(*read_channels(data, read), settings)


def train_classifier(data: Any, label: str, *, encoder: "Embedder | None" = None, **flags: Any) -> "Classifier":
    """What `chrono classify train` does, short of saving: `train_classifier(frame, "activity").predict(other)`."""
    from chronocli.represent.classifier import fit_classifier

    read, settings = split_settings(flags, ReadSettings, EncoderSettings)
    return fit_classifier(*read_channels(data, read, label), settings, encoder)
