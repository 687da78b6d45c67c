"""Scored readings, and the table that `anomalies` writes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.data.names import counted
from chronocli.data.readings import Readings
from chronocli.data.schema import Schema
from chronocli.errors import CheckFailed
from chronocli.forecasting.forecast import warranted_decimals
from chronocli.forecasting.naming import series_name

KINDS = ["spike", "shift", "stuck", "silent"]
SPIKE, SHIFT, STUCK, SILENT = range(4)


@dataclass(frozen=True, eq=False)
class Findings:
    schema: Schema
    readings: Readings  # those scored, and a blank row for each silence
    band: np.ndarray  # (row, 3) the forecast, between the ends of its 95% interval
    score: np.ndarray
    kind: pd.Categorical  # blank unless the row is an alarm

    @property
    def alarm(self) -> np.ndarray:
        return self.kind.codes >= 0

    def table(self, only: bool = False) -> pd.DataFrame:
        readings, schema, clock = self.readings, self.schema, self.schema.clock(self.readings)
        rows = self.alarm if only else slice(None)
        low, expected, high = self.band[rows].T
        scale = 10.0 ** warranted_decimals(np.nan_to_num(high - low), np.nan_to_num(expected))
        table = readings.keys.take(readings.series[rows]).reset_index(drop=True)
        table.insert(len(schema.ids), schema.time_name, clock.stamps(readings.time[rows]))
        figures = {
            "value": readings.value[rows],
            "expected": np.round(expected * scale) / scale + 0.0,
            "score": np.floor(self.score[rows] * 1e4) / 1e4,
            "anomaly": self.alarm[rows],
            "kind": self.kind[rows].astype("str"),
        }
        for name, values in figures.items():
            table[f"{name}_" if name in table else name] = values  # the user's own columns keep their names
        table.attrs["dates_only"] = clock.dates_only
        return table

    def check_none(self) -> None:
        if len(rows := np.flatnonzero(self.alarm)):
            readings = self.readings
            row = rows[readings.time[rows].argmax()]
            name = series_name(readings.keys.iloc[readings.series[row]].tolist() or self.schema.targets)
            when = self.schema.clock(readings).text(readings.time[row])
            raise CheckFailed(f"{counted(len(rows), 'alarm')}. The latest is for {name}, at {when}: {self.kind[row]}.")
