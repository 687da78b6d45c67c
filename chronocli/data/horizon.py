"""How far ahead to forecast by default."""

import numpy as np

from chronocli.data.merge import readings_of
from chronocli.data.readings import Readings
from chronocli.data.schedule import usual_times
from chronocli.data.schema import Schema, TimeLayout
from chronocli.data.spacing import last_read, some_series, typical_spacing
from chronocli.data.spans import UNITS, Span
from chronocli.data.units import DAY, WEEK

FEWEST_READINGS = 3
MOST_STEPS = 24  # for times that are plain numbers
BY_SPACING = [(0.9 * DAY, Span(1, "d")), (0.9 * WEEK, Span(4, "w")), (1.5 * WEEK, Span(13, "w"))]


def default_horizon(readings: Readings, calendar: bool) -> Span:
    """A day, 4 weeks, 13 weeks or a year, by the spacing: at most a fifth of the history, and at least 3 readings."""
    some, end = readings_of(readings, some_series(readings)), last_read(readings).max()
    spacing, fifth = typical_spacing(some) or DAY, int(end - readings.time.min()) // 5
    if not calendar:
        return Span(int(np.clip(fifth // spacing, FEWEST_READINGS, MOST_STEPS)))
    horizon = next((span for below, span in BY_SPACING if spacing < below), Span(1, "y"))
    if horizon.length() > fifth:
        unit = _unit_for(fifth, spacing)
        horizon = Span(max(fifth // UNITS[unit], 1), unit)
    schema = Schema(time=TimeLayout(zoned=bool((some.clock != some.time).any()), spacing=spacing))
    ahead = usual_times(some, schema, Span(FEWEST_READINGS), after=end).time[FEWEST_READINGS - 1 :: FEWEST_READINGS]
    needed = np.quantile(ahead, 0.5, method="lower") if len(ahead) else end
    if horizon.add(end) < needed:
        unit = _unit_for(needed - end, spacing)
        horizon = Span(max(int(needed - end) // UNITS[unit], 1), unit)
        while horizon.add(end) < needed:
            horizon = Span(horizon.amount + 1, unit)
    return Span(horizon.months // 12, "y") if horizon.months and horizon.months % 12 == 0 else horizon


def _unit_for(length: int, spacing: int) -> str:
    """The largest unit that is fine enough for this length."""
    units = ["mo"] if spacing >= 28 * DAY else ["d", "h", "min", "s", "ms"]
    return next((unit for unit in units if length >= 3 * UNITS[unit]), units[-1])
