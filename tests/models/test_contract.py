"""What every kind of model must do."""

import json
from dataclasses import replace

import numpy as np
import pytest

from chronocli.errors import UsageError
from chronocli.models.state import from_state, to_state
from tests.synthetic import after, daily, deviation, noise, readings_of, times, train

KINDS = [
    {},
    {"encoding": "time2vec"},
    {"encoding": "raw"},
    {"encoding": "none"},
    {"pairs": 3, "split_frequencies": True},
    {"prior": False, "layers": 3, "dropout": 0.0},
    {"arch": "gru"},
    {"arch": "patch"},
    {"arch": "patch", "patch": ("6h", "1d"), "patch_summary": "ohlc"},
    {"arch": "patch", "patch": ("12",), "patch_summary": "mean", "encoding": "none"},
    {"independent": True},
    {"history": False},
    {"history": False, "arch": "gru"},
]
HOURS = times(24 * 21)
ORIGIN = HOURS[-25]


@pytest.fixture(scope="module")
def sites():
    offer = np.random.default_rng(0).integers(0, 2, 2 * len(HOURS)).astype(float)
    values = np.concatenate([daily(HOURS), daily(HOURS, 300)]) + 20 * offer + noise(len(offer))
    return readings_of(*((HOURS, part) for part in np.split(values, 2)), offer=offer, lead=np.roll(values, -3))


@pytest.mark.parametrize(
    "kind", KINDS, ids=lambda kind: " ".join(f"{key}={value}" for key, value in kind.items()) or "default"
)
def test_model_contract(kind, sites):
    slow_to_start = kind.get("history") is False or kind.get("prior") is False
    settings = {"steps": 120 if slow_to_start else 12, "members": 2, "batch_size": 64, "learning_rate": 0.004} | kind
    model = train(sites, ORIGIN, "1d", known=("offer",), past=("lead",), **settings)
    model = replace(model, network=replace(model.network, weight=1.0))
    queries = after(sites, ORIGIN)
    answers = model.predict(sites, queries)
    assert (np.diff(answers) >= 0).all()
    assert deviation(answers, sites.value[queries.row]) < 8

    arrays = {}
    restored = from_state(json.loads(json.dumps(to_state(model, arrays, ""))), arrays)
    np.testing.assert_array_equal(restored.predict(sites, queries), answers)

    later = sites.time > ORIGIN
    spoiled = replace(
        sites, value=sites.value + 1e3 * later, columns=sites.columns.assign(lead=sites.columns.lead + 1e3 * later)
    )
    np.testing.assert_array_equal(model.predict(spoiled, queries), answers)


def test_no_history_ignores_past_targets(sites):
    model = train(sites, ORIGIN, "1d", history=False, steps=10)
    queries = after(sites, ORIGIN)
    np.testing.assert_array_equal(
        model.predict(replace(sites, value=sites.value * 2), queries), model.predict(sites, queries)
    )


def test_patches_need_history(sites):
    with pytest.raises(UsageError, match="--no-history"):
        train(sites, ORIGIN, "1d", arch="patch", history=False)
