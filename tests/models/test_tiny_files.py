"""However few or odd the rows, training ends in finite, ordered forecasts, with no stray warning."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chronocli.series.spans import DAY, HOUR, SECOND, YEAR
from tests.synthetic import MONDAY, after, readings_of, train

VALUES = {
    "noise": lambda rng, count: rng.normal(size=count),
    "zeros": lambda rng, count: np.zeros(count),
    "rare": lambda rng, count: 5.0 * (rng.random(count) < 0.05),
    "huge": lambda rng, count: 1e18 * rng.random(count),
    "step": lambda rng, count: 1e6 * (np.arange(count) > count / 2) + 1e-3,
    "holed": lambda rng, count: np.append(1, np.where(rng.random(count - 1) < 0.6, np.nan, 2)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.sampled_from([1, 2, 3, 5, 14, 70]), st.sampled_from(list(VALUES))), min_size=1, max_size=3),
    st.sampled_from([1, SECOND, HOUR, DAY, YEAR]),
    st.sampled_from([None, "1", "30", "1d", "2y"]),
    st.sampled_from([{}, {}, {"steps": 2}, {"steps": 2, "arch": "gru"}, {"steps": 2, "arch": "patch"}]),
    st.booleans(),
    st.integers(0, 9),
)
def test_odd_rows(shapes, step, horizon, kind, with_columns, seed):
    rng = np.random.default_rng(seed)
    series = [
        (
            MONDAY + step * np.append(-np.sort(rng.integers(0, 2 * count, count))[::-1], 1),
            np.append(VALUES[name](rng, count), np.nan),
        )
        for count, name in shapes
    ]
    rows = sum(len(time) for time, _ in series)
    price = np.where(rng.random(rows) < rng.choice([0, 0.5, 1]), np.nan, rng.normal(size=rows))
    readings = readings_of(
        *series, price=price, sky=pd.Categorical(rng.choice(["sun", "rain", None], rows)), flow=price
    )
    roles = {"known": ("price", "sky"), "past": ("flow",)} if with_columns else {}
    answers = train(readings, MONDAY, horizon, **roles, **kind).predict(readings, after(readings, MONDAY))
    assert np.isfinite(answers).all() and (np.diff(answers) >= 0).all()
