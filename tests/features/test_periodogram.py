import numpy as np
import pytest

from chronocli.features.periodogram import find_cycles
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND, WEEK
from tests.synthetic import daily, noise, readings_of, times


@pytest.mark.parametrize("seed", range(5))
def test_noise_walks_and_the_calendar_are_no_cycles(seed):
    hours = times(3000)
    office = 30 * ((hours % DAY > 8 * HOUR) & (hours % DAY < 17 * HOUR) & (hours % WEEK < 5 * DAY))
    for values in (noise(3000, seed), np.cumsum(noise(3000, seed)), daily(hours) + office + noise(3000, seed)):
        assert find_cycles(readings_of((hours, values)), calendar=True) == []


def test_a_cycle_beside_the_daily_one():
    hours = times(1500)
    values = daily(hours) + 20 * np.sin(2 * np.pi * (hours - hours[0]) / (17.3 * HOUR)) + 5 * noise(1500)
    assert find_cycles(readings_of((hours, values)), calendar=True) == [pytest.approx(17.3 * HOUR, rel=1e-3)]


def test_the_whole_period_is_found_when_a_harmonic_is_stronger():
    steps = np.arange(900)
    values = np.sin(2 * np.pi * steps / 30) + 2 * np.sin(2 * np.pi * steps / 15) + 0.3 * noise(900)
    assert find_cycles(readings_of((steps * SECOND, values)), calendar=False) == [pytest.approx(30 * SECOND, rel=1e-3)]


def test_gaps_that_recur_make_no_cycle():
    hours = times(2000)[np.arange(2000) % 53 >= 12]
    assert find_cycles(readings_of((hours, daily(hours) + noise(len(hours)))), calendar=True) == []


@pytest.mark.parametrize(("every", "found"), [(HOUR, [HOUR]), (DAY, [])])
def test_an_hourly_job_is_a_cycle_and_a_nightly_one_is_not(every, found):
    time = times(6000, 5 * MINUTE)
    values = daily(time, amplitude=3) + 20 * (time % every < 15 * MINUTE) + noise(6000)
    assert find_cycles(readings_of((time, values)), True)[:1] == pytest.approx(found, rel=1e-3)
