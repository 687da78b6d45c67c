"""Everything that the HTML report shows, for a bounded number of series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chronocli.analysis.anomalies.detect import find_anomalies
from chronocli.analysis.anomalies.findings import Findings
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.explain.summary import Explanation, explain, readings_to_show
from chronocli.errors import UsageError
from chronocli.forecasting.forecast import Forecast
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.model import Data, Model
from chronocli.forecasting.request import Request
from chronocli.forecasting.settings import PredictSettings
from chronocli.progress import Progress
from chronocli.reading.infer.names import matches
from chronocli.series.merge import readings_of
from chronocli.series.naming import name_few, series_title
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import last_read, typical_spacing
from chronocli.text import folded, suggestion

MOST_SERIES, FEWEST_SERIES = 100, 10
FORECAST_ROWS = 50_000  # a long horizon leaves room for fewer series
WATCHED_ROWS, MOST_WATCHED = 30_000, 10_000  # the readings scored for anomalies: in all, and of one series


@dataclass(frozen=True, eq=False)
class Overview:
    explanation: Explanation  # of all series
    readings: Readings  # all series
    shown: Readings  # those of the picker
    forecast: Forecast  # of the series shown
    findings: Findings  # in their latest readings


def overview(
    model: Model,
    data: Data,
    patterns: Sequence[str],
    known_from: Data,
    progress: Progress | None = None,
) -> Overview:
    report = progress or (lambda share: None)
    readings = readings_to_show(model, data)
    shown = readings_of(readings, _series_to_show(model, readings, patterns))
    request = Request.read(model.schema, PredictSettings(), JointSettings(), None, known_from, fresh=data is not None)
    forecast = model.forecast(shown, replace(request, latest=int(last_read(readings).max())))
    explanation = explain(model, readings, lambda share: report(0.5 * share))
    findings = find_anomalies(
        _latest(shown), model.schema, model, AnomalySettings(), lambda share: report(0.5 + 0.5 * share)
    )
    return Overview(explanation, readings, shown, forecast, findings)


def series_names(readings: Readings, schema: Schema) -> list[str]:
    return [series_title(key, schema) for key in readings.keys.to_numpy().tolist()]


def _latest(shown: Readings) -> Readings:
    read = shown.take(np.isfinite(shown.value))
    each = min(WATCHED_ROWS // read.series_count, MOST_WATCHED)
    return read.take(np.arange(len(read)) >= read.offsets[read.series + 1] - each)


def _series_to_show(model: Model, readings: Readings, patterns: Sequence[str]) -> np.ndarray:
    """Of those that match and have a reading, the ones with the largest sum of absolute readings."""
    read = np.isfinite(readings.value)
    series = np.flatnonzero(np.bincount(readings.series, read))
    if patterns:
        names, wanted = np.array(series_names(readings, model.schema), object)[series], []
        for pattern in patterns:
            wanted.append([folded(name) == folded(pattern) or matches(pattern, name) for name in names])
            if not any(wanted[-1]):
                hint = suggestion(pattern, names)
                raise UsageError(f"--series {pattern}: no such series among {name_few(names)}.{hint}")
        series = series[np.any(wanted, 0)]
    spacing = max(typical_spacing(readings), 1)
    room = FORECAST_ROWS * spacing // int(model.forecaster.horizon.length(spacing))
    size = np.bincount(readings.series, np.where(read, np.abs(readings.value), 0))[series]
    return np.sort(series[np.argsort(-size, kind="stable")[: np.clip(room, FEWEST_SERIES, MOST_SERIES)]])
