"""The two data sets of the ChronoVectors paper, split by time into train, validation and test."""

from pathlib import Path

import numpy as np
import pandas as pd

PARTS = ("train", "validation", "test")


def _parts(count: int) -> np.ndarray:
    """80, 10 and 10% of `count` cases, in order."""
    tenth = round(count / 10)
    return np.repeat(PARTS, [count - 2 * tenth, tenth, tenth])


def load_park(folder: Path) -> pd.DataFrame:
    """Every row in time order, with `lot`, `time`, `capacity`, the target `rate` in points of capacity, and `part`."""
    table = pd.read_csv(folder / "park.csv", parse_dates=["LastUpdated"])
    table = table.rename(columns={"SystemCodeNumber": "lot", "LastUpdated": "time", "Capacity": "capacity"})
    table = table.sort_values("time", kind="stable", ignore_index=True)
    return table.assign(rate=100 * table.pop("Occupancy") / table["capacity"], part=_parts(len(table)))


def load_metro(folder: Path, deduplicate: bool) -> pd.DataFrame:
    """Hourly rows with their `time`, `day` and the day's `part`. De-duplicating keeps the first row of each hour."""
    table = pd.read_csv(folder / "metro.csv", parse_dates=["date_time"], keep_default_na=False)
    table = table.rename(columns={"date_time": "time"}).sort_values("time", kind="stable")
    if deduplicate:
        table = table.drop_duplicates("time")
    day = table["time"].dt.normalize()
    position, days = pd.factorize(day)
    return table.assign(day=day, part=_parts(len(days))[position]).reset_index(drop=True)


def metro_days(hours: pd.DataFrame) -> pd.DataFrame:
    """A row for each day: the target `volume`, its mean hourly traffic, and its `part`."""
    return hours.groupby("day").agg(volume=("traffic_volume", "mean"), part=("part", "first")).reset_index()


def park_means(rows: pd.DataFrame) -> np.ndarray:
    """The training mean for each row's lot, weekday and nearest half-hour, or else for its lot."""
    seen = rows["rate"].where(rows["part"] == "train")
    half_hour = rows["time"].dt.round("30min").dt.time
    usual = seen.groupby([rows["lot"], rows["time"].dt.weekday, half_hour]).transform("mean")
    return usual.fillna(seen.groupby(rows["lot"]).transform("mean")).fillna(seen.mean()).to_numpy()


def metro_means(days: pd.DataFrame) -> np.ndarray:
    """The training mean for each day's weekday."""
    seen = days["volume"].where(days["part"] == "train")
    return seen.groupby(days["day"].dt.weekday).transform("mean").to_numpy()
