"""Everything that a series' own past says about a question, as arrays for the networks."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from chronocli.data.spans import Span
from chronocli.data.units import DAY, HOUR, MINUTE, WEEK, YEAR
from chronocli.features.bounds import bounds
from chronocli.features.cycle_fit import fit_cycle
from chronocli.features.evidence import Asked, Evidence, only_where
from chronocli.features.lookbacks import Cycle, look_back
from chronocli.features.origins import Origins, context_span, recent_spacing, view
from chronocli.features.recent import recent
from chronocli.features.special_days import monthly_days, yearly_days
from chronocli.features.store import Store
from chronocli.features.summaries import median

_YEARS_BACK = 6
_CYCLES_BACK = 12
_LARGEST = 40  # local units; a candidate further out than this is a fault of its formula


@dataclass(frozen=True)
class Scales:
    """The time scales that training settles for a whole file."""

    horizon: Span
    calendar: bool
    spacing: int  # for a series too young to show its own
    cycle: int = 0  # the period of the strongest cycle that is not the calendar's

    def reach(self, spacing: np.ndarray) -> np.ndarray:
        return np.maximum(self.horizon.length(spacing), 3 * spacing).astype(np.int64)

    def memory(self, spacing: np.ndarray) -> np.ndarray:
        """How much history is worth keeping for the look-backs. Dense series give up the oldest years."""
        span = context_span(spacing, self.reach(spacing), self.calendar)
        dated = np.select([spacing < MINUTE, spacing < 0.4 * HOUR], [12 * WEEK, 60 * WEEK], (_YEARS_BACK + 1) * YEAR)
        return np.maximum(12 * span, np.maximum(dated * self.calendar, 2 * _CYCLES_BACK * self.cycle))


@dataclass(frozen=True, eq=False)
class Context:
    """Arrays with a row for each question. Forecasts are made in local units: (value - loc) / scale."""

    inputs: np.ndarray
    candidates: np.ndarray  # NaN where the history does not give one
    adjustments: np.ndarray
    loc: np.ndarray
    scale: np.ndarray
    floor: np.ndarray
    ceiling: np.ndarray
    horizons_ahead: np.ndarray  # the lead from the last reading, in trained horizons
    overreach: np.ndarray  # how many times further that is than the history can speak for; 1 at least


def locate(
    store: Store, scales: Scales, series: np.ndarray, cap: np.ndarray, clock: np.ndarray, guide: np.ndarray
) -> tuple[Origins, Asked, dict[str, np.ndarray]]:
    """The distinct origins of some questions, and what turns a forecast in local units into one of the series."""
    _, firsts, shared = np.unique(cap, return_index=True, return_inverse=True)
    spacing = recent_spacing(store, store.offsets[series[firsts]], cap[firsts], scales.spacing)
    floor, ceiling = (bound[shared] for bound in bounds(store, series[firsts], cap[firsts]))
    spacing, reach = spacing[shared], scales.reach(spacing)[shared]
    lead = np.maximum(clock + store.shift[series] - store.key[cap - 1], 1)
    furthest = np.maximum(store.key[cap - 1] - store.key[store.offsets[series]], 4 * reach)
    # Past that, the nearest question at the same phase is asked, and its interval is widened.
    period = scales.cycle or (
        np.where(furthest > 2 * YEAR, 364 * DAY, np.where(furthest > WEEK, WEEK, DAY)) if scales.calendar else 1
    )
    told = lead - np.maximum(lead - furthest, 0) // period * period

    # A lead far past the horizon is asked as a question of a longer horizon, with a context to match.
    stretch = np.ceil(np.log(told / (1.5 * reach)) / np.log(3)).clip(0, 31).astype(np.int64)
    _, firsts, shared = np.unique(cap * 32 + stretch, return_index=True, return_inverse=True)
    origins = view(
        store,
        series[firsts],
        cap[firsts],
        spacing[firsts],
        (reach * 3**stretch)[firsts],
        floor[firsts] >= 0,
        scales.calendar,
    )
    each = origins.take(shared)
    units = {"loc": each.loc + store.zero[series], "scale": each.scale, "floor": floor, "ceiling": ceiling}
    units |= {"horizons_ahead": lead / reach, "overreach": np.maximum(lead / furthest, 1)}
    return origins, Asked(shared, told, each.local_guide(guide)), units


def describe(origins: Origins, asked: Asked, units: dict[str, np.ndarray], scales: Scales) -> Context:
    found = recent(origins, asked) + cycles_back(origins, asked, scales)
    found += Evidence(facts=[_kind_of_spacing(origins, scales)]).for_each(asked.origin)
    candidates, adjustments, levels, facts = (np.vstack(part, dtype=np.float32) for part in found.parts())
    candidates, adjustments = candidates.clip(-_LARGEST, _LARGEST), np.nan_to_num(adjustments.clip(-_LARGEST, _LARGEST))
    # What matters is how candidates differ, so they are shown against their own median.
    middle = median(candidates)
    inputs = np.vstack([3 * (candidates - middle), 2 * (levels - middle), 3 * adjustments, middle, facts])
    inputs[~np.isfinite(inputs)] = 0
    return Context(np.arcsinh(inputs).T, candidates.T, adjustments.T, **units)


def cycles_back(o: Origins, asked: Asked, scales: Scales) -> Evidence:
    dated, spacing, age = scales.calendar, o.spacing, o.age
    looks = [
        (dated & (spacing < 0.4 * DAY) & (age > 0.9 * DAY), _days),
        (dated & (spacing < 0.5 * WEEK) & (age > 0.9 * WEEK), _weeks),
        (dated & (spacing < 0.6 * YEAR) & (age > 0.9 * YEAR), _years),
        (dated & (spacing > 3 * HOUR) & (spacing < 0.6 * YEAR) & (age > 1.2 * YEAR), _year_fit),
        (dated & (spacing < 1.5 * DAY) & (age > YEAR), yearly_days),
        (dated & (spacing > 0.4 * HOUR) & (spacing < 1.5 * DAY) & (age > 8 * WEEK), monthly_days),
        ((scales.cycle > 0) & (age > scales.cycle), partial(_found_cycle, period=max(scales.cycle, 1))),
    ]
    return sum((only_where(applies, look, o, asked) for applies, look in looks), Evidence())


def _days(o: Origins, asked: Asked) -> Evidence:
    day = np.full(len(o), DAY)
    return look_back(o, asked, Cycle(day, 21, np.maximum(o.spacing * 3 // 2, HOUR * 3 // 4), day, weekdays_differ=True))


def _weeks(o: Origins, asked: Asked) -> Evidence:
    week, daily = np.full(len(o), WEEK), o.spacing > 0.4 * DAY
    blur = np.where(daily, DAY * 7 // 2, np.maximum(o.spacing * 3 // 2, HOUR * 3 // 4))
    return look_back(o, asked, Cycle(week, 10, blur, week))


def _years(o: Origins, asked: Asked) -> Evidence:
    year = np.where(o.spacing < 10 * DAY, 364 * DAY, YEAR)  # 52 weeks keep the weekday
    blur = np.where(o.spacing < 0.4 * DAY, DAY // 2, np.maximum(DAY * 7 // 2, o.spacing * 3 // 2))
    level_span = np.where(o.spacing > 20 * DAY, YEAR, np.where(o.spacing < 0.4 * DAY, WEEK, 4 * blur * 2))
    return look_back(o, asked, Cycle(year, _YEARS_BACK, blur, level_span))


def _year_fit(o: Origins, asked: Asked) -> Evidence:
    return fit_cycle(o, asked, YEAR, _YEARS_BACK * YEAR)


def _found_cycle(o: Origins, asked: Asked, period: int) -> Evidence:
    periods = np.full(len(o), period)
    cycle = Cycle(
        periods, _CYCLES_BACK, np.maximum(o.spacing * 3 // 2, period // 24), np.maximum(periods, 2 * o.spacing)
    )
    # Bins must stay narrow beside the period, so dense readings get a shorter span than sparse ones.
    return look_back(o, asked, cycle) + fit_cycle(o, asked, period, np.maximum(6 * period, 90 * o.spacing))


def _kind_of_spacing(o: Origins, scales: Scales) -> np.ndarray:
    """Which cycles the spacing allows, and how old the series is beside each."""
    if not scales.calendar:
        return np.zeros((4, len(o)))
    ages = [np.minimum(o.age / period, 2) for period in (DAY, WEEK, YEAR)]
    return np.stack([np.log(o.spacing / HOUR).clip(-6, 10) / 4, *ages])
