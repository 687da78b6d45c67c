"""What a model remembers of its training rows, even when it stores none of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.series.merge import match_keys
from chronocli.series.readings import Readings
from chronocli.series.spacing import NEVER, last_read


def read_spans(readings: Readings) -> np.ndarray:
    """For each series, the time from its first row to its last reading."""
    last = last_read(readings)
    read = last != NEVER
    spans = np.zeros(readings.series_count, np.int64)
    spans[read] = last[read] - readings.time[readings.offsets[:-1][read]]
    return spans


@dataclass(frozen=True, eq=False)
class TrainingSeries:
    keys: pd.DataFrame  # a row for each series
    last: np.ndarray  # (series,) the last reading that the weights learned from
    span: np.ndarray  # (series,) how much history it had

    @classmethod
    def of(cls, readings: Readings) -> "TrainingSeries":
        return cls(readings.keys, last_read(readings), read_spans(readings))

    def find(self, readings: Readings) -> np.ndarray:
        """The position here of each of these series, or -1."""
        return match_keys(readings.keys, self.keys)

    def state(self) -> tuple[dict[str, list[str]], dict[str, np.ndarray]]:
        return self.keys.to_dict("list"), {"last": self.last, "span": self.span}

    @classmethod
    def restore(cls, keys: dict[str, Any], arrays: dict[str, np.ndarray]) -> "TrainingSeries":
        last, span = arrays["last"], arrays["span"]
        if not (last.dtype == span.dtype == np.int64 and last.shape == span.shape == (max(last.size, 1),)):
            raise ValueError("the series' times do not match")
        return cls(pd.DataFrame(keys, index=pd.RangeIndex(len(last)), dtype="str"), last, span)
