"""Lining up series whose readings do not fall on the same instants."""

import numpy as np

from chronocli.data.spans import span_of

SHARED = 0.75  # of the series, on average, for a time to count as common to all


def slot_times(series: np.ndarray, time: np.ndarray, clock: np.ndarray, spacing: int) -> np.ndarray:
    """Each row's own time if the series share their times, else the nearest round time at about this spacing."""
    distinct = np.unique(time)
    shared = len(time) >= SHARED * len(distinct) * len(np.unique(series))
    if shared or (np.diff(distinct) >= spacing / 2).all():
        return time
    span = span_of(spacing)
    return time + span.floor(clock + span.length() // 2) - clock
