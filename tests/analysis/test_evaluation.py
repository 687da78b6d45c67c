"""`backtest`, `compare` and `tune`."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")
QUICK = {"steps": 0, "jobs": 1}


def hourly(days=30, sites="ab"):
    time = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    rows = pd.DataFrame({"site": np.repeat(list(sites), len(time)), "time": np.tile(time, len(sites))})
    noise = np.random.default_rng(0).normal(size=len(rows))
    return rows.assign(load=50 + 10 * np.sin(rows["time"].dt.hour / 24 * 2 * np.pi) + noise)


@pytest.fixture
def data(chrono):
    hourly().to_csv("a.csv", index=False)


def test_backtest_rows_are_the_horizon_after_each_cutoff(chrono, data):
    run = chrono("backtest a.csv --target load --folds 3 --steps 0 --jobs 1")
    rows = run.rows(parse_dates=["time", "cutoff"])
    assert list(rows) == ["site", "time", "cutoff", "actual", "forecast", "lo80", "hi80", "lo95", "hi95", "baseline"]
    assert rows["cutoff"].unique().tolist() == list(pd.date_range("2024-01-27 23:00", periods=3))
    assert ((rows["time"] - rows["cutoff"]) / pd.Timedelta("1h")).tolist() == list(range(1, 25)) * 6
    assert rows["actual"].to_numpy() == pytest.approx(rows.merge(hourly())["load"].to_numpy())
    assert (rows["forecast"] - rows["actual"]).abs().mean() < 1.2
    assert "last value" in run.stderr


@pytest.mark.parametrize("train_every", [1, 2])
def test_backtest_sees_nothing_after_a_cutoff(train_every):
    rows = hourly()
    spoilt = rows.assign(load=rows["load"] + 30 * (rows["time"] >= "2024-01-30"))
    found = [chronocli.backtest(each, "load", folds=2, train_every=train_every, **QUICK) for each in (rows, spoilt)]
    pd.testing.assert_frame_equal(*(each.drop(columns=["actual", "baseline"]) for each in found))


def test_backtest_does_not_depend_on_jobs():
    found = [chronocli.backtest(hourly(), "load", folds=2, steps=10, jobs=jobs) for jobs in (1, 2)]
    pd.testing.assert_frame_equal(*found, check_exact=True)


def test_backtest_steps_over_gaps_and_by_calendar_months():
    rows = hourly()
    gappy = chronocli.backtest(rows[~rows["time"].between("2024-01-20", "2024-01-28 23:00")], "load", **QUICK)
    assert gappy.groupby("cutoff").size().tolist() == [48] * 5
    months = pd.DataFrame({"month": pd.date_range("2015-01-31", periods=60, freq="ME"), "y": np.arange(60) % 12})
    by_lead = chronocli.backtest(months, "y", horizon="3mo", folds=4, by="lead", **QUICK)
    assert by_lead[["lead", "readings"]].to_numpy().tolist() == [["1mo", 4], ["2mo", 4], ["3mo", 4]]


def test_backtest_on_a_terminal(chrono, data):
    shown = chrono("backtest a.csv --target load --folds 2 --steps 0 --jobs 1", terminal=True).stdout
    assert all(text in shown for text in ("from 2 cutoffs", "24h", "By series", "80% interval", "seasonal naive"))
    assert max(map(len, shown.splitlines())) <= 80


def test_backtest_refuses_more_folds_than_fit(chrono, data):
    run = chrono("backtest a.csv --target load --folds 100")
    assert run.status == 2
    assert "room for 29 folds" in run.stderr


def test_compare_finds_a_real_difference(chrono, data):
    line = "compare a.csv --target load --no-history --arch mlp --encoding none,chronovec --seeds 2 --steps 60 --jobs 1"
    rows = chrono(line).rows().set_index("encoding")
    assert rows["verdict"].to_dict() == {"none": "worse", "chronovec": "reference"}
    assert rows["difference"]["none"] == pytest.approx(rows["deviation"]["none"] - rows["deviation"]["chronovec"])


def test_compare_calls_noise_noise(chrono):
    rows = hourly()
    rows.assign(load=np.random.default_rng(1).normal(size=len(rows))).to_csv("a.csv", index=False)
    line = "compare a.csv --target load --no-history --arch mlp --encoding none --encoding raw --seeds 2 --steps 20"
    shown = chrono(f"{line} --jobs 1", terminal=True).stdout
    assert all(text in shown for text in ("train", "validation", "test", "reference", "noise"))


def test_compare_names_a_wrong_choice(chrono, data):
    run = chrono("compare a.csv --target load --arch lstm")
    assert (run.status, "mlp, gru, patch" in run.stderr) == (2, True)


def test_tune_never_sees_the_test_split_and_its_file_trains(chrono, data):
    line = "tune a.csv --target load --trials 3 --steps 10 --members 1 --jobs 1"
    assert chrono(f"{line} --output tuned.toml").status == 0
    text = Path("tuned.toml").read_text()
    assert tomllib.loads(text).items() >= {"target": ["load"], "steps": 10, "members": 1}.items()
    assert "of 2 trials" in text
    rows = hourly()
    rows.assign(load=rows["load"] + 9 * (rows["time"] >= "2024-01-29")).to_csv("a.csv", index=False)
    assert chrono(line).stdout == text
    assert chrono("train a.csv --config tuned.toml").status == 0


def test_tune_keeps_to_its_budget(chrono, data):
    run = chrono("tune a.csv --target load --budget 1ms --steps 0 --jobs 1")
    assert "no time for a trial" in run.stderr
    assert tomllib.loads(run.stdout) == {"target": ["load"], "steps": 0}
    assert chrono("tune a.csv --target load --budget 5").status == 2


def test_compare_and_tune_from_python():
    rows = chronocli.compare(hourly(), "load", "mlp", ["raw", "none"], seeds=1, steps=2, history=False, jobs=1)
    assert rows["encoding"].tolist() == ["raw", "none"]
    assert chronocli.tune(hourly(), "load", trials=1, **QUICK) == {"target": ("load",), "steps": 0}


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_cutoffs_keep_their_local_time_over_a_gap_and_a_change_of_the_clocks(zone):
    times = pd.date_range("2024-03-10", "2024-04-03 23:00", freq="h", tz="Europe/Berlin")
    rows = pd.DataFrame({"time": times.map(pd.Timestamp.isoformat), "load": times.hour})[~times.day.isin([28, 29])]
    plan = {"horizon": "30h", "folds": 6, "train_every": 6, "cutoff_at": "9:30", "timezone": zone}
    cutoffs = chronocli.backtest(rows, "load", **plan, **QUICK)["cutoff"].dt.tz_convert("Europe/Berlin").unique()
    assert list(cutoffs.strftime("%d %H:%M")) == [f"{day:02} 09:30" for day in (27, 29, 30, 31, 1, 2)]


def test_a_backtest_sees_known_columns_only_as_they_were_issued():
    rows = hourly(20, "a").assign(heat=np.random.default_rng(1).normal(size=480))
    rows["load"] += 10 * rows["heat"]
    true = rows[["time", "heat"]].assign(issued=rows["time"].max())
    high = true.assign(heat=true["heat"] + 1, issued=true["time"].dt.floor("D") - pd.Timedelta("5h"))
    stale = true.assign(heat=true["heat"] - 1, issued=high["issued"] - pd.Timedelta("1D"))
    flags = {"known": "heat", "folds": 2, "train_every": 2, "by": "series", **QUICK}
    report = chronocli.backtest(rows, "load", known_from=pd.concat([true, high, stale]), issued="issued", **flags)
    assert report["bias"][0] == pytest.approx(10, abs=2)
    with pytest.warns(chronocli.ChronoWarning, match="lacks coming values of heat"):
        assert chronocli.backtest(rows, "load", known_from=true, issued="issued", **flags)["mae"][0] > 5


@pytest.mark.parametrize(("flags", "cure"), [("--cutoff-at 25:00", "10:00"), ("--by sight", "lead, site")])
def test_a_wrong_backtest_names_the_cure(chrono, data, flags, cure):
    run = chrono(f"backtest a.csv --target load {flags}")
    assert run.status == 2 and cure in run.stderr


def test_closed_days_are_not_scored():
    rows, closed = hourly(), pd.DataFrame({"site": ["a"], "date": ["2024-01-30"]})
    found = chronocli.backtest(rows, "load", folds=2, closed=closed, **QUICK)
    assert found.groupby("site").size().to_dict() == {"a": 24, "b": 48}
    saved = rows[rows["time"] >= "2024-01-29"].rename(columns={"load": "forecast"})
    assert chronocli.score(saved, rows, target="load", closed=closed)["readings"][0] == 72
