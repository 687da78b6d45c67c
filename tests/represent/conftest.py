"""Synthetic series, and the models that these tests share."""

import numpy as np
import pandas as pd
import pytest

from chronocli.represent.fit import fit_encoder
from chronocli.represent.settings import EncoderSettings
from chronocli.series.readings import Readings
from chronocli.series.spans import HOUR

START = 1_790_000_000 * 10**6


def make_readings(*series):
    """Hourly readings from arrays (row, channel), with the channels a and b. `value` is a."""
    values = np.concatenate(series)
    time = np.concatenate([START + HOUR * np.arange(len(each)) for each in series])
    keys = pd.DataFrame({"id": [str(number) for number in range(len(series))]})
    offsets = np.cumsum([0, *map(len, series)])
    return Readings(keys, offsets, time, time, values[:, 0].copy(), pd.DataFrame(values, columns=["a", "b"]))


def make_waves(length, seed=0):
    angle = 2 * np.pi * np.arange(length)[:, None] / 24 + np.array([0, 1])
    return np.sin(angle) + np.random.default_rng(seed).normal(0, 0.1, (length, 2))


def make_motions(per_label, seed):
    """Irregular series of unequal length. Their labels differ in rhythm, and not in level or spread."""
    rng, tables = np.random.default_rng(seed), []
    for number in range(3 * per_label):
        label, period = [("007", 5), ("7", 14), ("[red]=slow", 45)][number % 3]
        seconds = np.sort(rng.choice(60, rng.integers(40, 55), replace=False))
        angle = 2 * np.pi * seconds / period + rng.uniform(0, 7)
        time = pd.Timestamp("2026-03-01") + pd.to_timedelta(seconds + rng.integers(10**6), "s")
        x, y = np.array([np.sin(angle), np.cos(angle)]) + rng.normal(0, 0.1, (2, len(seconds)))
        tables.append(pd.DataFrame({"take": f"t{seed}-{number:02}", "when": time, "x": x, "y": y, "Kind": label}))
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="session")
def readings_from():
    return make_readings


@pytest.fixture(scope="session")
def waves():
    return make_waves


@pytest.fixture(scope="session")
def motions():
    return make_motions


@pytest.fixture(scope="session")
def encoder():
    return fit_encoder(make_readings(make_waves(300)), ["a", "b"], True, EncoderSettings(steps=5, batch_size=4))[0]


@pytest.fixture(scope="session")
def saved(tmp_path_factory, chrono_anywhere):
    """A folder with train.csv, new.csv, encoder.chrono and classifier.chrono."""
    folder = tmp_path_factory.mktemp("represent")
    make_motions(8, seed=0).to_csv(folder / "train.csv", index=False)
    make_motions(5, seed=1).to_csv(folder / "new.csv", index=False)
    for words, model in ((["pretrain"], "encoder"), (["classify", "train", "--label", "kind"], "classifier")):
        flags = ["--id", "take", "--steps", "15", "--quiet", "--model", folder / f"{model}.chrono"]
        run = chrono_anywhere(*words, folder / "train.csv", *flags)
        assert (run.status, run.stdout, run.stderr) == (0, "", "")
    return folder
