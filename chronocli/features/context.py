"""Everything that a series' own past says about a question, as arrays for the networks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from chronocli.features.cycle_fit import fit_cycle
from chronocli.features.evidence import Asked, Evidence, only_where
from chronocli.features.like_cycles import guide_record, like_cycles
from chronocli.features.lookbacks import Cycle, Then, look_back
from chronocli.features.origins import Origins
from chronocli.features.recent import recent
from chronocli.features.scales import CYCLES_BACK, YEARS_BACK, TimeScales
from chronocli.features.special_days import monthly_days, yearly_days
from chronocli.features.straight_line import straight_line
from chronocli.features.strips import along_strips
from chronocli.features.summaries import median
from chronocli.features.two_states import two_states
from chronocli.features.whole_past import whole_past
from chronocli.series.spans import DAY, HOUR, WEEK, YEAR

_LARGEST = 40  # local units; a candidate further out than this is a fault of its formula


@dataclass(frozen=True, eq=False)
class Context:
    """Arrays with a row for each question. Forecasts are made in local units: (value - loc) / scale."""

    inputs: np.ndarray
    candidates: np.ndarray  # NaN where the history does not give one
    adjustments: np.ndarray
    line: np.ndarray  # of `straight_line`
    loc: np.ndarray
    scale: np.ndarray
    floor: np.ndarray
    ceiling: np.ndarray
    horizons_ahead: np.ndarray  # the lead from the last reading, in trained horizons
    overreach: np.ndarray  # 1, or how much the variance grows for a lead far past the horizon


def describe(origins: Origins, asked: Asked, units: dict[str, np.ndarray], scales: TimeScales) -> Context:
    found = recent(origins, asked) + cycles_back(origins, asked, scales)
    if scales.edition > 1:
        found += along_strips(origins, asked, scales, whole_past)
    found += Evidence(facts=[_kind_of_spacing(origins, scales)]).for_each(asked.origin)
    if scales.edition > 2:
        found += two_states(origins).for_each(asked.origin)
    candidates, adjustments, levels, facts = (np.vstack(part, dtype=np.float32) for part in found.parts())
    candidates, adjustments = candidates.clip(-_LARGEST, _LARGEST), np.nan_to_num(adjustments.clip(-_LARGEST, _LARGEST))
    # What matters is how candidates differ, so they are shown against their own median.
    middle = median(candidates)
    inputs = np.vstack([3 * (candidates - middle), 2 * (levels - middle), 3 * adjustments, middle, facts])
    for rows in np.array_split(inputs, inputs.size // 50_000 + 1):
        _squash(rows)
    return Context(inputs.T, candidates.T, adjustments.T, straight_line(origins, asked), **units)


def _squash(rows: np.ndarray) -> None:
    """`arcsinh` in place, with 0 for a blank. NumPy's own takes one number at a time on most processors."""
    size = np.log(np.abs(rows) + np.sqrt(rows * rows + 1))
    np.copysign(np.where(size < np.inf, size, 0), rows, out=rows)


def cycles_back(o: Origins, asked: Asked, scales: TimeScales) -> Evidence:
    dated, spacing, age = scales.calendar, o.spacing, o.age
    over = partial(_over_cycle, scales=scales)
    looks: list[tuple[np.ndarray, Callable[[Origins, Asked], Evidence]]] = [
        (dated & (spacing < 0.4 * DAY) & (age > 0.9 * DAY), partial(over, _days)),
        (dated & (spacing < 0.5 * WEEK) & (age > 0.9 * WEEK), partial(over, _weeks)),
        (dated & (spacing < 0.6 * YEAR) & (age > 0.9 * YEAR), partial(over, _years)),
        (dated & (spacing > 3 * HOUR) & (spacing < 0.6 * YEAR) & (age > 1.2 * YEAR), _year_fit),
        (dated & (spacing < 1.5 * DAY) & (age > YEAR), yearly_days),
        (dated & (spacing > 0.4 * HOUR) & (spacing < 1.5 * DAY) & (age > 8 * WEEK), monthly_days),
        ((scales.cycle > 0) & (age > scales.cycle), partial(_found_cycle, scales=scales)),
    ]
    return sum((only_where(applies, look, o, asked) for applies, look in looks), Evidence())


def _over_cycle(cycle_of: Callable[[Origins], Cycle], o: Origins, asked: Asked, scales: TimeScales) -> Evidence:
    cycle = cycle_of(o)
    then = Then(o, asked, cycle)
    found = look_back(o, asked, cycle, then)
    if scales.edition > 1:
        found += like_cycles(o, asked, cycle, then)
    if scales.edition > 2 and cycle_of in (_days, _weeks):
        found += guide_record(asked, then)
    return found


def _days(o: Origins) -> Cycle:
    day = np.full(len(o), DAY)
    return Cycle(day, 21, np.maximum(o.spacing * 3 // 2, HOUR * 3 // 4), day, weekdays_differ=True)


def _weeks(o: Origins) -> Cycle:
    week, daily = np.full(len(o), WEEK), o.spacing > 0.4 * DAY
    blur = np.where(daily, DAY * 7 // 2, np.maximum(o.spacing * 3 // 2, HOUR * 3 // 4))
    return Cycle(week, 10, blur, week)


def _years(o: Origins) -> Cycle:
    year = np.where(o.spacing < 10 * DAY, 364 * DAY, YEAR)  # 52 weeks keep the weekday
    blur = np.where(o.spacing < 0.4 * DAY, DAY // 2, np.maximum(DAY * 7 // 2, o.spacing * 3 // 2))
    level_span = np.where(o.spacing > 20 * DAY, YEAR, np.where(o.spacing < 0.4 * DAY, WEEK, 4 * blur * 2))
    return Cycle(year, YEARS_BACK, blur, level_span)


def _year_fit(o: Origins, asked: Asked) -> Evidence:
    return fit_cycle(o, asked, YEAR, YEARS_BACK * YEAR)


def _found_cycle(o: Origins, asked: Asked, scales: TimeScales) -> Evidence:
    period = max(scales.cycle, 1)
    periods = np.full(len(o), period)
    cycle = Cycle(
        periods, CYCLES_BACK, np.maximum(o.spacing * 3 // 2, period // 24), np.maximum(periods, 2 * o.spacing)
    )
    # Bins must stay narrow beside the period, so dense readings get a shorter span than sparse ones.
    span = np.maximum(6 * period, 90 * o.spacing)
    return _over_cycle(lambda _: cycle, o, asked, scales) + fit_cycle(o, asked, period, span)


def _kind_of_spacing(o: Origins, scales: TimeScales) -> np.ndarray:
    """Which cycles the spacing allows, and how old the series is beside each."""
    if not scales.calendar:
        return np.zeros((4, len(o)))
    ages = [np.minimum(o.age / period, 2) for period in (DAY, WEEK, YEAR)]
    return np.stack([np.log(o.spacing / HOUR).clip(-6, 10) / 4, *ages])
