"""Merging readings, the rows of --at, and known columns from another file."""

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import DataError
from chronocli.reading.future_rows import read_future_rows
from chronocli.reading.load import read_again
from chronocli.schedule.future_times import usual_times
from chronocli.series.merge import insert_rows, merge_readings
from chronocli.series.readings import Readings, from_arrow, to_arrow
from chronocli.series.spacing import NEVER, last_read
from chronocli.series.spans import Span
from tests.reading.reading import assert_same, hours, loads, micros, read


@pytest.fixture
def sites():
    frames = [
        loads(hours(4), n, site=site, room=50 + n, sky=list("abab"), heat=[1.5, 2, 3, 4]) for n, site in enumerate("xy")
    ]
    return read(pd.concat(frames), id="site", known=("sky", "heat"))


def test_stored_form_gives_the_readings_back(sites):
    assert_same(from_arrow(to_arrow(sites[0])), sites[0])


def test_new_rows_replace_old_ones_and_a_blank_erases_nothing(sites):
    old, schema = sites
    new = pd.DataFrame(
        {"time": hours(5)[[2, 3, 4, 0]], "site": list("xxxw"), "load": [np.nan, 7, 8, 9], "sky": "c", "heat": np.nan}
    )
    merged = merge_readings(old, read_again(new, schema), schema)
    assert list(merged.keys.site) == ["x", "y", "w"] and list(merged.offsets) == [0, 5, 9, 10]
    assert list(merged.value) == [*old.value[:3], 7, 8, *old.value[4:], 9]
    assert "".join(merged.columns.sky) == "abcccababc"
    np.testing.assert_array_equal(merged.columns.room, [50] * 5 + [51] * 4 + [np.nan])
    np.testing.assert_array_equal(merged.columns.heat[:5], [1.5, 2, 3, 4, np.nan])


def test_asked_rows_keep_their_order_and_get_the_constants(sites):
    readings, schema = sites
    asked = read_future_rows(
        pd.DataFrame({"TIME": hours(9)[[8, 1, 6]], "site": list("yxx"), "sky": ["z", None, "a"], "wind": 1}), schema
    )
    grown, positions = insert_rows(readings, asked.rows(readings), schema)
    assert asked.unused == ("wind",)
    assert list(grown.time[positions]) == micros(hours(9)[[8, 1, 6]]) and np.isnan(grown.value[positions]).all()
    assert grown.columns.loc[positions, ["sky", "room"]].to_numpy().tolist() == [["z", 51], ["b", 50], ["a", 50]]


def test_rows_without_ids_go_to_every_series(sites):
    rows = read_future_rows(pd.DataFrame({"time": hours(6)[4:]}), sites[1]).rows(sites[0])
    assert (list(rows.series), list(rows.time)) == ([0, 1, 0, 1], micros(hours(6)[4:].repeat(2)))


def test_unknown_id_and_bad_time_are_named(sites):
    with pytest.raises(DataError, match="no history: q"):
        read_future_rows(pd.DataFrame({"time": hours(2), "site": ["x", "q"]}), sites[1]).rows(sites[0])
    with pytest.raises(DataError, match="row 2: 'soon' in time is no time"):
        read_future_rows(pd.DataFrame({"time": ["2024-02-01", "soon"]}), sites[1])


def test_wide_rows_give_each_target_its_own_column():
    frame = pd.DataFrame({"time": hours(3), "Q_a": 1.0, "Q_b": 2.0, "P_a": [0, 1, 0], "P_b": [1, 1, 0]})
    readings, schema = read(frame, "Q_*", known="P_*")
    asked = read_future_rows(pd.DataFrame({"time": hours(5)[3:], "P_a": [1, 2], "P_b": [3, 4]}), schema)
    assert (
        list(asked.rows(readings).columns["P_*"])
        == list(asked.take(np.arange(2)).rows(readings).columns["P_*"])
        == [1, 3, 2, 4]
    )


def test_known_columns_at_another_spacing(sites):
    readings, schema = sites
    weather = read_future_rows(
        pd.DataFrame({"time": hours(8)[[5, 7]], "heat": [10.5, 20.5], "sky": ["a", "b"]}), schema
    )
    rows = usual_times(readings, schema, Span(6))
    values = weather.values_for(rows, readings, rows.time)
    np.testing.assert_array_equal(values.heat, [np.nan, 10.5, 15.5, 20.5, 20.5, np.nan] * 2)
    assert list(values.sky.cat.codes) == [-1, 0, 0, 1, 1, -1] * 2


def test_the_last_reading_skips_blanks_and_series_without_any():
    value = np.array([np.nan, 1, 2, np.nan, np.nan, np.nan, 3, np.nan, 4])
    offsets, time = np.array([0, 0, 1, 4, 6, 6, 9]), np.arange(9)
    readings = Readings(pd.DataFrame(index=range(6)), offsets, time, time, value, pd.DataFrame(index=range(9)))
    assert list(last_read(readings)) == [NEVER, NEVER, 2, NEVER, NEVER, 8]
