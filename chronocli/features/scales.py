"""The time scales of a model."""

from dataclasses import dataclass

import numpy as np

from chronocli.features.origins import context_span
from chronocli.series.spans import HOUR, MINUTE, WEEK, YEAR, Span

EDITION = 3  # the second added strips and like cycles, and the third two states and the guide's record
YEARS_BACK = 6
CYCLES_BACK = 12
PAST = 728  # patches in a strip; two years of days


@dataclass(frozen=True)
class TimeScales:
    """The time scales that training settles for a whole file."""

    horizon: Span
    calendar: bool
    spacing: int  # for a series too young to show its own
    cycle: int = 0  # the period of the strongest cycle that is not the calendar's
    edition: int = EDITION  # of the evidence, and so of the prior that reads it

    def reach(self, spacing: np.ndarray) -> np.ndarray:
        return np.maximum(self.horizon.length(spacing), 3 * spacing).astype(np.int64)

    @property
    def usual_reach(self) -> int:
        return int(self.reach(np.array(self.spacing)))

    def memory(self, spacing: np.ndarray) -> np.ndarray:
        """How much history is worth keeping for the look-backs. Dense series give up the oldest years."""
        span = context_span(spacing, self.reach(spacing), self.calendar)
        dated = np.select([spacing < MINUTE, spacing < 0.4 * HOUR], [12 * WEEK, 60 * WEEK], (YEARS_BACK + 1) * YEAR)
        strip = np.minimum(spacing, 2**52) * PAST * (self.edition > 1)
        return np.maximum(np.maximum(12 * span, strip), np.maximum(dated * self.calendar, 2 * CYCLES_BACK * self.cycle))
