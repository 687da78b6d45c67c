"""What a weekly, monthly or quarterly row holds that its place in the year does not tell: weekdays, and holidays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.models.effects.dates import IN_LIEU, easters, holidays_of
from chronocli.models.effects.linear import LinearEffects, Link, Table, fit_against_neighbours, sample_of
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spans import DAY, MONTH, WEEK, YEAR, month_of, month_start

_ROWS = 30_000
_WEEKDAYS = ("working days", "Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays")
# A weekly row may be dated by its first day or by its last, so the holiday is looked for on both sides.
_WEEKS = {"": 0, " a week later": 7, " a week before": -7, " two weeks before": -14}
_MONTHS = {"": 0, " a week later": 7}


@dataclass(frozen=True, eq=False)
class PeriodTerms:
    months: int  # in a row; 0 for a week
    place: str | None
    holidays: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        moved = [name + words for name in ("Easter", *self.holidays) for words in (_MONTHS if self.months else _WEEKS)]
        return [*_WEEKDAYS, "leap day", *moved] if self.months else moved

    def bind(self, readings: Readings) -> tuple[np.ndarray, Table]:
        day, start = pd.factorize(readings.clock // DAY)
        terms, stop = [], start + 7
        if self.months:
            month = month_of(start * DAY) // self.months * self.months
            start, stop = (month_start(each) // DAY for each in (month, month + self.months))
            counts = [(stop + 2 - each) // 7 - (start + 2 - each) // 7 - (stop - start) / 7 for each in range(7)]
            terms = [sum(counts[:5]), *counts, (month % 12 == 1) * (stop - start - 28.25) * (self.months == 1)]
        first, last = (start.min(), stop.max()) if len(start) else (0, 0)
        days, names = holidays_of(self.place, first, last) if self.place else (start[:0], start[:0])
        for dates in (easters(first, last), *(days[names == name] for name in self.holidays)):
            for shift in (_MONTHS if self.months else _WEEKS).values():
                terms.append(np.searchsorted(dates, stop + shift) > np.searchsorted(dates, start + shift))
        table = np.column_stack(terms).astype(np.float32)
        return np.flatnonzero(np.abs(table).sum(1)[day]), lambda rows: table[day[rows]]


def fit_periods(readings: Readings, schema: Schema, spacing: int) -> LinearEffects | None:
    months, place = round(spacing / MONTH), schema.settings.holidays
    sample = sample_of(readings, _ROWS, 12 * YEAR // spacing)
    if (
        not (spacing == WEEK or (months in (1, 3) and abs(spacing / MONTH / months - 1) < 0.09))
        or np.ptp(sample.clock) < 2.5 * YEAR
    ):
        return None
    if np.abs(sample.clock).max() > 300 * YEAR:
        return None
    names = holidays_of(place, sample.clock.min() // DAY, sample.clock.max() // DAY)[1] if place else np.array([])
    terms = PeriodTerms(months, place, tuple(sorted({name for name in names if not name.endswith(IN_LIEU)})))
    phase = month_of(sample.clock) % 12 if months else sample.clock % YEAR * 52 // YEAR
    return fit_against_neighbours("calendar", sample, schema, terms, Link.fit(sample, True), 5, phase, 5.0)[0]
