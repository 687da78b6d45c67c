"""Wide tables give the readings of their long form."""

import io

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning, DataError
from chronocli.reading.load import read_again, table_for
from chronocli.series import limits
from tests.reading.reading import assert_same, micros, read

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.errors.ChronoNote")

# shape -> step, the first time, how many times fill a row, and the spellings of a row's label and of a heading
SHAPES = {
    "days": ("D", "2023-12-10", 35, None, "%Y-%m-%d"),
    "american days": ("D", "2023-12-10", 35, None, "%m/%d/%y"),
    "german days": ("D", "2023-12-10", 35, None, "%d.%m.%Y"),
    "months": ("MS", "2021-01-01", 30, None, "%b-%y"),
    "compact months": ("MS", "2021-01-01", 30, None, "%Y%m"),
    "years": ("YS", "1990-01-01", 25, None, "%Y"),
    "years with a letter": ("YS", "1990-01-01", 25, None, "Y%Y"),
    "years with a code": ("YS", "1990-01-01", 25, None, "%Y [YR%Y]"),
    "day by hour": ("h", "2024-01-10", 24 * 5, "%d/%m/%Y", "%H:%M"),
    "day by numbered hour": ("h", "2024-01-10", 24 * 5, "%Y-%m-%d", "H%H"),
    "hour by day": ("h", "2024-01-10", 24 * 5, "%H:%M", "%Y-%m-%d"),
    "year by month": ("MS", "2019-01-01", 48, "%Y", "%B"),
    "year by numbered month": ("MS", "2019-01-01", 48, "%Y", "%m"),
    "month by year": ("MS", "2019-01-01", 48, "%b", "%Y"),
}


def long_and_wide(shape, sites=2, seed=0, blanks=0.0):
    step, start, count, label, heading = SHAPES[shape]
    times, rng = pd.date_range(start, periods=count, freq=step), np.random.default_rng(seed)
    long = pd.DataFrame({"site": np.repeat([f"s{n}" for n in range(sites)], count), "time": np.tile(times, sites)})
    values = rng.normal(2000, 30, len(long)).round(rng.integers(3))  # which look like years
    long["load"] = np.where(rng.random(len(long)) < blanks, np.nan, values)
    cells = long.assign(when=long.time.dt.strftime(label or ""), heading=long.time.dt.strftime(heading))
    rows = cells.groupby(["site", "when"], sort=False)
    wide = pd.DataFrame(
        [{"site": site, "when": when, **dict(zip(own.heading, own.load, strict=True))} for (site, when), own in rows]
    )
    return long, wide if label else wide.drop(columns="when")


def saved(frame, way):
    if way in ("parquet", "excel"):
        getattr(frame, f"to_{way}")(packed := io.BytesIO(), index=False)
        return packed.getvalue()
    if way == "semicolons":
        return "Plan, as of today\n\n" + frame.to_csv(index=False, sep=";", decimal=",", float_format="%g")
    return frame.to_csv(index=False, float_format="%g")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("draw", range(2))
def test_wide_and_long_forms_give_the_same_readings(shape, draw, file):
    seed = 2 * list(SHAPES).index(shape) + draw
    way = ["csv", "semicolons", "parquet", "excel"][seed % 4]
    long, wide = long_and_wide(shape, 2 + seed % 3, seed, blanks=0.1 * (seed % 5 < 2))
    (expected, long_schema), path = read(long), file(saved(wide, way))
    readings, schema = read(path)
    assert_same(readings, expected)
    assert_same(read_again(path, long_schema), expected)
    assert_same(read_again(long, schema), expected)


@pytest.mark.parametrize("shape", ["american days", "year by month"])
def test_wide_and_long_forms_give_the_same_forecast_update_and_score(shape, chrono):
    long, wide = long_and_wide(shape)
    by_row = "when" in wide
    late = long.time >= ("2022-01-01" if by_row else long.time.max())
    forms = {
        "long": (long[~late], long[late]),
        "wide": (wide[wide.when < "2022"], wide[wide.when == "2022"])
        if by_row
        else (wide.iloc[:, :-1], wide.iloc[:, [0, -1]]),
    }
    said = {}
    for form, (old, new) in forms.items():
        old.to_csv("old.csv", index=False)
        new.to_csv("new.csv", index=False)
        lines = ["train old.csv --target load --steps 0", "predict -o f.csv", "score f.csv new.csv"]
        runs = [chrono(line) for line in [*lines, "predict new.csv", "update new.csv", "predict"]]
        assert [run.status for run in runs] == [0] * 6, [run.stderr for run in runs]
        said[form] = [run.stdout for run in runs]
    assert said["wide"] == said["long"] and said["wide"][-1].startswith("site,time,forecast")


def test_totals_are_neither_series_nor_inputs(file):
    text = "item,Total,Jan 2024,Feb 2024,Mar 2024,Q1 2024,2024\n"
    text += "tea,6,1,2,3,6,6\nrice,60,10,20,30,60,60\nTotal,66,11,22,33,66,66\n"
    readings, schema = read(file(text), ())
    assert (list(readings.keys["item"]), list(readings.value)) == (["rice", "tea"], [10, 20, 30, 1, 2, 3])
    assert (schema.targets, schema.column_names) == (("value",), ())


def test_each_row_is_a_series_however_alike_they_are(file):
    rows = [f"{part},land {min(n, 40)},{n / 7:.2f},0,0,0" for n, part in enumerate([*[""] * 41, "isles"])]
    readings, schema = read(file("\n".join(["part,country,lat,2021,2022,2023", *rows])))
    assert (schema.ids, readings.series_count) == (("part", "country"), 42)


def test_a_target_may_name_a_row(file):
    text = "shop,line,unit,2021,2022,2023\n"
    text += "b,Revenue,EUR,4,5,6\nb,Price,ct,7,8,9\na,Price,ct,.1,.2,.4\na,Revenue,EUR,1,2,3\n"
    readings, schema = read(path := file(text), "revenue", known="Price")
    assert (readings.keys.to_dict("list"), list(readings.value)) == ({"shop": ["a", "b"]}, [1, 2, 3, 4, 5, 6])
    assert readings.columns.to_dict("list") == {"Price": [0.1, 0.2, 0.4, 7, 8, 9]}
    assert_same(read_again(path, schema), readings)


@pytest.mark.parametrize("blank", ["Revenue,,\n", ""])
def test_a_wide_plan_gives_the_known_rows_to_forecast(blank, file):
    _, schema = read(file("line,2021,2022,2023\nRevenue,4,5,6\nPrice,7,8,9\n"), "Revenue", known="Price")
    table = table_for(file(f"line,2024,2025\n{blank}Price,10,11\n"), schema)
    assert (list(table["time"].labels), list(table["Price"].numbers()[0])) == (["2024", "2025"], [10, 11])


def test_a_block_for_each_year(file):
    text = "2023\nitem,Nov 2023,Dec 2023\na,1,2\nb,5,6\n\n2024 plan\nitem,Jan 2024,Feb 2024\na,3,4\nb,7,8\n"
    readings, schema = read(file(text))
    assert (schema.ids, list(readings.value)) == (("item",), [1, 2, 3, 4, 5, 6, 7, 8])


def test_headings_with_a_measure_each(file):
    readings, _ = read(file("shop,load_2021,load_2022,load_2023,cost_2021,cost_2023\na,1,2,4,7.5,9.5\n"))
    assert (list(readings.value), list(readings.time)) == ([1, 2, 4], micros(["2021", "2022", "2023"]))
    np.testing.assert_array_equal(readings.columns.cost, [7.5, np.nan, 9.5])


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("item,45300,45307,45314\ntea,0,1,2", ["2024-01-09", "2024-01-16", "2024-01-23"]),
        (",Jan 2024,,Feb 2024,\nitem,load,plan,load,plan\ntea,0,7,1,8", ["2024-01", "2024-02"]),
        ("a,b,c,d\\time\t2020-Q1 \t2020-Q2 \nQ,CP,SA,AT\t0 \t1 p", ["2020-01", "2020-04"]),
        (
            "\n".join(f"{2000 + n} " + " ".join(map(str, range(12 * n, 12 * n + 12))) for n in range(3)),
            pd.date_range("2000", periods=36, freq="MS"),
        ),
        (
            "year,month,day,"
            + ",".join(f"h{n + 1}" for n in range(24))
            + "\n2024,1,5,"
            + ",".join(map(str, range(24))),
            pd.date_range("2024-01-05", periods=24, freq="h"),
        ),
    ],
    ids=["day numbers", "measures under dates", "labels with commas", "months with no header", "date in parts"],
)
def test_more_shapes(text, times, file):
    readings, _ = read(file(text))
    assert (list(readings.time), list(readings.value)) == (micros(times), list(range(len(times))))


def test_numbered_days_are_steps_and_never_years():
    readings, schema = read(pd.DataFrame({"item": ["tea"]} | {f"d_{day}": [day % 7] for day in range(1, 1701)}))
    assert (len(readings), schema.calendar, schema.clock().text(readings.time[-1])) == (1700, False, "1700")


def test_lines_of_one_name_are_told_apart_by_their_groups(file):
    readings, _ = read(file(",Jan 24,Feb 24,Mar 24\nIncome\nTea,1,2,3\nOther,4,5,6\n\nCosts\nOther,7,8,9\n"))
    assert readings.keys.to_numpy().tolist() == [["Costs", "Other"], ["Income", "Other"], ["Income", "Tea"]]
    assert list(readings.value) == [7, 8, 9, 4, 5, 6, 1, 2, 3]


def test_years_above_months(file):
    readings, _ = read(file(",2023,,2024,\nitem,Nov,Dec,Jan,Feb\ntea,1,2,3,5\n"))
    assert list(readings.time) == micros(pd.date_range("2023-11", periods=4, freq="MS"))
    assert list(readings.value) == [1, 2, 3, 5]


def test_days_that_a_month_lacks_are_no_readings():
    days = pd.date_range("2023-01-01", "2023-04-30")
    long = pd.DataFrame({"year": days.year, "month": days.month, "day": days.day, "load": days.day_of_year * 1.5})
    readings, _ = read(long.pivot_table("load", ["year", "month"], "day").reset_index())
    assert (list(readings.time), list(readings.value)) == (micros(days), list(long.load))


def test_meter_lines_tell_unnamed_slots_apart(file):
    lines = ["100,HEAD,202402010000"]
    for meter, level in [("E1", 1), ("B1", 500)]:
        lines.append(f"200,6001,E1B1,{meter},{meter},kWh,60")
        for day in range(3):
            lines += [
                f"300,2024010{day + 1},{','.join(str(level + 24 * day + at) for at in range(24))},V,,20240201000000"
            ]
            lines += ["400,1,24,A,,"]
    readings, _ = read(file("\n".join([*lines, "900"])), ())
    assert list(readings.keys["table title"]) == ["6001 E1B1 B1 B1", "6001 E1B1 E1 E1"]
    assert list(readings.value) == [*range(500, 572), *range(1, 73)]
    assert list(readings.time[:72]) == micros(pd.date_range("2024-01-01", periods=72, freq="h"))


@pytest.mark.parametrize(
    ("names", "target"),
    [(["2001", "2002", "2003"], "2002"), (range(1, 25), "*"), (["Jan", "Feb", "Mar", "load"], "load")],
)
def test_a_table_with_its_own_time_and_target_is_not_turned(names, target, file):
    frame = pd.DataFrame(
        np.random.default_rng(0).random((9, len(names))), pd.date_range("2024", periods=9, name="day"), names
    )
    readings, schema = read(file(frame.to_csv()), target, time=["day"] * (target == "*"))
    assert (schema.time.columns, list(readings.time[:9])) == (("day",), micros(frame.index))


def test_a_stray_word_is_named_by_its_row_in_the_file(file):
    with pytest.warns(ChronoWarning, match="row 5: 'soon' in load"):
        read(file("Plan\n\nitem,2021,2022,2023\ntea,1,2,3\nrice,4,soon,6\n"))


def test_too_many_cells_are_refused(file, monkeypatch):
    monkeypatch.setattr(limits, "READINGS", 50)
    with pytest.raises(DataError, match="70 readings, past the limit of 50"):
        read(file(saved(long_and_wide("days")[1], "csv")))
