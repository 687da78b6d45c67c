"""What a user should know before trusting a forecast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chronocli.errors import CheckFailed, note, warn
from chronocli.forecasting.request import Request
from chronocli.forecasting.seen import TrainingSeries, read_spans
from chronocli.models.forecaster import Forecaster
from chronocli.schedule.future_times import usual_times
from chronocli.series.merge import readings_of
from chronocli.series.naming import MOST_NAMED, name_few, name_series, name_targets
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import HOLIDAY, Schema
from chronocli.series.spacing import NEVER, last_read, usual_spacing
from chronocli.series.spans import Span, describe_length, parse_span
from chronocli.text import counted, suggestion

FAR = 2  # horizons
MISSED_READINGS = 3  # a stale series has missed at least so many,
SILENT_STEPS = 12  # and has been silent for so many of its steps, or for half the horizon
SHORT = 0.5  # of the history that the seasonal lags had in training


@dataclass(frozen=True, eq=False)
class ForecastWarnings:
    schema: Schema
    forecaster: Forecaster
    seen: TrainingSeries
    request: Request
    readings: Readings
    queries: Queries

    def give(self, quantiles: np.ndarray) -> None:
        self._unused_columns()
        if not len(self.queries):
            return
        self._blank_known_values()
        self._times_inside()
        self._far_times()
        self._stale_series()
        self._new_series()
        if self.request.fresh and self.forecaster.settings.history:
            self._short_data()
        if (unanswered := np.isnan(quantiles[:, 0])).any():
            names = name_series(self.readings.keys.take(np.unique(self._series[unanswered])))
            warn(f"{_rows(unanswered)} left blank, with no earlier reading to go by: {names}.")

    @cached_property
    def _series(self) -> np.ndarray:
        return self.readings.series[self.queries.row]

    @cached_property
    def _time(self) -> np.ndarray:
        return self.readings.time[self.queries.row]

    @cached_property
    def _last(self) -> np.ndarray:
        return last_read(self.readings)

    @cached_property
    def _spacing(self) -> np.ndarray:
        return usual_spacing(self.readings)

    @cached_property
    def _asked(self) -> np.ndarray:
        """Which series have both a query and a reading."""
        return (np.bincount(self._series, minlength=len(self._last)) > 0) & (self._last != NEVER)

    @cached_property
    def _in_training(self) -> np.ndarray:
        return self.seen.find(self.readings)

    def _length(self, length: float) -> str:
        return describe_length(length, self.schema.calendar)

    def _unused_columns(self) -> None:
        for flag, asked in (("--at", self.request.at), ("--known-from", self.request.known_from)):
            if asked is not None and asked.unused:
                names, wanted = name_few(asked.unused), (*self.schema.ids, *self.schema.roles.known)
                absent = [name for name in wanted if name not in (*asked.keys, *asked.columns, HOLIDAY)]
                hints = (suggestion(name, absent) for name in asked.unused[:MOST_NAMED])
                hint = next(filter(None, hints), " To use one, train with --known.")
                warn(f"The model does not use these columns of {flag}: {names}.{hint}")

    def _blank_known_values(self) -> None:
        blank = self.readings.columns[list(self.schema.roles.known)].take(self.queries.row).isna()
        if names := name_few(blank.columns[blank.any()]):
            warn(
                f"{_rows(blank.any(axis=1).to_numpy())} with no value of {names}: the intervals are wider there. "
                "Give known columns with --known-from or --at."
            )

    def _times_inside(self) -> None:
        learned = np.where(self._in_training >= 0, self.seen.last[self._in_training], NEVER)
        if (inside := self._time <= np.maximum(self._last, learned)[self._series]).any():
            warn(
                f"{_rows(inside)} inside the history, each forecast from the readings before it. "
                "The weights may have seen these times, so do not judge the model by them: use `chrono backtest`."
            )

    def _far_times(self) -> None:
        horizon, request = self.forecaster.horizon, self.request
        lead = self._time - request.latest_of(self._last)
        by_default = request.at is None and not request.settings.chooses_times and not request.fresh
        if by_default or lead.max() <= FAR * horizon.length(self.schema.time.spacing):
            return
        counts = np.diff(self.readings.offsets) - np.bincount(self._series, minlength=len(self._last))
        pace = np.maximum(self._spacing, read_spans(self.readings) // np.maximum(counts, 1))  # nights included
        if (far := lead > FAR * np.maximum(horizon.length(pace), pace)[self._series]).any():
            trained = f"{horizon} readings" if horizon.unit is None else horizon
            warn(
                f"{_rows(far)} far past the trained horizon of {trained}, up to {self._length(lead.max())} ahead. "
                "Add newer readings with `chrono update`, or train with a longer --horizon."
            )

    def _stale_series(self) -> None:
        latest, horizon = self.request.latest_of(self._last), self.forecaster.horizon
        ahead = np.bincount(self._series[self._time > self._last[self._series]], minlength=len(self._last)) > 0
        if not len(behind := np.flatnonzero(self._asked & ahead & (self._last < latest))):
            return
        spacing = usual_spacing(readings_of(self.readings, behind))
        patience = np.minimum(SILENT_STEPS * spacing, horizon.length(spacing) // 2)
        if not len(silent := behind[latest - self._last[behind] > patience]):
            return
        due = usual_times(
            readings_of(self.readings, silent), self.schema, Span(MISSED_READINGS), after=self._last[silent]
        )
        stale = silent[np.bincount(due.series[due.time <= latest], minlength=len(silent)) >= MISSED_READINGS]
        if len(stale):
            warn(
                f"Stale, so with wider intervals: {name_series(self.readings.keys.take(stale))}. "
                f"Silent for up to {self._length(latest - self._last[stale].min())} before the latest reading."
            )

    def _new_series(self) -> None:
        if (new := self._asked & (self._in_training < 0)).any():
            note(f"New since training, and forecast from its own history: {name_series(self.readings.keys[new])}.")

    def _short_data(self) -> None:
        trained = np.where(self._in_training >= 0, self.seen.span[self._in_training], self.seen.span.min())
        if not (self._asked & ((spans := read_spans(self.readings)) < SHORT * trained)).any():
            return
        wanted = np.minimum(trained, self.forecaster.memory(self._spacing))
        if (short := self._asked & (spans < SHORT * wanted)).any():
            warn(
                f"DATA is short for {name_series(self.readings.keys[short])}: the model looks back "
                f"{self._length(wanted[short].max())}. Add new rows with `chrono update`, then predict with no DATA."
            )


def _rows(which: np.ndarray) -> str:
    return counted(int(which.sum()), "row")


def check_fresh(history: Readings, schema: Schema, limit: str) -> None:
    """Fails if the next usual reading of any series is more than `limit` overdue."""
    span, clock = parse_span(limit, "--fail-if-older"), schema.clock(history)
    now, read = clock.now(), readings_of(history, last_read(history) != NEVER)
    due = usual_times(read, schema, Span(1), after=last_read(read))
    late = clock.add(due.time, span, usual_spacing(read)[due.series]) < now
    if late.any():
        names = name_series(read.keys.take(due.series[late])) if schema.key_names else name_targets(schema)
        raise CheckFailed(
            f"Overdue by more than {span}: {names}. "
            f"A reading was due at {clock.text(due.time[late].min())}. Add new rows with `chrono update`."
        )
