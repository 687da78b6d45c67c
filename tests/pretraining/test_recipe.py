from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

from chronocli.features.context import feature_names
from chronocli.models.neural.head import head_rows, pinball, pinball_slope, quantiles
from chronocli.models.neural.pretrained import network_inputs, read_weights, run_network, stored_names, write_weights
from chronocli.series.spans import HOUR
from pretraining.corpus import real_examples, sources
from pretraining.examples import joined, synthetic_examples
from pretraining.pool import Pool
from pretraining.soap import Soap
from pretraining.synthetic.calendar import Family, Timeline
from pretraining.synthetic.families import draw_family
from pretraining.synthetic.processes import Process, Random, plain_process
from pretraining.synthetic.regression import with_fitted_regression
from pretraining.synthetic.sensors import weather
from pretraining.synthetic.series import draw_series
from pretraining.train import Network, Recipe


def loss(weights, examples):
    rows = {name: array.astype(np.float32) for name, array in examples.items()}
    _, outputs = run_network(np, weights, network_inputs(np, rows))
    forecast = quantiles(np, outputs, head_rows(np, rows["candidates"], rows["adjustments"], rows["error"]))
    return pinball(np, forecast, rows["futures"][:, 8]).mean()


def test_the_recipe_is_seeded_and_learns_and_the_shipped_weights_have_learned(tmp_path):
    examples = joined(synthetic_examples(99, number) for number in range(2))

    def made(steps):
        network = Network(Recipe(steps, 128, 0.005), 0, "cpu")
        with ThreadPoolExecutor(1) as makers:
            pool = Pool(lambda number: examples, makers, 1, 1, "cpu")
            network.train(pool, pool)
        return network.arrays()

    untrained, trained, again = map(made, (0, 30, 30))
    np.testing.assert_array_equal(trained["out"], again["out"])
    assert loss(trained, examples) < 0.95 * loss(untrained, examples)
    assert loss(read_weights(), examples) < 0.85 * loss(untrained, examples)
    write_weights(tmp_path / "weights", trained, feature_names())
    assert stored_names(tmp_path / "weights") == feature_names()


def test_the_pool_replaces_its_oldest_queries():
    with ThreadPoolExecutor(1) as makers:
        pool = Pool(lambda number: {"futures": np.full(2, number, np.float16)}, makers, 3, 2, "cpu")
        pool.renew()
        pool.renew()
    assert pool.table["futures"].tolist() == [3, 3, 4, 4, 2, 2]


def test_only_sources_with_a_permissive_licence_are_learned_from(tmp_path):
    licences = {"open": "CC BY 4.0", "copyleft": "GPL-3 (R package)", "alike": "CC BY-SA 4.0"}
    manifest = pd.DataFrame({"source": list(licences), "licence": list(licences.values()), "rows": 900, "series": 1})
    manifest.to_csv(tmp_path / "manifest.csv")
    days = pd.date_range("2020-01-01", periods=900)
    pd.DataFrame({"id": "a", "time": days, "y": 5.0 + days.day_of_week}).to_parquet(tmp_path / "open.parquet")
    assert sources(tmp_path).usable.tolist() == [True, False, False]
    assert np.isfinite(joined(real_examples(tmp_path, 0, number) for number in range(4))["futures"]).all()


def test_soap_untangles_inputs_that_are_near_copies_sooner_than_adam():
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randn(200, 1, generator=generator) + 0.03 * torch.randn(200, 8, generator=generator)
    wanted = torch.randn(8, 3, generator=generator)
    ours, adams = torch.zeros(8, 3), torch.zeros(8, 3)
    soap, adam = Soap(ours), torch.optim.Adam([adams])
    for rate in np.linspace(0.2, 0, 80).tolist():
        ours -= rate * soap.direction(inputs.T @ inputs @ (ours - wanted))
        adams.grad, adam.param_groups[0]["lr"] = inputs.T @ inputs @ (adams - wanted), rate
        adam.step()
    assert (ours - wanted).std() < 0.3 * (adams - wanted).std()


def test_a_fitted_regression_learns_the_week_from_its_own_rows_alone():
    clock, learned = np.arange(24 * 70) * HOUR, np.arange(24 * 35)
    week = np.sin(2 * np.pi * np.arange(len(clock)) / 24) * (np.arange(len(clock)) // 24 % 7 < 5)

    def fitted(values):
        random = Random(2)  # which adds no column
        return with_fitted_regression(
            random, Timeline(plain_process(random, len(clock)), clock, HOUR), values, learned
        )[1]

    assert np.corrcoef(fitted(week), week)[0, 1] > 0.98
    np.testing.assert_array_equal(fitted(week), fitted(np.where(clock > clock[learned[-1]], 9, week)))


def test_the_slope_is_the_gradient_of_the_loss():
    generator = torch.Generator().manual_seed(0)
    forecast, futures = (
        torch.randn(5, 15, generator=generator).requires_grad_(),
        torch.randn(16, 5, generator=generator),
    )
    pinball(torch, forecast, futures).mean(0).sum().backward()
    below = (futures[..., None] < forecast).float().mean(0)
    torch.testing.assert_close(pinball_slope(torch, below), forecast.grad)


@pytest.mark.parametrize("lead", [1, 5, 40])
def test_futures_start_from_their_origin_and_spread_as_the_process_does(lead):
    keep, errors = np.exp(-lead / 20), []
    for seed in range(300):
        process = Process(Random(seed), np.append(np.arange(100), [50 + lead] * 8), np.full(8, 50))
        points = process.ar1(20)
        errors.append(points[100:] - keep * points[50])
    assert np.std(errors) == pytest.approx(np.sqrt(1 - keep**2), rel=0.07)


def test_a_synthetic_reading_is_just_one_more_of_its_futures():
    apart = []
    for seed in range(150):
        random = Random(seed)
        if series := draw_series(random, draw_family(random), 8):
            assert np.isfinite(series.values).all() and np.isfinite(series.futures).all()
            one, other = series.futures[:, :2].T
            apart.append(np.mean(np.sign(np.abs(series.values[series.asked] - one) - np.abs(other - one))))
    assert abs(np.mean(apart)) < 0.05


def test_futures_share_what_known_columns_tell():
    def share_unknown(known_covariates):
        drawn = [
            draw_series(Random(seed), Family(weather, HOUR, 900, 100, known_covariates=known_covariates), 8)
            for seed in range(40)
        ]
        return np.median([series.futures.std(1).mean() / series.values.std() for series in drawn if series])

    assert share_unknown(True) < 0.9 * share_unknown(False)
