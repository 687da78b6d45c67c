"""Series inform each other where that helps, and never through a row after the origin."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import chronocli
from chronocli.models.fit import fit_forecaster
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.readings import Queries
from chronocli.series.schema import Schema
from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, YEAR
from chronocli.settings import ModelSettings
from tests.synthetic import after, coverage, daily, deviation, noise, readings_of, times, train, width

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote", "ignore::chronocli.ChronoWarning")


def test_a_young_series_takes_the_season_of_those_that_share_its_id():
    months, rng = times(72, MONTH), np.random.default_rng(0)
    phases = np.repeat([0, np.pi], 6)
    truths = [rng.uniform(50, 500) * (1 + 0.5 * np.sin(2 * np.pi * months / YEAR + phase)) for phase in phases]
    series = [(months, truth * (1 + 0.02 * noise(72, seed))) for seed, truth in enumerate(truths)]
    series[0] = tuple(part[58:] for part in series[0])
    keys = pd.DataFrame({"kind": np.repeat(["ice", "coal"], 6), "shop": list("abcdef") * 2})
    readings, queries = replace(readings_of(*series), keys=keys), Queries(np.arange(2, 14), np.full(12, months[59]))
    together, apart = (
        train(readings, months[59], "12mo", independent=each).predict(readings, queries) for each in (False, True)
    )
    assert deviation(together, truths[0][60:]) < 0.05 * truths[0].mean() < 0.25 * deviation(apart, truths[0][60:])
    assert coverage(together, series[0][1][2:]) > 0.6


def stations(count=6, rows=900):
    """They share their weather, and each is read at times of its own."""
    rng, grid = np.random.default_rng(0), times(rows)
    weather = 3 * lfilter([1], [1, -0.97], noise(rows))
    moments = [np.sort(grid + rng.integers(-25, 25, rows) * MINUTE) for _ in range(count)]
    return [
        (time, daily(time, 50, 5) + np.interp(time, grid, weather) + 0.3 * noise(rows, seed + 1))
        for seed, time in enumerate(moments)
    ]


def test_a_late_series_is_forecast_from_neighbours_that_are_read_at_other_times():
    whole, errors = readings_of(*stations()), []
    models = [train(whole, whole.time[700], "12h", independent=each) for each in (False, True)]
    for silent in range(710, 880, 20):
        rows = np.arange(silent, silent + 10)
        late = replace(
            whole, value=np.where((np.arange(len(whole)) >= silent) & (whole.series == 0), np.nan, whole.value)
        )
        queries = Queries(rows, np.full(10, whole.time[silent + 11]))
        errors.append([deviation(model.predict(late, queries), whole.value[rows]) for model in models])
    together, apart = np.mean(errors, 0)
    assert together < 0.35 * apart


def patients(count=150):
    """A pulse, and a pressure that follows it and is read once early and once late."""
    rng, series = np.random.default_rng(0), []
    for state in rng.normal(size=count):
        minutes = np.sort(rng.choice(1400, 6, replace=False))
        series.append((minutes * MINUTE, 80 + 10 * state + rng.normal(size=6)))
        series.append(
            (
                np.array([rng.integers(600), rng.integers(1500, 2800)]) * MINUTE,
                [7 + 0.1 * rng.normal(), 7 + 0.1 * state],
            )
        )
    keys = pd.DataFrame(
        {"patient": np.repeat(np.arange(count), 2).astype(str), "variable": ["pulse", "pressure"] * count}
    )
    return replace(readings_of(*((time, np.array(values)) for time, values in series)), keys=keys)


def test_a_subject_s_other_variables_inform_a_short_series():
    readings = patients()
    rows = readings.offsets[2::2][-40:] - 1
    hidden = replace(readings, value=np.where(np.isin(np.arange(len(readings)), rows), np.nan, readings.value))
    model = fit_forecaster(hidden, Schema(ids=("patient", "variable")), ModelSettings(horizon="1d", steps=0)).forecaster
    answers = model.predict(hidden, Queries(rows, np.full(40, DAY)))
    assert deviation(answers, readings.value[rows]) < 0.04 and width(answers).max() < 0.4


def test_a_sequence_encoder_reads_the_other_variables():
    hours, cause = times(1500), lfilter([1], [1, -0.8], noise(1504))
    frame = pd.DataFrame(
        {"time": pd.to_datetime(hours, unit="us"), "cause": cause[4:], "effect": cause[:-4] + 0.1 * noise(1500, 1)}
    )
    model = chronocli.train(frame, ["cause", "effect"], horizon=4, arch="patch", steps=60, batch_size=128)
    raised, lowered = (
        model.predict(frame.assign(cause=frame.cause + side * (frame.index >= 1496)))
        .query("target == 'effect'")
        .forecast
        for side in (3, -3)
    )
    assert (raised - lowered).mean() > 0.1


def test_shared_price_slopes_and_rivals_prices_are_learned_from_short_series():
    rng, weeks = np.random.default_rng(0), pd.date_range("2023-01-02", periods=34, freq="W-MON")
    price = np.exp(0.2 * rng.normal(size=(10, 3, 34)))
    rivals = (np.log(price).sum(1, keepdims=True) - np.log(price)) / 2
    truth = rng.uniform(50, 500, (10, 3, 1)) * price**-2.5 * np.exp(1.5 * rivals)
    index = pd.MultiIndex.from_product([list("abcdefghij"), list("xyz"), weeks], names=["store", "brand", "week"])
    frame = pd.DataFrame(
        {"price": price.ravel(), "sales": truth.ravel() * (1 + 0.05 * noise(truth.size))}, index
    ).reset_index()
    later = (frame.week > weeks[-5]).to_numpy()
    model = chronocli.train(frame[~later], "sales", id=["store", "brand"], known="price", horizon=4, steps=0)
    forecast = model.predict(at=frame[later].drop(columns="sales")).forecast
    assert np.abs(forecast / truth.ravel()[later] - 1).mean() < 0.08


def test_unrelated_series_are_forecast_no_worse_than_apart():
    days, rng = times(300, DAY), np.random.default_rng(0)
    series = [
        (days, 100 + rng.uniform(0, 9) * noise(7, seed)[days // DAY % 7] + np.cumsum(noise(300, seed)))
        for seed in range(40)
    ]
    series[:10] = [(time[265:], values[265:]) for time, values in series[:10]]
    whole = readings_of(*series)
    late = (whole.series >= 30) & (whole.time > days[280])
    given_rows, queries = replace(whole, value=np.where(late, np.nan, whole.value)), after(whole, days[285])
    together, apart = (
        train(given_rows, days[285], "14d", independent=each).predict(given_rows, queries) for each in (False, True)
    )
    assert deviation(together, whole.value[queries.row]) < 1.02 * deviation(apart, whole.value[queries.row])


@pytest.fixture(scope="module")
def panel():
    """Series 0 is young, and series 1 is late at every origin of the tests."""
    series = stations(24, 90)
    series[0] = tuple(part[62:] for part in series[0])
    series[1][1][60:] = np.nan
    readings = readings_of(*series)
    model = train(readings, times(90)[65], "6h")
    assert {stage.name for stage, _ in model.stages} >= {"cohort", "siblings", "neighbours"}
    return readings, replace(model, stages=tuple((stage, 0.5) for stage, _ in model.stages))


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.integers(64 * 60, 80 * 60))
def test_no_row_of_any_series_after_the_origin_matters(panel, minutes):
    (readings, model), origin = panel, times(1)[0] + minutes * MINUTE
    queries = after(readings, origin, origin + 6 * HOUR)
    answers = model.predict(readings, queries)
    spoiled = replace(readings, value=np.where(readings.time > origin, -7e7, readings.value))
    np.testing.assert_allclose(model.predict(spoiled, queries), answers, rtol=1e-4)
    alone = replace(model, stages=()).predict(readings, queries)
    assert (answers != alone)[readings.series[queries.row] < 2, MEDIAN].all()


def test_the_order_of_rows_and_series_changes_nothing(panel):
    readings = panel[0]
    frame = pd.DataFrame(
        {
            "id": readings.keys.id.to_numpy()[readings.series],
            "time": pd.to_datetime(readings.time, unit="us"),
            "y": readings.value,
        }
    )
    frame = frame[readings.time < times(90)[66]]
    one, other = (
        chronocli.train(each, "y", id="id", horizon="6h", steps=0).predict()
        for each in (frame, frame.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(*(each.sort_values(["id", "time"], ignore_index=True) for each in (one, other)))
