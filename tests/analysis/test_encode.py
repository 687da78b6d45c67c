"""`chrono encode`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli.analysis import encode
from tests.sites import PAST, readings, two_sites, write

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")


def test_every_row_stays_in_the_file_s_order(chrono, monkeypatch):
    monkeypatch.setattr(encode, "CELLS_AT_ONCE", 3000)
    frame = pd.concat([two_sites(), two_sites()[:3]]).sample(frac=1, random_state=0).reset_index(drop=True)
    frame = frame.replace({"site": {"mill": "007", "pier": "'=1+1"}}).astype({"time": str})
    write("a.csv", frame)
    rows = chrono("encode a.csv --target load --steps 0").rows(dtype={"site": str})
    pd.testing.assert_frame_equal(rows[list(frame)], frame)
    angle = 2 * np.pi * pd.to_datetime(frame["time"]).dt.hour / 24
    turned = (rows["cos_24h"] + 1j * rows["sin_24h"]) * np.exp(-1j * angle)
    np.testing.assert_allclose(turned, turned[0], atol=1e-5)
    assert abs(turned[0]) == pytest.approx(1, abs=1e-5) and not Path("model.chrono").exists()


def test_the_columns_are_the_model_s_own_code(trained):
    later = pd.DataFrame({"time": PAST + pd.Timedelta(days=400)}, index=range(5, 5 + len(PAST)))
    write("later.csv", later)
    model = chronocli.load()
    code, weights = model.forecaster.time_encoding, model.forecaster.time_encoding.parameters
    wanted = code.encode(np, weights, code.reduce(later["time"].to_numpy("M8[us]").view(np.int64)))
    assert weights["phase"].any()
    np.testing.assert_allclose(trained("encode later.csv").rows().iloc[:, 1:], wanted, atol=1e-6)
    in_python = chronocli.encode(later, model)
    np.testing.assert_allclose(in_python.iloc[:, 1:], wanted, atol=1e-6)
    pd.testing.assert_frame_equal(in_python[["time"]], later)


def test_a_row_with_no_time_gets_blanks(trained):
    Path("a.csv").write_text("time,sin_24h\n2023-09-04 01:00,a\n,b\n2023-09-04 03:00,c\n")
    run = trained("encode a.csv")
    assert run.rows()["sin_24h"].tolist() == ["a", "b", "c"] and "1 row" in run.stderr
    assert run.rows()["sin_24h_"].isna().tolist() == [False, True, False]


def test_numbers_reach_parquet_as_numbers(chrono):
    readings().to_csv("a.csv", sep=";", decimal=",", index=False)
    assert chrono("encode a.csv --target load --steps 0 --output a.parquet").status == 0
    assert pd.read_parquet("a.parquet")["load"].tolist() == readings()["load"].tolist()


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--pairs 2", ["sin_24h", "sin_7d", "cos_24h", "cos_7d"]),
        ("--pairs 2 --encoding time2vec", ["trend", "sin_24h", "sin_7d"]),
        ("--encoding raw", ["trend"]),
    ],
)
def test_names(chrono, flags, names):
    write("a.csv", readings())
    assert list(chrono(f"encode a.csv --target load --steps 0 {flags}").rows()) == ["time", "load", *names]
    assert " ".join(names) in chrono(f"encode a.csv --target load --steps 0 {flags}", terminal=True).stdout


def test_equal_periods_get_distinct_names(chrono):
    write("a.csv", readings())
    assert {"sin_24h", "sin_24h_2"} < set(chrono("encode a.csv --target load --steps 0 --pairs 24").rows())


@pytest.mark.parametrize(
    ("flags", "advice"),
    [("", "--target"), ("--pairs 3", "--pairs needs --target"), ("--target load --encoding none", "no time features")],
)
def test_wrong_calls(chrono, flags, advice):
    write("a.csv", readings())
    run = chrono(f"encode a.csv {flags}")
    assert (run.status, run.stdout) == (2, "") and advice in run.stderr


@pytest.mark.parametrize(("rows", "spacing"), [(30, "ME"), (9, "QS"), (2, "D")])
def test_a_short_file_still_gets_a_wave(chrono, rows, spacing):
    days = pd.date_range("2020-01-01", periods=rows, freq=spacing)
    pd.DataFrame({"day": days, "y": np.arange(rows) % 4}).to_csv("a.csv", index=False)
    assert chrono("encode a.csv --target y").rows().filter(regex="^(sin|cos)_").std().max() > 0.1
