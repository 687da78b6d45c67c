"""Ids, roles, sentinels, repeats, events and wide files."""

import json

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning, DataError, UsageError
from chronocli.reading.load import read_again, read_channels
from chronocli.series.schema import HOLIDAY, Roles, Schema
from chronocli.settings import ReadSettings
from tests.reading.reading import hours, loads, micros, read


def pick(choices, count, seed=0):
    return np.random.default_rng(seed).choice(choices, count)


def jittered(times, seed, seconds=200):
    return times + pd.to_timedelta(pick(seconds, len(times), seed), "s")


def test_two_column_key_among_columns_that_follow_from_it_or_vary_freely():
    keys = [(area, "north" if area < "c" else "south", use) for area in "abcde" for use in ("work", "play")]
    frame = pd.concat(loads(hours(), n, area=area, half=half, use=use) for n, (area, half, use) in enumerate(keys))
    frame = frame.assign(sky=pick(list("pqrstuvw"), 480), visitors=pick(150, 480))
    _, schema = read(frame)
    assert (schema.ids, schema.roles) == (("area", "use"), Roles(past=("sky", "visitors"), constant=("half",)))


def test_numbers_as_ids_stay_text(file):
    frame = pd.concat(loads(hours(), len(each), n=each, offer=pick(2, 48, len(each))) for each in ("7", "007", "07"))
    assert read(file(frame.to_csv(index=False)))[0].keys.to_dict("list") == {"n": ["007", "07", "7"]}


def test_numbered_ids_in_turn_are_no_row_numbers():
    frame = loads(hours(20).repeat(50), unit=np.tile(np.arange(50), 20), n=np.arange(1000))
    _, schema = read(frame)
    assert (schema.ids, schema.left_out) == (("unit",), {"n": "row number"})


def test_times_of_loading_and_of_sunrise_are_not_the_time():
    days = pd.date_range("2024-01-01", periods=20).repeat(2)
    frame = loads(days, site=["a", "b"] * 20, created_at=jittered(days, 0, 80_000), sunrise=days.strftime("07:%d"))
    assert read(frame.iloc[:, ::-1])[1].time.columns == ("time",)


def test_id_that_spells_a_missing_value(file):
    frame = pd.concat(loads(hours(), n, land=each) for n, each in enumerate(["NA", "SA"]))
    assert list(read(file(frame.to_csv(index=False)))[0].keys.land) == ["NA", "SA"]


@pytest.mark.parametrize("by_time", [False, True])
@pytest.mark.parametrize("levels", [(100, 100, 100), (100, 200, 300)])
def test_interleaved_times_that_never_repeat(by_time, levels):
    frame = pd.concat(loads(jittered(hours(200), n), n, level, where=f"w{n}") for n, level in enumerate(levels))
    assert read(frame.sort_values("time") if by_time else frame)[1].ids == ("where",)


def test_blocks_that_start_over_are_series_but_seasons_are_not():
    frame = pd.concat([loads(hours(100), kind="late"), loads(hours(100, "2023-01-01"), 1, kind="early")])
    assert read(frame)[1].ids == ("kind",)
    assert read(frame.sort_values("time"))[1].ids == read(frame.sort_values("time", ascending=False))[1].ids == ()


def test_a_remark_on_one_row_is_no_id_and_a_misspelt_id_is_named():
    frame = pd.concat([loads(hours(), n, site=site) for n, site in enumerate(["north", "south"])], ignore_index=True)
    frame.loc[47, "remark"] = "checked"
    assert read(frame)[1].ids == ("site",)
    frame.loc[3, "site"] = "North"
    with pytest.warns(ChronoWarning, match="'North' and 'north' are taken as two series"):
        read(frame)


def test_young_series_beside_a_long_one():
    frame = pd.concat([loads(hours(500), where="old"), loads(hours(500)[-3:], 1, where="young")])
    assert read(frame)[1].ids == ("where",)


@pytest.mark.parametrize("times", [hours(500), jittered(hours(500), 1, 3600)], ids=["even", "uneven"])
def test_a_state_is_no_id(times):
    frame = loads(times, sky=pick(["sun", "rain", "fog"], 500), weather_code=pick(5, 500, 1), offer=pick(2, 500, 2))
    assert read(frame.assign(load=frame.load + 80 * frame.offer))[1].ids == ()


def test_repeated_reading_with_another_remark_is_no_id():
    frame = loads(hours(100), sky="rain")
    readings, schema = read(pd.concat([frame, frame[::3].assign(sky="fog")]))
    assert (schema.ids, list(readings.value)) == ((), list(frame.load))


def test_columns_that_say_nothing_new_are_left_out():
    times = hours(24 * 40)
    idle = {"n": np.arange(960), "dow": times.day_name(), "h": times.hour, "month": times.month, "blank": np.nan}
    idle |= {"timestamp": times.hour * 3600, "date": times.date, "remark": [f"call {n}" for n in range(960)]}
    frame = loads(times, **idle, rain=pick(4, 960), secret=pick(9, 960))
    _, schema = read(frame, ignore=" SECRET")
    assert (schema.roles, set(schema.left_out)) == (Roles(past=("rain",)), {*idle, "secret"})
    assert read(frame, known="dow")[1].roles.known == ("dow",)


def test_flags_are_numbers_and_words_are_categories():
    frame = loads(hours(4), offer=["Yes", "no", "TRUE", ""], feast=["None", "Easter", "n/a", "None"])
    columns = read(frame, known=("offer", "feast"))[0].columns
    np.testing.assert_array_equal(columns.offer, [1, 0, 1, np.nan])
    assert list(columns.feast.cat.codes) == [1, 0, -1, 1]


@pytest.mark.filterwarnings("error")
def test_many_words_among_known_measurements_are_named():
    frame = loads(hours(40), heat=["fault", "1.5", "2.25", "3.5"] * 10, rooms=["1", "2", "3", "4+"] * 10)
    with pytest.warns(ChronoWarning, match="heat is taken as categories, as it holds 'fault'"):
        assert read(frame, known=("heat", "rooms"))[1].texts == ("heat", "rooms")
    assert read(frame, known=("heat", "rooms"), missing=("fault",))[1].texts == ("rooms",)


@pytest.mark.parametrize(("sentinel", "level"), [(-200, 100), (-999, 0), (9999, 100), (-1, 100), (65535, 3000)])
def test_evident_sentinel_is_left_out_named_and_stored(sentinel, level):
    frame = loads(hours(300), level=level)
    frame.loc[::7, "load"] = sentinel
    with pytest.warns(ChronoWarning, match=f"{sentinel} is taken as no reading in load"):
        readings, schema = read(frame)
    assert list(np.flatnonzero(np.isnan(readings.value))) == list(range(0, 300, 7))
    assert np.isnan(read_again(frame[:1], schema).value).all()
    assert sentinel in read(frame, missing="")[0].value


@pytest.mark.parametrize(
    "values",
    [
        np.where(np.arange(300) % 7, pick(50, 300) + 5000, 0),
        np.where(np.arange(300) % 30, pick(50, 300), 1200),
        np.minimum(pick(130, 300), 99),
        pick(30, 300) - 1,
        pick([0, 255], 300),
    ],
    ids=["closed days", "paydays", "capped", "frost", "switch"],
)
def test_real_values_are_no_sentinels(values):
    assert list(read(pd.DataFrame({"time": hours(300), "load": values}))[0].value) == list(values)


def test_missing_matches_by_value(file):
    path = file("date;load\n2024-01-01;1,5\n2024-01-02;-200,0\n2024-01-03;-200\n2024-01-04;kaputt\n")
    np.testing.assert_array_equal(read(path, missing=("-200", "Kaputt"))[0].value, [1.5, np.nan, np.nan, np.nan])


def test_few_conflicts_stay_and_many_are_refused():
    frame = loads(hours(100))
    assert len(read(pd.concat([frame, frame, loads(hours(4), 1)]))[0]) == 104
    with pytest.raises(DataError, match=r"repeats the time 2024-01-15T00:00:00.*--id.*--combine"):
        read(pd.concat([frame, loads(hours(20), 1)]).assign(sky=pick(list("abcdefghijklmnopqrstuvwxyz"), 120)))


@pytest.mark.parametrize(("how", "values"), [("mean", [3, 7]), ("sum", [9, 7]), ("last", [5, 7]), ("count", [3, 1])])
def test_combine(how, values):
    frame = pd.DataFrame({"time": hours(2).repeat([4, 1]), "load": [2, 2, 5, np.nan, 7], "price": [1, 2, 3, 4, 5.5]})
    readings, _ = read(frame, combine=how, known="price")
    assert (list(readings.value), list(readings.columns.price)) == (values, [4 if how == "last" else 2.5, 5.5])


def orders():
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.sort(pick(10 * 86400 + 30_000, 2000)), "s")
    return loads(times, payment=pick(["card", "cash"], 2000))[times.day != 5]


def test_events_per_period():
    frame = orders()
    daily = frame.set_index("time").load.resample("D")
    with pytest.warns(ChronoWarning, match="unfinished last period, from 2024-03-11"):
        sums, schema = read(frame, combine="sum", per="1d")
        counts, _ = read(frame, (), combine="count", per="1d")
        means, _ = read(frame, combine="mean", per="1d")
    assert list(sums.time) == micros(daily.sum().index[:-1]) and schema.time.dates_only
    assert list(sums.value) == pytest.approx(list(daily.sum()[:-1])) and sums.value[4] == 0
    assert list(counts.value) == list(daily.count()[:-1])
    assert list(means.value) == pytest.approx(list(daily.mean()[:-1].dropna()))


def test_whole_last_period_stays_and_days_follow_the_local_clock():
    times = hours(24 * 7 - 1, "2024-03-28", tz="Europe/Berlin")
    for frame in (loads(times), loads(times.astype(str))):
        readings, _ = read(frame, combine="count", per="1d")
        assert list(readings.value) == [24, 24, 24, 23, 24, 24, 24]
        assert list(readings.time) == micros(times.normalize().unique())


def test_too_many_periods_are_refused():
    with pytest.raises(UsageError, match="past the limit"):
        read(
            loads(pd.date_range("2000", periods=20, freq="YS").append(pd.DatetimeIndex(["2020-01-01 00:00:00.5"]))),
            combine="sum",
            per="1s",
        )


def wide():
    sales = {
        "QTY_a": [1, 2, 3],
        "QTY_b": [4, 5, 6],
        "PROMO_b": [0, 0, 1],
        "PROMO_a": [1, 0, 0],
        "rain": [0.5, 0.1, 0.2],
    }
    return pd.DataFrame({"day": pd.date_range("2024-01-01", periods=3), **sales})


def test_wide_file_pairs_known_columns_with_targets():
    readings, schema = read(wide(), "qty_*", known="PROMO_*")
    assert readings.keys.to_dict("list") == {"target": ["QTY_a", "QTY_b"]}
    assert list(readings.value) == [1, 2, 3, 4, 5, 6]
    assert readings.columns.to_dict("list") == {"PROMO_*": [1, 0, 0, 0, 0, 1], "rain": [0.5, 0.1, 0.2] * 2}
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema
    assert read(wide(), "QTY_*")[1].roles == Roles(past=("PROMO_*", "rain"))


def test_several_targets_and_ids():
    frame = pd.concat([wide().assign(shop="y"), wide().assign(shop="x", QTY_a=[7, 8, 9])])
    readings, _ = read(frame, ("QTY_a", "QTY_b"), id="shop")
    assert readings.keys.to_numpy().tolist() == [["x", "QTY_a"], ["x", "QTY_b"], ["y", "QTY_a"], ["y", "QTY_b"]]
    assert list(readings.value) == [7, 8, 9, 4, 5, 6, 1, 2, 3, 4, 5, 6]


def test_holidays_are_a_known_column():
    readings, schema = read(loads(pd.date_range("2024-01-01", "2024-01-10")), holidays="DE-BY")
    assert schema.roles.known == (HOLIDAY,)
    assert list(np.flatnonzero(readings.columns[HOLIDAY])) == [0, 5]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"target": ()}, "--target is needed.*time, load"),
        ({"target": "lode"}, "--target lode: no such column.*time, load"),
        ({"known": "load"}, "both --target and --known"),
        ({"max": "room"}, "--max room"),
        ({"per": "1h"}, "--combine"),
        ({"timezone": "../Mars"}, "--timezone"),
        ({"holidays": "Atlantis"}, "--holidays"),
    ],
)
def test_wrong_flag_is_named(flags, cause):
    with pytest.raises(UsageError, match=cause):
        read(loads(hours()), **flags)


def test_later_file_without_a_stored_column():
    frame = pd.concat(loads(hours(), n, site=f"s{n}", price=pick(9, 48)) for n in range(2))
    _, schema = read(frame, known="price")
    with pytest.raises(DataError, match="lacks the id column site"):
        read_again(frame.drop(columns="site"), schema)
    with pytest.warns(ChronoWarning, match="lacks price"):
        assert read_again(frame.drop(columns="price"), schema).columns.price.isna().all()


@pytest.mark.parametrize("content", ["", "time,site,load\n"])
def test_later_file_with_no_rows(content, file):
    _, schema = read(loads(hours(), site="a"), id="site")
    assert len(read_again(file(content), schema)) == 0


def test_channels_and_label():
    frame = pd.concat(loads(np.arange(20), n, take=f"t{n}", kind=n % 2, y=pick(99, 20, n) / 7) for n in range(6))
    readings, schema = read_channels(frame.rename(columns={"time": "step"}), ReadSettings(), "kind")
    assert (schema.ids, schema.roles.past, schema.calendar) == (("take",), ("y", "load"), False)
    assert np.isnan(readings.value).all() and list(readings.columns.kind[::20]) == list("010101")
