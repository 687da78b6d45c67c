"""`chrono anomalies`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli
from benchmarks.nab import raw_score
from chronocli.analysis.anomalies import scores
from chronocli.analysis.anomalies.detect import readings_to_watch, watch
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.scoring.quantiles import LEVELS
from chronocli.settings import ReadSettings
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
    assert list(rows) == ["time", "value", "expected", "score", "anomaly", "kind", "lo95", "hi95"]
    assert len(rows) == 720 and rows.score.between(0, 0.5).all() and not rows.anomaly.any() and run.stderr == ""
    assert (rows.value - rows.expected)[200:].abs().mean() < 1.2
    assert 0.92 < rows.value.between(rows.lo95, rows.hi95)[200:].mean() < 0.98


@pytest.mark.parametrize("shape", ["trend", "constant", "sparse", "solar", "irregular", "huge", "tiny"])
def test_ordinary_shapes_raise_no_alarm(shape):
    rows, rng = hourly(), np.random.default_rng(1)
    rows["load"] = {
        "trend": np.arange(720) + rng.normal(size=720),
        "constant": 5.0,
        "sparse": rng.random(720) < 0.1,
        "solar": (rows.load - 100).clip(0) * rows.time.dt.hour.between(1, 11),
        "huge": rows.load + 5e9,
        "tiny": rows.load * 1e-10,
    }.get(shape, rows.load) * 1.0
    rows = rows[rng.random(720) < 0.6] if shape == "irregular" else rows
    assert [alarm for alarm in alarms(rows) if alarm[1] > pd.Timestamp("2024-01-04")] == []


@pytest.mark.parametrize("noise", ["counts", "normal", "walk"])
def test_noise_raises_under_an_alarm_a_month(noise):
    rng, shape = np.random.default_rng(0), (10, 24 * 90)
    load = {"counts": rng.poisson(5, shape), "walk": rng.normal(size=shape).cumsum(1)}.get(
        noise, rng.normal(size=shape)
    )
    rows = pd.concat([hourly(90).assign(site=f"s{number}", load=each) for number, each in enumerate(load)])
    assert len(alarms(rows, id="site")) < 30


def test_a_wandering_series_that_jumps_inside_its_range():
    rows = hourly(60).assign(load=np.random.default_rng(0).normal(size=1440).cumsum())
    rows.loc[1200:, "load"] += 12
    assert ("spike", rows.time[1200]) in alarms(rows)


def test_each_spike_is_one_alarm_and_a_wild_one_hides_no_later_one():
    rows = hourly()
    rows.loc[[300, 301, 400, 600], "load"] += [15, 15, 1e9, -12]
    assert alarms(rows) == [("spike", rows.time[row]) for row in (300, 400, 600)]


def test_a_far_worse_reading_is_not_lost_in_an_open_incident():
    rows = hourly()
    rows.loc[[400, 410], "load"] += [10, 200]
    assert alarms(rows) == [("spike", rows.time[400]), ("spike", rows.time[410])]


def test_a_jump_that_stays_is_one_alarm():
    rows = hourly()
    rows.loc[500:, "load"] += 30
    assert alarms(rows) == [("spike", rows.time[500])]


def test_an_alarm_says_what_was_expected():
    rows = hourly()
    rows.loc[486, "load"] = 90  # at the day's top of 120, and inside the range of the series
    [alarm] = chronocli.anomalies(rows, "load", only=True).itertuples()
    assert alarm.time == rows.time[486] and 116 < alarm.lo95 < alarm.expected < alarm.hi95 < 124


def test_a_sensor_that_dies_is_one_alarm():
    rows = hourly(90)
    rows.loc[800:, "load"] = 0
    assert alarms(rows) == [("spike", rows.time[800])]


@pytest.mark.parametrize(
    ("step", "count", "due"),
    [
        ("10min", 3000, lambda time: (time.hour == 2) & (time.minute < 20)),
        ("h", 3000, lambda time: (time.day_of_week == 5) & (time.hour == 3)),
        ("h", 6000, lambda time: (time.day == 15) & (time.hour == 9)),
        ("D", 900, lambda time: time.is_month_end),
    ],
)
def test_a_peak_that_recurs_is_no_alarm_but_one_out_of_turn_is(step, count, due):
    time, rng = pd.date_range("2022-01-01", periods=count, freq=step), np.random.default_rng(3)
    load = 50 + rng.normal(size=count) + due(time) * rng.uniform(270, 330, count)
    load[-40] = 900
    third = np.flatnonzero(np.diff(due(time) * 1, prepend=0) > 0)[2]
    found = alarms(pd.DataFrame({"time": time, "load": load}))
    assert [when for _, when in found if when >= time[third]] == [time[-40]]


def test_a_spiky_series_learns_that_it_is():
    rows, rng = hourly(120), np.random.default_rng(0)
    rows["load"] += (rng.random(len(rows)) < 0.02) * rng.exponential(60, len(rows))
    assert len([when for _, when in alarms(rows) if when >= pd.Timestamp("2024-02-01")]) <= 3


@pytest.mark.parametrize(("span", "asked"), [("2d", 60), ("1w", 17), ("1000", 11.5)])
def test_alarms_per_gives_about_that_rate(span, asked):
    time, rng = pd.date_range("2024-01-01", periods=96 * 120, freq="15min"), np.random.default_rng(0)
    rows = pd.DataFrame({"time": time, "load": 9 * np.sin(time.hour / 24 * 2 * np.pi) + rng.standard_t(5, len(time))})
    assert asked / 2 < len(alarms(rows, alarms_per=span)) < asked * 2


def test_a_counter_is_judged_by_its_rate_and_may_be_reset():
    rows = hourly(60)
    rise = rows.load.round().where(rows.index != 1000, 300)
    rows["load"] = rise.groupby(np.searchsorted([300, 777, 1200], rows.index, "right")).cumsum()
    found = chronocli.anomalies(rows.drop(range(600, 602)), "load", only=True)
    assert found.time.tolist() == [rows.time[1000]]
    assert found.expected[0] - rows.load[999] == pytest.approx(82.7, abs=3)


def test_known_columns_explain_a_peak():
    rows = hourly(60).assign(sale=np.random.default_rng(0).random(1440) < 0.1)
    rows.loc[1200, "sale"] = False
    rows["load"] += 60 * (rows.sale | (rows.index == 1200))
    assert alarms(rows, known="sale") == [("spike", rows.time[1200])]
    assert rows.time[1200] not in dict(alarms(rows)).values()


def test_a_closure_is_no_alarm_and_its_readings_stay(tmp_path):
    rows, closed = hourly(), tmp_path / "closed.csv"
    rows.loc[rows.time.dt.day == 20, "load"] = 0
    rows = rows[rows.time.dt.day != 25]
    closed.write_text("date\n2024-01-20\n2024-01-25\n")
    assert [kind for kind, _ in alarms(rows)] == ["spike", "silent"]
    scored = chronocli.anomalies(rows, "load", closed=str(closed))
    assert not scored.anomaly.any() and scored.value.tolist() == rows.load.tolist()


def town(sites=8, days=40):
    """Sites that share their weather, each read at its own minute."""
    rng = np.random.default_rng(0)
    weather = 6 * rng.normal(size=24 * days)
    parts = [hourly(days, seed).assign(site=f"s{seed}") for seed in range(sites)]
    for number, part in enumerate(parts):
        part["load"] += weather
        part["time"] += pd.Timedelta(seconds=number // 4)
    return pd.concat(parts)


def test_a_site_that_leaves_its_neighbours_is_found_through_them():
    rows = town()
    rows.loc[(rows.site == "s6") & rows.index.isin(range(800, 806)), "load"] += 14
    found = chronocli.anomalies(rows, "load", id="site", only=True, from_="2024-02-01")
    assert found.site.tolist() == ["s6"] and found.time.dt.day.tolist() == [3]
    assert alarms(rows, id="site", independent=True, from_="2024-02-01") == []


def test_an_incident_in_many_series_is_one_alarm():
    rows = town()
    rows.loc[(rows.site != "s1") & (rows.index == 700), "load"] += 200
    [alarm] = chronocli.anomalies(rows, "load", id="site", only=True, from_="2024-01-20").itertuples()
    assert sorted([alarm.site, *alarm.also.split("; ")]) == [f"s{number}" for number in (0, 2, 3, 4, 5, 6, 7)]
    apart = chronocli.anomalies(rows, "load", id="site", independent=True)
    alone = chronocli.anomalies(rows[rows.site == "s5"].drop(columns="site"), "load")
    assert apart.anomaly[apart.time.dt.day == 30].sum() == 7 and apart.also.isna().all()
    np.testing.assert_allclose(apart.score[apart.site == "s5"], alone.score, atol=2e-4)


def test_a_drift_that_every_forecast_follows_is_a_shift():
    rows = hourly().assign(load=100 + np.random.default_rng(0).normal(size=720))
    rows.loc[600:, "load"] += 0.15 * np.arange(120)
    [alarm] = chronocli.anomalies(rows, "load", only=True).itertuples()
    assert alarm.kind == "shift" and rows.time[600] < alarm.time < rows.time[640]
    assert alarm.expected == pytest.approx(100, abs=0.5)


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
    found = chronocli.anomalies(rows[~absent], "load", only=True, from_="2024-01-16")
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


def test_from_and_batches_give_the_same_rows_from_a_bounded_past(monkeypatch):
    rows = hourly(2000)
    rows.loc[[47_795, 47_801, 47_860], "load"] += 25
    whole = chronocli.anomalies(rows, "load")[47_800:].reset_index(drop=True)
    monkeypatch.setattr(scores, "BATCH", 30_000)
    settings = AnomalySettings(from_=str(rows.time[47_800]))
    late = watch(*readings_to_watch(rows, ReadSettings(("load",)), None), None, settings)
    pd.testing.assert_frame_equal(late.findings(settings).table(), whole, atol=2e-3)
    assert whole.anomaly.sum() == 1 and len(late.rows) < 40_000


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


def test_a_spike_that_the_model_foresaw_is_no_alarm():
    class Foresight:
        def predict(self, readings, queries):
            return np.where(readings.time[queries.row, None] == foreseen.value // 1000, 500, 100) + LEVELS - 0.5

    rows = hourly()
    model, foreseen = chronocli.train(rows[:500], "load", steps=0, horizon=1), rows.time[600]
    rows.loc[[600, 660], "load"] = 500, 900
    found = chronocli.anomalies(rows, model=replace(model, forecaster=Foresight()), only=True)
    assert found.time.tolist() == [rows.time[660]] and found.expected.tolist() == [100]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e-200, -1.0, 1e200])
def test_the_unit_and_odd_neighbours_change_no_alarm(unit):
    rows = hourly().assign(site="a")
    rows.loc[500, "load"] += 40
    odd = [
        hourly().assign(site="blank", load=np.nan),
        hourly()[:1].assign(site="once"),
        hourly().assign(site="0", load=0),
    ]
    rows = pd.concat([rows.assign(load=rows.load * unit), *odd])
    assert alarms(rows, id="site") == [("spike", hourly().time[500])]


def test_wrong_calls(trained):
    hourly(2)[:9].to_csv("a.csv", index=False)
    assert "too few" in trained("anomalies a.csv --target load").stderr
    cures = {"--target load": "DATA", "--id site": "leave out --id", "--from soon": "no time"}
    cures |= {"--alarms-per often": "no length of time", "--alarms-per 1w --threshold 0.7": "one of them"}
    for line, cure in cures.items():
        run = trained(f"anomalies {line}")
        assert run.status == 2 and cure in run.stderr
    Path("model.chrono").unlink()
    run = trained("anomalies a.csv")
    assert run.status == 2 and "--target" in run.stderr and "load" in run.stderr


def test_a_terminal_gets_a_plot_and_a_summary(chrono):
    rows = pd.concat([hourly(3, seed).assign(site=f"[red]{seed}") for seed in range(25)])
    rows.loc[60, "load"] += 500
    rows.to_csv("a.csv", index=False)
    run = chrono("anomalies a.csv --target load --independent", terminal=True, encoding="ascii")
    assert "Alarms in 25 of 25 series" in run.stdout and "[red]0" in run.stdout and "XX alarms" in run.stdout
    assert len(run.stdout.splitlines()) < 65 and max(map(len, run.stdout.splitlines())) <= 80


def test_the_nab_scorer_follows_its_worked_example():
    assert raw_score(np.array([20, 300, 450, 460, 520]), [(400, 499)], 1000) == pytest.approx((0.6964, 1, 2), abs=1e-4)
    assert raw_score(np.array([], int), [(400, 499)], 1000) == (-1, 0, 0)
