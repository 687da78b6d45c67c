"""Rolling-origin evaluation: train on the rows up to a cutoff, forecast a horizon, move on."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from chronocli.analysis.evaluation_settings import BacktestSettings
from chronocli.errors import DataError, UsageError, note, warn
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.frames import are_counts, labelled_rows, rounded, with_columns
from chronocli.forecasting.request import read_known
from chronocli.models.fit import fit_forecaster
from chronocli.parallel.pool import open_pool
from chronocli.parallel.settings import ParallelSettings
from chronocli.progress import Progress
from chronocli.reading.formats.sources import Sources
from chronocli.reading.future_rows import FutureRows
from chronocli.schedule.future_times import default_horizon
from chronocli.scoring.breakdown import WHOLE, Scored, grouping_column
from chronocli.scoring.metrics import Predictions, outcomes_of, total_figures
from chronocli.series.clock import LocalClock
from chronocli.series.merge import Rows, stack_columns
from chronocli.series.naming import name_few
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import HOLIDAY, Schema
from chronocli.series.side_tables import without_closures
from chronocli.series.spacing import ranges, usual_spacing
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND, Span, parse_span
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
    *,
    known_from: Sources | None = None,
    by: str | None = None,
) -> Scored:
    grouping_column(by, readings, schema)  # a wrong name is refused before the long work
    known = read_known(known_from, schema, plan.issued)
    if known is not None and not known.columns.columns.isin(schema.roles.known).any():
        raise UsageError(f"--known-from: {known.name} holds no known column. Name them with --known.")
    readings = without_closures(readings)  # they show no demand, so they judge no forecast
    settings = for_tasks(settings, readings, schema)
    horizon = parse_span(str(settings.horizon), "--horizon")
    cutoffs = choose_cutoffs(readings, schema, horizon, plan)
    turns = [cutoffs[start : start + plan.train_every] for start in range(0, len(cutoffs), plan.train_every)]
    with open_pool(parallel, len(turns)) as pool:
        parts = pool.map(partial(_train_and_forecast, readings, schema, settings, horizon, known), turns, progress)
    checked = Predictions.joined(parts).scorable(readings)
    if not len(checked):
        raise DataError("No series has readings both before a cutoff and in the horizon after it. Give more --folds.")
    if true := [
        name for name in schema.roles.known if name != HOLIDAY and (known is None or name not in known.columns)
    ]:
        note(
            f"Scored with the true values of {name_few(true)}; forecasts of them, given by --known-from, will do worse."
        )
    outcomes = outcomes_of(readings, checked, schema.calendar)
    return Scored(readings, schema, checked.queries.row, outcomes, total_figures(readings, checked, outcomes))


def for_tasks(settings: ModelSettings, readings: Readings, schema: Schema) -> ModelSettings:
    """Settings that every task shares: one horizon, whatever part of the rows it gets, and one thread."""
    horizon = settings.horizon or str(default_horizon(readings, schema.calendar))
    return replace(settings, horizon=horizon, threads=settings.threads or 1)


def choose_cutoffs(readings: Readings, schema: Schema, horizon: Span, plan: BacktestSettings) -> list[int]:
    """Ascending. They step back from the last reading, over gaps, so that each has readings to forecast."""
    read = np.flatnonzero(np.isfinite(readings.value))
    (times, first), clock = np.unique(readings.time[read], return_index=True), schema.clock(readings)
    stride = horizon if plan.stride is None else parse_span(plan.stride, "--stride")
    spacing = int(np.median(usual_spacing(readings)))
    gate = None if plan.cutoff_at is None else _time_of_day(plan.cutoff_at, schema)
    if gate is not None and plan.stride is None:
        stride = Span(max(int(stride.length(spacing) // DAY), 1), "d")
    cutoffs: list[int] = []
    start = _shifted(clock, times[-1], horizon, spacing, -1)
    while len(cutoffs) < (plan.folds or USUAL_FOLDS):
        if gate is not None:
            near = read[first[max(int(np.searchsorted(times, start, side="right")) - 1, 0)]]
            local = replace(clock, offset=int(readings.clock[near] - readings.time[near]))  # as it was in that season
            start = int(local.instant((local.local(start) - gate) // DAY * DAY + gate))
        seen = int(np.searchsorted(times, start, side="right"))
        if seen < FEWEST_TIMES or (plan.folds is None and cutoffs and seen < len(times) / 2):
            break
        if gate is None:
            # The last reading, as for `predict`; unless the horizon would end inside a gap that follows it.
            reaches = _shifted(clock, times[seen - 1], horizon, spacing, 1) >= times[seen]
            cutoffs.append(int(times[seen - 1]) if reaches else start)
            start = _shifted(clock, times[seen - 1], stride, spacing, -1)
        elif _shifted(clock, start, horizon, spacing, 1) >= times[seen]:
            cutoffs.append(start)
            start = min(_shifted(clock, start, stride, spacing, -1) + HOUR, start - 2 * HOUR)  # the clocks may change
        else:
            start = min(int(times[seen - 1]), start - 2 * HOUR)
    if len(cutoffs) < (plan.folds or 1):
        raise UsageError(
            f"The data has room for {len(cutoffs)} folds with a horizon of {horizon}. "
            "Give fewer --folds, or a shorter --horizon or --stride."
        )
    return cutoffs[::-1]


def _time_of_day(text: str, schema: Schema) -> int:
    if not schema.calendar or schema.time.dates_only:
        raise UsageError("--cutoff-at needs readings that have a time of day.")
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", text.strip())):
        raise UsageError(f"--cutoff-at {text!r:.40} is no time of day: write one such as 10:00.")
    return sum(int(part) * unit for part, unit in zip(match.groups("0"), (HOUR, MINUTE, SECOND), strict=True))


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
    readings: Readings,
    schema: Schema,
    settings: ModelSettings,
    horizon: Span,
    known: FutureRows | None,
    cutoffs: list[int],
) -> Predictions:
    past = readings.take(readings.time <= cutoffs[0])
    forecaster = fit_forecaster(past, schema, settings).forecaster
    asked = [horizon_queries(readings, schema, horizon, cutoff) for cutoff in cutoffs]
    queries = Queries(np.concatenate([each.row for each in asked]), np.repeat(cutoffs, list(map(len, asked))))
    if known is None or not len(queries):
        quantiles = forecaster.predict(readings, queries)
    else:
        quantiles = np.concatenate(
            [forecaster.predict(_as_issued(readings, known, each), each) for each in asked if len(each)]
        )
    return Predictions(queries, within_bounds(quantiles, readings, queries.row, schema))


def _as_issued(readings: Readings, known: FutureRows, queries: Queries) -> Readings:
    """After the queries' cutoff, the known columns of the file hold only what it said by then."""
    cutoff, names = queries.origin[0], [name for name in known.columns if name in known.schema.roles.known]
    later = np.flatnonzero(readings.time > cutoff)
    rows = Rows(readings.series[later], readings.time[later], readings.clock[later])
    issued = known.values_for(rows, readings, np.full(len(rows), cutoff))[names]
    if blank := name_few(issued.columns[issued.take(np.searchsorted(later, queries.row)).isna().any()]):
        warn(f"At some cutoffs, {known.name} lacks coming values of {blank}. Those rows are forecast without them.")
    source = np.arange(len(readings))
    source[later] = len(readings) + np.arange(len(later))
    both = stack_columns([readings.columns[names], issued], [len(readings), len(later)])
    return replace(readings, columns=readings.columns.assign(**both.take(source).reset_index(drop=True)))
