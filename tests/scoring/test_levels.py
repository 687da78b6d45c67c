import numpy as np
import pytest
from scipy import stats

from chronocli.scoring.quantiles import LEVELS, cdf, mean, quantile, score_at, value_at

SPARSE = np.array([[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 5, 9.0]])


def test_a_normal_forecast_is_reproduced_into_its_tails():
    normal, levels = stats.norm(-3, 2), [0.0001, 0.15, 0.5, 0.99, 0.9999]
    forecast = normal.ppf(LEVELS)[None]
    assert quantile(forecast, levels)[0] == pytest.approx(normal.ppf(levels), abs=1e-3)
    assert cdf(forecast.repeat(5, axis=0), normal.ppf(levels)) == pytest.approx(levels, rel=1e-3)
    assert mean(forecast) == pytest.approx(-3)


def test_its_own_levels_come_back_exactly():
    forecast = np.sort(np.random.default_rng(0).lognormal(size=(20, len(LEVELS))))
    np.testing.assert_allclose(quantile(forecast, LEVELS), forecast, rtol=1e-14)


def test_scores_and_values_are_inverses():
    rng = np.random.default_rng(0)
    forecast, scores = np.sort(rng.normal(size=(200, len(LEVELS)))), rng.normal(size=200) * 2
    assert score_at(forecast, value_at(forecast, scores[:, None])[:, 0]) == pytest.approx(scores)


def test_a_floor_and_a_ceiling_stay_atoms():
    assert quantile(SPARSE, [1e-6, 0.65]).tolist() == [[0, 0]]
    assert cdf(SPARSE, np.zeros(1)) == pytest.approx(0.7)
    assert cdf(SPARSE, np.zeros(1), inclusive=False) == 0
    full = 100 - SPARSE[:, ::-1]
    assert quantile(full, [0.999999]) == 100
    assert cdf(full, np.array([100.0]), inclusive=False) == pytest.approx(0.3)


def test_a_positive_forecast_has_no_negative_tail():
    assert quantile(np.arange(len(LEVELS))[None] + 0.1, [1e-6]) == 0


def test_means_of_sparse_counts_are_unbiased():
    rates = np.linspace(0.05, 2, 200)
    forecasts = stats.nbinom(0.5, 0.5 / (0.5 + rates[:, None])).ppf(LEVELS)
    assert mean(forecasts).sum() == pytest.approx(rates.sum(), rel=0.02)
    assert mean(stats.lognorm(1).ppf(LEVELS)[None]) == pytest.approx(np.exp(0.5), rel=0.01)


def test_a_blank_forecast_stays_blank():
    blank = np.full((1, len(LEVELS)), np.nan)
    assert np.isnan([quantile(blank, [0.5])[0], cdf(blank, np.zeros(1)), mean(blank)]).all()
