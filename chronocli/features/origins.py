"""The view from a forecast's origin: which rows it may see, its time scales, and its local units."""

from dataclasses import dataclass, fields, replace

import numpy as np

from chronocli.features.store import Store
from chronocli.features.summaries import average, either, median, quantiles
from chronocli.series.spans import DAY, WEEK

_LONG = 12  # the long view, in context spans
_EVEN_SPREAD = np.arange(64)[:, None] * 0.618034 % 1  # no cycle lines up with the golden ratio


@dataclass(frozen=True, eq=False)
class Origins:
    """An array for each field, with an entry for each origin. Local units are (value - loc) / scale."""

    store: Store
    start: np.ndarray  # the series' first row in the store
    cap: np.ndarray  # the first row that must not be seen
    now: np.ndarray  # the key of the last reading
    shift: np.ndarray  # key minus local clock
    spacing: np.ndarray  # the recent gap between readings
    reach: np.ndarray  # how far ahead is asked
    span: np.ndarray  # the context that sets the local units
    loc: np.ndarray  # counted from the store's zero
    scale: np.ndarray
    height: np.ndarray  # of `loc` above 0 in local units; NaN for a series that goes negative
    guide_loc: np.ndarray
    guide_gain: np.ndarray  # local units for each unit of the guide

    def __len__(self) -> int:
        return len(self.cap)

    def take(self, which: np.ndarray) -> "Origins":
        return replace(self, **{field.name: getattr(self, field.name)[which] for field in fields(self)[1:]})

    @property
    def age(self) -> np.ndarray:
        """The length of the history."""
        return self.now - self.store.key[self.start]

    def row_after(self, key: np.ndarray) -> np.ndarray:
        return self.store.row_after(key, self.start, self.cap)

    def rows(self, after: np.ndarray, until: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.row_after(after), self.row_after(until)

    def trailing(self, end: np.ndarray, length: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the stretch that ends at `end`. Its edges lie between readings, where jitter cannot matter."""
        return self.rows(end + self.spacing // 2 - length, end + self.spacing // 2)

    def local(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.loc) / self.scale).astype(np.float32)

    def local_guide(self, guide: np.ndarray) -> np.ndarray:
        return ((guide - self.guide_loc) * self.guide_gain).astype(np.float32)

    def mean(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return self.local(self.store.value.mean(low, high))

    def guide_mean(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        if not self.store.guided:
            return np.full(low.shape, np.nan, np.float32)
        return self.local_guide(self.store.guide.mean(low, high))

    def latest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The last readings and their ages, newest first: (count, origin), NaN before the series began."""
        rows = self.cap - 1 - np.arange(count)[:, None]
        ages = np.where(rows >= self.start, self.now - self.store.key[rows.clip(0)], np.nan)
        return np.where(rows >= self.start, self.local(self.store.value.values[rows.clip(0)]), np.nan), ages

    def context(self, spans: int = 1) -> np.ndarray:
        """The first row of the latest `spans` context spans, which hold a dozen rows if the series does."""
        return np.maximum(np.minimum(self.row_after(self.now - spans * self.span), self.cap - 12), self.start)

    def sample(self, low: np.ndarray) -> np.ndarray:
        """Rows spread evenly from `low` to the last: (64, origin)."""
        return self.cap - 1 - ((self.cap - low) * _EVEN_SPREAD).astype(int)


def recent_spacing(store: Store, start: np.ndarray, cap: np.ndarray, otherwise: int) -> np.ndarray:
    """The median of the latest gaps, or `otherwise` for a series of one reading."""
    rows = np.maximum(cap - 1 - np.arange(33)[:, None], start)
    gaps = -np.diff(store.key[rows], axis=0).astype(float)
    return either(median(np.where(gaps > 0, gaps, np.nan)), otherwise).astype(np.int64)


def context_span(spacing: np.ndarray, reach: np.ndarray, calendar: bool) -> np.ndarray:
    habits = np.minimum(WEEK, 2100.0 * spacing) * (calendar & (spacing < 3 * DAY))
    return np.maximum.reduce([3.0 * reach, 24.0 * spacing, habits]).clip(max=2.0**57).astype(np.int64)


def view(
    store: Store,
    series: np.ndarray,
    cap: np.ndarray,
    spacing: np.ndarray,
    reach: np.ndarray,
    *,
    positive: np.ndarray,
    calendar: bool,
) -> Origins:
    spacing = np.maximum(spacing, reach // 400).clip(2)
    unit = np.ones(len(cap))
    span = context_span(spacing, reach, calendar)
    start, now, shift = store.offsets[series], store.key[cap - 1], store.shift[series]
    origins = Origins(store, start, cap, now, shift, spacing, reach, span, 0 * unit, unit, unit, 0 * unit, unit)
    recent, long = origins.context(), origins.context(_LONG)
    loc = store.value.mean(recent, cap)
    level = loc + store.zero[series]
    scale = _spread(origins, recent) + 0.05 * _spread(origins, long) + 0.1 * store.steps.mean(long, cap)
    # With nothing but equal readings, only their number says how sure to be.
    scale = np.where(scale > 0, scale, 0.2 * np.abs(level) / (cap - start) ** 2.0) + 1e-13 * np.abs(level) + 1e-300
    height = np.where(positive, (level / scale).clip(0, 1000), np.nan).astype(np.float32)
    origins = replace(origins, loc=loc, scale=scale, height=height)
    if not store.guided:
        return origins
    return replace(origins, guide_loc=store.guide.mean(recent, cap), guide_gain=_guide_gain(origins, recent, long))


def _spread(origins: Origins, low: np.ndarray) -> np.ndarray:
    values = origins.store.value.values[origins.sample(low)]
    least, middle, most = quantiles(values, 0.02, 0.5, 0.98)
    values = values.clip(least, most) - middle
    return 1.25 * average(np.abs(values - values.mean(0)))


def _guide_gain(origins: Origins, recent: np.ndarray, long: np.ndarray) -> np.ndarray:
    """The slope of this series on the guide, shrunk toward 1, which is right for a typical series."""
    store, cap = origins.store, origins.cap
    together, alone = np.full(len(cap), 0.02), np.full(len(cap), 0.02)
    for low, weight in ((recent, 1.0), (long, 0.3)):
        guide = store.guide.mean(low, cap)
        together += weight * (store.guide_product.mean(low, cap) - guide * store.value.mean(low, cap)) / origins.scale
        alone += weight * (store.guide_square.mean(low, cap) - guide**2)
    return (together / alone).clip(0.05, 5)
