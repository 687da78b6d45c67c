"""--join and --closed: what they put beside stored rows, later rows and rows to forecast."""

import json

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning, DataError
from chronocli.forecasting.update import updated_history, with_more_closures
from chronocli.reading.future_rows import read_future_rows
from chronocli.reading.load import read_again
from chronocli.series.merge import insert_rows
from chronocli.series.schema import Schema
from chronocli.series.side_tables import CLOSED, without_closures
from tests.reading.reading import hours, loads, read

DAYS = pd.date_range("2024-01-15", periods=30)


def shops(times=DAYS):
    return pd.concat(loads(times, n, shop=shop, area=area) for n, (shop, area) in enumerate(["an", "bn", "cs"]))


def asked(readings, schema, **columns):
    """The columns of rows to forecast, by a schema that has been saved and loaded."""
    schema = Schema.from_json(json.loads(json.dumps(schema.to_json(), allow_nan=False)))
    grown, rows = insert_rows(readings, read_future_rows(pd.DataFrame(columns), schema).rows(readings), schema)
    return grown.columns.take(rows)


def test_a_table_of_ids_gives_constants_and_bounds_also_to_a_later_series():
    sizes = pd.DataFrame({"Shop": list("dcba"), "opened": DAYS[:4], "size": [4, 3, 2, 1], "brand": list("yyxx")})
    readings, schema = read(shops(), id="shop", join=sizes, max="size")
    assert (schema.ceiling, schema.roles.constant) == ("size", ("area", "size", "brand"))
    assert readings.columns[["size", "brand"]][::30].to_numpy().tolist() == [[1, "x"], [2, "x"], [3, "y"]]
    later, _ = updated_history(readings, schema, loads(DAYS, shop="d"), keep=None, replace_span=False, force=False)
    assert asked(later, schema, time=["2024-03-01"], shop="d")[["size", "brand"]].to_numpy().tolist() == [[4, "y"]]


def test_a_list_of_events_holds_for_all_hours_of_its_dates_and_is_zero_at_others(file):
    events = file("day;fair;crowd\n16.01.2024;books;2,5\n25.01.2024;cars;7\n", "events.csv")
    readings, schema = read(loads(hours(72)), join=events)
    events.unlink()
    assert schema.roles.known == ("fair", "crowd") and list(readings.columns.crowd) == [0] * 24 + [2.5] * 24 + [0] * 24
    ahead = asked(readings, schema, time=["2024-01-24 23:00", "2024-01-25 23:00"], crowd=[9, None])
    assert ahead.to_numpy().tolist() == [["none", 9], ["cars", 7]]
    assert list(read_again(loads(hours(2, "2024-01-25 23:00")), schema).columns.fair) == ["cars", "none"]


def test_measures_are_averaged_over_a_week_and_are_blank_where_the_table_ends():
    weeks = pd.date_range("2024-01-15", periods=4, freq="7D")
    readings, schema = read(loads(weeks), join=pd.DataFrame({"date": DAYS[:21], "heat": np.arange(21.0)}))
    np.testing.assert_array_equal(readings.columns.heat, [3, 10, 17, np.nan])
    assert schema.roles.past == ("heat",)


def test_a_table_may_go_by_a_constant_column_and_by_spans():
    breaks = pd.DataFrame({"area": ["s"], "from": ["2024-01-17"], "until": ["2024-01-19"], "vacation": [1]})
    readings, _ = read(shops(), id="shop", join=breaks)
    assert list(np.flatnonzero(readings.columns.vacation)) == [62, 63, 64]


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ({"colour": ["red"], "size": [1]}, "shares no column"),
        ({"shop": ["a", "a"], "size": [1, 2]}, "row 2 repeats its shop"),
        ({"shop": ["x", "y"], "size": [1, 2]}, "none of its shop"),
        ({"date": ["2024-01-16", "2024-01-18", "2024-01-19", "soon"] * 2, "size": 1}, "no time|shares no column"),
    ],
)
def test_a_table_that_cannot_be_matched_is_refused(side, message):
    with pytest.raises(DataError, match=message):
        read(shops(), id="shop", join=pd.DataFrame(side))


def test_closures_by_spans_with_blank_ids_and_open_ends(file):
    lines = [
        "store,from,until",
        "a,2024-01-15 22:00,2024-01-16",
        "a,2024-01-16,2024-01-16 03:00",
        "b,2024-01-17 20:00,",
    ]
    closed = file("\n".join([*lines, ",2024-01-15 01:00,2024-01-15 02:00"]))
    readings, schema = read(shops(hours(72)), id="shop", closed=closed)
    blank = np.isnan(without_closures(readings).value).reshape(3, 72)
    assert [list(np.flatnonzero(row)) for row in blank] == [[1, 2, *range(22, 48)], [1, 2, *range(68, 72)], [1, 2]]
    assert not np.isnan(readings.value).any()
    assert list(asked(readings, schema, time=["2025-01-01"])[CLOSED]) == [0, 1, 0]


def test_a_week_is_closed_by_the_share_of_its_days_and_closures_can_be_added():
    weeks = pd.date_range("2024-01-15", periods=4, freq="7D")
    readings, schema = read(loads(weeks), closed=pd.DataFrame({"date": DAYS[6:14]}))
    readings, schema = with_more_closures(readings, schema, pd.DataFrame({"from": DAYS[[21]], "to": DAYS[[24]]}))
    assert list(readings.columns[CLOSED]) == pytest.approx([1 / 7, 1, 0, 4 / 7])


def test_closures_of_unknown_series_close_no_others():
    with pytest.warns(ChronoWarning, match="series that the data lacks: z"):
        readings, _ = read(shops(), id="shop", closed=pd.DataFrame({"shop": "z", "date": DAYS[:2]}))
    assert not readings.columns[CLOSED].any()
    with pytest.raises(DataError, match="branch names no series"):
        read(shops(), id="shop", closed=pd.DataFrame({"branch": "z", "date": DAYS[:2]}))
