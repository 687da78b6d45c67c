"""--closed and --join, from training to totals and backtests."""

import numpy as np
import pandas as pd
import pytest

import chronocli

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")
DAYS = pd.date_range("2023-02-06", periods=127)
SHUT = DAYS[[*range(40, 50), *range(111, 120), 122, 123]]
FLAGS = {"closed": pd.DataFrame({"day": SHUT}), "steps": 0, "horizon": 7}


@pytest.fixture(scope="module")
def sales():
    demand = np.random.default_rng(0).normal(80, 3, len(DAYS))
    return pd.DataFrame({"day": DAYS, "sold": np.where(DAYS.isin(SHUT), 0, demand)})


@pytest.fixture(scope="module")
def model(sales):
    return chronocli.train(sales[:100], "sold", min=5, **FLAGS).update(sales[100:120])


def test_demand_goes_on_after_a_closure_and_closures_to_come_are_zero(model, sales):
    for rows in (model.predict(), model.predict(sales[:120])):
        assert list(rows.day) == list(DAYS[120:])
        assert list(rows.forecast) == pytest.approx([80, 80, 0, 0, 80, 80, 80], rel=0.08)
        assert not rows.hi95[2:4].any()
    assert model.predict(total="horizon").forecast[0] == pytest.approx(400, rel=0.06)


def test_an_update_may_bring_more_closures(model, sales):
    later = model.update(sales[:0], closed=pd.DataFrame({"from": DAYS[[125]], "until": [None]}))
    assert list(later.predict().forecast == 0) == [False, False, True, True, False, True, True]


def test_a_backtest_neither_learns_from_closures_nor_scores_them(sales):
    rows = chronocli.backtest(sales, "sold", folds=1, jobs=1, **FLAGS)
    assert list(rows.day) == list(DAYS[120:].difference(SHUT))
    assert list(rows.forecast) == pytest.approx([80] * 5, rel=0.08)
