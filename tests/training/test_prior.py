from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import chronocli.nets
from chronocli.features.scales import EDITION
from chronocli.nets.head import quantiles
from chronocli.nets.prior import run_prior
from chronocli.nets.prior_file import read_prior, shipped_prior, write_prior
from chronocli.series.spans import HOUR
from chronocli.training.loss import pinball, pinball_slope
from chronocli.training.prior.course import Course, plain_course
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.families import draw_family
from chronocli.training.prior.guides import with_fitted_guide
from chronocli.training.prior.instruments import weather
from chronocli.training.prior.lessons import lessons
from chronocli.training.prior.pool import Pool
from chronocli.training.prior.recipe import Recipe, make_prior
from chronocli.training.prior.scene import Family, Scene
from chronocli.training.prior.series import draw_series
from chronocli.training.prior.soap import Soap


def loss(weights, family):
    rows = {name: array.astype(np.float32) for name, array in family.items()}
    _, outputs = run_prior(np, weights, rows["inputs"])
    forecast = quantiles(
        np, outputs, np.nan_to_num(rows["candidates"]), -40 * np.isnan(rows["candidates"]), rows["adjustments"]
    )
    return pinball(np, forecast, rows["futures"][:, 0]).mean()


def made(steps):
    with ThreadPoolExecutor(1) as makers:
        return make_prior(Recipe(rounds=1, pooled_families=2, fresh_families=1, steps=steps, queries=128), 99, makers)


def test_the_recipe_is_seeded_learns_and_makes_weights_of_the_shipped_shape():
    family, shipped = lessons(99, 0), shipped_prior(EDITION)
    untrained, trained, again = map(made, (0, 30, 30))
    np.testing.assert_array_equal(trained["out"], again["out"])
    assert {name: array.shape for name, array in trained.items()} == {
        name: array.shape for name, array in shipped.items()
    }
    assert loss(trained, family) < 0.95 * loss(untrained, family)
    assert loss(shipped, family) < 0.85 * loss(untrained, family)


def test_the_shipped_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in Path(chronocli.nets.__file__).parent.glob("*.npz")) < 2e6


def test_a_stored_weight_is_within_half_a_step_of_its_own_column(tmp_path):
    rng = np.random.default_rng(0)
    weights = {"up": rng.normal(size=(2, 50, 3)) * [1e-3, 1, 100], "up_bias": rng.normal(size=(2, 3))}
    weights = {name: array.astype(np.float32) for name, array in weights.items()}
    write_prior(tmp_path / "prior", weights)
    read = read_prior(tmp_path / "prior")
    assert list(read) == list(weights) and read["up"].dtype == np.float32
    np.testing.assert_array_equal(read["up_bias"], weights["up_bias"])
    assert (np.abs(read["up"] - weights["up"]) < np.abs(weights["up"]).max(1, keepdims=True) / 253).all()


def test_the_pool_replaces_its_oldest_questions_and_deals_each_once_in_a_round():
    def numbered(first, count):
        return {"futures": np.arange(first, first + count, dtype=np.float16)}

    pool = Pool([numbered(0, 4), {}, numbered(4, 2)], torch.Generator().manual_seed(0))
    pool.renew([numbered(6, 5), {}, numbered(11, 3)])
    assert sorted(torch.cat([pool.draw(2, "cpu")["futures"] for _ in range(3)]).tolist()) == list(range(8, 14))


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


def test_a_fitted_guide_learns_the_week_from_its_own_rows_alone():
    clock, learned = np.arange(24 * 70) * HOUR, np.arange(24 * 35)
    week = np.sin(2 * np.pi * np.arange(len(clock)) / 24) * (np.arange(len(clock)) // 24 % 7 < 5)

    def guide(values):
        dice = Dice(2)  # which adds no column
        return with_fitted_guide(dice, Scene(plain_course(dice, len(clock)), clock, HOUR), values, learned)[1]

    assert np.corrcoef(guide(week), week)[0, 1] > 0.98
    np.testing.assert_array_equal(guide(week), guide(np.where(clock > clock[learned[-1]], 9, week)))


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
        course = Course(Dice(seed), np.append(np.arange(100), [50 + lead] * 8), np.full(8, 50))
        points = course.wander(20)
        errors.append(points[100:] - keep * points[50])
    assert np.std(errors) == pytest.approx(np.sqrt(1 - keep**2), rel=0.07)


def test_a_synthetic_reading_is_just_one_more_of_its_futures():
    apart = []
    for seed in range(150):
        dice = Dice(seed)
        if series := draw_series(dice, draw_family(dice), 8):
            assert np.isfinite(series.values).all() and np.isfinite(series.futures).all()
            one, other = series.futures[:, :2].T
            apart.append(np.mean(np.sign(np.abs(series.values[series.asked] - one) - np.abs(other - one))))
    assert abs(np.mean(apart)) < 0.05


def test_futures_share_what_known_columns_tell():
    def share_unknown(guided):
        drawn = [draw_series(Dice(seed), Family(weather, HOUR, 900, 100, guided=guided), 8) for seed in range(40)]
        return np.median([series.futures.std(1).mean() / series.values.std() for series in drawn if series])

    assert share_unknown(True) < 0.9 * share_unknown(False)
