"""Gradient boosting on `chrono encode`'s columns, against raw time and calendar columns.

    python -m benchmarks.trees DATA_FOLDER

The first 80% of the rows train both the encoding and the trees, which see time alone. The rest is scored.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import chronocli
from benchmarks.judges import tasks

FILES = {"bike": tasks.bike, "metro": tasks.metro, "gym": tasks.gym}
SEEDS = range(3)


def synthetic_tide() -> pd.DataFrame:
    """A cycle that no calendar column follows, under noise of standard deviation 10."""
    hours = np.arange(24 * 120)
    level = 100 * np.sin(2 * np.pi * hours / 12.42) + np.random.default_rng(0).normal(0, 10, len(hours))
    return pd.DataFrame({"time": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"), "y": level})


def column_sets(table: pd.DataFrame, train: np.ndarray, seed: int) -> dict[str, pd.DataFrame]:
    time = table["time"].dt
    raw = table[["time"]].astype("int64")
    calendar = pd.DataFrame(
        {"hour": time.hour + time.minute / 60, "weekday": time.day_of_week, "day": time.day_of_year}
    )
    model = chronocli.train(table[train], "y", seed=seed)
    encoded = chronocli.encode(table[["time"]], model).drop(columns="time")
    return {
        "raw time": raw,
        "calendar": calendar,
        "encode": encoded,
        "calendar + raw": calendar.join(raw),
        "encode + raw": encoded.join(raw),
    }


def deviations(table: pd.DataFrame, seed: int) -> dict[str, float]:
    table = table[["time", "y"]].dropna().sort_values("time").reset_index(drop=True)
    train, found = np.arange(len(table)) < 0.8 * len(table), {}
    for name, columns in column_sets(table, train, seed).items():
        trees = HistGradientBoostingRegressor(random_state=seed).fit(columns[train], table["y"][train])
        found[name] = np.abs(trees.predict(columns[~train]) - table["y"][~train]).mean()
    return found


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", chronocli.ChronoNote)
    tables = {name: load(folder) for name, load in FILES.items()} | {"synthetic tide": synthetic_tide()}
    rows = {}
    for name, table in tables.items():
        runs = pd.DataFrame([deviations(table, seed) for seed in SEEDS])
        rows[name] = {columns: f"{each.mean():.1f} ± {each.std():.1f}" for columns, each in runs.items()}
    print("Test MAE: the mean of the seeds ± their standard deviation")
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
