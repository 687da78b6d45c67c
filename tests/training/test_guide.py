"""Which files get a guide, and what it makes of their columns."""

import numpy as np
import pytest

from chronocli.features.panel import Panel
from chronocli.models.splits import Sampler
from chronocli.series.spans import DAY, HOUR, parse_span
from chronocli.training.fit_guide import fit_guides
from tests.synthetic import daily, deviation, noise, readings_of, rolling, times, train

HOURS = times(24 * 90)
DAILY = HOURS, daily(HOURS) + 15 * noise(len(HOURS))
WEEKLY = HOURS, daily(HOURS, amplitude=np.where(HOURS // DAY % 7 < 2, 5, 40)) + 15 * noise(len(HOURS))


def expected(guide, readings):
    return guide.expected(Panel(readings, readings.offsets[:-1], readings.offsets[1:], guide.known))


@pytest.mark.parametrize(
    ("series", "guided"),
    [
        ([WEEKLY], True),
        ([DAILY], False),
        ([(HOURS, np.cumsum(noise(len(HOURS))))], False),
        ([WEEKLY, WEEKLY], False),
        ([(HOURS, np.where(np.arange(len(HOURS)) < 1760, WEEKLY[1], 200 - WEEKLY[1]))], False),
    ],
    ids=["weekdays differ", "all days alike", "a random walk", "several series", "habits have changed"],
)
def test_the_clock_alone_guides_one_series_whose_weekdays_differ(series, guided):
    assert bool(train(readings_of(*series), HOURS[-1], "1d", steps=2).layout.guide) == guided


def test_a_column_counts_for_what_it_does_within_a_few_horizons():
    """Over weeks the column and the target drift apart by chance. Hour by hour, it raises the target."""
    quick, slow = noise(len(HOURS)), 2 * np.sin(np.arange(len(HOURS)) / 70)
    readings = readings_of((HOURS, quick - slow + 0.1 * noise(len(HOURS), 1)), column=quick + slow)
    guide = train(readings, HOURS[-1], "6h", known=("column",)).layout.guide
    assert np.corrcoef(np.diff(expected(guide, readings)), np.diff(quick))[0, 1] > 0.98


def test_a_slow_swing_of_the_target_does_not_hide_a_column():
    column = noise(len(HOURS))
    readings = readings_of((HOURS, column + 8 * np.sin(np.arange(len(HOURS)) / 70)), column=column)
    guide = train(readings, HOURS[-1], "6h", known=("column",)).layout.guide
    assert guide and np.corrcoef(expected(guide, readings), column)[0, 1] > 0.95


def test_training_rows_are_guided_by_weights_that_have_not_seen_them():
    misses = noise(len(HOURS))
    columns = {f"c{seed}": noise(len(HOURS), seed) for seed in range(1, 7)}
    readings = readings_of((HOURS, misses + 0.5 * columns["c1"]), **columns)
    layout = train(readings, HOURS[-1], "6h", known=tuple(columns)).layout
    split = Sampler(readings, parse_span("6h", "--horizon"), np.random.default_rng(0)).split()
    early, final = fit_guides(readings, layout, split, by_clock=False)
    likeness = [np.corrcoef(expected(guide, readings), misses)[0, 1] for guide in (early, final)]
    assert abs(likeness[0]) < 0.06 and likeness[1] > 0.1


def test_a_column_that_leads_by_part_of_the_horizon_helps_that_part():
    lead = noise(len(HOURS))
    readings = readings_of((HOURS, daily(HOURS) + 9 * np.roll(lead, 8) + noise(len(HOURS), 1)), lead=lead)
    queries = rolling(readings, HOURS[24 * 80 : -25 : 5], 24 * HOUR)
    answers = train(readings, HOURS[24 * 80], "1d", past=("lead",), steps=10).quantiles(readings, queries)
    near, truth = readings.time[queries.row] - queries.origin <= 8 * HOUR, readings.value[queries.row]
    assert deviation(answers[near], truth[near]) < 2
    assert deviation(answers[~near], truth[~near]) < 1.15 * 9 * 0.8  # of the column's own noise


def test_days_with_some_other_cause_do_not_bend_the_guide():
    column, disturbed = noise(len(HOURS)), HOURS // DAY % 9 == 0
    target = column + 0.1 * noise(len(HOURS), 1) + 4 * disturbed * noise(len(HOURS), 2)
    readings = readings_of((HOURS, target), column=column)
    guided = expected(train(readings, HOURS[-1], "1d", known=("column",)).layout.guide, readings)
    assert np.corrcoef(guided, column)[0, 1] > 0.97


def test_a_column_that_has_taken_over_counts_more_than_the_one_before():
    old, new = noise(len(HOURS)), noise(len(HOURS), 1)
    readings = readings_of((HOURS, np.where(np.arange(len(HOURS)) < len(HOURS) / 2, old, new)), old=old, new=new)
    guided = expected(train(readings, HOURS[-1], "1d", known=("old", "new")).layout.guide, readings)
    assert np.corrcoef(guided, new)[0, 1] > np.corrcoef(guided, old)[0, 1]


def test_a_column_that_leads_by_more_than_the_horizon_is_also_read_one_horizon_back():
    lead = noise(len(HOURS))
    target = 4 * np.roll(lead, 8) + 3 * np.roll(lead, 6) + 0.3 * noise(len(HOURS), 1)
    readings = readings_of((HOURS, target), lead=lead)
    guide = train(readings, HOURS[-1], "6h", past=("lead",), steps=2).layout.guide
    assert np.corrcoef(expected(guide, readings), target)[0, 1] > 0.95
