"""The usual long-horizon protocol on ETTh1: its split, its units and its scores."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from chronocli.models.fit import fit_forecaster
from chronocli.reading.load import read_readings
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.readings import Queries
from chronocli.settings import ModelSettings, ReadSettings

TRAIN_END, VALIDATION_END, TEST_END = 8640, 11520, 14400
SPLITS = {"train": (1, TRAIN_END), "validation": (TRAIN_END, VALIDATION_END), "test": (VALIDATION_END, TEST_END)}


@dataclass(frozen=True)
class Etth1:
    """An origin is the last row that a forecast may see. Forecasts are (origin, lead, channel)."""

    table: pd.DataFrame  # `date`, and seven channels standardised on the train rows

    @classmethod
    def load(cls, folder: Path) -> "Etth1":
        table = pd.read_csv(folder / "etth1.csv", parse_dates=["date"], index_col="date", nrows=TEST_END)
        train = table.iloc[:TRAIN_END]
        return cls(((table - train.mean()) / train.std(ddof=0)).reset_index())

    @property
    def channels(self) -> list[str]:
        return list(self.table.columns[1:])

    @property
    def values(self) -> np.ndarray:
        return self.table[self.channels].to_numpy()

    def origins(self, split: str, horizon: int, every: int = 1) -> np.ndarray:
        """Those whose whole horizon lies in the split. A shorter horizon's origins start with a longer one's."""
        start, end = SPLITS[split]
        return np.arange(start - 1, end - horizon, every)

    def truth(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        return self.values[origins[:, None] + 1 + np.arange(horizon)]

    def score(self, forecast: np.ndarray, origins: np.ndarray) -> tuple[float, float]:
        """MSE and MAE."""
        miss = forecast - self.truth(origins, forecast.shape[1])
        return float(np.mean(miss**2)), float(np.mean(np.abs(miss)))

    def repeat_a_day(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        return self.values[origins[:, None] - 23 + np.arange(horizon) % 24]

    def chrono_forecast(self, origins: np.ndarray, horizon: int, **flags) -> np.ndarray:
        """The median of `chrono train --horizon`, which learns from the train and validation rows."""
        readings, schema = read_readings(self.table, ReadSettings(target=tuple(self.channels), time=("date",)))
        past = readings.take(np.arange(len(readings)) - readings.offsets[readings.series] < VALIDATION_END)
        settings = ModelSettings(horizon=f"{horizon}h", **flags)
        forecaster = fit_forecaster(past, schema, settings).forecaster
        starts = readings.offsets[pd.Index(readings.keys["target"]).get_indexer(self.channels)]
        rows = starts + origins[:, None, None] + 1 + np.arange(horizon)[:, None]
        origin = np.broadcast_to(readings.time[origins][:, None, None], rows.shape)
        quantiles = forecaster.predict(readings, Queries(rows.ravel(), origin.ravel()))
        return quantiles[:, MEDIAN].reshape(rows.shape)
