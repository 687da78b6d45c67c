"""Which rows a forecast is for, and what each of them may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError, UsageError, note, warn
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.settings import PredictSettings
from chronocli.models.forecaster import Forecaster
from chronocli.reading.future_rows import FutureRows, describe_row, read_future_rows, repeated_rows
from chronocli.reading.infer.names import matches
from chronocli.reading.times import parse_when
from chronocli.schedule.future_times import even_times, usual_times
from chronocli.series.merge import Rows, insert_rows, readings_of, stack_columns
from chronocli.series.naming import name_few, name_series, series_title
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.series.spacing import NEVER, last_read
from chronocli.series.spans import parse_span
from chronocli.text import folded, suggestion

FEWEST_ROWS = 3  # of each series under the default horizon, so that Friday evening still gets Monday
MOST_SCENARIOS = 1000


@dataclass(frozen=True, eq=False)
class Request:
    """All that one `predict` asks."""

    settings: PredictSettings
    joint: JointSettings
    at: FutureRows | None = None
    known_from: FutureRows | None = None
    fresh: bool = False  # the history is a given DATA, not the stored one
    latest: int | None = None  # the last reading of all DATA, if the history is only a batch of it
    chosen: np.ndarray | None = None  # whether each series is wanted, in place of --series

    @classmethod
    def read(
        cls, schema: Schema, settings: PredictSettings, joint: JointSettings, at: Any, known_from: Any, *, fresh: bool
    ) -> "Request":
        if at is not None and settings.chooses_times:
            raise UsageError("--at gives the rows itself: leave out --horizon, --every, --from and --until.")
        if at is None and settings.scenario is not None:
            raise UsageError("--scenario names a column of --at: give that file too.")
        at = None if at is None else read_future_rows(at, schema, scenario=settings.scenario)
        return cls(settings, joint, at, read_known(known_from, schema, settings.issued), fresh)

    def latest_of(self, last: np.ndarray) -> int:
        """The history's latest reading, given that of each series."""
        return int(last.max()) if self.latest is None else self.latest

    def scenarios(self) -> dict[str, "Request"]:
        """A request for each plan, by its name. Without --scenario there is one."""
        if self.at is None or self.at.scenario is None:
            return {"": self}
        plans = pd.Series(self.at.scenario).groupby(self.at.scenario, sort=False).indices
        if len(plans) > MOST_SCENARIOS:
            raise UsageError(f"--scenario gives {len(plans):,} plans, past the limit of {MOST_SCENARIOS:,}.")
        return {name: replace(self, at=self.at.take(rows)) for name, rows in plans.items()}


def read_known(source: Any, schema: Schema, issued: str | None) -> FutureRows | None:
    if source is None and issued is not None:
        raise UsageError("--issued names a column of --known-from: give that file too.")
    return None if source is None else read_future_rows(source, schema, issued=issued)


def matching_series(keys: pd.DataFrame, schema: Schema, patterns: Sequence[str]) -> np.ndarray:
    """(pattern, series). A series goes by its whole name, such as `north / load`, or else by any one of its ids."""
    ids = keys.to_numpy().tolist()
    found = np.zeros((len(patterns), len(keys)), bool)
    for fits, pattern in zip(found, patterns, strict=True):
        for names in ([[series_title(key, schema)] for key in ids], ids):
            if not fits.any():
                fits[:] = [
                    any(folded(name) == folded(pattern) or matches(pattern, name) for name in key) for key in names
                ]
    return found


def chosen_series(keys: pd.DataFrame, schema: Schema, patterns: Sequence[str]) -> np.ndarray:
    """Whether --series picks each one."""
    found = matching_series(keys, schema, patterns)
    for pattern in np.array(patterns, object)[~found.any(axis=1)]:
        names = [series_title(key, schema) for key in keys.to_numpy().tolist()]
        raise UsageError(f"--series {pattern}: no such series among {name_few(names)}.{suggestion(pattern, names)}")
    return found.sum(axis=0) > 0 if patterns else np.ones(len(keys), bool)


def with_unread_series(history: Readings, at: FutureRows, schema: Schema) -> Readings:
    """With an empty series for each that --at names and the history lacks."""
    if not len(keys := at.unknown_keys(history.keys)):
        return history
    whole = keys[TARGET].isin(schema.targets) if TARGET in keys and TARGET not in schema.ids else True
    whole &= np.full(len(keys), set(schema.ids) <= set(keys))
    if not whole.all():
        warn(f"Left out of {at.name}, as they fit no series: the rows of {name_series(keys[~whole])}.")
    if len(schema.targets) > 1 and TARGET not in keys:
        keys = keys[whole].merge(pd.DataFrame({TARGET: schema.targets}), "cross")
    else:
        keys = keys[whole]
    every = pd.concat([history.keys, keys], ignore_index=True)
    return replace(history, keys=every, offsets=np.pad(history.offsets, (0, len(keys)), "edge"))


def nothing_to_forecast(at: FutureRows) -> DataError:
    return DataError(f"No row of {at.name} can be forecast. Check its ids, or give their readings as DATA.")


@dataclass(frozen=True, eq=False)
class Posed:
    """The rows to forecast, in the order of the answer."""

    readings: Readings  # the history, with those rows in it
    queries: Queries  # their origins say how far any series may be seen
    cutoff: np.ndarray  # the series' own last reading before each, from which its lead counts
    line: np.ndarray  # the row of --at that asks for each

    def take(self, which: np.ndarray) -> "Posed":
        return Posed(self.readings, self.queries.take(which), self.cutoff[which], self.line[which])


def pose_queries(
    history: Readings, schema: Schema, forecaster: Forecaster, request: Request, chosen: np.ndarray
) -> Posed:
    """`chosen` tells which series are wanted. The others stay in the history, as they may inform them."""
    last, line = last_read(history), None
    latest = request.latest_of(last)
    if request.at is not None:
        rows, source = request.at.matched(history)
        line = request.at.line[source]
        if request.joint.adds_up and len(again := repeated_rows(rows, schema)):
            raise DataError(
                f"{request.at.name} has {describe_row(rows, again[0], history, schema)} more than once, so it would "
                "count twice. Keep one row, or name the column that tells plans apart with --scenario."
            )
    elif request.fresh and not request.settings.chooses_times and len(blanks := np.flatnonzero(history.time > latest)):
        note(f"Forecasting the rows with a blank target after the last reading: {len(blanks):,} of them.")
        rows = Rows(history.series[blanks], history.time[blanks], history.clock[blanks], history.take(blanks).columns)
        history = history.take(history.time <= latest)
    else:
        rows = _scheduled(
            history if chosen.all() else readings_of(history, chosen), schema, forecaster, request.settings, latest
        )
        rows = replace(rows, series=np.flatnonzero(chosen)[rows.series])
    wanted = np.flatnonzero(chosen[rows.series])
    rows, line = rows.take(wanted), wanted if line is None else line[wanted]
    cutoff, origin = _origins(history, rows, last, latest)
    if request.known_from is not None:
        rows = _with_known(rows, request.known_from.values_for(rows, history, origin), request)
        if request.known_from.issued is not None and (request.known_from.issued > latest).any():
            note(f"Rows issued after the latest reading, {schema.clock(history).text(latest)}, are not used.")
    readings, positions = insert_rows(history, rows, schema)
    return Posed(readings, Queries(positions, cutoff if forecaster.settings.independent else origin), cutoff, line)


def _with_known(rows: Rows, supplied: pd.DataFrame, request: Request) -> Rows:
    """--known-from has the last word, except on what a plan sets."""
    count = len(rows)
    tables = [rows.columns, supplied] if request.settings.scenario else [supplied, rows.columns]
    both, first = stack_columns(tables, [count, count]), np.arange(count)
    columns = {name: column.array.take(first + count * pd.isna(column.array[:count])) for name, column in both.items()}
    return replace(rows, columns=pd.DataFrame(columns, index=pd.RangeIndex(count)))


def _scheduled(
    history: Readings, schema: Schema, forecaster: Forecaster, settings: PredictSettings, latest: int
) -> Rows:
    clock = schema.clock(history)
    horizon = forecaster.horizon if settings.horizon is None else parse_span(settings.horizon, "--horizon")
    start = None if settings.from_ is None else parse_when(settings.from_, "--from", clock, schema)
    until = None if settings.until is None else parse_when(settings.until, "--until", clock, schema, end=True)
    after = latest if start is None else start - 1
    if until is not None and until <= after:
        opening = f"the last reading, {clock.text(latest)}: add --from" if start is None else f"--from {settings.from_}"
        raise UsageError(f"--until {settings.until} is not later than {opening}.")
    if settings.every is None:
        least = 0 if settings.chooses_times or forecaster.settings.horizon else FEWEST_ROWS
        rows = usual_times(history, schema, horizon, after=after, until=until, least=least)
    else:
        every = parse_span(settings.every, "--every")
        rows = even_times(history, schema, every, horizon, after=after, until=until, start=start)
    if not len(rows):
        warn("No row falls in that stretch. Widen it with --horizon or --until, or set the spacing with --every.")
    return rows


def _origins(history: Readings, rows: Rows, last: np.ndarray, latest: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row its series' last reading before it, and the time up to which any series may be seen."""
    cutoff = last[rows.series]
    late = rows.time > cutoff
    if len(inside := np.flatnonzero(~late)):
        read = replace(history, columns=history.columns[[]]).take(~np.isnan(history.value))
        series = rows.series[inside]
        before = read.row_after(series, rows.time[inside] - 1) - 1
        cutoff[inside] = np.where(before >= read.offsets[series], read.time[before], rows.time[inside] - 1)
    origin = np.where(late, latest, cutoff)  # so a series that reports late is forecast from its neighbours
    return np.where(cutoff == NEVER, np.minimum(latest, rows.time - 1), cutoff), origin
