import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from chronocli.scoring.baselines import baseline_forecasts
from chronocli.scoring.metrics import Predictions, caveats, deviation_report
from chronocli.scoring.quantiles import LEVELS, normal_score
from chronocli.scoring.totals import trimmed_tails
from chronocli.scoring.uncertainty import margin_of_mean, paired_p_value
from chronocli.series.readings import Queries, Readings
from chronocli.series.spans import DAY, HOUR, MINUTE


def one_series(time, value, clock=None):
    clock = time if clock is None else clock
    offsets, columns = np.array([0, len(time)]), pd.DataFrame(index=range(len(time)))
    return Readings(pd.DataFrame(index=[0]), offsets, time, clock, np.asarray(value, float), columns)


def ahead(readings, origins, leads):
    origin = np.repeat(origins, leads)
    return Queries(origin + np.tile(np.arange(leads) + 1, len(origins)), readings.time[origin])


def test_figures_match_a_sum_by_hand():
    readings = one_series(np.arange(5) * DAY, [10, 11, 8, 13, np.nan])
    checked = Predictions(ahead(readings, [0], 4), np.tile(10 + normal_score(LEVELS) * 1.2, (4, 1)))
    row = deviation_report(readings, {"test": checked}, calendar=True)["test"]
    expected = {"readings": 3, "deviation": 2, "deviation_std": 1, "bias": -2 / 3, "rmse": (14 / 3) ** 0.5}
    expected |= {"inside80": 1 / 3, "inside95": 2 / 3, "baseline_deviation": 2, "gain": 0}
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert "Too few" in caveats(row)[0]


def test_an_empty_check_is_plain_json():
    readings = one_series(np.arange(5) * DAY, np.ones(5))
    empty = Predictions(ahead(readings, [0], 1), np.ones((1, len(LEVELS)))).take(slice(0))
    row = json.loads(json.dumps(deviation_report(readings, {"test": empty}, True), allow_nan=False))["test"]
    assert (row["readings"], row["deviation"], row["too_few"]) == (0, None, True)


def test_a_winning_baseline_is_named():
    readings = one_series(np.arange(500) * HOUR, np.arange(500) % 24)
    queries = ahead(readings, [100, 124], 24)
    checked = Predictions(queries, np.full((len(queries), len(LEVELS)), 12.0))
    row = deviation_report(readings, {"test": checked}, True)["test"]
    assert "seasonal naive (day) was closer" in caveats(row)[0]


def test_baselines_see_nothing_after_the_origin():
    rng = np.random.default_rng(0)
    readings = one_series(np.arange(2000) * HOUR + rng.integers(5 * MINUTE, size=2000), rng.normal(size=2000))
    queries = ahead(readings, [1500], 400)
    spoilt = replace(readings, value=np.where(np.arange(2000) > 1500, 1e9, readings.value))
    found, again = (baseline_forecasts(each, queries, True) for each in (readings, spoilt))
    assert len(found) == 5
    for name in found:
        np.testing.assert_array_equal(found[name], again[name])


def test_seasonal_baselines_follow_the_local_clock_over_closed_hours():
    clock = np.arange(24 * 70) * HOUR
    clock = clock[(clock % DAY >= 8 * HOUR) & (clock % DAY < 18 * HOUR)]
    value = clock % (7 * DAY) // HOUR
    readings = one_series(clock - HOUR * (clock > 66 * DAY), value, clock)
    queries = ahead(readings, [669], 30)
    found = baseline_forecasts(readings, queries, True)
    assert found["seasonal naive (week)"].tolist() == found["time-of-week mean"].tolist() == value[670:].tolist()
    assert list(baseline_forecasts(readings, queries, False)) == ["last value", "recent mean"]


@pytest.mark.parametrize("persistence", [0, 0.95])
def test_the_confidence_interval_covers_when_errors_run_together(persistence):
    errors = lfilter([1], [1, -persistence], np.random.default_rng(0).normal(size=(300, 2000)))
    time = np.arange(2000)
    covered = [abs(each.mean()) < margin_of_mean(each, time, time // 24 * 24) for each in errors]
    assert 0.9 < np.mean(covered) < 0.99


def test_the_paired_test_tells_noise_from_a_difference():
    rng = np.random.default_rng(0)
    time, seed = np.tile(np.arange(1000), 3), np.repeat(np.arange(3), 1000)
    runs = lfilter([1], [1, -0.9], rng.normal(size=(200, 1000)))[:, time] + rng.normal(size=(200, 3))[:, seed] / 2
    false_alarms, found = (
        np.mean([paired_p_value(run + shift, time, time // 10, seed) < 0.05 for run in runs]) for shift in (0, 2)
    )
    assert false_alarms < 0.08
    assert found > 0.8


def test_a_panel_s_total_is_scored_beside_a_baseline():
    time, swing = np.tile(np.arange(40) * HOUR, 2) + np.repeat([0, MINUTE], 40), np.arange(40) % 2 * 10.0
    value = np.concatenate([100 + swing, 200 - swing + np.arange(40)])  # the swings cancel, and the total climbs by 1
    readings = Readings(pd.DataFrame({"site": ["a", "b"]}), np.array([0, 40, 80]), time, time, value, pd.DataFrame())
    queries = Queries(np.array([36, 37, 38, 76, 77, 78]), np.full(6, 35 * HOUR + MINUTE))
    checked = Predictions(queries, value[queries.row, None] + [[3], [3], [3], [-2], [-2], [-2]] + normal_score(LEVELS))
    row = deviation_report(readings, {"test": checked}, calendar=False)["test"]
    assert [row["mae"], row["total_deviation"], row["total_baseline_deviation"]] == pytest.approx([2.5, 1, 2])
    assert (row["total_baseline"], row["total_gain"]) == ("last value", pytest.approx(0.5))


def test_a_tail_past_the_record_by_the_origin_is_trimmed_and_a_normal_one_is_not():
    readings = one_series(np.arange(100) * DAY, np.where(np.arange(100) == 70, 500, 10 + np.arange(100) % 11))
    skewed, normal = 10 * np.exp(normal_score(LEVELS)), 30 + 9 * normal_score(LEVELS)
    queries = ahead(readings, [60, 60, 80, 20], 1)
    trimmed = trimmed_tails(np.array([skewed, normal, skewed, skewed]), readings, queries)
    assert trimmed[0, -1] == pytest.approx(10 + (skewed[10] - 10) * 2.576 / 0.8416, rel=1e-3)
    np.testing.assert_allclose(trimmed[1:], [normal, skewed, skewed])
    np.testing.assert_array_equal(trimmed[0, :11], skewed[:11])
