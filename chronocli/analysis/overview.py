"""Everything that the HTML report shows, for a bounded number of series."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from chronocli.analysis.anomalies.detect import find_anomalies
from chronocli.analysis.anomalies.findings import Findings
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.explain.summary import Explanation, explain, readings_to_show
from chronocli.errors import ChronoNote, ChronoWarning, DataError, UsageError, warn
from chronocli.forecasting.forecast import Forecast
from chronocli.forecasting.joint.answer import ALL
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.model import Data, Model
from chronocli.forecasting.request import Request, chosen_series
from chronocli.forecasting.settings import PredictSettings
from chronocli.progress import Progress
from chronocli.scoring.totals import descriptions
from chronocli.series.merge import match_keys, readings_of
from chronocli.series.naming import name_series
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET
from chronocli.series.spacing import typical_spacing

MOST_SERIES, FEWEST_SERIES = 100, 10
FORECAST_ROWS = 50_000  # a long horizon leaves room for fewer series
SUMMED_ROWS, MOST_GROUPS, MOST_LEVELS = 250_000, 20, 3  # of the totals
WATCHED_ROWS, MOST_WATCHED = 30_000, 10_000  # the readings scored for anomalies: in all, and of one series


@dataclass(frozen=True, eq=False)
class Overview:
    explanation: Explanation  # of all series
    readings: Readings  # all series
    shown: Readings  # those of the picker
    forecast: Forecast  # of the series shown
    totals: Forecast | None  # over the horizon, by level; None if there is too much to sum
    warned: list[str]  # the forecast's warnings, which whoever opens the page has not seen
    findings: Findings  # in the latest readings of the series shown


def overview(
    model: Model, data: Data, settings: PredictSettings, at: Data, known_from: Data, progress: Progress | None = None
) -> Overview:
    report = progress or (lambda share: None)
    settings = replace(settings, level=(), quantiles=())  # the page has its own bands
    request = Request.read(model.schema, settings, JointSettings(), at, known_from, fresh=data is not None)
    readings = readings_to_show(model, data)
    model = model.migrated(readings)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        shown, forecast, totals = _forecasts(model, readings, request)
    said = {str(each.message): each for each in caught if issubclass(each.category, ChronoWarning | ChronoNote)}
    for each in said.values():
        warnings.warn(each.message, stacklevel=2)
    warned = [text for text, each in said.items() if issubclass(each.category, ChronoWarning)]
    explanation = explain(model, readings, lambda share: report(0.8 * share), curves=False)
    findings = find_anomalies(
        _latest(shown), model.schema, model, AnomalySettings(), lambda share: report(0.8 + 0.2 * share)
    )
    return Overview(explanation, readings, shown, forecast, totals, warned, findings)


def _forecasts(model: Model, history: Readings, request: Request) -> tuple[Readings, Forecast, Forecast | None]:
    at = request.at
    wanted = chosen_series(history.keys, model.schema, request.settings.series)
    wanted &= np.bincount(history.series, np.isfinite(history.value), len(wanted)) > 0
    if at is not None:
        wanted &= match_keys(history.keys, at.keys) >= 0
        if len(unknown := at.unknown_keys(history.keys)):
            warn(f"With no history, and so not on the page: {name_series(unknown)}.")
    if not wanted.any():
        raise DataError("None of the series that are asked for has a reading to show.")
    spacing = max(typical_spacing(history), 1)
    each = max(int(model.forecaster.horizon.length(spacing)) // spacing, 1) * len(request.scenarios())  # rows a series
    size = np.bincount(history.series, np.abs(np.nan_to_num(history.value)), len(wanted))
    shown = wanted.copy()
    shown[
        np.argsort(np.where(wanted, -size, 1), kind="stable")[
            np.clip(FORECAST_ROWS // each, FEWEST_SERIES, MOST_SERIES) :
        ]
    ] = False
    forecast, totals = model.forecast(history, replace(request, chosen=shown)), None
    count = len(forecast.answer.time)
    if 0 < count * wanted.sum() / shown.sum() <= SUMMED_ROWS:
        joint = _levels(readings_of(history, wanted))
        with warnings.catch_warnings(), suppress(UsageError):  # it would warn again; a series may be too long to sum
            warnings.simplefilter("ignore")
            totals = model.forecast(history, replace(request, joint=joint, chosen=wanted))
    return readings_of(history, shown), forecast, totals


def _levels(readings: Readings) -> JointSettings:
    """All series, the groups of each text column that makes a few, and the series themselves if they are few."""
    count, groups = readings.series_count, descriptions(readings).select_dtypes(exclude="number")
    levels = [
        name for name, column in groups.items() if 1 < column.nunique(dropna=False) <= min(MOST_GROUPS, count - 1)
    ]
    unlike = TARGET in readings.keys and readings.keys.shape[1] > 1  # two targets of one id are two quantities
    levels = [
        *([TARGET] if unlike else [ALL]),
        *[name for name in levels if not (unlike and name == TARGET)][:MOST_LEVELS],
    ]
    if count == 1 or (groups == ALL).any(axis=None):
        return JointSettings(mean=True, total="horizon")
    return JointSettings(mean=True, total="horizon", sum_by=tuple(map(str, levels)), with_series=count <= MOST_GROUPS)


def _latest(shown: Readings) -> Readings:
    read = shown.take(np.isfinite(shown.value))
    each = min(WATCHED_ROWS // read.series_count, MOST_WATCHED)
    return read.take(np.arange(len(read)) >= read.offsets[read.series + 1] - each)
