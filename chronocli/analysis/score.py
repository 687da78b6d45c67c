"""Saved forecasts beside the readings that came true."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.analysis.saved_forecasts import Saved, implied_settings, read_saved
from chronocli.errors import DataError, UsageError, note, warn
from chronocli.forecasting.model import Model
from chronocli.reading.formats.sources import Sources, read_table
from chronocli.reading.load import read_again, read_readings
from chronocli.reading.table import Table
from chronocli.scoring.baselines import baseline_forecasts, naive_errors
from chronocli.scoring.breakdown import Scored
from chronocli.scoring.metrics import Outcomes
from chronocli.series.merge import merge_readings
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import span_of
from chronocli.settings import ReadSettings


def score_forecasts(forecasts: Sources, actuals: Sources, read: ReadSettings, model: Model | None) -> Scored:
    """With a model, `actuals` is read as its data was, and its stored history feeds the baselines."""
    table = read_table(forecasts)
    if not len(table):
        raise DataError(f"{table.name} has no rows.")
    truth, schema = _read_actuals(actuals, table, read, model)
    truth = truth.take(np.isfinite(without_closures(truth).value))
    if not len(truth):
        raise DataError("ACTUALS holds no reading.")
    readings, is_actual = truth, np.ones(len(truth), dtype=bool)
    if model is not None and model.history is not None:
        readings = merge_readings(model.history, truth)
        marked = [replace(each, value=np.full(len(each), mark)) for each, mark in [(model.history, 0.0), (truth, 1.0)]]
        is_actual = merge_readings(marked[0], marked[1]).value == 1
    spacing = usual_spacing(readings)
    saved = read_saved(table, schema, readings, spacing)
    which, row = _pair_up(saved, readings.take(is_actual), spacing)
    if not len(which):
        clock = schema.clock(truth)
        raise DataError(
            f"{table.name}: there is no reading of its series at its times. "
            f"ACTUALS runs from {clock.text(truth.time.min())} to {clock.text(truth.time.max())}."
        )
    if len(which) < len(table):
        note(f"{len(table) - len(which):,} of {len(table):,} forecast rows have no reading, and are left out.")
    _warn_if_like_totals(saved, spacing)
    queries = Queries(np.flatnonzero(is_actual)[row], saved.origin[which])
    outcomes = Outcomes(
        queries.row,
        saved.time[which],
        queries.origin,
        readings.value[queries.row],
        saved.forecast[which],
        {level: bounds[which] for level, bounds in saved.intervals.items()},
        baseline_forecasts(readings, queries, schema.calendar),
        naive_errors(readings, queries),
    )
    return Scored(readings, schema, queries.row, outcomes)


def _read_actuals(
    actuals: Sources, forecast: Table, read: ReadSettings, model: Model | None
) -> tuple[Readings, Schema]:
    if model is not None:
        if read.changes():
            raise UsageError("ACTUALS is read as the model reads its data. To read it by flags, add --target.")
        return read_again(actuals, model.schema), model.schema
    read = implied_settings(forecast, read)
    readings, schema = read_readings(actuals, read, need_target=False)
    if not read.target and len(readings.columns.select_dtypes("number").columns):
        warn(f"The forecasts are scored against {schema.targets[0]}. If they are of another column, give --target.")
    return readings, schema


def _pair_up(saved: Saved, readings: Readings, spacing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Forecast rows and their readings.

    Readings come with jitter, so the nearest counts if it is within half a usual spacing. Of one run's forecasts,
    only the nearest gets it.
    """
    start, stop = readings.offsets[saved.series], readings.offsets[saved.series + 1]
    after = readings.row_after(saved.series, saved.time)
    sides = np.clip([after - 1, after], start, stop - 1)
    distances = np.abs(readings.time[sides] - saved.time)
    row, distance = np.where(distances[0] <= distances[1], *sides), distances.min(axis=0)
    near = (stop > start) & (2 * distance < spacing[saved.series]) & (readings.time[row] > saved.origin)
    pairs = pd.DataFrame({"run": saved.run, "row": row, "distance": distance})[near]
    pairs = pairs.sort_values("distance", kind="stable").drop_duplicates(["run", "row"]).sort_index()
    return pairs.index.to_numpy(), pairs["row"].to_numpy()


def _warn_if_like_totals(saved: Saved, spacing: np.ndarray) -> None:
    steps = pd.Series(saved.time).groupby(saved.run).diff().abs()
    if steps.count() and (steps / spacing[saved.series]).min() > 3 and steps.max() < 1.2 * steps.min():
        period = span_of(steps.median())
        warn(
            f"The forecasts are {period} apart, and each is scored against one reading. "
            f"If they are totals, add --target COL --combine sum --per {period}."
        )
