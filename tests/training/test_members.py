"""What the members may change, and how far they are trusted."""

import numpy as np
import pytest

from chronocli.nets.head import share_outputs
from tests.synthetic import after, daily, noise, readings_of, times, train


@pytest.mark.parametrize("prior", [True, False])
def test_members_leave_a_priors_shares_of_the_adjustments_alone(prior):
    hours = times(24 * 30)
    readings = readings_of((hours, daily(hours) + 5 * noise(len(hours))))
    model = train(readings, hours[-1], "6h", steps=5, prior=prior)
    context = next(model.batches(readings, after(readings, hours[-3]))).context
    shares = share_outputs(context.candidates.shape[1], context.adjustments.shape[1])
    for name in ("out", "out_bias"):
        learned = model.ensemble.weights[name]
        assert learned[..., : shares.start].any() and learned[..., shares.stop].any()
        assert learned[..., shares].any() != prior


def test_with_ample_data_members_are_trusted_more_beside_other_columns():
    hours = times(24 * 250)
    column = noise(len(hours), 1)
    readings = readings_of((hours, daily(hours) + 5 * noise(len(hours)) + np.sign(column)), column=column)
    alone, beside = (train(readings, hours[-1], "1d", known, steps=5).calibration.trust for known in ((), ("column",)))
    assert alone < 0.4 < beside
