"""No confident nonsense: each kind of the sweep in a few shapes, and the rules behind the bounds."""

import numpy as np
import pytest

from benchmarks.sense import judge
from chronocli.models.refresh import refreshed
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.spans import DAY, HOUR, MINUTE, YEAR
from tests.synthetic import after, coverage, daily, forecast, noise, readings_of, rolling, schema_of, times, train

ERRORS = {  # as a share of the effect; to miss it altogether is an error of about 1, or 0.3 for a trend
    "through_zero": 0.08,
    "recurring_peak": 0.08,
    "counter": 0.1,
    "running_total": 0.15,
    "extrapolation": 0.05,
    "rare_value": 0.1,
    "opening": 0.1,
    "stuck_last_year": 0.05,
    "compounding": 0.08,
    "always_zero": 0.01,
    "holiday": 0.15,
    "yearly_date": 0.15,
    "easter_week": 0.2,
    "working_days": 0.25,
}


@pytest.mark.parametrize("kind", ERRORS)
def test_the_forecast_has_the_effect(kind):
    _, inside, error = np.mean([judge(kind, seed, steps=0) for seed in (101, 102, 103)], 0)
    assert error < ERRORS[kind] and inside > 0.6


def test_cooling_weather_may_freeze_but_dwindling_sales_stay_above_zero():
    days, level = times(130, DAY), np.linspace(20, 1, 130)
    sales = np.random.default_rng(0).poisson(5 * level)
    answers = forecast(readings_of((days, np.abs(level + noise(130))), (days, sales)), days[109], "20d")
    assert answers[19, 1] < 0 <= answers[20:].min()


def test_a_running_total_never_falls():
    hours = times(400)
    total = np.cumsum(np.random.default_rng(0).exponential(3, 400) * (hours % DAY > 8 * HOUR))
    answers = forecast(readings_of((hours, total)), hours[-31], "30h")
    assert answers.min() >= total[-31] and (np.diff(answers, axis=0) >= 0).all()


def test_a_total_that_starts_again_each_midnight_is_forecast_to():
    steps = times(48 * 20, 30 * MINUTE)
    total = (10 + noise(len(steps))).reshape(20, 48).cumsum(1).ravel()
    answers = forecast(readings_of((steps, total)), steps[-60], "1d")
    assert answers[11:14, MEDIAN] == pytest.approx([10, 20, 30], abs=25)


def test_glitches_at_odd_times_stay_outliers():
    hours = times(24 * 30)
    values = daily(hours) + noise(len(hours))
    values[[203, 431, 517, 688]] = 1e5
    answers = forecast(readings_of((hours, values)), hours[-25], "1d")
    assert np.abs(answers[:, MEDIAN] - daily(hours[-24:])).max() < 4


def test_intervals_follow_newer_errors():
    hours = times(24 * 70)
    values = daily(hours) + noise(len(hours)) * np.where(hours % DAY == 3 * HOUR, 1, 2)
    readings = readings_of((hours, values))
    model = train(readings, hours[24 * 40], "6h")
    too_narrow = type(model)(**vars(model) | {"widths": np.array([-0.6, -0.6])})
    followed = too_narrow
    for day in range(43, 62, 3):
        followed = refreshed(followed, readings.take(readings.time <= hours[24 * day]), schema_of())
    queries = rolling(readings, hours[24 * 62 : -7 : 6], 6 * HOUR)
    before, now = (coverage(each.predict(readings, queries), values[queries.row]) for each in (too_narrow, followed))
    assert before < 0.62 and 0.7 < now < 0.9


def test_newer_rows_teach_a_covariate_that_did_nothing_before():
    days, offer = times(500, DAY), (noise(500, 1) > 0.5) * 1.0
    readings = readings_of((days, 100 + noise(500) + 30 * offer * (days > days[150])), offer=offer)
    old, queries = train(readings, days[150], "7d", known=("offer",)), after(readings, days[-15])
    new = refreshed(old, readings.take(readings.time <= days[-15]), schema_of(("offer",)))
    stale, fresh = (
        np.abs(each.predict(readings, queries)[:, MEDIAN] - readings.value[-14:]).mean() for each in (old, new)
    )
    assert fresh < 3 < 8 < stale


def test_newer_rows_drop_no_effect_that_the_adapters_lean_on():
    days, fair = times(900, DAY), np.arange(900) % 97 == 50
    fair = (fair | (np.arange(900) > 620)) * 1.0  # rare in training, and common later
    readings = readings_of((days, 100 + noise(900) + 60 * fair), fair=fair)
    for steps, kept in [(0, False), (5, True)]:
        model = train(readings, days[600], "7d", known=("fair",), steps=steps)
        assert model.effects
        assert (refreshed(model, readings, schema_of(("fair",))).effects is model.effects) == kept


def test_of_a_thousand_known_columns_the_one_that_matters_is_used():
    days = times(300, DAY)
    columns = {f"c{seed}": noise(300, seed) for seed in range(1, 1001)}
    readings = readings_of((days, 100 + 20 * columns["c500"] + noise(300)), **columns)
    model = train(readings, days[-8], "7d", known=tuple(columns))
    answers = model.predict(readings, after(readings, days[-8]))
    assert len(model.network.pipeline.known) < 30 and np.abs(answers[:, MEDIAN] - readings.value[-7:]).mean() < 5


def test_without_the_pretrained_network_a_blank_covariate_does_not_bring_it_in(monkeypatch):
    hours, offer = times(24 * 20), (noise(480, 1) > 0) * 1.0
    readings = readings_of((hours, daily(hours) + 9 * offer), offer=np.where(hours > hours[-7], np.nan, offer))
    model = train(readings, hours[-7], "6h", known=("offer",), prior=False, steps=5)
    monkeypatch.setattr("chronocli.models.neural.predictor.read_weights", pytest.fail)
    assert np.isfinite(model.predict(readings, after(readings, hours[-7]))).all()


def test_neither_the_top_of_a_season_nor_a_lone_upset_is_a_special_date():
    days = times(1600, DAY)
    values = 200 + 150 * np.exp(-(((days % YEAR / DAY - 180) / 22) ** 2)) + 8 * noise(1600)
    values[[400, 765]] -= 180
    assert train(readings_of((days, values)), days[-1], "30d").effects == ()


def test_a_holiday_that_training_never_saw_is_like_the_quietest_weekday():
    days = times(123, DAY)[95:]  # 1 May 2024 is the last but one
    answers = forecast(
        readings_of((days, np.where(days // DAY % 7 == 3, 20, 100) + noise(28))), days[-4], "3d", holidays="FR"
    )
    assert answers[:, MEDIAN] == pytest.approx([100, 20, 100], abs=8)


def test_a_full_car_park_is_forecast_at_its_ceiling():
    hours = times(24 * 25)
    answers = forecast(readings_of((hours, np.minimum(daily(hours) + 2 * noise(len(hours)), 115))), hours[-25], "1d")
    assert (answers[4:9, MEDIAN] == 115).all()
