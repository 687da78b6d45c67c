"""The forecasting tasks that every contender is scored on.

A task turns one public file into a long table (`id`, `time`, `y`, known covariates) and
names its cutoffs. A contender trains once on the rows up to the first cutoff. At each cutoff
it gets the rows so far, and forecasts the rows of the next horizon at their real timestamps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from pandas.tseries.frequencies import to_offset


@dataclass(frozen=True)
class Task:
    name: str
    load: Callable[[Path], pd.DataFrame]
    step: str  # the grid that peers need; chrono is not told it
    seasons: tuple[int, ...]  # in steps; the first is the seasonal naive forecast's
    horizon: int  # in steps
    windows: int
    stride: int  # in steps
    known: tuple[str, ...] = ()
    folder: Path = Path()

    def table(self) -> pd.DataFrame:
        table = self.load(self.folder).dropna(subset=["time", "y"])
        table = table.assign(id=table.get("id", self.name), y=table["y"].astype(float))
        table = table.astype({"id": str, "time": "datetime64[ns]"})
        table = table[["id", "time", "y", *self.known]]
        return table.sort_values(["id", "time"], kind="stable").reset_index(drop=True)

    def splits(self, table: pd.DataFrame) -> Iterator[tuple[pd.Timestamp, pd.DataFrame, pd.DataFrame]]:
        """Yield (cutoff, history, truth), oldest first, for series that the training rows hold."""
        step, last = to_offset(self.step), table["time"].max()
        end = last if self.step in ("MS", "QS") else last.ceil(step)
        cutoffs = [end - step * (self.horizon + k * self.stride) for k in range(self.windows)]
        table = table[table["id"].isin(table.loc[table["time"] <= cutoffs[-1], "id"])]
        for cutoff in reversed(cutoffs):
            ahead = table["time"].between(cutoff, cutoff + step * self.horizon, inclusive="right")
            if ahead.any():
                yield cutoff, table[table["time"] <= cutoff], table[ahead]


def park(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "park.csv").drop_duplicates()
    return raw.assign(id=raw.SystemCodeNumber, time=pd.to_datetime(raw.LastUpdated), y=raw.Occupancy)


def metro(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "metro.csv").drop_duplicates("date_time")
    return raw.assign(time=pd.to_datetime(raw.date_time), y=raw.traffic_volume)


def bike(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "bike.csv")
    return raw.assign(time=pd.to_datetime(raw.dteday) + pd.to_timedelta(raw.hr, "h"), y=raw.cnt)


def gym(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "gym.csv")
    return raw.assign(time=pd.to_datetime(raw.date.str[:19]), y=raw.number_people)


def airq(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "airq.csv", sep=";", decimal=",", na_values=[-200])
    time = pd.to_datetime(raw.Date + " " + raw.Time, format="%d/%m/%Y %H.%M.%S")
    return raw.assign(time=time, y=raw["NO2(GT)"])


def vic(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "vic.csv")
    local = pd.to_datetime(raw.Time).dt.tz_convert("Australia/Melbourne").dt.tz_localize(None)
    return raw.assign(time=local, y=raw.Demand, Holiday=raw.Holiday.astype(int))


def pasta(folder: Path) -> pd.DataFrame:
    raw = pd.wide_to_long(pd.read_csv(folder / "pasta.csv"), ["QTY", "PROMO"], "DATE", "id", "_", r"B\d_\d+")
    raw = raw.reset_index()
    return raw.assign(time=pd.to_datetime(raw.DATE), y=raw.QTY)


def tourism(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "tourism.csv")
    return raw.assign(id=raw.Region + "/" + raw.Purpose, time=pd.to_datetime(raw.date_time), y=raw.Trips)


def water(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "water.csv", dtype={"Station": str})
    raw = raw[raw.groupby("Station").Date.transform("nunique") >= 50].drop_duplicates(["Station", "Date"])
    return raw.assign(id=raw.Station, time=pd.to_datetime(raw["DateTime.PT"], format="mixed"), y=raw["Temp.C"])


def two_columns(file: str) -> Callable[[Path], pd.DataFrame]:
    def load(folder: Path) -> pd.DataFrame:
        raw = pd.read_csv(folder / file)
        return pd.DataFrame({"time": pd.to_datetime(raw.iloc[:, 0]), "y": raw.iloc[:, 1]})

    return load


TASKS = [
    Task("park", park, "30min", (336, 48), 48, 10, 54),
    Task("metro", metro, "h", (168, 24), 24, 40, 197, ("temp", "rain_1h", "clouds_all", "weather_main")),
    Task("bike", bike, "h", (168, 24), 48, 30, 101, ("temp", "hum", "weathersit", "workingday")),
    Task("gym", gym, "10min", (1008, 144), 144, 30, 462, ("temperature", "is_during_semester")),
    Task("airq", airq, "h", (24, 168), 24, 30, 53),
    Task("travel", two_columns("travel.csv"), "10min", (144,), 18, 60, 31),
    Task("water", water, "7D", (52,), 13, 8, 13),
    Task("co2", two_columns("co2.csv"), "D", (365,), 90, 20, 100),
    Task("peyton", two_columns("peyton.csv"), "D", (7, 364), 30, 20, 31),
    Task("vic", vic, "30min", (336, 48), 96, 30, 490, ("Temperature", "Holiday")),
    Task("pasta", pasta, "D", (7,), 14, 5, 37, ("PROMO",)),
    Task("tourism", tourism, "QS", (4,), 8, 2, 4),
]


def chosen_tasks(folder: str | Path, names: Sequence[str] = ()) -> list[Task]:
    """The tasks named, or else all, read from `folder`."""
    by_name = {task.name: task for task in TASKS}
    return [replace(by_name[name], folder=Path(folder)) for name in names or by_name]
