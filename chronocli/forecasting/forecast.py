"""A finished forecast, and the table that `predict` writes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.forecasting.frames import are_counts, labelled_rows, rounded, with_columns
from chronocli.forecasting.joint.answer import CHANCE_DIGITS, Answer
from chronocli.forecasting.joint.traits import whole_numbered
from chronocli.forecasting.request import Request
from chronocli.series.merge import match_keys
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER


def levels_for(request: Request) -> list[float]:
    """The quantile levels to write, and those that rounding and plots go by."""
    return sorted({0.1, 0.5, 0.9, *request.settings.bands().values()})


def within_bounds(values: np.ndarray, readings: Readings, rows: np.ndarray, schema: Schema) -> np.ndarray:
    """Keeps (row, level) values inside --min and --max. A blank bound holds nothing back."""
    bounds = [(np.fmax, schema.floor, schema.settings.min), (np.fmin, schema.ceiling, schema.settings.max)]
    for keep, column, number in bounds:
        if column is not None or number is not None:
            bound = readings.columns[column].to_numpy()[rows, None] if column else float(str(number))
            values = np.where(np.isnan(values), np.nan, keep(values, bound))
    return values


@dataclass(frozen=True, eq=False)
class Forecast:
    schema: Schema
    request: Request
    readings: Readings  # the history, and the rows that were forecast
    queries: Queries
    answer: Answer

    @property
    def is_per_reading(self) -> bool:
        return not (self.request.joint.adds_up or self.request.joint.when)

    def table(self) -> pd.DataFrame:
        answer, clock = self.answer, self.schema.clock(self.readings)
        table = labelled_rows(answer.keys, answer.time if answer.crossing is None else None, self.schema, clock)
        figures = self._values() if answer.quantiles is not None else {}
        if answer.chance is not None:
            figures["chance"] = answer.chance.round(CHANCE_DIGITS)
        for name, time in (answer.crossing or {}).items():
            figures[name] = clock.stamps(np.where(time == NEVER, answer.time, time)).where(time != NEVER)
        if self.request.settings.cutoff:
            figures["cutoff"] = clock.stamps(answer.origin)
        return with_columns(table, figures)

    def at_level(self, level: float) -> np.ndarray:
        assert self.answer.quantiles is not None
        return self.answer.quantiles[:, levels_for(self.request).index(level)]

    def _values(self) -> dict[str, np.ndarray]:
        levels = {"forecast": 0.5, **self.request.settings.bands()}
        values = np.column_stack([self.at_level(level) for level in levels.values()])
        width = self.at_level(0.9) - self.at_level(0.1)
        width = np.where(width > 0, width, np.ptp(values, axis=1))  # sparse sales are 0 up to a high quantile
        names, values = list(levels), rounded(values, width, values[:, 0], self._of_counts())
        if (mean := self.answer.mean) is not None:  # means are added up, so even those of counts keep their digits
            names, values = [*names, "mean"], np.column_stack([values, rounded(mean, width, mean)])
        if self.is_per_reading:  # rounding and far tails may step over a bound
            values = within_bounds(values, self.readings, self.queries.row, self.schema)
        return dict(zip(names, values.T, strict=True))

    def _of_counts(self) -> np.ndarray | bool:
        """Whether each row of the answer is of whole numbers."""
        readings, answer = self.readings, self.answer
        if self.is_per_reading:
            return are_counts(readings, readings.series[self.queries.row], answer.origin)
        whole = whole_numbered(readings)
        return bool(whole.all()) if self.request.joint.sum_by else whole[match_keys(answer.keys, readings.keys)]
