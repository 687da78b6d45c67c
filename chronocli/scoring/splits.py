"""Which queries training asks: a bounded number, split by time."""

from dataclasses import dataclass

import numpy as np

from chronocli.series.merge import readings_of
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import ranges, usual_spacing
from chronocli.series.spans import Span

LEADS = 8  # training queries that share an origin
_MOST_ROWS = 1_000_000
_FEWEST_SERIES, _FEWEST_ROWS = 64, 200_000  # kept however many rows that makes
_CHECKED_HORIZONS = 60  # the longest that the validation or the test split is
_CHECKED_LEADS = 96


def bounded(readings: Readings, rng: np.random.Generator) -> np.ndarray:
    """The series that training learns from: all of them, or a sample with a bounded number of rows."""
    order = rng.permutation(readings.series_count)
    enough = np.searchsorted(np.cumsum(np.diff(readings.offsets)[order]), _MOST_ROWS) + 1
    return np.sort(order[: max(enough, _FEWEST_SERIES)])


def sampled(readings: Readings, series: np.ndarray) -> Readings:
    """These series, and of a very long one only the latest rows."""
    counts = np.minimum(np.diff(readings.offsets)[series], max(_MOST_ROWS // len(series), _FEWEST_ROWS))
    if counts.sum() == len(readings) and len(series) == readings.series_count:
        return readings
    return readings_of(readings.take(ranges(readings.offsets[series + 1] - counts, counts)), series)


@dataclass(frozen=True)
class Split:
    """Train runs until `train_end`, validation until `validation_end`, and test until `end`, each inclusive."""

    start: int
    train_end: int
    validation_end: int
    end: int


class Sampler:
    """Draws queries about rows that hold a reading."""

    def __init__(self, readings: Readings, horizon: Span, rng: np.random.Generator) -> None:
        self.rows = np.flatnonzero(~np.isnan(readings.value))
        self.read = readings if len(self.rows) == len(readings) else readings.take(self.rows)
        self.horizon, self.rng = horizon, rng
        self.spacing = usual_spacing(self.read)
        self.length = np.maximum(horizon.length(self.spacing), 3 * self.spacing)

    def split(self) -> Split:
        """80, 10 and 10% of the rows, but with a whole horizon in each of the last two if a fifth allows it."""
        times, length = self.read.time[:: len(self.read) // 200_000 + 1], int(np.median(self.length))
        start, end = int(self.read.time.min()), int(self.read.time.max())
        ends = [end]
        for usual, least in ((0.9, 0.8), (0.8, 0.6)):
            usual_time, earliest = (int(time) for time in np.quantile(times, [usual, least], method="lower"))
            capped = max(usual_time, ends[-1] - max(_CHECKED_HORIZONS * length, 400 * int(np.median(self.spacing))))
            latest = np.sort(times[times < ends[-1]])[-1:]  # a split must hold a reading, even after an outage
            ends.append(max(min([capped, ends[-1] - length, *latest.tolist()]), earliest))
        return Split(start, min(ends[2], ends[1]), ends[1], end)

    def cases(self, until: int) -> float:
        """How much there is to learn from. Series that are read together tell less than their number."""
        time, series = self.read.time[self.read.time <= until], self.read.series[self.read.time <= until]
        moments = len(np.unique(time[-200_000:] // max(int(self.spacing.min()), 1)))
        return min(len(time), moments * (1 + np.count_nonzero(np.diff(series))) ** 0.5)

    def random(self, count: int, until: int) -> Queries:
        """Runs of `LEADS` queries from random origins, recent ones more often, about rows up to `until`."""
        read = self.read
        firsts = np.flatnonzero(read.time <= until)
        firsts = firsts[firsts - read.offsets[read.series[firsts]] >= 3]
        firsts = firsts[read.time[firsts] > read.time[firsts - 1]]
        if not len(firsts):
            return Queries(firsts, firsts)
        count = min(count // LEADS, 3 * len(firsts))
        # Even steps through the weights cover the history better than free draws.
        times = read.time[firsts]
        weights = np.cumsum(np.exp(2 * (times - until) / (until - times.min() + 1)))
        firsts = firsts[np.searchsorted(weights, (np.arange(count) + self.rng.random(count)) * weights[-1] / count)]
        before = read.time[firsts - 1]
        origins = before + (self.rng.random(count) * (read.time[firsts] - before)).astype(np.int64)
        stops = self._horizon_end(read.series[firsts], firsts, origins, until).clip(firsts + 1)
        shares = (np.arange(LEADS) + self.rng.random((count, LEADS))) / LEADS
        rows = firsts[:, None] + (shares * (stops - firsts)[:, None]).astype(int)
        return Queries(self.rows[rows.ravel()], origins.repeat(LEADS))

    def rolling(self, count: int, after: int, until: int) -> Queries:
        """Whole horizons from origins that series share, about rows later than `after` and up to `until`."""
        read = self.read
        inside = np.flatnonzero((read.time > after) & (read.time <= until))
        if not len(inside):
            return Queries(inside, inside)
        active = np.unique(read.series[inside])
        leads = np.clip(np.median(self.length[active] / self.spacing[active]), 1, _CHECKED_LEADS)
        # Opening hours leave fewer readings in a horizon than its length allows.
        leads = min(
            leads, max(len(inside) / len(active) * np.median(self.length[active]) / (until - after), leads / 4, 1)
        )
        times = np.unique(read.time[inside])
        pairs = max(int(count / leads), 1)
        moments = min(max(pairs // len(active), 12), len(times), 160)
        picked = (
            (np.arange(moments) + self.rng.random(moments) * (np.arange(moments) > 0)) * len(times) / moments
        ).astype(int)
        origins = np.unique(np.append(after, times)[picked])
        each = min(max(pairs // len(origins), 2), len(active))
        series = np.concatenate([np.sort(self.rng.choice(active, each, replace=False)) for _ in origins])
        origins = origins.repeat(each)
        firsts = read.row_after(series, origins)
        counts = (self._horizon_end(series, firsts, origins, until) - firsts).clip(0) * (firsts > read.offsets[series])

        # Of a long horizon, the first leads are all kept, and the rest are spread out.
        kept = np.minimum(counts, _CHECKED_LEADS)
        place, dense = ranges(0 * kept, kept), _CHECKED_LEADS // 6
        stride = ((counts - dense) / np.maximum(kept - dense, 1)).repeat(kept)
        rows = firsts.repeat(kept) + np.where(place < dense, place, dense + ((place - dense) * stride).astype(int))
        return Queries(self.rows[rows], origins.repeat(kept))

    def _horizon_end(self, series: np.ndarray, firsts: np.ndarray, origins: np.ndarray, until: int) -> np.ndarray:
        last = self.read.row_after(series, np.full(len(series), until))
        if self.horizon.unit is None:
            return np.minimum(firsts + int(self.horizon.amount), last)
        return np.minimum(self.read.row_after(series, origins + self.length[series] + self.spacing[series] // 4), last)
