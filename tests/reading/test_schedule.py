"""Usual times, even grids and the default horizon."""

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import UsageError
from chronocli.schedule.future_times import default_horizon, even_times, usual_times
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import WEEK, Span, parse_span
from tests.reading.reading import hours, loads, micros, read


def every(freq, count, start="2024-01-01", keep=None, **options):
    times = pd.date_range(start, periods=count, freq=freq, **options)
    return times if keep is None else times[keep(times)]


def at_hours(days, *hours):
    return days.repeat(len(hours)) + pd.to_timedelta([round(60 * hour) for hour in hours] * len(days), "min")


def office(times):
    return (times.day_of_week < 5) & (times.hour >= 9) & (times.hour <= 17)


def ahead(times, count, **flags):
    readings, schema = read(loads(times), **flags)
    return list(usual_times(readings, schema, Span(count)).time)


CALENDARS = {
    "hours": every("h", 200),
    "ten a second": every("100ms", 300),
    "23 seconds": every("23s", 300),
    "90 minutes": every("90min", 300),
    "36 hours": every("36h", 100),
    "office hours": every("h", 24 * 28, keep=office),
    "office minutes": every("min", 1440 * 19, keep=office)[: -540 + 30],
    "short Saturdays": every(
        "30min", 48 * 42, keep=lambda t: office(t) | ((t.day_of_week == 5) & t.hour.isin([9, 10]))
    ),
    "nights": every("h", 24 * 21, keep=lambda t: (t.hour >= 22) | (t.hour < 5)),
    "three meals": at_hours(every("D", 40), 8, 12.5, 19),
    "morning and evening": at_hours(every("B", 40), 9, 17),
    "market hours": at_hours(every("B", 30), 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5, 16),
    "workdays": every("B", 60),
    "workdays at six": every("B", 60, "2024-01-01 18:00"),
    "days 1, 2, 4 and 7": every("D", 200, keep=lambda t: t.day_of_week.isin([0, 1, 3, 6])),
    "Mondays and Thursdays": every("D", 300, keep=lambda t: t.day_of_week.isin([0, 3])),
    "weekends": every("D", 300, keep=lambda t: t.day_of_week >= 5),
    "every other day": every("2D", 60),
    "weeks": every("W-WED", 60),
    "four weeks": every("28D", 60),
    "30 days": every("30D", 60),
    "month starts": every("MS", 44),
    "month ends": every("ME", 44),
    "the 30th": every("ME", 44).map(lambda end: end.replace(day=min(end.day, 30))),
    "last workdays": every("BME", 60),
    "first workdays": every("BMS", 60),
    "third Fridays": every("WOM-3FRI", 60),
    "the 15th and the last": every("SME", 70),
    "summer months": every("MS", 144, keep=lambda t: t.month.isin([5, 6, 7, 8, 9])),
    "quarters": every("QS", 44),
    "quarter ends": every("QE", 44),
    "years": every("YS", 44, "1980"),
    "year ends": every("YE", 44, "1980"),
    "hours into summer time": every("h", 24 * 30, "2024-03-02", tz="Europe/Berlin"),
    "hours into winter time": every("h", 24 * 30, "2024-09-28", tz="Europe/Berlin"),
    "office hours into summer time": every("h", 24 * 30, "2024-03-04", office, tz="Europe/Berlin"),
    "noons into summer time": every("D", 100, "2024-01-01 12:00", tz="Europe/Berlin"),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_calendar_is_continued(name):
    times = CALENDARS[name]
    count = 30 if len(times) < 300 else 60
    count = min(count, len(times) // 2)
    assert ahead(times[:-count], count) == micros(times[-count:])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("name", "jitter"), [("office hours", 400), ("three meals", 600), ("workdays at six", 300), ("hours", 20)]
)
def test_jitter_and_lost_readings_do_not_move_the_times(name, jitter, seed):
    rng, times = np.random.default_rng(seed), CALENDARS[name]
    past = times[:-20] + pd.to_timedelta(rng.integers(-jitter, jitter, len(times) - 20), "s")
    kept = np.append(rng.random(len(past) - 1) > 0.1, True)
    assert ahead(past[kept], 20) == micros(times[-20:])


def test_sparse_sales_and_an_outage_close_no_day():
    days = every("D", 400)
    sold = np.append(np.random.default_rng(0).random(385) < 0.4, True)
    assert ahead(days[:386][sold], 14) == micros(days[386:])
    assert ahead(days[:12].delete(9), 14) == micros(days[12:26])
    assert ahead(days[:60].delete(slice(30, 55)), 14) == micros(days[60:74])


def test_drifting_steps_go_on_from_the_last_reading():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        np.cumsum(np.random.default_rng(0).integers(601, 606, 2000)), "s"
    )
    assert ahead(times, 3) == micros(pd.date_range(times[-1], periods=4, freq="10min")[1:])


def test_a_burst_is_one_visit():
    visits = every("7D", 40, "2024-01-02 10:00")
    times = visits[:-3].repeat(12) + pd.to_timedelta(list(range(0, 60, 5)) * 37, "s")
    assert list(usual_spacing(read(loads(times))[0])) == [WEEK]
    assert ahead(times, 3) == micros(visits[-3:])


def test_a_logger_that_follows_monthly_visits_is_no_burst():
    times = every("MS", 36, "2021-01-01").append(every("5min", 1000))
    assert ahead(times[:-5], 5) == micros(times[-5:])


def test_steps_of_utc_stay_so_under_a_timezone():
    times = every("6h", 160, "2024-02-25", tz="UTC")
    assert ahead(times[:-30], 30, timezone="Europe/Berlin") == micros(times[-30:])


def test_wall_clock_skips_the_hour_that_its_zone_does():
    times = CALENDARS["hours into summer time"].tz_localize(None)
    assert ahead(times[:-30], 30, timezone="Europe/Berlin") == micros(times[-30:])


def test_plain_steps():
    readings, schema = read(loads(np.arange(0, 100, 5)), time="time")
    assert list(schema.clock(readings).texts(usual_times(readings, schema, Span(2)).time)) == ["100", "105"]
    with pytest.raises(UsageError, match="plain numbers"):
        usual_times(readings, schema, Span(2, "h"))


def test_each_series_has_its_own_times_and_a_lone_reading_borrows():
    times, months = CALENDARS["office hours"], every("MS", 25, "2022-01-01")
    frame = pd.concat([loads(times[:-9], site="a"), loads(times[[-10]], site="b"), loads(months, site="c")])
    rows = usual_times(*read(frame, id="site"), Span(1, "d"), least=1)
    assert list(rows.series) == [0] * 9 + [1] * 9 + [2]
    assert list(rows.time) == micros(times[-9:]) * 2 + micros(["2024-02-01"])


def test_holidays_on_which_a_series_is_never_read():
    days = pd.date_range("2022-01-03", "2024-12-20")
    shut = days[~((days.month == 12) & (days.day == 25))]
    frame = pd.concat([loads(days, site="open"), loads(shut, site="shut")])
    rows = usual_times(*read(frame, id="site", holidays="US"), Span(2, "w"))
    expected = pd.date_range("2024-12-21", "2025-01-03")
    assert list(rows.time) == micros(expected) + micros(expected.drop("2024-12-25"))


@pytest.mark.parametrize(
    ("times", "horizon"),
    [
        (every("h", 500), "1d"),
        (every("h", 41), "8h"),
        (every("100ms", 1001), "20s"),
        (every("D", 400), "4w"),
        (every("D", 14), "3d"),
        (every("W", 200), "13w"),
        (every("ME", 100), "1y"),
        (every("ME", 14), "3mo"),
        (every("YS", 30, "1990"), "3y"),
        (CALENDARS["office hours"], "66h"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_default_horizon(times, horizon):
    assert str(default_horizon(read(loads(times))[0], True)) == horizon


def test_even_times_fall_on_the_clock_or_start_where_asked():
    readings, schema = read(loads(hours(10, "2024-01-01 00:07")))
    rows = even_times(readings, schema, Span(15, "min"), Span(1, "h"))
    assert list(rows.time) == micros(every("15min", 4, "2024-01-01 09:15"))
    start, until = micros(["2024-01-31", "2024-04-30"])
    assert list(even_times(readings, schema, Span(1, "mo"), Span(1), start=start, until=until).time) == micros(
        every("ME", 4)
    )


def test_too_many_rows_are_refused():
    readings, schema = read(loads(every("s", 100)))
    with pytest.raises(UsageError, match="limit of 5,000,000 rows"):
        even_times(readings, schema, Span(1, "s"), Span(10, "y"))
    with pytest.raises(UsageError, match="limit of 5,000,000 rows"):
        usual_times(readings, schema, Span(10, "y"))


def test_spans_follow_the_calendar():
    (time,) = micros(["2024-02-29 13:40"])
    assert [parse_span(text, "-").add(time) for text in ("1mo", "1 Year", "1.5h")] == micros(
        ["2024-03-31 13:40", "2025-02-28 13:40", "2024-02-29 15:10"]
    )
    assert [parse_span(text, "-").floor(time) for text in ("1w", "3mo", "15min")] == micros(
        ["2024-02-26 00:00", "2024-01-01 00:00", "2024-02-29 13:30"]
    )


@pytest.mark.parametrize("text", ["", "5m", "0", "-1h", "1.5", "1.5mo", "1e9y", "5000y", "h", "1h30"])
def test_bad_span_names_its_flag(text):
    with pytest.raises(UsageError, match="--horizon"):
        parse_span(text, "--horizon")
