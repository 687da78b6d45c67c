"""From scores to alarms: one for each incident, and none for a peak that keeps to the calendar."""

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.trailing import previous, trailing_median
from chronocli.series.readings import Readings
from chronocli.series.spacing import ranges
from chronocli.series.spans import DAY, Span

CALM = 16  # ordinary readings that end an incident
CALM_OVER_A_DAY = 4  # are enough if they take more than a day
SETTLED = 0.6  # of the odds that raise an alarm: below it a reading is ordinary again
WORSE = 2  # times the surprise of an open incident is a new one
CYCLES = (Span(1, "d"), Span(1, "w"), Span(1, "mo"), Span(52, "w"), Span(1, "y"))
PEAK = 4  # times the usual distance from the level
ALIKE, TALLER = 2, 1.3  # the largest ratio between peaks of one kind, and to the tallest earlier one


def opens_incident(
    readings: Readings, excess: np.ndarray, surprise: np.ndarray, excused: np.ndarray, calendar: bool
) -> np.ndarray:
    """The rows at which an incident starts, or comes back far worse. An `excess` of 1 or more is unusual.

    An excused row opens none, nor does its aftermath, unless that is more surprising still.
    """
    rows = np.flatnonzero(excess >= SETTLED)
    before, value = np.roll(rows, 1), readings.value
    calm = rows - before - 1
    over_a_day = calendar & (readings.time[rows] - readings.time[before] > DAY) & (calm >= CALM_OVER_A_DAY)
    changes = np.cumsum(value != previous(value, readings))
    ended = ((calm >= CALM) | over_a_day) & (changes[rows] > changes[before])  # a dead sensor has not recovered
    incident = np.cumsum(ended | (before >= rows) | (readings.series[before] != readings.series[rows]))

    def highest_before(which: np.ndarray) -> np.ndarray:
        highest = pd.Series(np.where(which, surprise[rows], 0)).groupby(incident).cummax().to_numpy()
        return np.where(np.diff(incident, prepend=0) > 0, 0, np.roll(highest, 1))

    unusual = (excess[rows] >= 1) & ~excused[rows] & (surprise[rows] > highest_before(excused[rows]))
    worst = highest_before(unusual)
    paused = (excess[rows - 1] < 1) & (changes[rows] > changes[before])
    return rows[unusual & ((worst == 0) | (paused & (surprise[rows] > WORSE * worst)))]


def recurs(readings: Readings, rows: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Whether each row is a peak like those at this time on two of the last three days, weeks, months or years."""
    jump = readings.value - trailing_median(readings.value, readings, 2 * CALM)
    is_peak = np.abs(jump[rows]) > PEAK * trailing_median(np.abs(jump), readings, 2 * CALM)[rows]
    series, step, found = readings.series[rows], spacing[rows], np.zeros(len(rows), bool)
    for cycle in CYCLES:
        turns, tallest = np.zeros(len(rows), int), np.zeros(len(rows))
        for turn in (1, 2, 3):
            then = readings.time[rows] + cycle.add(readings.clock[rows], -turn) - readings.clock[rows]
            after = readings.row_after(series, then)
            then += (readings.clock - readings.time)[rows] - (readings.clock - readings.time)[after.clip(max=rows)]
            near = np.maximum(3 * step // 2, cycle.length() // 100)
            first, end = readings.row_after(series, then - near), readings.row_after(series, then + near).clip(max=rows)
            counts = np.where(is_peak & (cycle.length() > 4 * step), end - first, 0).clip(0)
            owner = np.repeat(np.arange(len(rows)), counts)
            ratio = jump[ranges(first, counts)] / jump[rows[owner]]
            turns[owner[(ratio > 1 / ALIKE) & (ratio < ALIKE)]] += 1
            np.fmax.at(tallest, owner, ratio)
        found |= (turns >= 2) & (tallest * TALLER > 1)
    return found
