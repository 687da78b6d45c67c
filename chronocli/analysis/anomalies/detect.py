"""From readings to scores and alarms."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.findings import KINDS, SHIFT, SILENT, SPIKE, STUCK, Findings
from chronocli.analysis.anomalies.incidents import opens_incident, recurs
from chronocli.analysis.anomalies.overdue import silent_rows, stuck_rows
from chronocli.analysis.anomalies.related import leaders
from chronocli.analysis.anomalies.scores import Scores, score_readings
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.anomalies.trailing import MEMORY, previous
from chronocli.errors import DataError, UsageError, warn
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.model import Data, Model
from chronocli.progress import Progress
from chronocli.reading.load import read_rows
from chronocli.reading.times import parse_when
from chronocli.scoring.quantiles import LEVELS
from chronocli.series.merge import insert_rows
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures, zero_if_closed
from chronocli.series.spacing import NEVER
from chronocli.series.spans import MONTH, WEEK, Span, parse_span
from chronocli.settings import ReadSettings, flag_name

FEWEST = 12  # readings, before any is scored
# The default return period. Stuck and silent alarms come on top, and all together must stay under one a month.
PERIOD = 12 * MONTH
YOUTH = 0.65  # of a series' age, while that is less: it has yet to show what is rare
LEAST_PERIOD = 400  # readings
SUDDEN = 0.5  # the surprise of the miss alone that makes a spike
RELATED = 0.3  # of a series' variance
BAND = np.searchsorted(LEVELS, [0.025, 0.5, 0.975])


def readings_to_watch(data: Data, read: ReadSettings, model: Model | None) -> tuple[Readings, Schema]:
    """A model reads as it did in training. Without one, the flags say how."""
    if model is None:
        if data is None:
            raise UsageError("Give DATA with --target; or leave --target out, to score the history of a model.")
        loaded = read_rows(data, read)
        return loaded.readings, loaded.schema
    if changes := read.changes():
        flag = flag_name(next(iter(changes)))
        raise UsageError(f"A model reads as it did in training: leave out {flag}, or give DATA and --target alone.")
    return model.readings(data), model.schema


def find_anomalies(
    readings: Readings, schema: Schema, model: Model | None, settings: AnomalySettings, progress: Progress | None = None
) -> Findings:
    _period_asked(settings, schema)
    return watch(readings, schema, model, settings, progress).findings(settings)


@dataclass(frozen=True, eq=False)
class Watch:
    """Everything that no threshold changes."""

    schema: Schema
    model: Model | None
    readings: Readings  # all of them, and a blank row for each silence
    start: int  # earlier rows are context
    scores: Scores
    rows: np.ndarray  # (score,) among `readings`
    stuck: np.ndarray  # (score,)
    silent: np.ndarray  # (silence,) rows among `readings`

    def findings(self, settings: AnomalySettings) -> Findings:
        scores, readings, threshold = self.scores, self.readings, settings.threshold
        odds = np.sqrt(self._rarity(settings))
        score, kind = odds / (1 + odds), self._kinds(odds * (1 - threshold) / threshold)
        score[self.stuck] = 1

        # A row that is not scored is expected to be as the series was a week before, or else at its last reading.
        closed = np.flatnonzero(np.isnan(without_closures(readings).value) & ~np.isnan(readings.value))
        unscored, read = np.append(self.silent, closed), scores.readings
        series, time = readings.series[unscored], readings.time[unscored]
        then, last = (read.row_after(series, time - back) - 1 for back in (WEEK * self.schema.calendar, 0))
        source = np.append(np.arange(len(read)), np.where(then >= read.offsets[series], then, last))
        rows = np.append(self.rows, unscored)
        order = np.argsort(rows, kind="stable")
        rows, source = rows[order], source[order]
        is_silent = np.arange(len(unscored)) < len(self.silent)
        kind, score = np.append(kind, np.where(is_silent, SILENT, -1))[order], np.append(score, is_silent)[order]
        band = scores.band[source]
        if self.model:
            self._ask_model(self.model, rows, band, kind, settings.only)
        band[kind == SHIFT] = scores.baseline_band(source[kind == SHIFT])

        alarms = leader = np.flatnonzero(kind >= 0)
        if not settings.independent:
            facts = {"time": readings.time[rows[alarms]], "within": 2 * scores.spacing[source[alarms]]}
            facts |= {"score": score[alarms], "related": scores.related[source[alarms]] > RELATED}
            facts |= {"sort": np.maximum(kind[alarms], SHIFT)}
            leader = alarms[leaders(pd.DataFrame(facts), readings.series_count)]
        kind[alarms[leader != alarms]] = -1
        score = np.where((kind < 0) & (score >= threshold), score * threshold * 0.99, score)

        shown = readings.time[rows] >= self.start
        touched = readings.series[rows[alarms]]
        other = shown[leader] & (touched != readings.series[rows[leader]])
        also = np.unique(np.stack([np.cumsum(shown)[leader[other]] - 1, touched[other]]), axis=1)
        band = zero_if_closed(np.maximum(band, scores.floor[source, None]), readings, rows)[shown]
        band = within_bounds(band, readings, rows[shown], self.schema)
        kinds = pd.Categorical.from_codes(kind[shown], KINDS)
        return Findings(self.schema, readings.take(rows[shown]), band, score[shown], kinds, also)

    def _rarity(self, settings: AnomalySettings) -> np.ndarray:
        """For each score, its return period over the one that raises an alarm."""
        spacing, (typical, own) = self.scores.spacing.clip(1), self.scores.return_periods
        if span := _period_asked(settings, self.schema):
            return own * spacing / span.length(spacing)
        longest = PERIOD / spacing if self.schema.calendar else MEMORY
        # By default a tame series need not use up its allowance.
        return np.minimum(typical, own) / np.minimum(YOUTH * self.scores.age, longest).clip(LEAST_PERIOD)

    def _kinds(self, excess: np.ndarray) -> np.ndarray:
        """Of the alarm at each score, or -1."""
        scores, read, stuck = self.scores, self.scores.readings, self.stuck
        calendar, unusual, excused = self.schema.calendar, np.flatnonzero(excess >= 1), np.zeros(len(read), bool)
        if calendar:
            excused[unusual] = recurs(replace(read, value=scores.judged), unusual, scores.spacing)
        opens = opens_incident(read, np.where(stuck, np.inf, excess), scores.surprise, excused, calendar)
        opens = opens[~stuck[opens]]
        kind = np.full(len(read), -1)
        kind[opens] = np.where(scores.alone[opens] >= SUDDEN, SPIKE, SHIFT)
        run = np.cumsum(read.value != previous(read.value, read))
        kind[stuck & (previous(stuck, read) != 1) & ~np.isin(run, run[opens])] = STUCK
        return kind

    def _ask_model(self, model: Model, rows: np.ndarray, band: np.ndarray, kind: np.ndarray, only: bool) -> None:
        """Puts in its forecasts for the rows that it never learned from, and takes out the spikes that it foresaw."""
        time, value = self.readings.time[rows], self.readings.value[rows]
        asked = (time > model.seen.last.max()) & (time >= self.start) & ((kind >= 0) | (not only))
        if asked.any():
            band[asked] = model.forecaster.predict(self.readings, Queries(rows[asked], time[asked] - 1))[:, BAND]
            kind[asked & (kind == SPIKE) & (band[:, 0] <= value) & (value <= band[:, 2])] = -1


def watch(
    readings: Readings, schema: Schema, model: Model | None, settings: AnomalySettings, progress: Progress | None = None
) -> Watch:
    clock = schema.clock(readings)
    start = NEVER if settings.from_ is None else parse_when(settings.from_, "--from", clock, schema)
    read = readings.take(~np.isnan(without_closures(readings).value))
    if not len(read):
        raise DataError("Every reading lies in a time of --closed, so there is none to score.")
    if start > read.time.max():
        warn(f"There is no reading to score from {clock.text(start)} on: the last is of {clock.text(read.time.max())}.")
    elif np.diff(read.offsets).max() <= FEWEST + 1:
        warn(f"No series has more than {FEWEST + 1} readings, which is too few to tell what is unusual.")
    scores = score_readings(read, schema, start, settings, progress)
    readings, silent = insert_rows(readings, silent_rows(scores.readings, scores.spacing, schema), schema)
    rows = np.flatnonzero(~np.isnan(without_closures(readings).value))[scores.rows]
    return Watch(schema, model, readings, start, scores, rows, stuck_rows(scores.readings, schema.calendar), silent)


def _period_asked(settings: AnomalySettings, schema: Schema) -> Span | None:
    span = None if settings.alarms_per is None else parse_span(settings.alarms_per, "--alarms-per")
    if span and span.unit and not schema.calendar:
        raise UsageError(f"--alarms-per {span}: the times are plain numbers, so give a count of readings, as in 500.")
    return span
