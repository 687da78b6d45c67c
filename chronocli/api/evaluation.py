"""`score`, `backtest`, `compare` and `tune` as calls. Flags are keywords, as in `chronocli.train`."""

from typing import Any

import pandas as pd

from chronocli.analysis.evaluation_settings import BacktestSettings, CompareSettings, ScoreSettings, TuneSettings
from chronocli.config import split_settings
from chronocli.data.load import read_readings
from chronocli.errors import note
from chronocli.forecasting.model import Data, Model
from chronocli.parallel.settings import ParallelSettings
from chronocli.scoring.breakdown import Scored
from chronocli.settings import ModelSettings, ReadSettings

_SHARED = (ReadSettings, ModelSettings, ParallelSettings)


def score(forecast: Data, actuals: Data, model: Model | None = None, **flags: Any) -> pd.DataFrame:
    """The deviation report of saved forecasts. `actuals` is read as `model` reads its data, or else by the flags."""
    from chronocli.analysis.score import score_forecasts

    read, report = split_settings(flags, ReadSettings, ScoreSettings)
    scored = score_forecasts(forecast, actuals, read, model)
    scored.check(report.fail_above)
    return _report(scored, report.by)


def backtest(data: Data, target: str | list[str], **flags: Any) -> pd.DataFrame:
    """A row for each forecast from each cutoff; or with `by`, the deviation report."""
    from chronocli.analysis import backtest as job

    kinds = (*_SHARED, BacktestSettings, ScoreSettings)
    read, settings, parallel, plan, report = split_settings({"target": target, **flags}, *kinds)
    scored = job.backtest(*read_readings(data, read), settings, plan, parallel)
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
