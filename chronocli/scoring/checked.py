"""Forecasts of rows whose truth is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chronocli.data.readings import Questions, Readings
from chronocli.scoring.levels import MEDIAN


@dataclass(frozen=True, eq=False)
class Checked:
    """Questions about rows of one `Readings`, and the answers that were given."""

    questions: Questions
    quantiles: np.ndarray  # (question, level)

    @classmethod
    def joined(cls, parts: Sequence["Checked"]) -> "Checked":
        row = np.concatenate([part.questions.row for part in parts])
        origin = np.concatenate([part.questions.origin for part in parts])
        return cls(Questions(row, origin), np.concatenate([part.quantiles for part in parts]))

    def __len__(self) -> int:
        return len(self.questions)

    def take(self, which: np.ndarray | slice) -> "Checked":
        return Checked(self.questions.take(which), self.quantiles[which])

    def scorable(self, readings: Readings) -> "Checked":
        """The questions that have both an answer and a truth."""
        return self.take(np.isfinite(readings.value[self.questions.row] + self.quantiles[:, MEDIAN]))
