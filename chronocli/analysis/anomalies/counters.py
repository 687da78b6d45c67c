"""Running totals, which are judged by how fast they rise."""

from dataclasses import dataclass

import numpy as np

from chronocli.analysis.anomalies.trailing import previous
from chronocli.series.readings import Readings

FEWEST_RISES = 10
MOST_RESETS, MOST_FALLS = 0.25, 0.02  # for each rise


@dataclass(frozen=True, eq=False)
class CounterRates:
    """Arrays have an entry for each reading."""

    counts: np.ndarray  # whether the series had been a counter until then
    reset: np.ndarray
    rate: np.ndarray  # the rise in a microsecond; at a reset, the rate before it
    last: np.ndarray  # the reading before
    elapsed: np.ndarray  # since then


def find_counters(readings: Readings) -> CounterRates:
    value, last = readings.value, previous(readings.value, readings)
    reset, first = (value >= 0) & (value < last / 2), readings.offsets[readings.series]

    def so_far(events: np.ndarray) -> np.ndarray:
        earlier = np.cumsum(events) - events
        return earlier - earlier[first]

    rises, falls = so_far(value > last), so_far((value < last) & ~reset)
    counts = (rises >= FEWEST_RISES) & (so_far(reset) <= MOST_RESETS * rises) & (falls <= MOST_FALLS * rises)
    elapsed = readings.time - previous(readings.time, readings)
    rate, rows = (value - last) / np.where(elapsed > 0, elapsed, np.nan), np.arange(len(value))
    # A series' first reading has no rate, and is given that of its second.
    source = np.maximum.accumulate(np.where(reset | np.isnan(rate), 0, rows))
    source = np.maximum(source, np.minimum(first + 1, len(value) - 1))
    return CounterRates(counts, reset & counts, np.nan_to_num(rate[source]), last, elapsed)
