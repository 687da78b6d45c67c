import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli

TIMES = pd.date_range("2024-01-22", periods=24 * 12, freq="h")
ACTUALS = pd.DataFrame({"site": np.repeat(["007", "7"], len(TIMES)), "time": np.tile(TIMES, 2)})
ACTUALS["load"] = np.arange(len(ACTUALS)) % 24 + np.arange(len(ACTUALS)) // 24 * 0.25 + np.repeat([0, 100], len(TIMES))


def forecast_of(day):
    """Too high by 1 at one site, and too low by 3 at the other."""
    rows = ACTUALS[ACTUALS["time"].dt.normalize() == day]
    middle = rows["load"] + np.where(rows["site"] == "7", -3, 1)
    return rows[["site", "time"]].assign(forecast=middle, lo80=middle - 2, hi80=middle + 2)


@pytest.fixture
def files(chrono):
    ACTUALS.to_csv("actuals.csv", index=False)
    Path("saved").mkdir()
    for day in ("2024-01-31", "2024-02-01"):
        forecast_of(day).to_csv(f"saved/{day}.csv", index=False)


def test_a_file_is_scored_with_no_flag_and_no_model(chrono, files):
    row = json.loads(chrono("score saved/2024-01-31.csv actuals.csv --format json").stdout)["all"]
    expected = {"readings": 48, "deviation": 2, "bias": -1, "inside80": 0.5, "baseline_deviation": 0.25}
    assert {name: row[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("by", "readings"),
    [
        ("series", {"007": 48, "7": 48}),
        ("month", {"2024-01": 48, "2024-02": 48}),
        ("lead", {f"{hours}h": 8 for hours in range(2, 25, 2)}),
    ],
)
def test_a_folder_is_broken_down(chrono, files, by, readings):
    rows = chrono(f"score saved actuals.csv --by {by}").rows(dtype={by: str})
    assert rows.set_index(by)["readings"].to_dict() == readings


def test_fail_above_gates_after_the_report(chrono, files):
    failed = chrono("score saved actuals.csv --fail-above 1.9", terminal=True)
    assert (failed.status, "Deviation report" in failed.stdout) == (4, True)
    assert chrono("score saved actuals.csv --fail-above 2").status == 0


def test_a_reading_meets_only_its_nearest_forecast():
    hourly = forecast_of("2024-01-31")
    between = hourly.assign(time=hourly["time"] + pd.Timedelta("20min"), forecast=999)
    jittered = ACTUALS.assign(time=ACTUALS["time"] + pd.to_timedelta(np.arange(len(ACTUALS)) % 7 - 3, "min"))
    report = chronocli.score(pd.concat([hourly, between]), jittered)
    assert report.loc[0, ["readings", "deviation"]].tolist() == [48, 2]


def test_quantile_columns_and_cutoffs_are_understood():
    rows = forecast_of("2024-01-31").rename(columns={"lo80": "q10", "forecast": "q50", "hi80": "q90"})
    report = chronocli.score(rows.assign(cutoff="2024-01-29T23:00:00"), ACTUALS, by="lead")
    assert report["lead"].tolist() == ["30h", "36h", "42h", "48h"]
    assert report["inside80"].tolist() == [0.5] * 4


def test_what_predict_writes_is_scored_as_the_model_reads(chrono):
    rows = ACTUALS.assign(other=1.0, time=ACTUALS["time"].dt.strftime("%d.%m.%Y %H:%M"))
    last_day = ACTUALS["time"] >= "2024-02-02"
    rows[~last_day].to_csv("past.csv", index=False)
    rows[last_day].to_csv("new.csv", index=False)
    assert chrono("train past.csv --target load --steps 0").status == chrono("predict -o next.parquet").status == 0
    report = chrono("score next.parquet new.csv").rows()
    assert report.loc[0, ["readings", "baseline"]].tolist() == [48, "seasonal naive (day)"]


def test_totals_are_not_silently_set_against_single_readings(chrono, files):
    days = pd.DataFrame({"site": "7", "time": ["2024-01-30T00:00:00", "2024-01-31T00:00:00"], "forecast": [2796, 2802]})
    days.to_csv("totals.csv", index=False)
    assert "--per" in chrono("score totals.csv actuals.csv").stderr
    summed = chrono("score totals.csv actuals.csv --target load --id site --combine sum --per 1d").rows()
    assert summed.loc[0, ["readings", "deviation"]].tolist() == [2, 0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (forecast_of("2024-01-31").assign(time=lambda rows: rows["time"] + pd.Timedelta("99D")), "no reading"),
        (forecast_of("2024-01-31").drop(columns="forecast"), "forecast column"),
        (forecast_of("2024-01-31").drop(columns="site"), "site"),
    ],
)
def test_a_forecast_that_cannot_be_scored_names_the_cause(chrono, files, rows, cause):
    rows.to_csv("odd.csv", index=False)
    run = chrono("score odd.csv actuals.csv")
    assert (run.status, cause in run.stderr) == (3, True)


def test_forecasts_on_step_numbers_are_scored_with_their_numeric_ids(chrono):
    steps = pd.DataFrame({"unit": [7] * 40 + [8] * 40, "cycle": [*range(40)] * 2, "wear": range(80)})
    steps.to_csv("a.csv", index=False)
    saved = steps[steps.cycle > 34].assign(cutoff=34, forecast=lambda rows: rows.wear + 2).drop(columns="wear")
    saved.to_parquet("saved.parquet")
    row = chrono("score saved.parquet a.csv --target wear --time cycle").rows().iloc[0]
    assert (row.readings, row.bias, row.baseline_deviation) == (10, 2, 3)


def test_a_report_by_a_constant_column_has_wape_and_mase():
    days = pd.date_range("2024-01-01", periods=20)
    bins = pd.DataFrame({"bin": ["p", "q", "r"], "floor": [1, 1, 2], "step": [1, 2, 5]})
    rows = bins.merge(pd.DataFrame({"day": days, "even": days.day % 2 * 2 - 1}), "cross")
    rows["kg"] = 40 + rows.pop("step") * rows.pop("even")
    saved = rows.loc[rows.day >= days[-4], ["bin", "day"]].assign(forecast=40)
    report = chronocli.score(saved, rows, target="kg", by="FLOOR").set_index("FLOOR")
    assert report[["mae", "wape", "mase"]].T.to_dict("list") == {"1": [1.5, 1.5 / 40, 0.5], "2": [5, 5 / 40, 0.5]}
