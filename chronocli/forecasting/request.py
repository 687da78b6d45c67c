"""Which rows a forecast is for, and what each of them may see."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.errors import DataError, UsageError, note, warn
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.settings import PredictSettings
from chronocli.models.forecaster import Forecaster
from chronocli.reading.future_rows import FutureRows, describe_row, repeated_rows
from chronocli.reading.times import parse_when
from chronocli.schedule.future_times import even_times, usual_times
from chronocli.series.merge import Rows, insert_rows
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER, last_read
from chronocli.series.spans import parse_span

FEWEST_ROWS = 3  # of each series under the default horizon, so that Friday evening still gets Monday


@dataclass(frozen=True, eq=False)
class Request:
    """All that one `predict` asks."""

    settings: PredictSettings
    joint: JointSettings
    at: FutureRows | None = None
    known_from: FutureRows | None = None
    fresh: bool = False  # the history is a given DATA, not the stored one
    latest: int | None = None  # the last reading of all DATA, if the history is only a batch of it

    def __post_init__(self) -> None:
        if self.at is not None and self.settings.chooses_times:
            raise UsageError("--at gives the rows itself: leave out --horizon, --every, --from and --until.")

    def latest_of(self, last: np.ndarray) -> int:
        """The history's latest reading, given that of each series."""
        return int(last.max()) if self.latest is None else self.latest


def pose_queries(
    history: Readings, schema: Schema, forecaster: Forecaster, request: Request
) -> tuple[Readings, Queries]:
    """The history with the rows to forecast in it, and those rows in the order of the answer."""
    latest = request.latest_of(last_read(history))
    blanks = np.flatnonzero(history.time > latest)
    if request.at is not None:
        rows = request.at.rows(history)
        if request.joint.adds_up and len(again := repeated_rows(rows, schema)):
            raise DataError(
                f"{request.at.name} has {describe_row(rows, again[0], history, schema)} more than once, so it would "
                "count twice. Keep one row, or name the column that tells plans apart with --scenario."
            )
    elif request.fresh and len(blanks) and not request.settings.chooses_times:
        note(f"Forecasting the rows with a blank target after the last reading: {len(blanks):,} of them.")
        rows = Rows(history.series[blanks], history.time[blanks], history.clock[blanks], history.take(blanks).columns)
        history = history.take(history.time <= latest)
    else:
        rows = _scheduled(history, schema, forecaster, request.settings, latest)
    if request.known_from is not None:
        rows = request.known_from.supply(rows, history)
    readings, positions = insert_rows(history, rows, schema)
    return readings, Queries(positions, _origins(history, rows))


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


def _origins(history: Readings, rows: Rows) -> np.ndarray:
    """The series' own last reading before each row, so that neither later rows nor other series change a forecast."""
    origin = last_read(history)[rows.series]
    inside = np.flatnonzero(origin >= rows.time)
    if len(inside):
        read = replace(history, columns=history.columns[[]]).take(~np.isnan(history.value))
        series = rows.series[inside]
        before = read.row_after(series, rows.time[inside] - 1) - 1
        origin[inside] = np.where(before >= read.offsets[series], read.time[before], NEVER)
    return np.where(origin == NEVER, rows.time - 1, origin)
