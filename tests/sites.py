"""Synthetic hourly readings with a daily cycle, whose truth is known at any time."""

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)
PAST = pd.date_range("2023-09-04", periods=24 * 21, freq="h")
NEXT_DAY = PAST[-24:] + DAY
LEVELS = {"mill": 50, "pier": 200}
SWING = 20


def truth(times, level=LEVELS["mill"]):
    times = pd.DatetimeIndex(times)
    return level + SWING * np.cos(2 * np.pi * (times.hour + times.minute / 60).to_numpy() / 24)


def readings(times=PAST, level=LEVELS["mill"], **columns):
    noise = np.random.default_rng(level).normal(0, 1, len(times))
    return pd.DataFrame({"time": times, **columns, "load": (truth(times, level) + noise).round(2)})


def two_sites(times=PAST):
    return pd.concat([readings(times, level, site=site) for site, level in LEVELS.items()], ignore_index=True)


def miss(rows, level=None):
    """The forecast's average deviation from the truth, as a share of the swing."""
    level = rows["site"].map(LEVELS).to_numpy(float) if level is None else level
    return np.abs(rows["forecast"].to_numpy() - truth(rows["time"], level)).mean() / SWING


def write(name, frame):
    frame.to_csv(name, index=False)
