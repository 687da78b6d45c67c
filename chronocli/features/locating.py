"""Where each question stands: its origin, its lead, and the units that it is answered in."""

import numpy as np

from chronocli.features.evidence import Asked
from chronocli.features.origins import Origins, recent_spacing, view
from chronocli.features.scales import TimeScales
from chronocli.features.store import Store
from chronocli.series.spans import DAY, WEEK, YEAR


def locate(
    store: Store, scales: TimeScales, series: np.ndarray, cap: np.ndarray, clock: np.ndarray, guide: np.ndarray
) -> tuple[Origins, Asked, dict[str, np.ndarray]]:
    """The distinct origins of some queries, and what turns a forecast in local units into one of the series."""
    start = store.offsets[series]
    _, firsts, shared = np.unique(cap, return_index=True, return_inverse=True)
    spacing = recent_spacing(store, start[firsts], cap[firsts], scales.spacing)[shared]
    floor, ceiling = (bound[shared] for bound in store.bounds.shown_by(start[firsts], cap[firsts]))
    reach, now = scales.reach(spacing), store.key[cap - 1]
    lead = np.maximum(clock + store.shift[series] - now, 1)
    furthest = np.maximum(now - store.key[start], 4 * reach)
    told = _within(lead, furthest, scales)

    # A lead far past the horizon is asked as a question of a longer horizon, with a context to match.
    stretch = np.ceil(np.log(told / (1.5 * reach)) / np.log(3)).clip(0, 31).astype(np.int64)
    _, firsts, shared = np.unique(cap * 32 + stretch, return_index=True, return_inverse=True)
    distinct = (part[firsts] for part in (series, cap, spacing, reach * 3**stretch))
    origins = view(store, *distinct, positive=floor[firsts] >= 0, calendar=scales.calendar)
    each = origins.take(shared)
    units = {"loc": each.loc + store.zero[series], "scale": each.scale, "floor": floor, "ceiling": ceiling}
    units |= {"horizons_ahead": lead / reach, "overreach": np.maximum(lead / furthest, 1) * 1.2**stretch}
    return origins, Asked(shared, told, each.local_guide(guide)), units


def _within(lead: np.ndarray, furthest: np.ndarray, scales: TimeScales) -> np.ndarray:
    """A lead past what the history can speak for becomes the nearest one at the same phase of the cycles."""
    dated = np.select([furthest > 2 * YEAR, furthest > WEEK], [364 * DAY, WEEK], DAY)
    period = scales.cycle or (dated if scales.calendar else 1)
    return lead - np.maximum(lead - furthest, 0) // period * period
