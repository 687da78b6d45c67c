from pathlib import Path

import numpy as np
import pytest
import torch

import chronocli.nets
from chronocli.data.units import HOUR
from chronocli.features.scales import EDITION
from chronocli.nets.head import quantiles
from chronocli.nets.prior import run_prior, shipped_prior
from chronocli.training.loss import pinball, pinball_slope
from chronocli.training.prior.course import Course
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.families import draw_family, draw_focused_family
from chronocli.training.prior.instruments import weather
from chronocli.training.prior.recipe import Stage, gather_lessons, make_prior
from chronocli.training.prior.scene import Family
from chronocli.training.prior.series import draw_series


def loss(weights, lessons):
    rows = {name: array.astype(np.float32) for name, array in lessons.items()}
    _, outputs = run_prior(np, weights, rows["inputs"])
    forecast = quantiles(
        np, outputs, np.nan_to_num(rows["candidates"]), -40 * np.isnan(rows["candidates"]), rows["adjustments"]
    )
    return pinball(np, forecast, rows["futures"][:, 0]).mean()


def test_the_recipe_is_seeded_learns_and_makes_weights_of_the_shipped_shape():
    lessons, shipped = gather_lessons(99, Stage(4, 0, 0)), shipped_prior(EDITION)
    untrained, trained, again = (
        make_prior(99, (Stage(4, steps, 2e-3), Stage(1, 2, 1e-4, draw_focused_family))) for steps in (0, 40, 40)
    )
    np.testing.assert_array_equal(trained["out"], again["out"])
    assert {name: array.shape for name, array in trained.items()} == {
        name: array.shape for name, array in shipped.items()
    }
    assert loss(trained, lessons) < 0.95 * loss(untrained, lessons)
    assert loss(shipped, lessons) < 0.85 * loss(untrained, lessons)


def test_the_shipped_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in Path(chronocli.nets.__file__).parent.glob("*.safetensors")) < 2e6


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


def test_a_made_up_reading_is_just_one_more_of_its_futures():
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
