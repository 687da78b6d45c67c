"""What each input adds: how much worse the same weights forecast held-out rows when it is taken away."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.analysis.explain.held_out import HeldOut
from chronocli.forecasting.forecast import within_bounds
from chronocli.models.effects.covariates import RareValues
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.related.neighbours import Neighbours
from chronocli.models.related.siblings import Siblings
from chronocli.progress import Progress
from chronocli.scoring.quantiles import MEDIAN
from chronocli.scoring.uncertainty import margin_of_mean
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY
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


@dataclass(frozen=True, eq=False)
class _StoppedClock(TimeEncoding):
    """Gives every moment the same encoding."""

    usual: Any = None

    def encode(self, xp: Any, weights: Any, reduced: Any) -> Any:
        return np.zeros((*reduced.shape[:-1], 1), np.float32) + self.usual


def input_importance(held: HeldOut, progress: Progress) -> list[Importance]:
    """Most valuable first."""
    forecaster, readings, roles = held.forecaster, held.scored.readings, held.scored.schema.roles
    earlier = some_rows(np.flatnonzero(readings.time <= held.cutoff), MOST_ROWS)
    pipeline = forecaster.network.pipeline
    used = {code.name for code in (*pipeline.known, *pipeline.static, *(each.code for each in pipeline.indicators))}
    used |= {name for each in forecaster.effects if isinstance(each.terms, RareValues) for name in each.terms.values}
    kinds = {"known": roles.known, "past-only": roles.past, "constant": roles.constant}
    groups = [
        (name, kind, {name} & used)
        for kind, names in kinds.items()
        for name in names
        if name != HOLIDAY or name in used
    ]
    if len(together := used & set(roles.known)) > 1:  # one may stand in for another, as a promotion does for its price
        groups.append(("all known columns", "known", together))
    parts, found = list(_without_parts(forecaster, readings.clock[earlier])), []
    for name, without in parts:
        found.append(_importance(held, name, "model", _forecast(held, without, readings)))
        progress(len(found) / (len(parts) + len(groups)))
    for name, kind, columns in groups:
        forecast, usual = held.scored.outcomes.forecast, readings
        for column in columns:
            usual = _with_usual_value(usual, column, earlier)
        found.append(_importance(held, name, kind, _forecast(held, forecaster, usual) if columns else forecast))
        progress(len(found) / (len(parts) + len(groups)))
    return sorted(found, key=lambda each: (each.verdict == "unused", -each.deviation))


def _without_parts(forecaster: Forecaster, clock: np.ndarray) -> Iterator[tuple[str, Forecaster]]:
    network, encoding, scales = forecaster.network, forecaster.time_encoding, forecaster.network.pipeline.scales
    if forecaster.settings.history and (scales.calendar or scales.cycle):
        # With no cycle to look back over, the series is read as one that has none, which the network has met.
        pipeline = replace(network.pipeline, scales=replace(scales, calendar=False, cycle=0))
        yield "seasonal lags", replace(forecaster, network=replace(network, pipeline=pipeline))
    if len(others := tuple(each for each in forecaster.effects if each.name != "calendar")) < len(forecaster.effects):
        yield "calendar effects", replace(forecaster, effects=others)
    for name in dict.fromkeys(
        stage.name for stage, weight in forecaster.stages if weight and not isinstance(stage, Siblings | Neighbours)
    ):
        yield name, replace(forecaster, stages=tuple(each for each in forecaster.stages if each[0].name != name))
    if network.adapters and encoding.width:
        usual = encoding.encode(np, encoding.parameters, encoding.reduce(clock)).mean(0)
        stopped = _StoppedClock(**vars(encoding), usual=usual)
        yield "time encoding", replace(forecaster, network=replace(network, time_encoding=stopped))
    if network.adapters and network.pretrained:
        yield "adapters", replace(forecaster, network=replace(network, adapters=None))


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


def _importance(held: HeldOut, name: str, kind: str, forecast: np.ndarray) -> Importance:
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
