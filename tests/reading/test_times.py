"""Spellings of time, time in several columns, and offsets."""

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning, DataError, UsageError
from chronocli.reading.load import read_again
from chronocli.reading.times import parse_when
from chronocli.series.spans import DAY, HOUR, SECOND
from tests.reading.reading import hours, loads, micros, read

MOMENTS = pd.date_range("2023-12-20 01:05", periods=60, freq="11h")
MONTHS = pd.date_range("2019-01-01", periods=30, freq="MS")
DAYS = pd.date_range("2023-12-20", periods=40)


@pytest.mark.parametrize(
    ("times", "spelling"),
    [
        *[(MOMENTS, each) for each in ["%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H.%M.%S"]],
        *[(MOMENTS, each) for each in ["%Y/%m/%d %H:%M:%S.%f", "%d %b %Y, %H:%M", "%A, %B %d, %Y at %I:%M%p"]],
        *[(MOMENTS, each) for each in ["%Y%m%d%H%M", "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S"]],
        *[(DAYS, each) for each in ["%Y%m%d", "%d-%b-%y", "%d-%m-%Y", "%y-%m-%d", "%G-W%V-%u", "%Y年%m月%d日"]],
        *[
            (MONTHS, each)
            for each in ["%b %Y", "%B %Y", "%Y-%m", "%m/%Y", "%b-%y", "%YM%m", "%Y%m", "%d/%m/%Y", "%m/%d/%Y"]
        ],
        (hours(), "%Y-%m-%d %H"),
        (pd.date_range("2019-12-30", periods=60, freq="7D"), "%G-W%V"),
        (pd.date_range("1990", periods=30, freq="YS"), "%Y"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_spelling(times, spelling):
    readings, schema = read(loads(times.strftime(spelling)))
    assert list(readings.time) == micros(times)
    assert (schema.time.dates_only, schema.time.zoned) == ("%H" not in spelling and "%I" not in spelling, False)


@pytest.mark.parametrize("spelling", ["%Y-Q%q", "%YQ%q", "Q%q %Y"])
def test_quarters(spelling):
    quarters = pd.period_range("2015Q2", periods=20, freq="Q")
    assert list(read(loads(quarters.strftime(spelling)))[0].time) == micros(quarters.to_timestamp())


@pytest.mark.parametrize("unit", ["s", "ms", "us"])
def test_unix_times_are_utc(unit):
    readings, schema = read(loads(MOMENTS.as_unit(unit).asi8).rename(columns={"time": "x"}))
    assert list(readings.time) == micros(MOMENTS)
    assert schema.clock(readings).text(readings.time[0]) == "2023-12-20T01:05:00+00:00"


def test_spreadsheet_day_numbers():
    serial = (MOMENTS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert list(read(loads(np.round(serial, 8)).rename(columns={"time": "Date"}))[0].time) == micros(MOMENTS)


def test_plain_numbers_need_the_flag():
    frame = loads(np.arange(1990, 2020)).rename(columns={"time": "step"})
    with pytest.raises(UsageError, match="--time step"):
        read(frame)
    readings, schema = read(frame, time="step")
    assert not schema.calendar
    assert list(schema.clock(readings).texts(readings.time[:2])) == ["1990", "1991"]


def test_fractions_of_a_second():
    times = pd.date_range("2024-01-01", periods=30, freq="100ms")
    readings, schema = read(loads(times.astype(str)))
    assert schema.clock(readings).texts(readings.time)[1] == "2024-01-01T00:00:00.100"


@pytest.mark.parametrize(
    "parts",
    [
        {"day": "%Y-%m-%d", "hr": "%H"},
        {"Date": "%d/%m/%Y", "Time": "%H.%M.%S"},
        {"hour": "%H", "day": "%d", "month": "%b", "year": "%Y"},
        {"year": "%Y", "doy": "%j", "hour": "%H"},
        {"date": "%Y%m%d", "time": "%H%M"},
    ],
    ids=" ".join,
)
def test_time_in_several_columns(parts):
    times = hours(400, "2023-12-25")
    frame = loads(times).drop(columns="time").assign(**{name: times.strftime(each) for name, each in parts.items()})
    readings, schema = read(frame)
    assert (list(readings.time), schema.ids, schema.time_name) == (micros(times), (), "time")
    assert list(read_again(loads(times), schema).time) == micros(times)


def test_named_parts_go_by_their_order():
    frame = pd.DataFrame({"a": DAYS.year, "b": DAYS.month, "c": DAYS.day, "load": 1.0})
    assert list(read(frame, time=("a", "b", "c"))[0].time) == micros(DAYS)


def test_year_and_month():
    frame = pd.DataFrame({"Year": MONTHS.year, "Month": MONTHS.month, "load": np.arange(30.0) ** 2})
    assert list(read(frame)[0].time) == micros(MONTHS)


def test_the_finer_of_two_time_columns_wins():
    frame = loads(hours(), date=hours().date).rename(columns={"time": "read"}).iloc[:, ::-1]
    assert read(frame.astype(str))[1].time.columns == read(frame)[1].time.columns == ("read",)


def test_open_date_order_is_refused_then_stored():
    frame = loads(hours(12, "2024-04-03").strftime("%d/%m/%Y %H:%M"))
    with pytest.raises(DataError, match=r"03/04/2024.*--date-order"):
        read(frame)
    assert read(frame, date_order="mdy")[0].time[0] == micros(["2024-03-04"])[0]
    _, schema = read(loads(MOMENTS.strftime("%d/%m/%Y %H:%M")))
    assert read_again(frame, schema).time[0] == micros(["2024-04-03"])[0]


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M %z", "%Y-%m-%d %H:%M %Z"])
def test_mixed_offsets_keep_instant_and_wall_clock(spelling):
    times = hours(72, "2023-10-28", tz="Europe/Berlin")
    readings, schema = read(loads(times.strftime(spelling)))
    assert (list(readings.time), list(readings.clock)) == (micros(times), micros(times.tz_localize(None)))
    assert schema.clock(readings).text(readings.time[-1]) == "2023-10-30T22:00:00+01:00"


def test_timezone_gives_the_clock_of_a_utc_file():
    times = hours(72, "2024-03-09", tz="America/New_York")
    for frame, flags in [(loads(times.tz_convert("UTC")), {"timezone": "America/New_York"}), (loads(times), {})]:
        readings, schema = read(frame, **flags)
        assert list(readings.clock) == micros(times.tz_localize(None))
        assert list(read_again(loads(times.tz_localize(None)), schema).time) == micros(times)


def test_rows_without_a_time_are_named(file):
    path = file(loads(DAYS).to_csv(index=False) + "2024-02-30,5\nTotal,4000\n")
    with pytest.warns(ChronoWarning, match="row 42: '2024-02-30' in time is no time; left out 2 rows"):
        assert len(read(path)[0]) == 40


def test_mistyped_year_is_left_out_and_named():
    with pytest.warns(
        ChronoWarning, match="row 4: 2032-12-23 is far from the other times, .* to 2024-01-28; left out 1"
    ):
        readings, _ = read(loads(DAYS.astype(str).str.replace("2023-12-23", "2032-12-23")))
    assert list(readings.time) == micros(DAYS.delete(3))


def test_since():
    assert list(read(loads(DAYS), since="2024-01-20")[0].time) == micros(DAYS[31:])


def test_when():
    readings, schema = read(loads(hours(tz="Asia/Tokyo")))
    clock, (midnight,) = schema.clock(readings), micros(["2024-02-01 00:00+09:00"])
    assert parse_when("2024-02-01", "--from", clock, schema) == midnight
    assert parse_when("2024-02-01", "--until", clock, schema, end=True) == midnight + DAY - 1
    assert parse_when("2024-02-01T00:00Z", "--until", clock, schema, end=True) == midnight + 9 * HOUR
    assert -SECOND < parse_when("tomorrow", "--from", clock, schema) - clock.now() <= DAY
    with pytest.raises(UsageError, match="--from 'soon' is no time"):
        parse_when("soon", "--from", clock, schema)


@pytest.mark.parametrize(
    ("spelling", "between"),
    [("%d.%m.%Y %H:%M", " - "), ("%Y-%m-%dT%H:%M", "/"), ("%m/%d/%Y %H:%M:%S (CET)", " - "), ("%b %d, %Y", " to ")],
)
def test_a_stretch_of_time_is_its_start(spelling, between):
    starts = MOMENTS if "%H" in spelling else DAYS
    texts = starts.strftime(spelling) + between + (starts + pd.Timedelta("1D")).strftime(spelling)
    assert list(read(loads(texts))[0].time) == micros(starts)


def test_a_stretch_with_no_spaces_is_told_from_an_offset():
    times = hours()
    starts, ends = times.strftime("%Y-%m-%d %H:%M"), (times + pd.Timedelta("1h")).strftime("-%H:%M")
    assert list(read(loads(starts + ends))[0].time) == micros(times)
    assert list(read(loads(starts + "-05:00"))[0].time) == micros(times + pd.Timedelta("5h"))


def test_stretches_over_the_days_of_23_and_25_hours():
    for start, count in [("2024-03-30", 71), ("2024-10-26", 73)]:
        clock = hours(count + 1, start, tz="Europe/Berlin").strftime("%d.%m.%Y %H:%M")
        frame = loads(clock[:-1] + " - " + clock[1:])
        assert list(read(frame, timezone="Europe/Berlin")[0].value) == list(frame.load)


@pytest.mark.parametrize("spelling", ["%Y%m%d:%H%M", "%Y-%m-%d %H%M", "%Y-%m-%d %H:%M IST"])
def test_more_spellings(spelling):
    assert list(read(loads(MOMENTS.strftime(spelling)))[0].clock) == micros(MOMENTS)


def test_zone_letters_mean_what_they_do_in_the_named_zone():
    readings, _ = read(loads(MOMENTS.strftime("%Y-%m-%d %H:%M CST")), timezone="Asia/Shanghai")
    assert list(readings.time) == micros(MOMENTS.tz_localize("Asia/Shanghai"))


@pytest.mark.parametrize(
    "parts",
    [
        {"date": "%Y-%m-%d", "Hour (PST)": "%H%M"},
        {"year": "%Y", "doy": "%j", "UTC": "%H%M"},
        {"#YY": "%Y", "MM": "%m", "DD": "%d", "hh": "%H", "mm": "%M"},
    ],
    ids=" ".join,
)
def test_parts_are_read_alike_when_found_and_when_named(parts):
    times = pd.date_range("2023-12-31 20:00", periods=200, freq="10min")
    frame = loads(times).drop(columns="time").assign(**{name: times.strftime(each) for name, each in parts.items()})
    for named in ((), tuple(parts)):
        assert list(read([frame[:50], frame[50:]], time=named)[0].time) == micros(times)


@pytest.mark.parametrize("cells", [["0:00", "23:30", "100:00"], ["0 days 00:00:00", "23:30:00", "4 days 04:00:00"]])
def test_elapsed_hours(cells):
    readings, schema = read(loads(cells))
    assert list(readings.time / HOUR) == [0, 23.5, 100]
    assert parse_when("36:00", "--from", schema.clock(), schema) == 36 * HOUR
