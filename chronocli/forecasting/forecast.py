"""From a request to a finished forecast, and the table that `predict` writes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import UsageError, note, warn
from chronocli.forecasting.frames import are_counts, labelled_rows, rounded, with_columns
from chronocli.forecasting.joint.answer import CHANCE_DIGITS, CROSSING_LEVELS, Answer, across_levels, answer
from chronocli.forecasting.joint.traits import whole_numbered
from chronocli.forecasting.request import (
    Posed,
    Request,
    chosen_series,
    nothing_to_forecast,
    pose_queries,
    with_unread_series,
)
from chronocli.forecasting.seen import TrainingSeries
from chronocli.forecasting.warnings import ForecastWarnings, check_fresh
from chronocli.models.forecaster import Forecaster
from chronocli.series.merge import match_keys, readings_of
from chronocli.series.naming import name_series
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import zero_if_closed
from chronocli.series.spacing import NEVER, last_read

_MOST_REFRESHED = 1_000_000  # rows; more may come in batches, which must give the same forecast


def levels_for(request: Request) -> list[float]:
    """The quantile levels to write, and those that rounding and plots go by."""
    return sorted({0.1, 0.5, 0.9, *request.settings.bands().values()})


def within_bounds(values: np.ndarray, readings: Readings, rows: np.ndarray, schema: Schema) -> np.ndarray:
    """Keeps (row, level) values inside --min and --max, and at 0 while closed. A blank bound holds nothing back."""
    bounds = [(np.fmax, schema.floor, schema.settings.min), (np.fmin, schema.ceiling, schema.settings.max)]
    for keep, column, number in bounds:
        if column is not None or number is not None:
            bound = readings.columns[column].to_numpy()[rows, None] if column else float(str(number))
            values = np.where(np.isnan(values), np.nan, keep(values, bound))
    return zero_if_closed(values, readings, rows)


@dataclass(frozen=True, eq=False)
class Forecast:
    schema: Schema
    request: Request
    history: Readings
    answer: Answer
    # If the answer is of single readings, for each of its rows:
    line: np.ndarray | None = None  # the row of --at that asked for it
    known: pd.DataFrame | None = None  # the known columns that it was forecast with

    def table(self) -> pd.DataFrame:
        answer, clock = self.answer, self.schema.clock(self.history)
        table = labelled_rows(answer.keys, answer.time if answer.crossing is None else None, self.schema, clock)
        figures: dict[str, Any] = self.values() if answer.quantiles is not None else {}
        if answer.chance is not None:
            figures["chance"] = answer.chance.round(CHANCE_DIGITS)
        if answer.crossing is not None:
            for name, time in zip(CROSSING_LEVELS, answer.crossing.T, strict=True):
                figures[name] = clock.stamps(np.where(time == NEVER, answer.time, time)).where(time != NEVER)
        if self.request.settings.cutoff:
            figures["cutoff"] = clock.stamps(answer.origin)
        return with_columns(table, figures)

    def at_level(self, level: float) -> np.ndarray:
        assert self.answer.quantiles is not None
        return self.answer.quantiles[:, levels_for(self.request).index(level)]

    def values(self) -> dict[str, np.ndarray]:
        """The columns of figures, rounded."""
        levels, answer = {"forecast": 0.5, **self.request.settings.bands()}, self.answer
        assert answer.whole is not None and answer.bounds is not None
        values = np.column_stack([self.at_level(level) for level in levels.values()])
        width = self.at_level(0.9) - self.at_level(0.1)
        width = np.where(width > 0, width, np.ptp(values, axis=1))  # sparse sales are 0 up to a high quantile
        names, values = list(levels), rounded(values, width, values[:, 0], answer.whole)
        if (mean := answer.mean) is not None:  # means are added up, so even those of counts keep their digits
            names, values = [*names, "mean"], np.column_stack([values, rounded(mean, width, mean)])
        return dict(zip(names, values.T.clip(*answer.bounds.T), strict=True))


def make_forecast(
    history: Readings,
    request: Request,
    schema: Schema,
    forecaster: Forecaster,
    seen: TrainingSeries,
    dependence: Mapping[str, Any],
) -> Forecast:
    settings, joint = request.settings, request.joint
    if request.at is not None and request.chosen is None:
        history = with_unread_series(history, request.at, schema)
    chosen = chosen_series(history.keys, schema, settings.series) if request.chosen is None else request.chosen
    if settings.fail_if_older is not None:
        check_fresh(history if chosen.all() else readings_of(history, chosen), schema, settings.fail_if_older)
    answers, lines, known, plans = [], [], [], request.scenarios()
    for name, plan in plans.items():
        posed = pose_queries(history, schema, forecaster, plan, chosen)
        readings = posed.readings
        if request.fresh and request.latest is None and name == next(iter(plans)):
            forecaster = _up_to_date(forecaster, history, posed.queries, schema)
        quantiles = within_bounds(forecaster.predict(readings, posed.queries), readings, posed.queries.row, schema)
        if request.at is not None:
            kept = _answered(posed, quantiles)
            posed, quantiles = posed.take(kept), quantiles[kept]
        ForecastWarnings(schema, forecaster, seen, plan, readings, posed.queries).give(quantiles)
        answered = _at_each_level(posed, quantiles, request, schema, dependence)
        if settings.scenario in answered.keys:
            raise UsageError(f"--scenario {settings.scenario}: --sum-by names that column too. Leave it out there.")
        if settings.scenario is not None:
            answered.keys.insert(0, settings.scenario, name)
        answers.append(answered)
        lines.append(posed.line)
        known.append(readings.columns[list(schema.roles.known)].take(posed.queries.row))
    answered, line = Answer.joined(answers), np.concatenate(lines)
    if request.at is not None and not len(line) and request.latest is None:
        raise nothing_to_forecast(request.at)
    if answered.crossing is not None and (answered.crossing[:, list(CROSSING_LEVELS).index("median")] == NEVER).all():
        flag = "--horizon" if request.at is None else "--at"
        note(f"No crossing is likely within the horizon. To look further, extend it with {flag}.")
    if joint.adds_up or joint.when:
        return Forecast(schema, request, history, answered)
    order = np.argsort(line, kind="stable")
    return Forecast(schema, request, history, answered.take(order), line[order], pd.concat(known).take(order))


def _up_to_date(forecaster: Forecaster, history: Readings, queries: Queries, schema: Schema) -> Forecaster:
    """Refreshed as by `update`, if DATA has much that is new. It learns from no row after any origin."""
    start, until, _ = forecaster.learned
    origin, horizon = (
        queries.origin.min(initial=last_read(history).max()),
        forecaster.network.pipeline.scales.usual_horizon,
    )
    apart = forecaster.settings.independent and history.series_count > 1
    if apart or len(history) > _MOST_REFRESHED or origin - until < max(0.9 * horizon, (until - start) / 50):
        return forecaster
    from chronocli.models.refresh import refreshed

    return refreshed(forecaster, history.take(history.time <= origin), schema)


def _answered(posed: Posed, quantiles: np.ndarray) -> np.ndarray:
    """All rows but those of series with no history that the model cannot forecast."""
    keys, series = posed.readings.keys, posed.readings.series_of(posed.queries.row)
    unread, blank = (last_read(posed.readings) == NEVER)[series], np.isnan(quantiles[:, 0])
    for rows, fate in [(unread & ~blank, "forecast from the other series"), (unread & blank, "left out")]:
        if rows.any():
            warn(f"With no history, and so {fate}: {name_series(keys.take(np.unique(series[rows])))}.")
    return ~(unread & blank)


def _at_each_level(
    posed: Posed, quantiles: np.ndarray, request: Request, schema: Schema, dependence: Mapping[str, Any]
) -> Answer:
    readings, queries, answers = posed.readings, Queries(posed.queries.row, posed.cutoff), []
    for joint in request.joint.levels():
        answered = answer(
            readings, queries, quantiles, joint, levels=levels_for(request), dependence=dependence, schema=schema
        )
        bounds = np.tile([-np.inf, np.inf], (len(answered.time), 1))
        if joint.sum_by:
            whole = np.full(len(bounds), whole_numbered(readings).all())
        elif joint.adds_up or joint.when:
            whole = whole_numbered(readings)[match_keys(answered.keys, readings.keys)]
        else:
            whole = are_counts(readings, readings.series_of(queries.row), queries.origin)
            bounds = np.sort(within_bounds(bounds, readings, queries.row, schema))
        answers.append(replace(answered, whole=whole, bounds=bounds))
    return across_levels(answers, readings)
