"""The deviation report describes the forecasts that `predict` makes."""

import numpy as np
import pandas as pd
import pytest

from chronocli.forecasting.model import Model, train_model
from chronocli.models import fit as fit_module
from chronocli.reading.load import read_readings
from chronocli.scoring.quantiles import MEDIAN
from chronocli.settings import ModelSettings, ReadSettings


@pytest.fixture(scope="module")
def shops():
    """With a price, a holiday and a shared swing, so that effects and stages take part."""
    rng, days = np.random.default_rng(0), pd.date_range("2022-10-01", periods=470)
    swing, closed = np.exp(0.03 * rng.normal(size=len(days)).cumsum()), (days.month == 12) & (days.day == 25)
    parts = []
    for number in range(4):
        price = rng.choice([1, 0.8], len(days), p=[0.8, 0.2])
        sales = 50 * (number + 1) * swing * price**-2 * (1 - 0.8 * closed) * rng.normal(1, 0.05, len(days))
        parts.append(pd.DataFrame({"shop": f"s{number}", "day": days, "price": price, "sales": sales}))
    return read_readings(
        pd.concat(parts), ReadSettings(target=("sales",), id=("shop",), known=("price",), holidays="US")
    )


def test_the_report_scores_what_the_saved_held_out_weights_predict(shops, monkeypatch, tmp_path):
    (readings, schema), fits, fit_forecaster = shops, [], fit_module.fit_forecaster

    def recorded(*arguments, **keywords):
        fits.append(fit_forecaster(*arguments, **keywords))
        return fits[-1]

    monkeypatch.setattr(fit_module, "fit_forecaster", recorded)
    train_model(readings, schema, ModelSettings(horizon="2w", steps=10)).save(tmp_path / "model.chrono")
    model = Model.load(tmp_path / "model.chrono")
    assert model.held_out.effects and any(weight for _, weight in model.held_out.stages)
    for split in ("train", "validation", "test"):
        checked = fits[0].checks[split]
        answers = model.held_out.predict(readings, checked.queries)
        np.testing.assert_allclose(answers, checked.quantiles, rtol=1e-4)
        mae = np.abs(answers[:, MEDIAN] - readings.value[checked.queries.row]).mean()
        assert model.report[split]["mae"] == pytest.approx(mae, rel=1e-4)
