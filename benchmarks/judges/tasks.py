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
    past: tuple[str, ...] = ()  # columns known only up to the cutoff
    folder: Path = Path()

    def table(self) -> pd.DataFrame:
        table = self.load(self.folder).dropna(subset=["time", "y"])
        table = table.assign(id=table.get("id", self.name), y=table["y"].astype(float))
        table = table.astype({"id": str, "time": "datetime64[ns]"})
        table = table[["id", "time", "y", *self.known, *self.past]]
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
                yield cutoff, table[table["time"] <= cutoff], table[ahead].drop(columns=list(self.past))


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


def changed(load: Callable[[Path], pd.DataFrame], target: str, until: str = "2100") -> Callable[[Path], pd.DataFrame]:
    """The same file with another target, or an earlier end."""

    def load_changed(folder: Path) -> pd.DataFrame:
        rows = load(folder)
        return rows.assign(y=rows[target])[rows.time < pd.Timestamp(until)]

    return load_changed


def etth1(folder: Path) -> pd.DataFrame:
    raw = pd.read_csv(folder / "etth1.csv")
    return raw.assign(time=pd.to_datetime(raw.date))


def with_lead(load: Callable[[Path], pd.DataFrame], column: str, rows_later: int) -> Callable[[Path], pd.DataFrame]:
    """Each row also holds a later row's value of `column`, as a perfect forecast filed when it was issued."""

    def load_led(folder: Path) -> pd.DataFrame:
        rows = load(folder)
        return rows.assign(outlook=rows[column].shift(-rows_later))

    return load_led


# Watched, like the twelve, while the model was designed.
FURTHER = [
    Task("airq-co", changed(airq, "CO(GT)"), "h", (24, 168), 24, 30, 53),
    Task("bike-casual", changed(bike, "casual", "2012-07"), "h", (168, 24), 24, 30, 77, ("temp", "hum", "workingday")),
    Task("water-oxygen", changed(water, "ODO.mg.L"), "7D", (52,), 13, 8, 13),
    Task("etth1-oil", changed(etth1, "OT"), "h", (24, 168), 48, 30, 101),
    Task("etth1-load", changed(etth1, "HUFL"), "h", (24, 168), 24, 30, 101),
    Task("taxi", two_columns("nab/nyc_taxi.csv"), "30min", (336, 48), 48, 30, 101),
    Task("road", two_columns("nab/occupancy_6005.csv"), "5min", (288,), 36, 30, 41),
    Task(
        "vic-lead",
        changed(with_lead(vic, "Temperature", 48), "Demand", "2013-04"),
        "30min",
        (336, 48),
        48,
        30,
        173,
        past=("outlook",),
    ),
    Task("airq-benzene", changed(airq, "C6H6(GT)", "2004-11"), "h", (24, 168), 24, 50, 41),
    Task(
        "bike-members",
        changed(bike, "registered", "2011-11"),
        "h",
        (168, 24),
        24,
        40,
        53,
        ("temp", "hum", "workingday"),
    ),
    Task("water-salts", changed(water, "SpCond.uS"), "7D", (52,), 13, 8, 13),
    Task("etth1-low", changed(etth1, "LUFL", "2017-12"), "h", (24, 168), 48, 50, 77),
    Task("office", two_columns("nab/ambient_temperature_system_failure.csv"), "h", (24, 168), 24, 50, 53),
    Task("server", two_columns("nab/cpu_utilization_asg_misconfiguration.csv"), "5min", (288, 12), 48, 40, 131),
    Task("road-speed", two_columns("nab/speed_t4013.csv"), "5min", (288,), 24, 50, 29),
    Task("airq-lead", changed(with_lead(airq, "T", 24), "RH"), "h", (24, 168), 24, 40, 53, past=("outlook",)),
    Task("airq-tin", changed(airq, "PT08.S1(CO)", "2005-02"), "h", (24, 168), 24, 50, 41),
    Task("bike-visitors", changed(bike, "casual"), "h", (168, 24), 24, 40, 101, ("temp", "hum", "workingday")),
    Task("water-turbidity", changed(water, "Turbid..NTU"), "7D", (52,), 13, 8, 13),
    Task("etth1-idle", changed(etth1, "LULL", "2018-04"), "h", (24, 168), 48, 50, 77),
    Task("airq-warmth", changed(airq, "T", "2004-12"), "h", (24, 168), 24, 50, 53),
    Task("keys", two_columns("nab/rogue_agent_key_hold.csv"), "5min", (288,), 48, 40, 61),
    Task("road-use", two_columns("nab/occupancy_t4013.csv"), "5min", (288,), 24, 50, 29),
    Task(
        "sensor-lead", changed(with_lead(airq, "AH", 24), "PT08.S4(NO2)"), "h", (24, 168), 24, 40, 53, past=("outlook",)
    ),
]

# Fixed, with Chronos-2's scores, before the present design was begun. Nothing was chosen on them.
HELD_OUT = [
    Task("airq-titania", changed(airq, "PT08.S2(NMHC)"), "h", (24, 168), 24, 50, 41),
    Task("bike-spring", changed(bike, "cnt", "2012-05"), "h", (168, 24), 24, 40, 77, ("temp", "hum", "workingday")),
    Task("water-algae", changed(water, "Chl.ug.L"), "7D", (52,), 13, 8, 13),
    Task("etth1-mid", changed(etth1, "MUFL", "2017-10"), "h", (24, 168), 48, 50, 77),
    Task("airq-damp", changed(airq, "AH", "2005-02"), "h", (24, 168), 24, 50, 53),
    Task("key-presses", two_columns("nab/rogue_agent_key_updown.csv"), "5min", (288,), 48, 40, 61),
    Task("road-pace", two_columns("nab/speed_6005.csv"), "5min", (288,), 24, 50, 29),
    Task(
        "bike-lead",
        changed(with_lead(bike, "temp", 24), "casual", "2011-12"),
        "h",
        (168, 24),
        24,
        40,
        53,
        past=("outlook",),
    ),
]


def chosen_tasks(folder: str | Path, names: Sequence[str] = ()) -> list[Task]:
    """The tasks named, read from `folder`. No name means the twelve; `further` and `held-out` mean those lists."""
    known = {task.name: [task] for task in TASKS + FURTHER + HELD_OUT} | {"further": FURTHER, "held-out": HELD_OUT}
    tasks = [task for name in names for task in known[name]] or TASKS
    return [replace(task, folder=Path(folder)) for task in tasks]
