"""Series on which simple designs give silly forecasts."""

import numpy as np
import pandas as pd
import pytest

from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, YEAR
from tests.synthetic import (
    after,
    coverage,
    daily,
    deviation,
    forecast,
    noise,
    readings_of,
    rolling,
    times,
    train,
    width,
)

HOURS = times(24 * 29)
ORIGIN = HOURS[-25]


@pytest.mark.parametrize("row", [0, 2, 300, -30, -25])
@pytest.mark.parametrize("size", [1e8, -1e30])
def test_one_outlier_spoils_nothing(row, size):
    clean = daily(HOURS) + noise(len(HOURS))
    spoiled = clean.copy()
    spoiled[row] = size
    answers = forecast(readings_of((HOURS, spoiled), (HOURS, clean)), ORIGIN, "1d", steps=20)
    assert deviation(answers, np.tile(daily(HOURS[-24:]), 2)) < 2
    assert width(answers).mean() < 8


def test_small_series_beside_a_huge_one_keeps_a_small_band():
    small, huge = (size * (daily(HOURS) + 2 * noise(len(HOURS), seed)) for seed, size in enumerate((0.1, 1e4)))
    bands = width(forecast(readings_of((HOURS, small), (HOURS, huge)), ORIGIN, "1d", steps=40))
    assert bands[:24].mean() / 0.1 == pytest.approx(2 * 2.56, rel=0.45)
    assert bands[24:].mean() / 1e4 == pytest.approx(2 * 2.56, rel=0.45)


@pytest.mark.parametrize("hours_ago", [3, 6, 12, 24])
def test_fresh_level_shift_is_followed(hours_ago):
    truth = daily(HOURS) + 60 * (ORIGIN - hours_ago * HOUR < HOURS)
    answers = forecast(readings_of((HOURS, truth + noise(len(HOURS)))), ORIGIN, "1d", steps=None)
    assert deviation(answers[:6], truth[-24:-18]) < 15
    assert deviation(answers, truth[-24:]) < (30 if hours_ago < 12 else 15)


def test_paydays_and_month_ends():
    days = times(800, DAY)
    dates = pd.to_datetime(days, unit="us")
    special = np.asarray((dates.day == 15) | dates.is_month_end)
    truth = 100 + 50 * special
    answers = forecast(readings_of((days, truth + 3 * noise(800))), days[-36], "35d", steps=None)
    assert deviation(answers[special[-35:]], 150) < 8
    assert deviation(answers[~special[-35:]], 100) < 2


@pytest.mark.parametrize(("period", "step", "horizon"), [(23 * SECOND, SECOND // 10, "10s"), (8 * DAY, DAY, "24d")])
def test_cycles_that_are_not_the_calendars(period, step, horizon):
    time = times(4000 if step < DAY else 400, step)
    truth = 50 + 10 * np.sin(2 * np.pi * (time - time[0]) / period)
    ahead = 100 if step < DAY else 24
    answers = forecast(readings_of((time, truth + noise(len(time)))), time[-ahead - 1], horizon)
    assert deviation(answers, truth[-ahead:]) < 0.7


def test_tide_from_irregular_readings():
    period = 12.42 * HOUR
    time = np.sort(np.random.default_rng(3).integers(HOURS[0], HOURS[0] + 67 * DAY, 2400))
    errors = 0.15 * noise(len(time), 4)
    readings = readings_of((time, np.sin(2 * np.pi * (time - time[0]) / period) + errors))
    origin = time[-1] - WEEK
    model = train(readings, origin, "1w", steps=None)
    learned = model.time_encoding.learned_periods()
    assert np.abs(learned / period - 1).min() < 0.001
    last_days = after(readings, origin).take(slice(-100, None))
    assert deviation(model.predict(readings, last_days), readings.value[-100:]) < 1.2 * np.abs(errors[-100:]).mean()


@pytest.mark.parametrize("count", [14, 25, 40])
def test_few_yearly_rows_follow_their_trend(count):
    years = times(count + 3, YEAR)
    ours, lines, inside = [], [], []
    for seed in range(12):
        values = 100 + 4 * np.arange(count + 3) + 3 * noise(count + 3, seed)
        answers = forecast(readings_of((years, values)), years[-4], "3y", steps=None)
        line = np.polyval(np.polyfit(np.arange(count), values[:count], 1), count + np.arange(3))
        ours.append(deviation(answers, values[-3:]))
        lines.append(np.abs(line - values[-3:]).mean())
        inside.append(coverage(answers, values[-3:]))
    assert np.mean(ours) < 1.2 * np.mean(lines)
    assert 0.7 <= np.mean(inside) <= 0.95


def test_stations_visited_on_few_dates_share_their_weather():
    visits = np.cumsum(np.random.default_rng(1).integers(22, 50, 90)) * DAY + HOURS[0]
    season = 16 + 7 * np.sin(2 * np.pi * visits / YEAR)
    weather = noise(90, 2)
    readings = readings_of(*((visits, season + weather + 0.2 * noise(90, seed)) for seed in range(3, 15)))
    model = train(readings, visits[52], "13w", steps=None)
    queries = rolling(readings, visits[52:-1], 13 * WEEK)
    answers, truth = model.predict(readings, queries), readings.value[queries.row]
    assert deviation(answers, truth) < 1.7 * np.abs(weather[53:]).mean()
    assert 0.68 <= coverage(answers, truth) <= 0.92


def test_five_minute_and_monthly_series_in_one_file():
    fine = times(288 * 15, 5 * MINUTE)
    origin = fine[-37]
    months = origin + MONTH * np.arange(-96, 4) - DAY
    seasonal = 500 + 100 * np.sin(2 * np.pi * months / YEAR)
    readings = readings_of((fine, daily(fine) + noise(len(fine))), (months, seasonal + 3 * noise(100)))
    answers = forecast(readings, origin, "3h", steps=60)
    assert deviation(answers[:36], daily(fine[-36:])) < 1.5
    assert deviation(answers[36:], seasonal[-3:]) < 8


@pytest.mark.parametrize("hours_ahead", [24, 24 * 7, 24 * 40, 24 * 200])
def test_bands_of_a_random_walk_hold_far_past_the_horizon_or_an_outage(hours_ahead):
    time = np.append(HOURS, HOURS[-1] + hours_ahead * HOUR)
    walks = [np.cumsum(noise(len(time), seed) * np.sqrt(np.diff(time, prepend=time[0]) / HOUR)) for seed in range(100)]
    readings = readings_of(*((time, walk - 1000) for walk in walks))
    answers = forecast(readings, HOURS[-1], "1d")
    assert 0.62 <= coverage(answers, [walk[-1] - 1000 for walk in walks]) <= 0.93


def test_blank_known_value_widens_the_band_to_hold_either_outcome():
    offer = np.random.default_rng(0).integers(0, 2, len(HOURS)).astype(float)
    values = daily(HOURS) + 60 * offer + noise(len(HOURS))
    whole = readings_of((HOURS, values), offer=offer)
    holed = readings_of((HOURS, values), offer=np.where(HOURS > ORIGIN, np.nan, offer))
    model = train(whole, ORIGIN, "1d", known=("offer",), steps=60)
    known, unknown = (model.predict(each, after(each, ORIGIN)) for each in (whole, holed))
    assert deviation(known, values[-24:]) < 3
    assert (width(unknown) > 3 * width(known)).all()
    assert width(unknown).mean() > 50 and coverage(unknown, values[-24:]) >= 0.7


def test_flags_and_capped_values_keep_their_bounds():
    wave = daily(HOURS, 0, 1) + 0.3 * noise(len(HOURS))
    answers = forecast(readings_of((HOURS, wave > 0), (HOURS, (80 + 40 * wave).clip(55, 100))), ORIGIN, "1d")
    assert (answers[:24].min(), answers[:24].max()) == (0, 1)
    assert (answers[24:].min(), answers[24:].max()) == (55, 100)


def test_rising_counter_that_rests_on_its_record_gets_no_ceiling():
    level = np.round(50 + np.arange(len(HOURS)) / 60 + 0.3 * noise(len(HOURS)))
    answers = forecast(readings_of((HOURS, level)), HOURS[-200], "200h")
    assert answers[-1, MEDIAN] == pytest.approx(level[-20:].mean(), abs=1.5)


def test_many_series_are_trained_on_a_sample_and_forecast_in_chunks(monkeypatch):
    readings = readings_of(*((HOURS, daily(HOURS, 100 + number) + noise(len(HOURS), number)) for number in range(150)))
    whole = forecast(readings, ORIGIN, "1d")
    monkeypatch.setattr("chronocli.scoring.splits._MOST_ROWS", 10_000)
    monkeypatch.setattr("chronocli.features.pipeline._ROWS_AT_ONCE", 20_000)
    model = train(readings, ORIGIN, "1d")
    batches = list(model.network.pipeline.batches(readings, after(readings, ORIGIN)))
    assert max(len(np.unique(batch.series)) for batch in batches) <= 30
    np.testing.assert_allclose(model.predict(readings, after(readings, ORIGIN))[:, MEDIAN], whole[:, MEDIAN], rtol=1e-4)


def test_weekend_need_not_be_saturday_and_sunday():
    time = times(24 * 40)  # ends on a Friday
    off = np.isin((time // DAY + 3) % 7, (1, 4))
    truth = np.where(off, 30, daily(time))
    answers = forecast(readings_of((time, truth + 2 * noise(len(time)))), time[-49], "2d")
    assert deviation(answers, truth[-48:]) < 2.5


@pytest.mark.parametrize("effect", [np.positive, np.abs])
def test_past_only_column_that_leads_the_target_is_used(effect):
    time = times(3000)
    upstream = np.convolve(noise(3010), np.ones(3) / 3**0.5, "same")
    readings = readings_of(
        (time, daily(time) + 10 * effect(upstream[:3000]) + noise(3000, 1)),
        upstream=upstream[8:3008],
        idle=noise(3000, 2),
    )
    queries = rolling(readings, time[2700:-8:8], 8 * HOUR)
    using, blind = (train(readings, time[2700], "8h", past=past, steps=None) for past in (("upstream", "idle"), ()))
    assert [(each.code.name, each.lag) for each in using.network.pipeline.indicators] == [("upstream", 8 * HOUR)]
    with_it, without = (
        deviation(model.predict(readings, queries), readings.value[queries.row]) for model in (using, blind)
    )
    assert with_it < 0.4 * without


def test_a_sensor_that_read_one_value_through_training_gets_a_band_once_it_moves():
    hours = times(1500)
    readings = readings_of((hours, np.where(hours < hours[1150], 5, daily(hours) + 3 * noise(1500))))
    queries = rolling(readings, hours[1250:-25:7], 24 * HOUR)
    answers = train(readings, hours[1149], "1d", steps=40).predict(readings, queries)
    assert coverage(answers, readings.value[queries.row]) > 0.7
