"""`chrono inspect`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.reading.reading import hours, loads, read

SAMPLES = Path(__file__).parents[2] / "sample_data"


def facts(chrono, *words):
    done = chrono("inspect", *words, "--format", "json")
    assert done.status == 0, done.stderr
    return json.loads(done.stdout)


def test_opening_hours_roles_and_cycles(chrono):
    found = facts(chrono, SAMPLES / "parking.csv")
    assert found["Series"][0] == "told apart by car_park"
    assert found["Target"][0].startswith("occupancy (a guess") and found["Constant"] == ["capacity"]
    assert found["Usual times"] == [
        "every 30min, Mon-Sun 08:00 to 18:00 (2 series)",
        "every 30min, Mon-Sat 08:00 to 18:00 (1 series)",
    ]
    assert found["Cycles"][0].startswith("day (")


def test_gaps_are_missed_readings_and_not_closed_days(chrono):
    assert facts(chrono, SAMPLES / "shop.csv")["Gaps"] == ["none"]
    assert facts(chrono, SAMPLES / "disk.csv")["Gaps"] == ["1; the longest is 32h, after 2025-03-19T15:00:00+00:00"]


def test_last_line_is_whole_quoted_and_trains(chrono):
    name, target = "it's a $(long) name " * 4 + ".csv", "[red]load; rm *"
    loads(hours(100).strftime("%d/%m/%Y %H:%M")).rename(columns={"load": target}).to_csv(name, index=False)
    shown = chrono("inspect", name, "--missing=-200").stdout
    words = shlex.split(shown.splitlines()[-1])
    assert words == [
        "chrono",
        "train",
        name,
        "--target",
        target,
        "--time",
        "time",
        "--missing=-200",
        "--date-order",
        "dmy",
    ]
    assert f"{target} (a guess" in shown
    assert chrono(*words[1:], "--steps", 0).status == 0


def test_model_shows_its_settings_cutoff_and_report(chrono):
    chrono("train", SAMPLES / "energy.csv", "--target", "load", "--known", "temperature", "--steps", 0)
    found = facts(chrono, "model.chrono")
    assert (found["Cutoff"], found["Flags"]) == (
        ["2025-03-02T23:00:00"],
        ["--target load --known temperature --steps 0"],
    )
    assert found["Report"]["test"]["readings"] > 0
    assert "Deviation report" in chrono("inspect model.chrono").stdout


def test_damaged_model_is_named(chrono):
    Path("model.chrono").write_bytes(b"PK")
    done = chrono("inspect model.chrono")
    assert done.status == 3 and "model.chrono: is damaged" in done.stderr


@pytest.mark.filterwarnings("ignore::chronocli.errors.ChronoNote")
@pytest.mark.parametrize("target", ["moved", "heat", "onpromotion"])
def test_the_guess_is_no_promotion_and_the_ids_do_not_hang_on_it(target, chrono):
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=40)
    frame = pd.MultiIndex.from_product([days, [1, 2, 3], [7, 9]], names=["day", "store", "item"]).to_frame(index=False)
    frame["heat"] = np.repeat(rng.normal(9, 3, 40).round(1), 6)
    frame["moved"] = rng.poisson(9, 240)
    frame["onpromotion"] = rng.choice(4, 240, p=[0.97, 0.01, 0.01, 0.01])
    frame.to_csv("sales.csv", index=False)
    assert facts(chrono, "sales.csv")["Train"] == [
        "chrono train sales.csv --target moved --time day --id store --id item"
    ]
    assert read("sales.csv", target)[1].ids == ("store", "item")
