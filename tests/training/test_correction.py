"""The correction learns what the prior gets wrong in one file, and nothing where it gets nothing wrong."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from chronocli.models.fit import fit_forecaster
from chronocli.series.schema import Roles
from chronocli.series.spans import DAY, HOUR
from chronocli.settings import ModelSettings
from tests.synthetic import coverage, daily, deviation, noise, readings_of, rolling, times, train, width

HOURS = times(24 * 130)
CUTOFF = HOURS[24 * 100]


def with_and_without(readings, **settings):
    """Later forecasts of the prior with the correction and without it, and their truth."""
    model = train(readings, CUTOFF, "12h", steps=20, **settings)
    model = replace(model, calibration=replace(model.calibration, trust=0.0, widths=1.0))
    queries = rolling(readings, np.arange(CUTOFF, HOURS[-13], 7 * HOUR), 12 * HOUR)
    answers = (each.quantiles(readings, queries) for each in (model, replace(model, correction=None)))
    return *answers, queries.row


def alternating():
    """Each day swings the other way from the day before, which no look-back expects."""
    swings = noise(len(HOURS)).reshape(-1, 24)
    for day in range(1, len(swings)):
        swings[day] -= 0.85 * swings[day - 1]
    return readings_of((HOURS, 100 + swings.ravel()))


def test_a_habit_that_the_prior_lacks_is_learned():
    readings = alternating()
    corrected, plain, rows = with_and_without(readings)
    truth = readings.value[rows]
    assert deviation(corrected, truth) < 0.9 * deviation(plain, truth)
    assert coverage(corrected, truth) > 0.75


def test_bands_narrow_when_a_known_column_promises_calm():
    stormy = noise(len(HOURS), 1) > 0
    values = daily(HOURS) + np.where(stormy, 6, 1) * noise(len(HOURS))
    corrected, plain, rows = with_and_without(readings_of((HOURS, values), stormy=1.0 * stormy), known=("stormy",))
    contrast = [width(each)[stormy[rows]].mean() / width(each)[~stormy[rows]].mean() for each in (corrected, plain)]
    assert contrast[0] > 1.5 and contrast[1] < 1.1


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_is_left_alone(seed):
    readings = readings_of((HOURS, np.cumsum(noise(len(HOURS), seed))))
    corrected, plain, rows = with_and_without(readings)
    assert deviation(corrected, readings.value[rows]) < 1.02 * deviation(plain, readings.value[rows])


@pytest.mark.parametrize("seed", range(2))
def test_a_rise_through_training_is_not_taken_for_a_habit(seed):
    season = -0.5 * np.abs(HOURS - CUTOFF) / DAY
    weather = lfilter([0.3], [1, -0.98], noise(len(HOURS), seed))
    readings = readings_of((HOURS, daily(HOURS, amplitude=3) + season + weather))
    corrected, plain, rows = with_and_without(readings)
    assert deviation(corrected, readings.value[rows]) < 1.02 * deviation(plain, readings.value[rows])


def test_the_report_is_from_a_correction_that_has_not_seen_the_test_stretch():
    readings = alternating()
    changed = replace(readings, value=np.where(readings.time > HOURS[-1] - 8 * DAY, daily(HOURS), readings.value))
    settings = ModelSettings(horizon="12h", steps=10)
    first, second = (fit_forecaster(each, Roles((), ()), True, settings) for each in (readings, changed))
    np.testing.assert_allclose(*(fit.checks["validation"].quantiles for fit in (first, second)), atol=1e-3)
    assert not np.allclose(first.forecaster.correction.weights, second.forecaster.correction.weights, atol=1e-3)
