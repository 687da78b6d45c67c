"""Models that an earlier release saved must open whole, and forecast about as well. Never write them again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli.forecasting import model as model_module
from chronocli.forecasting.model import Model
from tests.saved_models.cases import FORECASTERS, HERE, REPRESENTERS, target_of, write_inputs
from tests.sites import miss

SAVED, MODEL = HERE / "format-4", Path("model.chrono")
RETRAINED = "trained again"
MARGIN = 1.25  # today's MAE may be this many times that of the release that saved the model


def by_period(rows, case):
    if "--per" not in case.flags:
        return rows
    return rows.groupby(rows.time.dt.normalize())[target_of(case)].sum().reset_index()


def assert_stores(model, past, target):
    history = model.history
    np.testing.assert_array_equal(history.time, past.time.to_numpy("M8[us]").view(np.int64))
    np.testing.assert_array_equal(history.value, past[target])
    for name, column in history.columns.items():
        np.testing.assert_array_equal(column, past[name].to_numpy(column.dtype))
    if "site" in past:
        assert list(history.keys["site"].to_numpy()[history.series]) == list(past["site"])


def assert_same_features(chrono, name):
    run = chrono("encode times.csv")
    pd.testing.assert_frame_equal(run.rows(), pd.read_csv(SAVED / f"{name}.features.csv"), rtol=0, atol=2e-6)
    assert RETRAINED not in run.stderr


@pytest.mark.parametrize("name", FORECASTERS)
def test_a_saved_forecaster_opens_whole_and_forecasts_about_as_well(chrono, name):
    case, target = FORECASTERS[name], target_of(FORECASTERS[name])
    past, future = (by_period(rows, case) for rows in write_inputs(case))
    shutil.copy(SAVED / f"{name}.chrono", MODEL)
    assert_same_features(chrono, name)
    if name == "unstored":
        assert Model.load(MODEL).history is None and chrono("predict").status == 3
    else:
        assert_stores(Model.load(MODEL, migrate=False), past, target)
        Path("nothing.csv").write_text(Path("past.csv").read_text().partition("\n")[0] + "\n")
        update = chrono("update nothing.csv")
        assert update.status == 0 and RETRAINED in update.stderr
        assert_stores(Model.load(MODEL), past, target)
        assert_same_features(chrono, name)

    run = chrono(f"predict {case.asked}")
    assert (RETRAINED in run.stderr) == (name == "unstored")
    now, then = run.rows(parse_dates=["time"]), pd.read_csv(SAVED / f"{name}.csv", parse_dates=["time"])
    keys = list(then.columns[: then.columns.get_loc("forecast")])
    assert list(now) == list(then)
    pd.testing.assert_frame_equal(now[keys], then[keys])
    truth = then[keys].merge(future)[target]
    assert len(truth) == len(then)
    assert (now.forecast - truth).abs().mean() <= MARGIN * (then.forecast - truth).abs().mean()


def test_predict_trains_an_old_model_again_and_never_writes(chrono):
    write_inputs(FORECASTERS["per"])
    shutil.copy(SAVED / "per.chrono", MODEL)
    stored, given = chrono("predict"), chrono("predict past.csv")
    assert all(RETRAINED in run.stderr and "`chrono update` saves" in run.stderr for run in (stored, given))
    assert stored.stdout == given.stdout and len(stored.rows()) == 7
    assert MODEL.read_bytes() == (SAVED / "per.chrono").read_bytes()
    assert chrono("update past.csv").status == 0
    saved = chrono("predict")
    assert (saved.stdout, saved.stderr) == (stored.stdout, "")


def test_an_old_model_takes_new_rows_and_trains_on(chrono):
    case = FORECASTERS["per"]
    past, future = write_inputs(case)
    future.to_csv("new.csv", index=False)
    shutil.copy(SAVED / "per.chrono", MODEL)
    assert chrono("update new.csv --refit").status == 0
    assert_stores(Model.load(MODEL), by_period(pd.concat([past, future]), case), "amount")


def test_a_model_of_today_s_format_and_another_version_is_trained_again(trained, monkeypatch):
    before, times = chronocli.load(), pd.DataFrame({"time": pd.date_range("2024-01-01", periods=9, freq="7h")})
    monkeypatch.setattr(model_module, "MODEL_VERSION", model_module.MODEL_VERSION + 1)
    with pytest.warns(chronocli.ChronoNote, match=RETRAINED):
        chronocli.load().save(MODEL)
    after = chronocli.load()
    assert after.forecaster.settings == before.forecaster.settings
    np.testing.assert_array_equal(after.history.value, before.history.value)
    pd.testing.assert_frame_equal(chronocli.encode(times, after), chronocli.encode(times, before))
    run = trained("predict")
    assert RETRAINED not in run.stderr and miss(run.rows()) < 0.1


@pytest.mark.parametrize("name", REPRESENTERS)
def test_a_saved_encoder_or_classifier_answers_as_it_did(chrono, name):
    shutil.copy(HERE / "data" / "motion.csv", ".")
    answered = chrono(f"{REPRESENTERS[name][1]} --model {SAVED / name}.chrono").rows()
    pd.testing.assert_frame_equal(answered, pd.read_csv(SAVED / f"{name}.csv"), rtol=2e-3, atol=2e-3)
