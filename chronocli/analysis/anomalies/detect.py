"""From readings to scores and alarms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies import surprise
from chronocli.analysis.anomalies.findings import KINDS, SHIFT, SILENT, SPIKE, STUCK, Findings
from chronocli.analysis.anomalies.online import Online, masking_scores
from chronocli.analysis.anomalies.overdue import silent_rows, stuck_rows
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.anomalies.trailing import place, previous, trailing
from chronocli.errors import UsageError, warn
from chronocli.forecasting.forecast import within_bounds
from chronocli.forecasting.model import Data, Model
from chronocli.progress import Progress
from chronocli.reading.load import read_rows
from chronocli.reading.times import parse_when
from chronocli.series.merge import insert_rows
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER
from chronocli.series.spans import DAY
from chronocli.settings import ReadSettings, flag_name

CALM = 16  # ordinary readings that end an incident
CALM_OVER_A_DAY = 4  # are enough if they take more than a day
WORSE = 3  # times the surprise of an open incident is a new one
STAYS = 12  # readings, for a jump to be a shift
CONTEXT = surprise.REMEMBERED + 2 * surprise.LATELY + CALM + STAYS  # readings that bear on a later one's score


def readings_to_watch(data: Data, read: ReadSettings, model: Model | None) -> tuple[Readings, Schema]:
    """A model reads as it did in training. Without one, the flags say how."""
    if model is None:
        if data is None:
            raise UsageError("Give DATA with --target; or leave --target out, to score the history of a model.")
        loaded = read_rows(data, read)
        if read.known:
            warn("--known has no effect without a model: train one with it, and leave out --target here.")
        return loaded.readings, loaded.schema
    if changes := read.changes():
        flag = flag_name(next(iter(changes)))
        raise UsageError(f"A model reads as it did in training: leave out {flag}, or give DATA and --target alone.")
    return model.readings(data), model.schema


def find_anomalies(
    readings: Readings, schema: Schema, model: Model | None, settings: AnomalySettings, progress: Progress | None = None
) -> Findings:
    return watch(readings, schema, model, settings, progress).findings(settings.threshold)


@dataclass(frozen=True, eq=False)
class Watch:
    """Everything that no threshold changes. Arrays have an entry for each of `read`."""

    schema: Schema
    online: Online  # its readings hold a blank row for each silence
    start: int  # earlier rows are context
    read: Readings  # the readings that are scored, after their context
    rows: np.ndarray  # where they lie among the readings of `online`
    band: np.ndarray  # (3, reading)
    spike: np.ndarray  # the surprise of the reading alone
    shift: np.ndarray  # and that of the latest together
    stuck: np.ndarray
    silent: np.ndarray  # (silence,) rows among the readings of `online`

    def findings(self, threshold: float) -> Findings:
        size = np.fmax(np.fmax(self.spike, self.shift), 0)
        score = size / (1 + size)
        kind = np.where(self.spike >= np.fmin(self.shift, threshold / (1 - threshold + 1e-12)), SPIKE, SHIFT)
        alarm = self._opens_incident(size, (score >= threshold) | self.stuck) & ~self.stuck
        jumps = self._lasting(np.flatnonzero(alarm & (kind == SPIKE)))
        alarm[jumps + STAYS], kind[jumps + STAYS], score[jumps + STAYS] = True, SHIFT, score[jumps]
        sticks = self.stuck & (previous(self.stuck, self.read) != 1)
        alarm[sticks], kind[sticks], score[self.stuck] = True, STUCK, 1
        score = np.where(~alarm & (score >= threshold), score * threshold * 0.99, score)

        readings, silences = self.online.readings, len(self.silent)
        rows = np.append(self.rows, self.silent)
        order = np.argsort(rows, kind="stable")
        order = order[readings.time[rows[order]] >= self.start]
        band = np.hstack([self.band, self.online.band(Queries(self.silent, readings.time[self.silent] - 1))])
        kind = np.append(np.where(alarm, kind, -1), np.full(silences, SILENT))
        return Findings(
            self.schema,
            readings.take(rows[order]),
            within_bounds(band.T[order], readings, rows[order], self.schema),
            np.append(score, np.ones(silences))[order],
            pd.Categorical.from_codes(kind[order], KINDS),
        )

    def _opens_incident(self, size: np.ndarray, unusual: np.ndarray) -> np.ndarray:
        read, rows = self.read, np.flatnonzero(unusual)
        before = np.roll(rows, 1)
        calm = rows - before - 1
        over_a_day = self.schema.calendar & (read.time[rows] - read.time[before] > DAY) & (calm >= CALM_OVER_A_DAY)
        fresh = (before >= rows) | (read.series[before] != read.series[rows]) | (calm >= CALM) | over_a_day
        worst = trailing(np.where(self.stuck, 1e300, size), read, CALM, skip=1).max().to_numpy()
        opens = np.zeros(len(read), bool)
        opens[rows] = fresh | ((size[rows] / WORSE > worst[rows]) & (calm > 0))
        return opens

    def _lasting(self, jumps: np.ndarray) -> np.ndarray:
        """The jumps after which the readings kept moving, but stayed off what was forecast before."""
        read = self.read
        jumps = jumps[jumps + STAYS < read.offsets[read.series[jumps] + 1]]
        later = jumps[:, None] + np.arange(1, STAYS + 1)
        asked = Queries(self.rows[later.ravel()], read.time[jumps].repeat(STAYS) - 1)
        low, expected, high = self.online.band(asked).reshape(3, -1, STAYS)
        value, jump = read.value[later], (read.value - self.band[1])[jumps, None]
        off = np.where(jump > 0, value > high, value < low) & (np.abs(value - expected) > np.abs(jump) / 2)
        return jumps[off.all(axis=1) & (np.ptp(value, axis=1) > 0)]


def watch(
    readings: Readings, schema: Schema, model: Model | None, settings: AnomalySettings, progress: Progress | None = None
) -> Watch:
    clock = schema.clock(readings)
    start = NEVER if settings.from_ is None else parse_when(settings.from_, "--from", clock, schema)
    read = readings.take(~np.isnan(readings.value))
    if start > read.time.max():
        warn(f"There is no reading to score from {clock.text(start)} on: the last is of {clock.text(read.time.max())}.")
    elif np.diff(read.offsets).max() <= surprise.FEWEST + 1:
        warn(f"No series has more than {surprise.FEWEST + 1} readings, which is too few to tell what is unusual.")
    readings, silent = insert_rows(readings, silent_rows(read, schema), schema)
    online = Online(readings, schema.calendar, model)

    wanted = _with_context(read, start, CONTEXT)
    scored, rows = read.take(wanted), np.flatnonzero(~np.isnan(readings.value))[wanted]
    band = online.band(Queries(rows, scored.time - 1), progress)
    if settings.method == "trep":
        spike, shift = surprise.of_sizes(scored, masking_scores(read, wanted, schema.calendar), 0.01)
    else:
        spike, shift = surprise.of_misses(scored, band)
    levelled = _with_context(read, start, CONTEXT + surprise.RANGE_SEEN + surprise.LATELY)
    shift = np.fmax(shift, surprise.of_level(read.take(levelled))[wanted[levelled]])
    stuck = stuck_rows(read, schema.calendar)[wanted]
    return Watch(schema, online, start, scored, rows, band, spike, shift, stuck, silent[readings.time[silent] >= start])


def _with_context(read: Readings, start: int, context: int) -> np.ndarray:
    """A mask of the rows from `start` on, and of the `context` rows before them."""
    earlier = np.bincount(read.series[read.time < start], minlength=read.series_count)
    first = np.where(earlier < np.diff(read.offsets), earlier - context, earlier)
    return place(read) >= first[read.series]
