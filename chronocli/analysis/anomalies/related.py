"""What the other series say: a move that they share is less surprising, and an incident in many is one alarm."""

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.surprise import FEW, Tail, least_change
from chronocli.analysis.anomalies.trailing import STAGE, Blocks, trailing_mean
from chronocli.series.readings import Readings

LOUDEST = 5  # usual deviations: a fault in one series says no more than this about the others
APART = 2  # the weight of what the others leave unexplained: it stands for both the miss and the season
FEWEST = 48  # readings beside others, before a series is taken to follow them
CROWD = 3  # unrelated series with an alarm at once, beyond those that chance gives
BY_CHANCE = 0.01  # of the series, generously


def beside_others(
    readings: Readings, spacing: np.ndarray, deviation: np.ndarray, surprise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's surprise, given the others' latest deviations; and the share of its variance that they explain.

    The others speak through their mean, so the cost is in line with the number of series.
    """
    usual = trailing_mean(np.abs(deviation), readings, STAGE, skip=1, least=FEW)
    own = np.nan_to_num(deviation / np.where(usual > 0, usual, np.nan))
    heard = own.clip(-LOUDEST, LOUDEST)
    others = _mean_of_others(readings, spacing, heard)
    both, theirs, mine = (
        trailing_mean(product, readings, STAGE, skip=1, least=FEWEST) + 1e-9
        for product in (heard * others, others**2, heard**2)
    )
    related = np.nan_to_num(both**2 / (theirs * mine)).clip(0, 1)
    shared = np.nan_to_num(both / theirs * others / np.where(own == 0, np.nan, own)).clip(0, 1)
    left = np.abs(trailing_mean(np.where(np.isnan(both), np.nan, deviation * (1 - shared)), readings, FEW, least=FEW))
    apart = Tail.of(left, Blocks(readings)).surprise(left, least_change(readings) / 2)
    return surprise * (1 - shared / 2) + APART * related * apart, related


def _mean_of_others(readings: Readings, spacing: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A reading counts until its series' next one, or for two usual steps."""
    time = readings.time
    until = np.where(np.diff(readings.series, append=-1) == 0, np.roll(time, -1), np.iinfo(np.int64).max)
    until = np.minimum(until, time + 2 * spacing + 1)
    order, leaving = np.argsort(time, kind="stable"), np.argsort(until, kind="stable")
    came, left = (np.searchsorted(each, time[order], "right") for each in (time[order], until[leaving]))
    total = np.append(0, np.cumsum(values[order]))[came] - np.append(0, np.cumsum(values[leaving]))[left]
    mean, count = np.empty(len(time)), came - left - 1
    mean[order] = np.where(count > 0, total - values[order], 0) / np.maximum(count, 1)
    return mean


def leaders(alarms: pd.DataFrame, series_count: int) -> np.ndarray:
    """For each alarm, the position of the one that reports its incident: the earliest, and of those the highest.

    The columns are `time`, `within` (how much earlier is at once), `score`, `related` and `sort` (of fault).
    """
    leader = np.arange(len(alarms))
    for _, same in alarms.sort_values(["time", "score"], ascending=[True, False]).groupby("sort"):
        rows, time = same.index.to_numpy(), same["time"].to_numpy()
        first = np.searchsorted(time, time - same["within"].to_numpy())
        at_once = np.searchsorted(time, time, "right") - first
        for at in np.flatnonzero(at_once >= np.where(same["related"], 2, CROWD) + int(BY_CHANCE * series_count)):
            leader[rows[at]] = leader[rows[first[at]]]
    return leader
