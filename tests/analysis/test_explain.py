"""`chrono explain` on a series whose causes are known."""

import json

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli.analysis.explain.held_out import hold_out
from chronocli.analysis.explain.periods import period_words
from chronocli.series.spans import DAY, HOUR, SECOND
from tests.sites import readings, write
from tests.synthetic import noise

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")
HOURS = pd.date_range("2024-01-01", periods=24 * 42, freq="h")


@pytest.fixture(scope="module")
def caused():
    """A daily wave of variance 200, a price that adds 100, and two columns that add nothing."""
    price, dice, echo, rest = (noise(len(HOURS), seed) for seed in range(4))
    load = 100 + 20 * np.sin(2 * np.pi * HOURS.hour / 24) - 10 * price + rest
    frame = pd.DataFrame({"time": HOURS, "[b]price": price, "dice": dice, "echo": echo, "load": load})
    return chronocli.train(frame, "load", known=["[b]price", "dice"], steps=30)


@pytest.fixture(scope="module")
def explained(caused):
    return chronocli.explain(caused)


def test_a_cause_helps_and_noise_does_not(explained):
    inputs = {row["input"]: row for row in explained["inputs"]}
    price = inputs["[b]price"]
    assert (price["kind"], price["verdict"]) == ("known", "helps") and 2 < price["low"] < price["rise"] < price["high"]
    assert abs(inputs["dice"]["rise"]) < 0.05
    assert (inputs["echo"]["kind"], inputs["echo"]["verdict"]) == ("past-only", "unused")
    assert price["deviation"] == pytest.approx(explained["held_out"]["deviation"] * (1 + price["rise"]))


def test_a_wave_s_strength_is_its_share_of_the_variance(explained):
    first, *others = explained["periods"]
    assert first["length"] == pytest.approx(86_400, rel=1e-3) and first["strength"] == pytest.approx(2 / 3, abs=0.04)
    assert max(period["strength"] for period in others) < 0.01


def test_the_inputs_are_measured_on_rows_that_the_weights_have_not_seen(caused):
    held = hold_out(caused, history := caused.readings())
    assert (history.time[held.checked.queries.row] > held.cutoff).all()
    assert held.forecaster is caused.held_out and held.cutoff < caused.forecaster.learned[1]


def test_a_response_curve_has_the_slope_of_its_cause(explained):
    slopes = {each["column"]: np.polyfit(each["values"], each["forecasts"], 1)[0] for each in explained["responses"]}
    assert slopes == pytest.approx({"[b]price": -10, "dice": 0}, abs=1)


def test_columns_that_stand_in_for_each_other_are_also_taken_away_together(explained):
    [together] = [row for row in explained["inputs"] if row["input"] == "all known columns"]
    assert together["verdict"] == "helps"


def test_each_holiday_s_effect_is_listed():
    days = pd.date_range("2021-01-01", "2023-12-31")
    load = (200 + 4 * noise(len(days))) * np.where(days.strftime("%m-%d") == "07-04", 0.4, 1)
    model = chronocli.train(pd.DataFrame({"day": days, "load": load}), "load", holidays="US", steps=0)
    largest, *others = chronocli.explain(model)["effects"]
    assert largest["name"] == "Independence Day" and largest["share"] == pytest.approx(-0.6, abs=0.05)
    assert max(abs(each["share"]) for each in others) < 0.05


def test_the_time_encoding_is_all_that_a_model_without_history_has():
    model = chronocli.train(readings(), "load", history=False, steps=60)
    [row] = chronocli.explain(model)["inputs"]
    assert (row["input"], row["verdict"]) == ("time encoding", "helps") and row["rise"] > 3


def test_a_tide_is_named_in_hours_and_gains_from_the_seasonal_lags():
    level = np.sin(2 * np.pi * np.arange(len(HOURS)) / 12.42) + 0.1 * noise(len(HOURS))
    read = noise(len(HOURS), 1) > 0  # with half of the hours absent, no analog matches well
    model = chronocli.train(pd.DataFrame({"time": HOURS, "level": level})[read], "level", steps=0)
    figures = chronocli.explain(model)
    strongest, [looks] = figures["periods"][0], figures["inputs"]
    assert strongest["name"] == "12.42 h" and strongest["strength"] > 0.95
    assert (looks["input"], looks["verdict"]) == ("seasonal lags", "helps")
    assert figures["held_out"]["mae"] < 0.11 < looks["deviation"]  # the noise alone gives 0.08


@pytest.mark.parametrize(
    ("length", "calendar", "words"),
    [
        (DAY, True, "24 h"),
        (7 * DAY, True, "7 d"),
        (HOUR / 2, True, "30 min"),
        (SECOND / 4, True, "0.25 s"),
        (36 * SECOND, False, "36"),
    ],
)
def test_periods_in_words(length, calendar, words):
    assert period_words(length, calendar) == words


def test_the_heat_map_follows_the_local_clock(chrono):
    busy = (HOURS.day_of_week == 2) & (HOURS.hour == 9)
    write("a.csv", pd.DataFrame({"time": HOURS.tz_localize("+09:00"), "load": 1 + 9 * busy})[HOURS.hour != 3])
    chrono("train a.csv --target load --steps 0")
    means = np.array(json.loads(chrono("explain --format json").stdout)["heat_map"]["means"], float)
    assert means[2, 9] == 10 and np.isnan(means[:, 3]).all() and np.nansum(means) == 7 * 23 + 9
    assert chrono("explain").rows().set_index("name").loc["Wed 9", "value"] == 10
    wednesday = next(line for line in chrono("explain", terminal=True).stdout.splitlines() if line.startswith("Wed"))
    assert wednesday == "Wed " + "·" * 9 + " " * 3 + "·" * 15 + "███" + "·" * 42


def test_it_fits_80_columns_in_ascii(chrono, caused):
    caused.save("model.chrono")
    run = chrono("explain", terminal=True, encoding="ascii")
    assert run.status == 0 and "?" not in run.stdout and max(map(len, run.stdout.splitlines())) <= 80
    for part in ("Learned periods", "[b]price", "Weekday by hour", "###", "Pinball loss", "validation"):
        assert part in run.stdout


SMALL = {
    "years": pd.DataFrame({"year": range(2000, 2014), "y": np.arange(14) ** 1.5}),
    "constant": pd.DataFrame({"time": HOURS[:200], "y": 5}),
    "steps": pd.DataFrame({"step": range(300), "y": np.sin(np.arange(300) / 3)}),
    "days": pd.DataFrame({"day": pd.date_range("2023-01-01", periods=90), "y": noise(90)}),
}


@pytest.mark.parametrize("name", SMALL)
def test_odd_files_are_explained_and_reported(chrono, name):
    write("a.csv", SMALL[name])
    assert chrono(f"train a.csv --target y --time {SMALL[name].columns[0]} --steps 0").status == 0
    figures = json.loads(chrono("explain --format json").stdout, parse_constant=pytest.fail)
    assert (figures["heat_map"] is None) == (name in ("years", "steps"))
    assert ("Weekday by month" in chrono("explain", terminal=True).stdout) == (name == "days")
    assert chrono("report").status == 0


def test_one_reading_leaves_nothing_to_hold_out(trained):
    write("one.csv", readings(HOURS[:1], site="mill"))
    assert "No reading was held out" in trained("explain one.csv", terminal=True).stdout
    assert trained("report one.csv").status == 0
