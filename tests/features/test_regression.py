"""Which files get a regression, and what it makes of their columns."""

import numpy as np
import pytest

from chronocli.features.panel import Panel
from chronocli.features.regression_fit import fit_regressions
from chronocli.scoring.splits import Sampler
from chronocli.series.spans import DAY, HOUR, parse_span
from tests.synthetic import daily, deviation, noise, readings_of, rolling, times, train

HOURS = times(24 * 90)
DAILY = HOURS, daily(HOURS) + 15 * noise(len(HOURS))
WEEKLY = HOURS, daily(HOURS, amplitude=np.where(HOURS // DAY % 7 < 2, 5, 40)) + 15 * noise(len(HOURS))


def expected(regression, readings):
    return regression.fitted(Panel(readings, readings.offsets[:-1], readings.offsets[1:], regression.known))


@pytest.mark.parametrize(
    ("series", "fitted"),
    [
        ([WEEKLY], True),
        ([DAILY], False),
        ([(HOURS, np.cumsum(noise(len(HOURS))))], False),
        ([WEEKLY, WEEKLY], False),
        ([(HOURS, np.where(np.arange(len(HOURS)) < 1760, WEEKLY[1], 200 - WEEKLY[1]))], False),
    ],
    ids=["weekdays differ", "all days alike", "a random walk", "several series", "habits have changed"],
)
def test_the_clock_alone_fits_one_series_whose_weekdays_differ(series, fitted):
    assert bool(train(readings_of(*series), HOURS[-1], "1d", steps=2).network.pipeline.regression) == fitted


def test_a_column_counts_for_what_it_does_within_a_few_horizons():
    """Over weeks the column and the target drift apart by chance. Hour by hour, it raises the target."""
    quick, slow = noise(len(HOURS)), 2 * np.sin(np.arange(len(HOURS)) / 70)
    readings = readings_of((HOURS, quick - slow + 0.1 * noise(len(HOURS), 1)), column=quick + slow)
    regression = train(readings, HOURS[-1], "6h", known=("column",)).network.pipeline.regression
    assert np.corrcoef(np.diff(expected(regression, readings)), np.diff(quick))[0, 1] > 0.98


def test_a_slow_swing_of_the_target_does_not_hide_a_column():
    column = noise(len(HOURS))
    readings = readings_of((HOURS, column + 8 * np.sin(np.arange(len(HOURS)) / 70)), column=column)
    regression = train(readings, HOURS[-1], "6h", known=("column",)).network.pipeline.regression
    assert regression and np.corrcoef(expected(regression, readings), column)[0, 1] > 0.95


def test_training_rows_are_fitted_by_weights_that_have_not_seen_them():
    misses = noise(len(HOURS))
    columns = {f"c{seed}": noise(len(HOURS), seed) for seed in range(1, 7)}
    readings = readings_of((HOURS, misses + 0.5 * columns["c1"]), **columns)
    pipeline = train(readings, HOURS[-1], "6h", known=tuple(columns)).network.pipeline
    split = Sampler(readings, parse_span("6h", "--horizon"), np.random.default_rng(0)).split()
    early, final = fit_regressions(readings, pipeline, split, by_clock=False)
    likeness = [np.corrcoef(expected(regression, readings), misses)[0, 1] for regression in (early, final)]
    assert abs(likeness[0]) < 0.06 and likeness[1] > 0.1


def test_a_column_that_leads_by_part_of_the_horizon_helps_that_part():
    lead = noise(len(HOURS))
    readings = readings_of((HOURS, daily(HOURS) + 9 * np.roll(lead, 8) + noise(len(HOURS), 1)), lead=lead)
    queries = rolling(readings, HOURS[24 * 80 : -25 : 5], 24 * HOUR)
    answers = train(readings, HOURS[24 * 80], "1d", past=("lead",), steps=10).predict(readings, queries)
    near, truth = readings.time[queries.row] - queries.origin <= 8 * HOUR, readings.value[queries.row]
    assert deviation(answers[near], truth[near]) < 2
    assert deviation(answers[~near], truth[~near]) < 1.15 * 9 * 0.8  # of the column's own noise


def test_days_with_some_other_cause_do_not_bend_the_regression():
    column, disturbed = noise(len(HOURS)), HOURS // DAY % 9 == 0
    target = column + 0.1 * noise(len(HOURS), 1) + 4 * disturbed * noise(len(HOURS), 2)
    readings = readings_of((HOURS, target), column=column)
    fitted = expected(train(readings, HOURS[-1], "1d", known=("column",)).network.pipeline.regression, readings)
    assert np.corrcoef(fitted, column)[0, 1] > 0.97


def test_a_column_that_has_taken_over_counts_more_than_the_one_before():
    old, new = noise(len(HOURS)), noise(len(HOURS), 1)
    readings = readings_of((HOURS, np.where(np.arange(len(HOURS)) < len(HOURS) / 2, old, new)), old=old, new=new)
    fitted = expected(train(readings, HOURS[-1], "1d", known=("old", "new")).network.pipeline.regression, readings)
    assert np.corrcoef(fitted, new)[0, 1] > np.corrcoef(fitted, old)[0, 1]


def test_a_column_that_leads_by_more_than_the_horizon_is_also_read_one_horizon_back():
    lead = noise(len(HOURS))
    target = 4 * np.roll(lead, 8) + 3 * np.roll(lead, 6) + 0.3 * noise(len(HOURS), 1)
    readings = readings_of((HOURS, target), lead=lead)
    regression = train(readings, HOURS[-1], "6h", past=("lead",), steps=2).network.pipeline.regression
    assert np.corrcoef(expected(regression, readings), target)[0, 1] > 0.95
