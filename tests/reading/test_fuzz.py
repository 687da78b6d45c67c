"""Any text gives a result or a clear error. For a long run, set CHRONO_FUZZ to the number of examples."""

import os
import warnings
from contextlib import suppress

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chronocli.errors import ChronoError, ChronoWarning, UsageError
from chronocli.reading.times import parse_when
from chronocli.schedule.future_times import default_horizon, usual_times
from chronocli.series.schema import Schema, TimeLayout
from chronocli.series.spans import parse_span
from tests.reading.reading import loads, micros, read

EXAMPLES = int(os.environ.get("CHRONO_FUZZ", "60"))
fuzz = settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

PIECES = [
    "2024",
    "1",
    "02",
    "13",
    "31",
    "00",
    "99999999999999999999",
    "Jan",
    "Q",
    "W",
    "T",
    "Z",
    "pm",
    "e9",
    "²",
    "٣",
    *"-/.:+, ",
]
pieced = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
moments = st.datetimes(pd.Timestamp("1700-01-01").to_pydatetime(), pd.Timestamp("2200-01-01").to_pydatetime())
nearly_times = st.builds(lambda time, cut, more: time.isoformat()[:cut] + more, moments, st.integers(4, 26), pieced)
texts = st.one_of(
    pieced, nearly_times, moments.map(str), st.floats().map(str), st.integers().map(str), st.text(max_size=20)
)


@fuzz
@given(st.one_of(st.text(max_size=20), st.from_regex(r"[-0-9.e]{0,16} ?(ms|s|min|m|h|d|w|mo|y|days)?", fullmatch=True)))
def test_span_is_refused_or_parses_back(text):
    with suppress(UsageError):
        span = parse_span(text, "--horizon")
        assert span.length() > 0 and span.add(0) > 0
        assert str(span) and parse_span(str(span), "--horizon") == span


@fuzz
@given(texts, st.sampled_from(["iso", "dmy", "unix s", "number", "year"]), st.booleans())
def test_when_is_refused_or_can_be_written(text, spelling, zoned):
    schema = Schema(time=TimeLayout(spelling=spelling, zoned=zoned and spelling != "number"))
    with suppress(UsageError):
        assert schema.clock().text(parse_when(text, "--from", schema.clock(), schema))


@fuzz
@given(st.lists(texts, min_size=1, max_size=6), st.sampled_from([(), "time"]))
def test_column_is_refused_or_has_later_usual_times(cells, named):
    with suppress(ChronoError), warnings.catch_warnings():
        warnings.simplefilter("ignore", ChronoWarning)
        readings, schema = read(loads(cells), time=named)
        rows = usual_times(readings, schema, default_horizon(readings, schema.calendar))
        assert (rows.time > readings.time.max()).all()


@fuzz
@given(
    st.lists(moments, min_size=1, max_size=8, unique=True),
    st.sampled_from(["%Y-%m-%d %H:%M:%S.%f", "%d %B %Y %I:%M:%S.%f %p"]),
)
def test_any_moment_is_read_back(times, spelling):
    readings, _ = read(loads([time.strftime(spelling) for time in times]))
    assert list(readings.time) == micros(sorted(times))


CELLS = ["", "time", "load", "Total", "year", "Jan", "Feb", "Mar", "2023", "2024", "2024-01-01", "2024-01-02", "00:30"]
CELLS += ["01:00", "24:00", "1", "2.5", "3 kg", '"', "#", "-", "a b", "Q1", "45300", "x_2024", "\r", "[", "{", "\xa0"]


@fuzz
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=9),
    st.sampled_from(",;\t "),
    st.sampled_from([(), "load"]),
)
def test_any_grid_is_read_or_refused(file, rows, separator, target):
    with suppress(ChronoError), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        readings, _ = read(file("\n".join(map(separator.join, rows))), target)
        assert 0 < len(readings) <= sum(map(len, rows)) ** 2
