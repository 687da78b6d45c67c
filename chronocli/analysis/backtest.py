"""Rolling-origin evaluation: train on the rows up to a cutoff, forecast a horizon, move on."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from chronocli.analysis.evaluation_settings import BacktestSettings
from chronocli.errors import DataError, UsageError
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.frames import are_counts, labelled_rows, rounded, with_columns
from chronocli.models.fit import fit_forecaster
from chronocli.parallel.pool import open_pool
from chronocli.parallel.settings import ParallelSettings
from chronocli.progress import Progress
from chronocli.schedule.future_times import default_horizon
from chronocli.scoring.breakdown import WHOLE, Scored
from chronocli.scoring.metrics import Predictions, outcomes_of
from chronocli.series.clock import LocalClock
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import ranges, usual_spacing
from chronocli.series.spans import Span, parse_span
from chronocli.settings import ModelSettings

USUAL_FOLDS = 5
FEWEST_TIMES = 7  # to train on


def backtest(
    readings: Readings,
    schema: Schema,
    settings: ModelSettings,
    plan: BacktestSettings,
    parallel: ParallelSettings,
    progress: Progress | None = None,
) -> Scored:
    settings = for_tasks(settings, readings, schema)
    horizon = parse_span(str(settings.horizon), "--horizon")
    cutoffs = choose_cutoffs(readings, schema, horizon, plan)
    turns = [cutoffs[start : start + plan.train_every] for start in range(0, len(cutoffs), plan.train_every)]
    with open_pool(parallel, len(turns)) as pool:
        parts = pool.map(partial(_train_and_forecast, readings, schema, settings, horizon), turns, progress)
    checked = Predictions.joined(parts).scorable(readings)
    if not len(checked):
        raise DataError("No series has readings both before a cutoff and in the horizon after it. Give more --folds.")
    return Scored(readings, schema, checked.queries.row, outcomes_of(readings, checked, schema.calendar))


def for_tasks(settings: ModelSettings, readings: Readings, schema: Schema) -> ModelSettings:
    """Settings that every task shares: one horizon, whatever part of the rows it gets, and one thread."""
    horizon = settings.horizon or str(default_horizon(readings, schema.calendar))
    return replace(settings, horizon=horizon, threads=settings.threads or 1)


def choose_cutoffs(readings: Readings, schema: Schema, horizon: Span, plan: BacktestSettings) -> list[int]:
    """Ascending. They step back from the last reading, over gaps, so that each has readings to forecast."""
    times, clock = np.unique(readings.time[np.isfinite(readings.value)]), schema.clock(readings)
    stride = horizon if plan.stride is None else parse_span(plan.stride, "--stride")
    spacing = int(np.median(usual_spacing(readings)))
    cutoffs: list[int] = []
    start = _shifted(clock, times[-1], horizon, spacing, -1)
    while len(cutoffs) < (plan.folds or USUAL_FOLDS):
        seen = int(np.searchsorted(times, start, side="right"))
        if seen < FEWEST_TIMES or (plan.folds is None and cutoffs and seen < len(times) / 2):
            break
        # The last reading, as for `predict`; unless the horizon would end inside a gap that follows it.
        reaches = _shifted(clock, times[seen - 1], horizon, spacing, 1) >= times[seen]
        cutoffs.append(int(times[seen - 1]) if reaches else start)
        start = _shifted(clock, times[seen - 1], stride, spacing, -1)
    if len(cutoffs) < (plan.folds or 1):
        raise UsageError(
            f"The data has room for {len(cutoffs)} folds with a horizon of {horizon}. "
            "Give fewer --folds, or a shorter --horizon or --stride."
        )
    return cutoffs[::-1]


def horizon_queries(readings: Readings, schema: Schema, horizon: Span, cutoff: int) -> Queries:
    """Every reading in the horizon after a cutoff. A bare count is of each series' own readings."""
    series = np.arange(readings.series_count)
    start = readings.row_after(series, np.full(len(series), cutoff))
    if horizon.unit is None:
        stop = np.minimum(start + int(horizon.amount), readings.offsets[1:])
    else:
        stop = readings.row_after(series, np.full(len(series), schema.clock(readings).add(cutoff, horizon)))
    row = ranges(start, stop - start)
    row = row[np.isfinite(readings.value[row])]
    return Queries(row, np.full(len(row), cutoff))


def forecast_rows(scored: Scored) -> pd.DataFrame:
    """A row for each forecast: the columns of `predict`, with the cutoff, the reading and the best baseline."""
    outcomes, clock = scored.outcomes, scored.schema.clock(scored.readings)
    table = labelled_rows(scored.readings.keys.take(scored.series), outcomes.time, scored.schema, clock)
    figures = {"forecast": outcomes.forecast}
    for level, bounds in outcomes.intervals.items():
        figures |= {f"lo{level}": bounds[:, 0], f"hi{level}": bounds[:, 1]}
    figures["baseline"] = outcomes.baselines[scored.report()[WHOLE]["baseline"]]
    width, counts = figures["hi80"] - figures["lo80"], are_counts(scored.readings, scored.series, outcomes.origin)
    columns = {"cutoff": clock.stamps(outcomes.origin), "actual": outcomes.truth}
    columns |= {name: rounded(values, width, outcomes.forecast, counts) for name, values in figures.items()}
    return with_columns(table, columns)


def _shifted(clock: LocalClock, time: int, span: Span, spacing: int, direction: int) -> int:
    return int(clock.add(time, Span(direction * span.amount, span.unit), spacing))


def _train_and_forecast(
    readings: Readings, schema: Schema, settings: ModelSettings, horizon: Span, cutoffs: list[int]
) -> Predictions:
    past = readings.take(readings.time <= cutoffs[0])
    forecaster = fit_forecaster(past, schema.roles, schema.calendar, settings).forecaster
    asked = [horizon_queries(readings, schema, horizon, cutoff) for cutoff in cutoffs]
    queries = Queries(np.concatenate([each.row for each in asked]), np.repeat(cutoffs, list(map(len, asked))))
    quantiles = within_bounds(forecaster.predict(readings, queries), readings, queries.row, schema)
    return Predictions(queries, quantiles)
