"""Simple forecasts that a model has to beat. Each sees only the readings up to its query's origin."""

import numpy as np
import pandas as pd

from chronocli.series.readings import Queries, Readings
from chronocli.series.spans import DAY, HOUR, WEEK, YEAR

RECENT_READINGS = 24
WEEKS_AVERAGED = 8
# A gap or a closed day is passed over, back to this many cycles.
CYCLES_SEARCHED = {"day": (DAY, 4), "week": (WEEK, WEEKS_AVERAGED), "year": (YEAR, 2)}


def baseline_forecasts(readings: Readings, queries: Queries, calendar: bool) -> dict[str, np.ndarray]:
    """Each baseline's forecasts, by its name. NaN where the series has no reading by the origin.

    A seasonal baseline is left out unless the data has its cycle, and falls back on the last value in a gap.
    """
    past = _Past(readings, queries)
    if not past.seen.any():
        return {}
    last = past.latest(0)
    forecasts = {
        "last value": last,
        "recent mean": _mean_of_found([past.latest(back) for back in range(RECENT_READINGS)]),
    }
    for name, (period, cycles) in CYCLES_SEARCHED.items() if calendar else ():
        earlier = past.same_phase(period, cycles)
        newest = earlier[-1]
        for values in earlier[-2::-1]:
            newest = np.where(np.isnan(values), newest, values)
        if np.isfinite(newest).sum() < past.seen.sum() / 2:
            continue
        forecasts[f"seasonal naive ({name})"] = newest
        if period == WEEK:
            forecasts["time-of-week mean"] = _mean_of_found(earlier)
    return {name: np.where(np.isnan(values), last, values) for name, values in forecasts.items()}


def naive_errors(readings: Readings, queries: Queries) -> np.ndarray:
    """The scale of MASE: the average change between readings of each query's series, up to its origin.

    With fewer than two readings by then, the whole series counts. NaN if it never changes.
    """
    series = readings.series_of(queries.row)
    stop, scale = readings.row_after(series, queries.origin), np.full(len(queries), np.nan)
    for each, own in pd.Series(series).groupby(series).indices.items():
        start, end = readings.offsets[each : each + 2]
        read = start + np.flatnonzero(np.isfinite(readings.value[start:end]))
        if len(changes := np.abs(np.diff(readings.value[read])).cumsum()):
            count = np.searchsorted(read, stop[own]) - 1
            count[count < 1] = len(changes)
            scale[own] = changes[count - 1] / count
    return np.where(scale > 0, scale, np.nan)


class _Past:
    """The readings that each query may see: rows `start` to `stop` of the asked series' filled rows."""

    def __init__(self, readings: Readings, queries: Queries) -> None:
        self.series = readings.series_of(queries.row)
        asked = np.zeros(readings.series_count, dtype=bool)
        asked[self.series] = True
        rows = np.flatnonzero(np.repeat(asked, np.diff(readings.offsets)) & np.isfinite(readings.value))
        self.value, self.clock = readings.value[rows], readings.clock[rows]
        offsets = np.searchsorted(rows, readings.offsets)
        # Complex numbers sort by their real part first, so one search finds a series and a time in it.
        self.key = np.repeat(np.arange(readings.series_count, dtype=complex), np.diff(offsets))
        self.key.imag = self.clock
        self.start = offsets[self.series]
        self.stop = np.searchsorted(rows, readings.row_after(self.series, queries.origin))
        self.seen = self.stop > self.start
        self.asked_clock = readings.clock[queries.row]

    def latest(self, back: int) -> np.ndarray:
        row = self.stop - 1 - back
        return np.where(row >= self.start, self.value[np.maximum(row, 0)], np.nan)

    def same_phase(self, period: int, cycles: int) -> list[np.ndarray]:
        """The readings nearest to the asked time in the latest cycles seen, newest first. NaN where none is near."""
        tolerance = WEEK if period == YEAR else HOUR
        unseen = self.asked_clock - self.clock[np.maximum(self.stop - 1, 0)]
        # The last reading may stand for a time a little after it, as when readings come with jitter.
        first_cycle = np.maximum(-(-(unseen - tolerance // 8) // period), 1)
        return [self._nearest(self.asked_clock - (first_cycle + n) * period, tolerance) for n in range(cycles)]

    def _nearest(self, clock: np.ndarray, tolerance: int) -> np.ndarray:
        after = np.searchsorted(self.key, self.series + 1j * clock)
        earlier, later = (np.clip(row, self.start, self.stop - 1) for row in (after - 1, after))
        row = np.where(clock - self.clock[earlier] <= self.clock[later] - clock, earlier, later)
        return np.where(self.seen & (np.abs(self.clock[row] - clock) <= tolerance), self.value[row], np.nan)


def _mean_of_found(forecasts: list[np.ndarray]) -> np.ndarray:
    total = sum(np.nan_to_num(values) for values in forecasts)
    found = sum(np.isfinite(values) for values in forecasts)
    return np.where(found, total / np.maximum(found, 1), np.nan)
