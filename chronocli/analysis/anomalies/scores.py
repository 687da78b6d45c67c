"""Scores many series of any length, a batch at a time, from no more of their past than bears on the score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.counters import find_counters
from chronocli.analysis.anomalies.expected import JUDGED_OVER, expected, interval, known_effect
from chronocli.analysis.anomalies.related import beside_others
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.anomalies.surprise import return_periods, surprise
from chronocli.analysis.anomalies.trailing import BLOCK, MEMORY, STAGE, place, recent_spacing, trailing
from chronocli.progress import Progress
from chronocli.series.readings import Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.series.spacing import ranges
from chronocli.series.spans import WEEK

BATCH = 250_000  # rows
SEASONS = 3 * WEEK  # how far the baselines look back, where readings are frequent


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays have an entry for each of `readings`: those to score, after their context."""

    readings: Readings
    rows: np.ndarray  # among those that were given
    age: np.ndarray  # how many readings of the series came before
    spacing: np.ndarray
    judged: np.ndarray  # the value, or a counter's rate
    band: np.ndarray  # (reading, 3) the forecast, between the ends of its 95% interval
    deviation: np.ndarray  # from the seasonal baseline
    floor: np.ndarray  # of the band: 0 unless the series has been negative
    surprise: np.ndarray
    alone: np.ndarray  # that of the miss
    related: np.ndarray  # the share of the series' variance that the others explain
    return_periods: np.ndarray  # (2, reading) in readings: for a typical series, and for this one

    def baseline_band(self, rows: np.ndarray) -> np.ndarray:
        """(row, 3) around the seasonal baseline, which does not follow a shift as the forecast does."""
        earlier = rows[:, None] - np.arange(1, JUDGED_OVER + 1)
        own = earlier >= self.readings.offsets[self.readings.series[rows], None]
        ends = np.nanquantile(np.where(own, self.deviation[earlier.clip(0)], np.nan), [0.025, 0.5, 0.975], axis=1)
        ends = ends.reshape(3, len(rows)).T
        return ends + (self.readings.value - self.deviation)[rows, None]


def score_readings(
    read: Readings, schema: Schema, start: int, settings: AnomalySettings, progress: Progress | None = None
) -> Scores:
    """`read` has no blanks."""
    series, ends = np.arange(read.series_count), read.offsets[1:]
    # A return period looks back over surprises, these over those beside other series, and so on to the neighbours.
    first = _context_start(read, series, read.row_after(series, np.full(len(series), start - 1)), 4 * MEMORY)
    rows, counters = ranges(first, ends - first), find_counters(read)
    masking = None
    if settings.method == "trep" and len(rows):
        from chronocli.analysis.anomalies.masking import masking_scores  # late, as it brings torch

        masking = masking_scores(read, read.time[rows].min(), schema.calendar)[rows]
    age, read, counts = place(read)[rows], read.take(rows), counters.counts[rows]
    spacing, measured = recent_spacing(read), np.empty((6, len(read)))
    for wanted, value in ((~counts, read.value), (counts, counters.rate[rows])):
        for batch, offsets, kept in _batches(read, wanted):
            columns = read.columns.filter(schema.roles.known).take(batch)
            part = Readings(pd.DataFrame(), offsets, read.time[batch], read.clock[batch], value[batch], columns)
            miss = None if masking is None else masking[batch]
            measured[:, batch[kept]] = _measure(part, spacing[batch], schema.calendar, miss)[:, kept]
            if progress:
                progress(batch[-1] / len(read))
    (total, alone, deviation), band = measured[:3], measured[3:].T
    band[counts] = counters.last[rows[counts], None] + band[counts] * counters.elapsed[rows[counts], None]
    total[counters.reset[rows]] = 0

    related, periods = np.zeros(len(read)), np.zeros((2, len(read)))
    for group in () if settings.independent else _groups(read, schema):
        total[group], related[group] = beside_others(read.take(group), spacing[group], deviation[group], total[group])
    for batch, offsets, kept in _batches(read, np.ones(len(read), bool)):
        part = Readings(pd.DataFrame(), offsets, read.time[batch], read.clock[batch], total[batch], pd.DataFrame())
        periods[:, batch[kept]] = return_periods(part, part.value)[:, kept]
    deviation[counts] *= counters.elapsed[rows[counts]]
    judged = np.where(counts, counters.rate[rows], read.value)
    floor = np.where(trailing(read.value, read, MEMORY, skip=1).min() >= 0, 0, -np.inf)
    return Scores(read, rows, age, spacing, judged, band, deviation, floor, total, alone, related, periods)


def _measure(readings: Readings, spacing: np.ndarray, calendar: bool, masking: np.ndarray | None) -> np.ndarray:
    """(6, row): the surprise, that of the miss, the deviation, and the band."""
    effect = known_effect(readings)
    readings = replace(readings, value=readings.value - effect)
    usual = expected(readings, spacing, calendar)
    found = surprise(readings, usual, masking)
    measured = np.vstack([found.total, found.alone, found.deviation, interval(readings, usual.forecast) + effect])
    if readings.columns.shape[1]:
        measured[:, place(readings) < BLOCK] = [[0], [0], [0], [np.nan], [np.nan], [np.nan]]
    return measured


def _context_start(read: Readings, series: np.ndarray, row: np.ndarray, back: int) -> np.ndarray:
    """The first row that bears on each of these. It starts a stage, so that blocks fall as in the whole series."""
    first, end = read.offsets[series], read.offsets[series + 1]
    early = np.clip(row - back - 2 * STAGE, first, len(read) - 1)
    early = np.minimum(read.row_after(series, read.time[early] - SEASONS), early) - 2 * STAGE
    return np.minimum(first + (early - first).clip(0) // STAGE * STAGE, end)


def _batches(read: Readings, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The rows of each batch, the offsets of its series, and which of its rows are wanted and not only context."""
    rows = np.flatnonzero(wanted)
    for at in range(0, len(rows), BATCH):
        own = rows[at : at + BATCH]
        starts = np.flatnonzero(np.diff(read.series[own], prepend=-1))
        first = _context_start(read, read.series[own[starts]], own[starts], 2 * MEMORY)
        counts = own[np.append(starts[1:], len(own)) - 1] + 1 - first
        batch = ranges(first, counts)
        yield batch, np.append(0, np.cumsum(counts)), wanted[batch] & (batch >= own[0])


def _groups(read: Readings, schema: Schema) -> Iterator[np.ndarray]:
    """The rows of series that may move together: those of one target, or all the targets of a file with no ids."""
    by_target = schema.ids and len(schema.targets) > 1
    group = pd.factorize(read.keys[TARGET])[0] if by_target else np.zeros(read.series_count, int)
    for each in np.flatnonzero(np.bincount(group, np.diff(read.offsets) > 0) > 1):
        yield np.flatnonzero(group[read.series] == each)
