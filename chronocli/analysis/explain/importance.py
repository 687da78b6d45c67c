"""What each input adds: how much worse the same weights forecast held-out rows when it is taken away."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.analysis.explain.held_out import HeldOut
from chronocli.analysis.explain.periods import time_weights
from chronocli.forecasting.forecast import within_bounds
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.progress import Progress
from chronocli.scoring.quantiles import MEDIAN
from chronocli.scoring.uncertainty import margin_of_mean
from chronocli.series.readings import Readings
from chronocli.series.spacing import some_rows

SLIGHT = 0.005  # a smaller change is never called real, however steady it is
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Importance:
    """`rise` is that of the average deviation, as a share of it; `low` and `high` are its 95% confidence interval."""

    input: str
    kind: str  # known, past-only, constant or model
    verdict: str  # helps, hurts, unclear or unused
    deviation: float  # without the input
    rise: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class _StoppedClock(TimeEncoding):
    """Gives every moment the same code."""

    usual: Any

    def encode(self, xp: Any, weights: Any, reduced: Any) -> Any:
        return np.zeros((*reduced.shape[:-1], 1), np.float32) + self.usual


def input_importance(held: HeldOut, progress: Progress) -> list[Importance]:
    """Most valuable first."""
    forecaster, readings, roles = held.forecaster, held.scored.readings, held.scored.schema.roles
    earlier = some_rows(np.flatnonzero(readings.time <= held.cutoff), MOST_ROWS)
    layout = forecaster.layout
    used = {code.name for code in (*layout.known, *layout.constant, *(leader.code for leader in layout.leaders))}
    kinds = {"known": roles.known, "past-only": roles.past, "constant": roles.constant}
    columns = [(name, kind) for kind, names in kinds.items() for name in names]
    parts = list(_without_parts(forecaster, readings.clock[earlier]))

    found = []
    for name, without in parts:
        found.append(_worth(held, name, "model", _forecast(held, without, readings)))
        progress(len(found) / (len(parts) + len(columns)))
    for name, kind in columns:
        forecast = held.scored.outcomes.forecast
        if name in used:
            forecast = _forecast(held, forecaster, _with_usual_value(readings, name, earlier))
        found.append(_worth(held, name, kind, forecast))
        progress(len(found) / (len(parts) + len(columns)))
    return sorted(found, key=lambda worth: (worth.verdict == "unused", -worth.deviation))


def _without_parts(forecaster: Forecaster, clock: np.ndarray) -> Iterator[tuple[str, Forecaster]]:
    layout, ensemble, code = forecaster.layout, forecaster.ensemble, forecaster.ensemble.time_encoding
    if forecaster.settings.history and (layout.scales.calendar or layout.scales.cycle):
        # With no cycle to look back over, the series is read as one that has none, which the prior has met.
        scales = replace(layout.scales, calendar=False, cycle=0)
        yield "look-backs", replace(forecaster, layout=replace(layout, scales=scales))
    if not ensemble.weights:
        return
    if code.width:
        stopped = _StoppedClock(
            **asdict(code), usual=code.encode(np, time_weights(ensemble), code.reduce(clock)).mean(0)
        )
        yield "time code", replace(forecaster, ensemble=replace(ensemble, time_encoding=stopped))
    if forecaster.correction:
        yield "correction", replace(forecaster, correction=None)
    if ensemble.prior:
        yield "trained members", replace(forecaster, calibration=replace(forecaster.calibration, trust=0.0))


def _with_usual_value(readings: Readings, name: str, earlier: np.ndarray) -> Readings:
    """The column holds its median or its commonest category in every row."""
    column = readings.columns[name]
    seen = column.take(earlier)
    is_text = isinstance(column.dtype, pd.CategoricalDtype)
    usual = seen.value_counts(dropna=False).index[0] if is_text else seen.quantile(0.5, interpolation="lower")
    columns = readings.columns.copy(deep=False)
    columns[name] = pd.Series(usual, column.index, dtype=column.dtype)
    return replace(readings, columns=columns)


def _forecast(held: HeldOut, forecaster: Forecaster, readings: Readings) -> np.ndarray:
    queries = held.checked.queries
    quantiles = forecaster.predict(readings, queries)
    return within_bounds(quantiles, held.scored.readings, queries.row, held.scored.schema)[:, MEDIAN]


def _worth(held: HeldOut, name: str, kind: str, forecast: np.ndarray) -> Importance:
    outcomes = held.scored.outcomes
    full, without = (np.abs(each - outcomes.truth) for each in (outcomes.forecast, forecast))
    change, margin = (without - full).mean(), margin_of_mean(without - full, outcomes.time, outcomes.origin)
    if np.array_equal(full, without):
        verdict = "unused"
    elif abs(change) > margin and abs(change) > SLIGHT * full.mean():
        verdict = "helps" if change > 0 else "hurts"
    else:
        verdict = "unclear"
    shares = [
        float(each / full.mean()) if full.any() and math.isfinite(each) else None
        for each in (change, change - margin, change + margin)
    ]
    return Importance(name, kind, verdict, float(without.mean()), *shares)
