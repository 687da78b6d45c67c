import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning
from tests.reading.reading import read

DAYS = pd.date_range("2022-01-01", periods=600)
RNG = np.random.default_rng(0)
SOME, USUAL = RNG.random(600) < 0.05, RNG.normal(40, 4, 600).round(1)


@pytest.mark.parametrize(
    "values",
    [
        np.where(DAYS.day == 28, -999, USUAL),
        np.where(DAYS.day.isin([1, 15]), -200, USUAL),
        np.where(DAYS.day_of_week == 4, -100, USUAL),
        np.where(DAYS.isin(pd.date_range("2022", "2024", freq="BMS")), -850, USUAL),
        np.where(SOME, -49.5, USUAL),
        np.where(SOME, 99.9, USUAL / 10),
        np.where(SOME, 5000, USUAL),
        np.where(SOME, 999, USUAL * 8),
        np.where(SOME, 9999, RNG.choice([1499, 1999, 2499], 600)),
        np.where(SOME, 99.99, 129.99),
        np.where(DAYS[77] == DAYS, 999, USUAL),
    ],
    ids=["rent", "twice a month", "weekly", "workday", "refund", "load", "bonus", "peak", "price", "sale", "spike"],
)
def test_a_value_that_could_be_real_stays(values):
    assert list(read(pd.DataFrame({"time": DAYS, "load": values}))[0].value) == list(values)


@pytest.mark.parametrize(
    ("rows", "code"),
    [(SOME, -99.9), (SOME, 999.9), (DAYS[77] == DAYS, -9999), (DAYS.day == 1, -32768), (DAYS.month == 11, -127)],
)
def test_a_value_that_cannot_be_real_is_left_out(rows, code):
    with pytest.warns(ChronoWarning, match=f"{code} is taken as no reading"):
        readings, _ = read(pd.DataFrame({"time": DAYS, "load": np.where(rows, code, USUAL)}))
    np.testing.assert_array_equal(readings.value, np.where(rows, np.nan, USUAL))


def test_a_column_may_have_two_sentinels():
    values = np.where(SOME, np.where(DAYS.day % 2, -9999, -999), USUAL)
    with pytest.warns(ChronoWarning, match="-9999? is taken as no reading"):
        readings, _ = read(pd.DataFrame({"time": DAYS, "load": values}))
    np.testing.assert_array_equal(np.isnan(readings.value), SOME)
