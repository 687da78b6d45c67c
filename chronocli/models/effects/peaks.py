"""Times of the day or week at which a series always towers over its usual range, as under a weekly backup."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.models.effects.linear import LinearEffects, Link, Table, fit_against_neighbours, sample_of
from chronocli.schedule.patterns import WEEKDAYS
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spans import DAY, FIRST_MONDAY, HOUR, MINUTE, WEEK

_ROWS = 20_000
_TOWERING = 20  # interquartile ranges above the median
_MOST_SLOTS = 42


@dataclass(frozen=True, eq=False)
class PeakTerms:
    period: int
    width: int
    slots: tuple[int, ...]

    @property
    def names(self) -> list[str]:
        days = WEEKDAYS if self.period == WEEK else ["each day"]
        starts = [slot * self.width for slot in self.slots]
        return [f"{days[each // DAY]} {each % DAY // HOUR:02}:{each % HOUR // MINUTE:02}" for each in starts]

    def slot_of(self, clock: np.ndarray) -> np.ndarray:
        return (clock - FIRST_MONDAY + self.width // 2 * (self.width < DAY)) % self.period // self.width

    def bind(self, readings: Readings) -> tuple[np.ndarray, Table]:
        slot = self.slot_of(readings.clock)
        return np.flatnonzero(np.isin(slot, self.slots)), lambda rows: (slot[rows, None] == self.slots).astype(
            np.float32
        )


def fit_peaks(readings: Readings, schema: Schema, spacing: int) -> LinearEffects | None:
    if spacing < MINUTE or DAY % spacing:
        return None
    sample = sample_of(readings, _ROWS, 8 * WEEK // spacing)
    values = pd.Series(sample.value)
    low, middle, high = (values.groupby(sample.series).transform("quantile", share) for share in (0.25, 0.5, 0.75))
    towers = (values > middle + _TOWERING * (high - low)) & (high > low)
    for period in (DAY, WEEK):
        cells = towers.groupby([PeakTerms(period, spacing, ()).slot_of(sample.clock), sample.series]).agg(
            ["sum", "mean"]
        )
        slots = cells[(cells["sum"] >= 3) & (cells["mean"] > 0.8)].index.get_level_values(0).unique()
        if 0 < len(slots) <= _MOST_SLOTS:
            terms, phase = PeakTerms(period, spacing, tuple(slots.tolist())), np.zeros(len(sample), int)
            return fit_against_neighbours("calendar", sample, schema, terms, Link.fit(sample, True), 15, phase, 2.0)[0]
    return None
