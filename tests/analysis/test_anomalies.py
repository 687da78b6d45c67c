"""`chrono anomalies`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli
from benchmarks.nab import raw_score
from chronocli.models.forecaster import Forecaster
from tests.sites import two_sites

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")


def hourly(days=30, seed=2):
    time = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    noise = np.random.default_rng(seed).normal(size=len(time))
    return pd.DataFrame({"time": time, "load": 100 + 20 * np.sin(2 * np.pi * time.hour / 24) + noise})


def shops(names="abc", weeks=5):
    """Read every half hour, give or take a minute, from 9 to 17 on weekdays."""
    time = pd.date_range("2024-01-01", periods=weeks * 7 * 48, freq="30min")
    time, rng = time[(time.hour >= 9) & (time.hour < 17) & (time.day_of_week < 5)], np.random.default_rng(0)
    parts = []
    for name in names:
        jitter = pd.to_timedelta(rng.integers(-60, 60, len(time)), "s")
        parts.append(pd.DataFrame({"shop": name, "time": time + jitter, "load": rng.normal(50, 3, len(time))}))
    return pd.concat(parts, ignore_index=True)


def alarms(rows, **flags):
    found = chronocli.anomalies(rows, "load", only=True, **flags)
    return list(zip(found["kind"], found["time"], strict=True))


def test_an_ordinary_series_is_scored_without_alarm(chrono):
    hourly().to_csv("a.csv", index=False)
    run = chrono("anomalies a.csv --target load --fail-if-any")
    rows = run.rows()
    assert list(rows) == ["time", "value", "expected", "score", "anomaly", "kind"]
    assert len(rows) == 720 and rows.score.between(0, 0.5).all() and not rows.anomaly.any() and run.stderr == ""
    assert (rows.value - rows.expected)[200:].abs().mean() < 1.2


@pytest.mark.parametrize("shape", ["trend", "constant", "sparse", "counts", "solar", "irregular", "huge", "tiny"])
def test_ordinary_shapes_raise_no_alarm(shape):
    rows, rng = hourly(), np.random.default_rng(1)
    rows["load"] = {
        "trend": np.arange(720) + rng.normal(size=720),
        "constant": 5.0,
        "sparse": rng.random(720) < 0.1,
        "counts": rng.poisson(5, 720),
        "solar": (rows.load - 100).clip(0) * rows.time.dt.hour.between(1, 11),
        "huge": rows.load + 5e9,
        "tiny": rows.load * 1e-10,
    }.get(shape, rows.load) * 1.0
    rows = rows[rng.random(720) < 0.6] if shape == "irregular" else rows
    assert [alarm for alarm in alarms(rows) if alarm[1] > pd.Timestamp("2024-01-04")] == []


def test_each_spike_is_one_alarm_and_a_wild_one_hides_no_later_one():
    rows = hourly()
    rows.loc[[300, 301, 400, 600], "load"] += [15, 15, 1e9, -12]
    assert alarms(rows) == [("spike", rows.time[row]) for row in (300, 400, 600)]


def test_a_far_worse_reading_is_not_lost_in_an_open_incident():
    rows = hourly()
    rows.loc[[400, 410], "load"] += [10, 200]
    assert alarms(rows) == [("spike", rows.time[400]), ("spike", rows.time[410])]


def test_a_jump_that_stays_is_called_a_shift():
    rows = hourly()
    rows.loc[500:, "load"] += 30
    assert alarms(rows) == [("spike", rows.time[500]), ("shift", rows.time[512])]


def test_a_drift_that_every_forecast_follows_is_a_shift():
    rows = hourly().assign(load=100 + np.random.default_rng(0).normal(size=720))
    rows.loc[600:, "load"] += 0.15 * np.arange(120)
    [(kind, time)] = alarms(rows)
    assert kind == "shift" and rows.time[600] < time < rows.time[640]


def test_a_stuck_sensor_is_one_alarm_each_time():
    rows = shops("a", weeks=8)
    rows.loc[250:330, "load"], rows.loc[500:510, "load"] = rows.load[250], rows.load[500]
    kinds, times = zip(*alarms(rows.drop(columns="shop")), strict=True)
    assert kinds == ("stuck", "stuck") and set(rows.time.searchsorted(times) - [250, 500]) <= {5, 6, 7, 8}


def test_silence_counts_only_in_opening_hours_and_while_others_are_read():
    rows = shops()
    day = rows.time.dt.strftime("%m-%d")
    absent = (
        (day == "01-17") | ((rows.shop == "b") & day.isin(["01-18", "01-19"])) | ((rows.shop == "c") & (day > "01-30"))
    )
    found = chronocli.anomalies(rows[~absent], "load", only=True)
    assert found.kind.tolist() == ["silent"] * 2 and found.shop.tolist() == ["b", "c"]
    assert found.time.dt.day.tolist() == [18, 31] and found.time.dt.hour.between(9, 11).all()
    assert found.value.isna().all() and found.expected.between(45, 55).all()


def test_a_series_that_dies_in_its_first_week_is_silent():
    rows = shops("ab", weeks=3)
    assert [kind for kind, _ in alarms(rows[(rows.shop == "a") | (rows.time < "2024-01-04")])] == ["silent"]


def test_a_lone_series_is_silent_on_any_missed_day_but_a_holiday():
    rows = shops("a").drop(columns="shop")
    rows = rows[rows.time.dt.day != 15]
    assert [kind for kind, _ in alarms(rows)] == ["silent"]
    assert alarms(rows, holidays="US") == []


def test_blank_readings_and_plain_numbers_can_be_silent():
    rows = hourly(10).assign(time=range(240))
    rows.loc[150:170, "load"] = np.nan
    assert alarms(rows, time="time") == [("silent", 152)]


def test_a_clock_change_is_no_silence():
    time = pd.date_range("2024-03-22", "2024-04-02", freq="10min", tz="Europe/Berlin")
    rows = pd.DataFrame({"time": time, "load": np.random.default_rng(0).normal(size=len(time))})
    assert "silent" not in dict(alarms(rows))
    assert "silent" not in dict(alarms(rows.assign(time=time.tz_localize(None)), timezone="Europe/Berlin"))


@pytest.mark.parametrize("method", ["forecast", "trep"])
def test_later_rows_change_nothing(method):
    """They bring another spacing, another cycle, another series, and every kind of alarm."""
    rng, step = np.random.default_rng(0), np.arange(240)
    early = hourly(10).assign(site="a", load=10 * np.sin(step / 1.13) + rng.normal(size=240))
    early.loc[150, "load"], early.loc[170:180, "load"] = 90, 3.0
    early = pd.concat([early.drop(range(200, 210)), hourly(10).assign(site="b")])
    time = pd.date_range("2024-01-11", periods=300, freq="7min")
    late = pd.DataFrame({"time": time, "load": 1e4 * np.sin(np.arange(300) / 3)})
    rows = pd.concat([early, late.assign(site="a"), late.assign(site="0")])
    whole = chronocli.anomalies(rows, "load", id="site", method=method)
    assert {"spike", "stuck", "silent"} <= set(whole.kind[whole.time < time[0]])
    for end in ["2024-01-11"] + ["2024-01-02 05:00", "2024-01-08 05:00", "2024-01-09 13:00"] * (method == "forecast"):
        so_far = chronocli.anomalies(rows[rows.time < end], "load", id="site", method=method)
        pd.testing.assert_frame_equal(so_far, whole[whole.time < end].reset_index(drop=True), atol=2e-3)


def test_a_cycle_that_is_not_the_calendar_s_is_learned_on_the_way():
    rows = hourly().assign(load=10 * np.sin(np.arange(720) / 1.13) + np.random.default_rng(0).normal(0, 0.5, 720))
    scored = chronocli.anomalies(rows, "load")
    assert (scored.value - scored.expected)[300:].abs().mean() < 1.5


def test_from_gives_the_same_rows_for_a_bounded_cost(monkeypatch):
    rows = hourly(120)
    rows.loc[[2795, 2801, 2860], "load"] += 15
    whole, asked, quantiles = chronocli.anomalies(rows, "load"), [], Forecaster.quantiles
    monkeypatch.setattr(Forecaster, "quantiles", lambda *given: asked.append(len(given[2])) or quantiles(*given))
    late = chronocli.anomalies(rows, "load", from_=str(rows.time[2800]))
    pd.testing.assert_frame_equal(late, whole[2800:].reset_index(drop=True), atol=2e-3)
    assert late.anomaly.sum() == 1 and sum(asked) < 1300


def test_cron_flags(chrono):
    rows = hourly()
    rows.loc[400, "load"] += 30
    rows.to_csv("a.csv", index=False)
    run = chrono("anomalies a.csv --target load --only --fail-if-any")
    assert run.status == 4 and "2024-01-17T16:00:00: spike" in run.stderr and len(run.stdout.splitlines()) == 2
    assert chrono("anomalies a.csv --target load --only --fail-if-any --from 2024-01-20").rows().empty
    assert chrono("anomalies a.csv --target load --only --threshold 1").rows().empty
    late = chrono("anomalies a.csv --target load --from 2030-01-01")
    assert late.rows().empty and "no reading to score" in late.stderr


def test_a_model_scores_only_rows_that_it_never_learned_from(trained):
    old = two_sites()
    rows = two_sites(pd.date_range(pd.Timestamp(old.time.min()), periods=len(old) // 2 + 48, freq="h"))
    rows.to_csv("all.csv", index=False)
    alone, with_model = trained("anomalies all.csv --target load").rows(), trained("anomalies all.csv").rows()
    learned = pd.to_datetime(alone.time) <= pd.Timestamp(old.time.max())
    pd.testing.assert_frame_equal(alone[learned], with_model[learned], atol=2e-3)
    assert (alone.expected != with_model.expected)[~learned].mean() > 0.5
    assert len(trained("anomalies").rows()) == len(old)


def test_wrong_calls(trained):
    hourly(2)[:9].assign(price=[3, 1, 4, 1, 5, 9, 2, 6, 5]).to_csv("a.csv", index=False)
    assert "too few" in trained("anomalies a.csv --target load").stderr
    assert "--known has no effect" in trained("anomalies a.csv --target load --known price").stderr
    for line, cure in [("--target load", "DATA"), ("--id site", "leave out --id"), ("--from soon", "no time")]:
        run = trained(f"anomalies {line}")
        assert run.status == 2 and cure in run.stderr
    Path("model.chrono").unlink()
    run = trained("anomalies a.csv")
    assert run.status == 2 and "--target" in run.stderr and "load" in run.stderr


def test_a_terminal_gets_a_plot_and_a_summary(chrono):
    rows = pd.concat([hourly(3, seed).assign(site=f"[red]{seed}") for seed in range(25)])
    rows.loc[60, "load"] += 500
    rows.to_csv("a.csv", index=False)
    run = chrono("anomalies a.csv --target load", terminal=True, encoding="ascii")
    assert "Alarms in 25 of 25 series" in run.stdout and "[red]0" in run.stdout and "XX alarms" in run.stdout
    assert len(run.stdout.splitlines()) < 65 and max(map(len, run.stdout.splitlines())) <= 80


def test_the_nab_scorer_follows_its_worked_example():
    assert raw_score(np.array([20, 300, 450, 460, 520]), [(400, 499)], 1000) == pytest.approx((0.6964, 1, 2), abs=1e-4)
    assert raw_score(np.array([], int), [(400, 499)], 1000) == (-1, 0, 0)
