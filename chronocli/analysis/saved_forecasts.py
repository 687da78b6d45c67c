"""Reading back what `predict` or `backtest` wrote."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pandas as pd

from chronocli.errors import DataError
from chronocli.reading.dates import NO_TIME
from chronocli.reading.future_rows import other_times
from chronocli.reading.infer.time import find_time
from chronocli.reading.marks import has_decimal_comma
from chronocli.reading.sheet import Sheet
from chronocli.reading.table import Table
from chronocli.series.merge import match_keys
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.settings import ReadSettings

FIGURE = re.compile(r"(forecast|cutoff|actual|(lo|hi|q)[0-9.]+)_?")


@dataclass(frozen=True, eq=False)
class Saved:
    """The rows that have a time and a forecast, of series that the readings have."""

    series: np.ndarray
    time: np.ndarray
    origin: np.ndarray
    run: np.ndarray  # the same for the rows of one series from one run of `predict`
    forecast: np.ndarray
    intervals: dict[str, np.ndarray]


def implied_settings(table: Table, read: ReadSettings) -> ReadSettings:
    """`read`, with the ids and targets that a forecast names, where no flag does."""
    labels = list(takewhile(lambda name: not FIGURE.fullmatch(name), table.columns))
    if len(labels) == len(table.columns):
        raise _no_forecast(table)
    times = [found for name in read.time if (found := table.find(name))] or find_time(
        table, labels, False, True
    ).columns
    ids = tuple(name for name in labels if name not in (*times, TARGET))
    targets = tuple(table[TARGET].labels.categories) if TARGET in labels else ()
    return replace(read, id=read.id or ids, target=read.target or targets)


def read_saved(table: Table, schema: Schema, readings: Readings, spacing: np.ndarray) -> Saved:
    """Without a cutoff column, a file's forecast is taken to start one usual `spacing` before its first row."""
    middle = _find(table, "forecast") or table.find("q50")
    if middle is None:
        raise _no_forecast(table)
    settings, comma = replace(schema.settings, missing=()), has_decimal_comma(table, [middle], False)
    sheet = Sheet(table, replace(schema, settings=settings, decimal_comma=comma))
    key, keys = sheet.series(schema.key_names)
    series, time, forecast = match_keys(keys, readings.keys)[key], sheet.times[0], sheet.numbers(middle)
    rows = np.flatnonzero((series >= 0) & (time != NO_TIME) & np.isfinite(forecast))
    series, time = series[rows], time[rows]

    file = np.repeat(np.arange(len(table.parts)), [part.rows for part in table.parts])[rows]
    stated = other_times(sheet, name)[rows] if (name := _find(table, "cutoff")) else np.full(len(rows), NO_TIME)
    runs = pd.Series(time).groupby([file, series, stated])
    origin = np.where(stated == NO_TIME, runs.transform("min").to_numpy() - spacing[series], stated)
    bounds = {level: np.column_stack([sheet.numbers(end)[rows] for end in ends]) for level, ends in _intervals(table)}
    intervals = {level: pair for level, pair in bounds.items() if np.isfinite(pair).all()}
    return Saved(series, time, origin, runs.ngroup().to_numpy(), forecast[rows], intervals)


def _find(table: Table, name: str) -> str | None:
    """A figure's column, which has a trailing underscore if one of the user's own has its name."""
    return table.find(f"{name}_") or table.find(name)


def _intervals(table: Table) -> list[tuple[str, tuple[str, str]]]:
    """Each interval's level and columns: lo80 with hi80, or q10 with q90."""
    found = []
    for name in table.columns:
        if match := re.fullmatch(r"(lo|q)([0-9]+(?:\.[0-9]+)?)", name):
            number = float(match[2])
            level, high = (number, f"hi{match[2]}") if match[1] == "lo" else (100 - 2 * number, f"q{100 - number:g}")
            if level > 0 and high in table.columns:
                found.append((level, (name, high)))
    return [(f"{level:g}", ends) for level, ends in sorted(found)]


def _no_forecast(table: Table) -> DataError:
    return DataError(
        f"{table.name} has no forecast column, nor q50. Give what `chrono predict` wrote, then the readings."
    )
