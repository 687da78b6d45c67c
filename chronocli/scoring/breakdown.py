"""The deviation report of a set of forecasts: as a whole, or by series, month, lead or a column."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from chronocli.errors import CheckFailed, UsageError
from chronocli.scoring.metrics import Figures, Outcomes, Report, figures
from chronocli.scoring.totals import as_labels, descriptions
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import SECOND, Span, parse_span
from chronocli.text import folded, listed, suggestion

WHOLE = "all"
BREAKDOWNS = ("series", "month", "lead")
MOST_LEAD_ROWS = 12
ROUND_LEADS = "1ms 10ms 100ms 1s 10s 1min 5min 15min 30min 1h 2h 3h 6h 12h 1d 2d 1w 2w 1mo 3mo 1y 5y 25y 100y"


def grouping_column(by: str | None, readings: Readings, schema: Schema) -> pd.Series | None:
    """The value in each series of the column that --by names, if it names one. Refuses what it cannot mean."""
    if by == "month" and not schema.calendar:
        raise UsageError("--by month needs a calendar, but the times are plain numbers.")
    if by is None or by in BREAKDOWNS:
        return None
    table = descriptions(readings)
    if (name := {folded(name): name for name in table}.get(folded(by))) is None:
        choices = [*BREAKDOWNS, *table]
        raise UsageError(
            f"--by {by}: no such column has one value in each series. Choose from: {listed(choices)}."
            + suggestion(by, choices)
        )
    return table[name]


@dataclass(frozen=True, eq=False)
class Scored:
    """Outcomes, and the row of `readings` that each one's truth is from."""

    readings: Readings
    schema: Schema
    row: np.ndarray
    outcomes: Outcomes
    total: Figures = field(default_factory=dict)  # of the sum of all series

    @property
    def series(self) -> np.ndarray:
        return self.readings.series[self.row]

    def report(self, by: str | None = None) -> Report:
        if by is None:
            return {WHOLE: figures(self.outcomes) | self.total}
        if (column := grouping_column(by, self.readings, self.schema)) is not None:
            group, labels = pd.factorize(as_labels(column), sort=True)
            part = group[self.series]
        else:
            part, labels = {"series": self._by_series, "month": self._by_month, "lead": self._by_lead}[by]()
        rows = pd.Series(part).groupby(part).indices
        return {labels[each]: figures(self.outcomes.take(rows[each])) for each in sorted(rows)}

    def check(self, most: float | None) -> None:
        """Raises CheckFailed if the average deviation is above `most`."""
        deviation = np.abs(self.outcomes.forecast - self.outcomes.truth).mean()
        if most is not None and deviation > most:
            raise CheckFailed(f"The average deviation (MAE), {deviation:.6g}, is above --fail-above {most:g}.")

    def _by_series(self) -> tuple[np.ndarray, list[str]]:
        return self.series, [" / ".join(key) or WHOLE for key in self.readings.keys.to_numpy().tolist()]

    def _by_month(self) -> tuple[np.ndarray, list[str]]:
        months, part = np.unique(self.readings.clock[self.row].view("M8[us]").astype("M8[M]"), return_inverse=True)
        return part, months.astype(str).tolist()

    def _by_lead(self) -> tuple[np.ndarray, list[str]]:
        """Even steps of a round length, each labelled by the longest lead in it."""
        spacing = usual_spacing(self.readings)[self.series]
        lead = self.outcomes.time - self.outcomes.origin - spacing // 4  # jitter and long months stay in their step
        least = max(0.9 * np.median(spacing), lead.max() / MOST_LEAD_ROWS)
        if self.schema.calendar:
            spans = [parse_span(text, "") for text in ROUND_LEADS.split()]
            step = next((span for span in spans if span.length() >= least), spans[-1])
        else:
            step = Span(np.ceil(least / np.median(spacing)) * np.median(spacing) / SECOND)
        steps, part = np.unique(np.maximum(-(-lead // step.length()), 1), return_inverse=True)
        return part, [str(Span(round(count * step.amount, 6), step.unit)) for count in steps]
