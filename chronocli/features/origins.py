"""The view from a forecast's origin: which rows it may see, its time scales, and its local units."""

from dataclasses import dataclass, fields, replace

import numpy as np

from chronocli.features.history import History
from chronocli.features.summaries import average, either, median, quantiles
from chronocli.series.spans import DAY, HOUR, MINUTE, WEEK, YEAR, Span

YEARS_BACK = 6
CYCLES_BACK = 12
ROWS_BACK = 1_000_000  # of one series, before its earliest origin
PATCHES_BACK = 728  # two years of days
LONG = 12  # the long view, in context spans
_EVEN_SPREAD = np.arange(64)[:, None] * 0.618034 % 1  # no cycle lines up with the golden ratio
_TALLEST = 25  # local units; a peak that recurs must stay within the range that the features keep
_LONGEST = 2.0**55  # microseconds, over a thousand years; sums of a few such spans still fit an int64


@dataclass(frozen=True)
class TimeScales:
    """The time scales that training settles for a whole file."""

    horizon: Span
    calendar: bool
    spacing: int  # for a series too young to show its own
    cycle: int = 0  # the period of the strongest cycle that is not the calendar's

    def horizon_length(self, spacing: np.ndarray) -> np.ndarray:
        return np.maximum(self.horizon.length(spacing), 3 * spacing).astype(np.int64)

    @property
    def usual_horizon(self) -> int:
        return int(self.horizon_length(np.array(self.spacing)))

    def context_span(self, spacing: np.ndarray, horizon: np.ndarray) -> np.ndarray:
        habits = np.minimum(WEEK, 2100.0 * spacing) * (self.calendar & (spacing < 3 * DAY))
        return np.maximum.reduce([3.0 * horizon, 24.0 * spacing, habits]).clip(max=_LONGEST).astype(np.int64)

    def memory(self, spacing: np.ndarray) -> np.ndarray:
        """How much history the features read. Dense series give up the oldest years."""
        span = self.context_span(spacing, self.horizon_length(spacing))
        dated = np.select([spacing < MINUTE, spacing < 0.4 * HOUR], [12 * WEEK, 60 * WEEK], (YEARS_BACK + 1) * YEAR)
        longest = np.maximum(LONG * span, np.minimum(spacing, 2**50) * PATCHES_BACK)
        return np.maximum(longest, np.maximum(dated * self.calendar, 2 * CYCLES_BACK * self.cycle))


@dataclass(frozen=True, eq=False)
class Origins:
    """An array for each field, with an entry for each origin. Local units are (value - loc) / scale."""

    history: History
    scales: TimeScales
    start: np.ndarray  # the series' first row in the history
    cutoff: np.ndarray  # the first row that must not be seen
    now: np.ndarray  # the key of the last reading
    shift: np.ndarray  # key minus local clock
    spacing: np.ndarray  # the recent gap between readings
    horizon: np.ndarray  # how far ahead is asked
    span: np.ndarray  # the context that sets the local units
    loc: np.ndarray  # counted from the history's zero
    scale: np.ndarray
    level_ratio: np.ndarray  # the height of `loc` above 0 in local units; NaN for a series that goes negative
    fitted_loc: np.ndarray
    fitted_gain: np.ndarray  # local units for each unit of the covariate regression

    def __len__(self) -> int:
        return len(self.cutoff)

    def take(self, which: np.ndarray) -> "Origins":
        return replace(self, **{field.name: getattr(self, field.name)[which] for field in fields(self)[2:]})

    @property
    def age(self) -> np.ndarray:
        """The length of the history."""
        return self.now - self.history.key[self.start]

    def row_after(self, key: np.ndarray) -> np.ndarray:
        return self.history.row_after(key, self.start, self.cutoff)

    def rows(self, after: np.ndarray, until: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.row_after(after), self.row_after(until)

    def trailing(self, end: np.ndarray, length: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the span that ends at `end`. Its edges lie between readings, where jitter cannot matter."""
        return self.rows(end + self.spacing // 2 - length, end + self.spacing // 2)

    def local(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.loc) / self.scale).astype(np.float32)

    def local_fitted(self, fitted: np.ndarray) -> np.ndarray:
        return ((fitted - self.fitted_loc) * self.fitted_gain).astype(np.float32)

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The readings of some rows; NaN before the series began."""
        return np.where(rows >= self.start, self.local(self.history.value.values.take(rows, mode="clip")), np.nan)

    def mean(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return self.local(self.history.value.mean(low, high))

    def fitted_mean(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        if not self.history.has_regression:
            return np.full(low.shape, np.nan, np.float32)
        return self.local_fitted(self.history.fitted.mean(low, high))

    def latest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The last readings and their ages, newest first: (count, origin), NaN before the series began."""
        rows = self.cutoff - 1 - np.arange(count)[:, None]
        return self.at(rows), np.where(rows >= self.start, self.now - self.history.key[rows.clip(0)], np.nan)

    def context(self, spans: int = 1) -> np.ndarray:
        """The first row of the latest `spans` context spans, which hold a dozen rows if the series does."""
        return np.maximum(np.minimum(self.row_after(self.now - spans * self.span), self.cutoff - 12), self.start)

    def sample(self, low: np.ndarray) -> np.ndarray:
        """Rows spread evenly from `low` to the last: (64, origin)."""
        return self.cutoff - 1 - ((self.cutoff - low) * _EVEN_SPREAD).astype(int)


@dataclass(frozen=True, eq=False)
class Leads:
    """Queries, each tied to one of some `Origins`."""

    origin: np.ndarray  # a position in the origins
    lead: np.ndarray  # time since that origin's last reading
    fitted: np.ndarray  # the covariate regression at the time asked, in local units; NaN without one


def locate(
    history: History, scales: TimeScales, series: np.ndarray, cutoff: np.ndarray, clock: np.ndarray, fitted: np.ndarray
) -> tuple[Origins, Leads, dict[str, np.ndarray]]:
    """The distinct origins of some queries, and what turns a forecast in local units into one of the series."""
    start = history.offsets[series]
    _, firsts, shared = np.unique(cutoff, return_index=True, return_inverse=True)
    spacing = _recent_spacing(history, start[firsts], cutoff[firsts], scales.spacing)[shared]
    horizon, now = scales.horizon_length(spacing), history.key[cutoff - 1]
    lead = np.maximum(clock + history.shift[series] - now, 1)
    furthest = np.maximum(now - history.key[start], 4 * horizon)
    told = _within(lead, furthest, scales)

    # A lead far past the horizon is asked as a query of a longer horizon, with a context to match.
    triplings = np.ceil(np.log(told / (1.5 * horizon)) / np.log(3)).clip(0, 31).astype(np.int64)
    _, firsts, shared = np.unique(cutoff * 32 + triplings, return_index=True, return_inverse=True)
    origins = _view(history, scales, *(part[firsts] for part in (series, cutoff, spacing, horizon * 3**triplings)))
    each = origins.take(shared)
    units = {"loc": each.loc + history.zero[series], "scale": each.scale, "horizons_ahead": lead / horizon}
    units["overreach"] = np.maximum(lead / furthest, 1) * 1.3**triplings
    return origins, Leads(shared, told, each.local_fitted(fitted)), units


def _within(lead: np.ndarray, furthest: np.ndarray, scales: TimeScales) -> np.ndarray:
    """A lead past what the history can speak for becomes the nearest one at the same phase of the cycles."""
    dated = np.select([furthest > 2 * YEAR, furthest > WEEK], [364 * DAY, WEEK], DAY)
    period = scales.cycle or (dated if scales.calendar else 1)
    return lead - np.maximum(lead - furthest, 0) // period * period


def _recent_spacing(history: History, start: np.ndarray, cutoff: np.ndarray, otherwise: int) -> np.ndarray:
    """The median of the latest gaps, or `otherwise` for a series of one reading."""
    rows = np.maximum(cutoff - 1 - np.arange(33)[:, None], start)
    gaps = -np.diff(history.key[rows], axis=0).astype(float)
    return either(median(np.where(gaps > 0, gaps, np.nan)), otherwise).astype(np.int64)


def _view(
    history: History,
    scales: TimeScales,
    series: np.ndarray,
    cutoff: np.ndarray,
    spacing: np.ndarray,
    horizon: np.ndarray,
) -> Origins:
    spacing, one = np.maximum(spacing, horizon // 400).clip(2), np.ones(len(cutoff))
    start, now, span = history.offsets[series], history.key[cutoff - 1], scales.context_span(spacing, horizon)
    times = now, history.shift[series], spacing, horizon, span
    origins = Origins(history, scales, start, cutoff, *times, 0 * one, one, one, 0 * one, one)
    recent, long = origins.context(), origins.context(LONG)
    loc = history.value.mean(recent, cutoff)
    level = loc + history.zero[series]
    scale = _spread(origins, recent) + 0.05 * _spread(origins, long) + 0.1 * history.steps.mean(long, cutoff)
    scale = np.maximum(scale, (_recurring_peak(origins) - loc) / _TALLEST)
    # With nothing but equal readings, only their number says how sure to be.
    scale = np.where(scale > 0, scale, 0.2 * np.abs(level) / (cutoff - start) ** 2.0) + 1e-13 * np.abs(level) + 1e-300
    ratio = np.where(history.is_positive(start, cutoff), (level / scale).clip(0, 1000), np.nan).astype(np.float32)
    origins = replace(origins, loc=loc, scale=scale, level_ratio=ratio)
    if not history.has_regression:
        return origins
    return replace(origins, fitted_loc=history.fitted.mean(recent, cutoff), fitted_gain=_gain(origins, recent, long))


def _spread(origins: Origins, low: np.ndarray) -> np.ndarray:
    values = origins.history.value.values[origins.sample(low)]
    least, middle, most = quantiles(values, 0.02, 0.5, 0.98)
    values = values.clip(least, most) - middle
    return 1.25 * average(np.abs(values - values.mean(0)))


def _recurring_peak(origins: Origins) -> np.ndarray:
    """The height that the series has reached in each third of its last three context spans."""
    low, values = origins.context(3), origins.history.value.values
    edges = low[:, None] + (origins.cutoff - 1 - low)[:, None] * np.arange(4) // 3
    return np.maximum.reduceat(values, edges.ravel()).reshape(-1, 4)[:, :3].min(1)


def _gain(origins: Origins, recent: np.ndarray, long: np.ndarray) -> np.ndarray:
    """The slope of this series on the covariate regression, shrunk toward 1, which is right for a typical series."""
    history, cutoff = origins.history, origins.cutoff
    together, alone = np.full(len(cutoff), 0.02), np.full(len(cutoff), 0.02)
    for low, weight in ((recent, 1.0), (long, 0.3)):
        fitted, value = history.fitted.mean(low, cutoff), history.value.mean(low, cutoff)
        together += weight * (history.fitted_product.mean(low, cutoff) - fitted * value) / origins.scale
        alone += weight * (history.fitted_square.mean(low, cutoff) - fitted**2)
    return (together / alone).clip(0.05, 5)
