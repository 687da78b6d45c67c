"""Scored readings, and the table that `anomalies` writes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.errors import CheckFailed
from chronocli.forecasting.frames import are_counts, labelled_rows, rounded, with_columns
from chronocli.series.naming import series_name, series_title
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.text import counted

KINDS = ["spike", "shift", "stuck", "silent"]
SPIKE, SHIFT, STUCK, SILENT = range(4)


@dataclass(frozen=True, eq=False)
class Findings:
    schema: Schema
    readings: Readings  # those scored, and a blank row for each silence
    band: np.ndarray  # (row, 3) the forecast, between the ends of its 95% interval
    score: np.ndarray
    kind: pd.Categorical  # blank unless the row is an alarm
    also: np.ndarray  # (2, pair) the row of an alarm, and another series that its incident touches

    @property
    def alarm(self) -> np.ndarray:
        return self.kind.codes >= 0

    def table(self, only: bool = False) -> pd.DataFrame:
        readings, schema, clock = self.readings, self.schema, self.schema.clock(self.readings)
        rows = self.alarm if only else slice(None)
        low, expected, high = self.band[rows].T
        series, time = readings.series[rows], readings.time[rows]
        band = rounded(self.band[rows], high - low, expected, are_counts(readings, series, time))
        figures = {
            "value": readings.value[rows],
            "expected": band[:, 1],
            "score": np.floor(self.score[rows] * 1e4) / 1e4,
            "anomaly": self.alarm[rows],
            "kind": self.kind[rows].astype("str"),
            "lo95": band[:, 0],
            "hi95": band[:, 2],
        }
        if schema.key_names:
            figures["also"] = self._others().reindex(np.arange(len(readings))[rows]).array
        return with_columns(labelled_rows(readings.keys.take(series), time, schema, clock), figures)

    def _others(self) -> pd.Series:
        """By the row of an alarm, the names of the other series that it stands for."""
        rows, series = self.also
        names = [series_name(key) for key in self.readings.keys.take(series).to_numpy().tolist()]
        return pd.Series(names, dtype="str").groupby(rows).agg("; ".join).astype("str")

    def check_none(self) -> None:
        if len(rows := np.flatnonzero(self.alarm)):
            readings = self.readings
            row = rows[readings.time[rows].argmax()]
            name = series_title(readings.keys.iloc[readings.series[row]], self.schema)
            if others := np.count_nonzero(self.also[0] == row):
                name += f" and {others:,} more"
            when = self.schema.clock(readings).text(readings.time[row])
            raise CheckFailed(f"{counted(len(rows), 'alarm')}. The latest is for {name}, at {when}: {self.kind[row]}.")
