import numpy as np

from chronocli.nets.head import quantiles
from chronocli.nets.prior import WEIGHTS_FILE, run_prior, shipped_prior
from chronocli.training.loss import pinball
from chronocli.training.prior.recipe import Stage, gather_lessons, make_prior


def loss(weights, lessons):
    rows = {name: array.astype(np.float32) for name, array in lessons.items()}
    _, outputs = run_prior(np, weights, rows["inputs"])
    forecast = quantiles(
        np, outputs, np.nan_to_num(rows["candidates"]), -40 * np.isnan(rows["candidates"]), rows["adjustments"]
    )
    return (pinball(np, forecast, rows["truth"]) * rows["weight"]).mean()


def test_the_recipe_is_seeded_learns_and_makes_weights_of_the_shipped_shape():
    lessons = gather_lessons(99, 3, of_trade=False)
    untrained, trained, again = (make_prior(99, Stage(3, steps, 5e-3), Stage(1, 2, 1e-4, 0.1)) for steps in (0, 25, 25))
    np.testing.assert_array_equal(trained["out"], again["out"])
    assert {name: array.shape for name, array in trained.items()} == {
        name: array.shape for name, array in shipped_prior().items()
    }
    assert loss(trained, lessons) < 0.95 * loss(untrained, lessons)
    assert loss(shipped_prior(), lessons) < 0.8 * loss(untrained, lessons)


def test_the_shipped_weights_are_small():
    assert WEIGHTS_FILE.stat().st_size < 2_000_000
