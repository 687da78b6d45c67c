"""What the adapters may change, and how far they are trusted."""

import numpy as np
import pytest

from chronocli.features.context import feature_names
from tests.synthetic import daily, noise, readings_of, times, train


@pytest.mark.parametrize("prior", [True, False])
def test_adapters_leave_the_pretrained_shares_of_the_adjustments_alone(prior):
    hours = times(24 * 30)
    readings = readings_of((hours, daily(hours) + 5 * noise(len(hours))))
    model = train(readings, hours[-1], "6h", steps=5, prior=prior)
    candidates, adjustments = (len(feature_names()[kind]) for kind in ("candidates", "adjustments"))
    shares = slice(candidates, candidates + adjustments)
    for name in ("out", "out_bias"):
        learned = model.network.adapters.weights[name]
        assert learned[..., : shares.start].any() and learned[..., shares.stop].any()
        assert learned[..., shares].any() != prior


def test_with_enough_data_adapters_are_trusted_more_beside_other_columns():
    hours = times(24 * 250)
    column = noise(len(hours), 1)
    readings = readings_of((hours, daily(hours) + 5 * noise(len(hours)) + np.sign(column)), column=column)
    alone, beside = (train(readings, hours[-1], "1d", known, steps=5).network.weight for known in ((), ("column",)))
    assert alone < 0.55 < beside
