"""A planner's questions: levels of sums, what-if plans, chosen series, vintages and series with no history."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli import ChronoNote, ChronoWarning, DataError, UsageError
from chronocli.scoring.quantiles import LEVELS, normal_score

pytestmark = [pytest.mark.filterwarnings("error::chronocli.ChronoWarning", "ignore::chronocli.ChronoNote")]
DAYS, AHEAD = np.split(pd.date_range("2023-05-01", periods=63), [56])
DAYS, AHEAD = pd.DatetimeIndex(DAYS), pd.DatetimeIndex(AHEAD)
SHOPS = pd.DataFrame({"shop": ["a", "b", "c"], "region": ["coast", "coast", "hills"], "price": 0.0})


class Echo:
    """Stands for a forecaster, so that answers are known: 100 times the series' number, plus the price."""

    def __init__(self, real, lends=True):
        self.real, self.lends = real, lends

    def __getattr__(self, name):
        return getattr(self.real, name)

    def predict(self, readings, queries):
        self.origins, series = pd.to_datetime(queries.origin, unit="us"), readings.series[queries.row]
        middle = 100.0 * (series + 1) + readings.columns["price"].to_numpy()[queries.row]
        return np.where(self.lends | (series < 6), middle, np.nan)[:, None] + normal_score(LEVELS)


@pytest.fixture(scope="module")
def sales():
    rows = SHOPS.merge(pd.DataFrame({"item": ["jam", "tea"]}), "cross").merge(pd.DataFrame({"day": DAYS}), "cross")
    rng = np.random.default_rng(0)
    return rows.assign(price=rng.normal(size=len(rows)), sold=rng.normal(50, 5, len(rows)))


@pytest.fixture(scope="module")
def model(sales):
    trained = chronocli.train(sales, "sold", id=["shop", "item"], known="price", horizon="7d", steps=0)
    return replace(trained, forecaster=Echo(trained.forecaster))


def plan(days=AHEAD, price=0.0, **columns):
    return pd.DataFrame({"day": days, "price": price, **columns})


def means(rows, *names):
    return rows.set_index(list(names))["mean"].round().to_dict()


def test_each_level_names_what_it_sums_over_and_means_add_up(model):
    rows = model.predict(at=plan(AHEAD[:1]), sum_by=["shop", "region,item", "all"], with_series=True, mean=True)
    assert list(rows)[:4] == ["region", "shop", "item", "day"] and len(rows) == 3 + 4 + 1 + 6
    found = means(rows, "region", "shop", "item")
    assert found["all", "all", "all"] == 2100 and found["hills", "c", "all"] == 1100
    assert found["coast", "all", "tea"] == 600 and found["coast", "b", "jam"] == 300
    assert list(model.predict(at=plan(), sum_by="region"))[:2] == ["region", "day"]


def test_a_series_named_all_is_not_mixed_with_the_sums(model, sales):
    with pytest.raises(DataError, match="also marks a sum"):
        model.predict(sales.replace({"shop": {"c": "all"}}), at=plan(), sum_by="all", with_series=True)


def test_plans_are_forecast_apart_in_the_file_s_order(model):
    asked = plan(AHEAD.repeat(2), [0.0, 7.0] * 7, Case=["base", "dear"] * 7, shop="b")
    rows = model.predict(at=asked, scenario="Case", known_from=plan(price=50.0))
    assert list(rows.Case[:4]) == ["base", "base", "dear", "dear"] and list(rows.forecast[:4]) == [300, 400, 307, 407]
    totals = model.predict(at=asked, scenario="Case", sum_by="all", total="1w", mean=True)
    assert means(totals, "Case") == {"base": 4900, "dear": 4998}
    with pytest.raises(DataError, match=r"b / jam at 2023-06-26 more than once.*--scenario"):
        model.predict(at=asked.drop(columns="Case"), average="horizon")


@pytest.mark.parametrize(
    ("names", "levels"), [("B / tea", {400}), ("c", {500, 600}), (["j*", "a"], {100, 200, 300, 500})]
)
def test_series_are_chosen_by_name_id_or_glob(model, names, levels):
    assert set(model.predict(series=names, known_from=plan()).forecast) == levels
    assert set(model.predict(series=names, at=plan(), sum_by="all", mean=True)["mean"].round()) == {sum(levels)}


def test_each_row_gets_the_latest_vintage_issued_by_its_cutoff(model):
    vintages = [plan(price=1.0, made=DAYS[-3]), plan(AHEAD[:2], 2.0, made=DAYS[-1]), plan(price=3.0, made=AHEAD[0])]
    with pytest.warns(ChronoNote, match="issued after the latest reading"):
        rows = model.predict(known_from=pd.concat(vintages[::-1]), issued="made", series="a / jam")
    assert list(rows.forecast) == [102, 102] + [101] * 5
    with pytest.raises(DataError, match=r"several values of price.*--issued"):
        model.predict(known_from=pd.concat(vintages).drop(columns="made"))
    assert len(model.predict(known_from=pd.concat([plan(), plan()]))) == 42


def test_a_series_with_no_history_is_passed_on_or_left_out(model):
    asked = pd.concat([plan(shop="new", item="jam"), plan(shop="a", item="jam")])
    with pytest.warns(ChronoWarning, match="forecast from the other series: new / jam"):
        rows = model.predict(at=asked, cutoff=True)
    assert list(rows.forecast) == [700] * 7 + [100] * 7 and set(rows.cutoff) == {DAYS[-1]}
    with pytest.warns(ChronoWarning, match="other series"), pytest.raises(UsageError, match="no whole period"):
        model.predict(at=asked[:5], total="1w")
    alone = replace(model, forecaster=Echo(model.forecaster, lends=False))
    with pytest.warns(ChronoWarning, match="left out: new / jam"):
        assert set(alone.predict(at=asked, sum_by="all", mean=True)["mean"].round()) == {100}
    with pytest.warns(ChronoWarning, match="fit no series.*new"), pytest.raises(DataError, match="No row"):
        model.predict(at=plan(shop="new"))


def test_a_late_series_may_see_all_the_others_and_keeps_its_own_cutoff(model, sales):
    late = sales[(sales.shop != "a") | (sales.day <= DAYS[-3])]
    with pytest.warns(ChronoWarning, match="weights may have seen"):
        rows = model.predict(late, at=plan([DAYS[-2], AHEAD[0]], shop="a", item="jam"), cutoff=True)
    assert set(model.forecaster.origins) == {DAYS[-1]} and set(rows.cutoff) == {DAYS[-3]}


def test_no_crossing_points_to_the_horizon(model):
    with pytest.warns(ChronoNote, match="extend it with --horizon"):
        model.predict(known_from=plan(), above=900, when=True)


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ({"scenario": "case"}, "give that file too"),
        ({"issued": "made"}, "give that file too"),
        ({"scenario": "cse", "at": plan(case="x")}, "Did you mean case"),
        ({"scenario": "day", "at": plan()}, "another column"),
        ({"series": "d"}, "a / jam"),
        ({"with_series": True}, "--sum-by"),
    ],
)
def test_a_wrong_call_names_the_cure(model, flags, cure):
    with pytest.raises(UsageError, match=cure):
        model.predict(**flags)
