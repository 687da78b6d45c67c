"""Models that an earlier release saved must open, and answer as they did. Add to them; never write them again.

Each NAME.chrono was made from `sample_data/` by the `made by` line of `models.toml`, and answered NAME.csv.
"""

import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import chronocli

HERE = Path(__file__).parent
MODELS = tomllib.loads((HERE / "models.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_answers_as_it_did(chrono, name):
    Path("sample_data").symlink_to(HERE.parents[1] / "sample_data")
    Path("saved.chrono").symlink_to(HERE / f"{name}.chrono")
    answered = chrono(f"{MODELS[name]['asked by']} --model saved.chrono").rows()
    pd.testing.assert_frame_equal(answered, pd.read_csv(HERE / f"{name}.csv"), rtol=2e-3, atol=2e-3)


def test_a_format_1_model_can_be_refitted_and_saved_again(chrono):
    shutil.copy(HERE / "patch.chrono", "model.chrono")
    before = chrono("predict").rows()
    assert chrono(f"update {HERE.parents[1] / 'sample_data/parking.csv'} --refit").status == 0
    after = chrono("predict").rows()
    assert chronocli.load("model.chrono").forecaster.ensemble.prior == 1
    assert after["forecast"].to_numpy() == pytest.approx(before["forecast"].to_numpy(), rel=0.3, abs=10)


def test_a_format_2_model_with_known_columns_can_be_refitted(chrono):
    shutil.copy(HERE / "format-2.chrono", "model.chrono")
    samples = HERE.parents[1] / "sample_data"
    assert chrono(f"update {samples / 'energy.csv'} --refit").status == 0
    after = chrono(f"predict --known-from {samples / 'energy_weather.csv'}").rows()
    assert after["forecast"].to_numpy() == pytest.approx(pd.read_csv(HERE / "format-2.csv")["forecast"], rel=0.05)
