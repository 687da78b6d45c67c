"""What the looks along a patch grid find by themselves, before any network weighs them."""

import numpy as np
import pytest
from scipy.signal import lfilter

from chronocli.features.context import FAMILIES
from chronocli.features.history import History
from chronocli.features.origins import TimeScales, locate
from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, WEEK, Span
from tests.synthetic import daily, noise, times

BLEND, BY_SHAPE = 0, 4


def look(time, values, seen, ahead, fitted=None, horizon=24):
    """(candidate, origin, lead) in the series' units, the truth, and the features."""
    step = int(np.median(np.diff(time)))
    history, scales = History(time, values, fitted, np.array([0, len(time)])), TimeScales(Span(horizon), True, step)
    cap = np.repeat(seen, ahead)
    rows = cap + np.tile(np.arange(ahead), len(seen))
    with np.errstate(all="ignore"):
        told = np.full(len(rows), np.nan) if fitted is None else fitted[rows]
        origins, leads, units = locate(history, scales, 0 * cap, cap, time[rows], told)
        found = FAMILIES["grid"](origins, leads)
    candidates = units["loc"] + units["scale"] * found.stacked("candidates")
    return candidates.reshape(-1, len(seen), ahead), values[rows].reshape(len(seen), ahead), found.stacked("features")


def test_the_blend_finds_momentum():
    values = lfilter([1], [1, -1.7, 0.75], noise(3000))
    found, truth, _ = look(times(3000), values, np.arange(1000, 2900, 7), 1)
    assert np.std(found[BLEND] - truth) == pytest.approx(1, rel=0.15)
    assert np.std(np.diff(values)) > 1.45


@pytest.mark.parametrize(
    ("step", "period", "horizon"), [(HOUR, DAY, 48), (10 * MINUTE, DAY, 144), (DAY, WEEK, 21), (MONTH, 12 * MONTH, 18)]
)
def test_the_blend_follows_a_cycle_past_one_turn(step, period, horizon):
    time = times(3000 if step < MONTH else 400, step)
    cycle = 10 * np.sin(2 * np.pi * (time % period) / period)
    found, _, _ = look(time, cycle + noise(len(time)), np.array([len(time) - horizon]), horizon, horizon=horizon)
    assert np.abs(found[BLEND, 0] - cycle[-horizon:]).mean() < 0.7


def test_the_blend_learns_what_the_regression_is_worth():
    time, fitted = times(1500), noise(1500, 1)
    found, truth, _ = look(time, daily(time) + 10 * fitted + noise(1500), np.arange(900, 1400, 31), 24, fitted / 3)
    assert np.abs(found[BLEND] - truth).mean() < 1.5


def test_analogs_recall_what_followed_the_same_run_up():
    values = 0.05 * noise(1000)
    motif = np.array([3, -3, 3, -3, 0, 0, 5, 5, 5, 5])
    for start in (310, 397, 521, 588, 703, 832, 990):
        values[start : start + 10] += motif
    found, _, _ = look(times(1000), values, np.array([996]), 4)
    assert found[BY_SHAPE, 0] == pytest.approx(5, abs=1)


def test_origins_with_different_periods_get_what_each_would_alone():
    time = np.concatenate([times(200, DAY), times(900)[1:] + 200 * DAY])
    values, seen = daily(time) + noise(len(time)), np.array([5, 150, 260, 1050])
    together, _, features = look(time, values, seen, 3)
    for number, one in enumerate(seen):
        alone, _, own_features = look(time, values, np.array([one]), 3)
        np.testing.assert_allclose(together[:, number], alone[:, 0], rtol=1e-3)
        np.testing.assert_allclose(features[:, 3 * number : 3 * number + 3], own_features, atol=0.01)
