import datetime
from dataclasses import asdict

import numpy as np
import pytest

from chronocli.errors import UsageError
from chronocli.settings import ModelSettings, ReadSettings, config_text, read_config, split_settings


def test_values_take_their_field_s_type():
    read = ReadSettings(target="load", id=["a", "b"], missing=-200, min=0, since=datetime.date(2024, 1, 2))
    assert (read.target, read.id, read.missing) == (("load",), ("a", "b"), ("-200",))
    assert (read.min, read.since) == ("0", "2024-01-02")
    settings = ModelSettings(horizon=24, dropout=0, hidden=np.int64(8))
    assert (settings.horizon, type(settings.dropout), type(settings.hidden)) == ("24", float, int)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden", 1), ("hidden", 8.5), ("hidden", "8"), ("hidden", None), ("hidden", True), ("seed", 10**400),
        ("dropout", float("nan")), ("arch", "lstm"), ("arch", ["mlp"]), ("history", "no"), ("patch", [{}]),
    ],
)  # fmt: skip
def test_a_bad_value_names_its_flag(name, value):
    with pytest.raises(UsageError, match=f"--{name} takes"):
        ModelSettings(**{name: value})


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(UsageError, match=r"'hiden'.*'hidden'"):
        split_settings({"hiden": 8}, ReadSettings, ModelSettings)


def test_settings_come_back_from_toml_and_from_their_fields(tmp_path):
    chosen = [ReadSettings(target=('say "hi"',)), ModelSettings(learning_rate=1e-5, history=False, patch=("1d",))]
    (tmp_path / "a.toml").write_text(config_text(*chosen))
    assert split_settings(read_config(tmp_path / "a.toml"), ReadSettings, ModelSettings) == chosen
    assert [type(each)(**asdict(each)) for each in chosen] == chosen


@pytest.mark.parametrize("content", [b"hidden = ", b"hidden = 1", b"[model]\nhidden = 8", b"\xff\xfe"])
def test_a_bad_config_names_its_file(tmp_path, content):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(UsageError, match=r"a\.toml"):
        read_config(tmp_path / "a.toml")
