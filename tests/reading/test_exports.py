"""The table is found among whatever a program writes around it, and its cells mean what they say."""

import decimal
import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from chronocli.errors import ChronoNote, ChronoWarning, DataError
from chronocli.reading.formats.sources import read_table
from chronocli.reading.load import read_again
from chronocli.series.spans import HOUR
from tests.reading.reading import assert_same, hours, loads, micros, read

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.errors.ChronoNote")

FRAME = loads(hours(30))
CSV = FRAME.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
SECONDS, TEXTS = FRAME.time.astype("M8[s]").astype(int), FRAME.time.astype(str)

AROUND = {
    "a summary below": CSV + "\nMonthly totals\nmonth,load\n2024-01-01,3000\n2024-02-01,10\n2024-03-01,10\n",
    "a summary right below": CSV + "Month,Sum\n2024-01-01,3000\n",
    "a wider table below": CSV + "\nsite,x,y,z\n" + "a,1,2,3\n" * 9,
    "a longer table above": "day,visits\n" + "2024-01-01,5\n" * 99 + ",\n" + CSV,
    "totals under the same header": f"{CSV}\nTotals\n{HEADER}\n2024-01-01,3000\n",
    "a table beside it": "month,sum,," + HEADER + "\n2024-01,9,," + BODY.replace("\n", "\n,,,"),
    "a null byte": FRAME.assign(**{"Unnamed: 0": ["\0", *[""] * 29]}).to_csv(index=False),
    "notes below": CSV + "\nSource: the meter, the clerk, and others\n" + "Not final\n" * 20,
    "site lines": "Station,4011\nHeight,90\nName,Top, of the hill\n\n" + CSV,
    "a table of the site": "Name,Lat,Lon,Height,Owner\nTop,40.5,-3.2,90,us\n" + CSV,
    "long comments": "# about 1 thing; or 2\n" * 320 + CSV,
    "units": f"{HEADER}\nlocal,m3/s\n,Avg\n{BODY}",
    "a rule": f"{HEADER}\n----,----\n{BODY}",
    "the header on each page": FRAME[:15].to_csv(index=False) + FRAME[15:].to_csv(index=False),
    "an empty line after each row": CSV.replace("\n", "\r\r\n"),
    "lined up": "Loads of the big meter by date, in kW\n\n" + FRAME.to_string(index=False),
    "lined up under a comment": "# time load\n" + BODY.replace(",", "   "),
    "a markdown table": "| time | load |\n|---|---|\n" + "".join(f"| {t} | {v} |\n" for t, v in FRAME.to_numpy()),
    "json in a wrapper": json.dumps({"date": "2025-01-01", "data": FRAME.astype(str).to_dict("records")}, indent=1),
    "json columns": json.dumps({"lat": 4, "hourly": FRAME.astype({"time": str}).to_dict("list")}),
    "json under times": json.dumps({"series": {str(time): {"load": load} for time, load in FRAME.to_numpy()}}),
    "json after notes": json.dumps([{"page": 1}, FRAME.astype(str).to_dict("records")]),
    "json rows under names": FRAME.to_json(orient="split", date_format="iso"),
    "json of values before times": json.dumps([{"datapoints": list(zip(FRAME.load, TEXTS, strict=True))}]),
}


@pytest.mark.parametrize("way", AROUND)
def test_the_table_is_found(way, file):
    readings, _ = read(file(AROUND[way]), "value" if "values" in way else "load")
    assert_same(readings, read(FRAME)[0])


@pytest.mark.parametrize(
    "text", ["site,zone\nNorth Bay,Open all day\nSouth Bay,East side", "site\nNorth Bay\nSouth Bay"]
)
def test_a_table_of_words_starts_with_its_header(text, file):
    assert list(read_table(file(text))["site"].labels) == ["North Bay", "South Bay"]


def test_a_table_that_is_passed_over_is_named(file):
    with pytest.warns(ChronoNote, match="read the table of time, load, and not that of month, load"):
        read_table(file(AROUND["a summary below"]))


def test_stray_words_and_quoted_lines_start_no_table(file):
    frame = FRAME.assign(remark="x").astype(str)
    frame.loc[9], frame.loc[20, "remark"] = ["unknown", "fault", "x"], "a\n\ntime,load\n2024-01-01,5\nb"
    with pytest.warns(ChronoWarning, match="row 11: 'unknown' in time is no time"):
        assert list(read(file(frame.to_csv(index=False)))[0].value) == list(FRAME.load.drop(9))


def test_tables_under_titles_are_series(file):
    south = loads(hours(30), 1)
    readings, schema = read(file(f"Site: North\n{CSV}\nSite: South\n{south.to_csv(index=False)}"))
    assert list(readings.value) == [*FRAME.load, *south.load]
    assert list(read_again(file(f"Site: North\n{CSV}"), schema).keys["table title"]) == ["Site: North"]


def test_blanks_and_spaces_in_lined_up_columns(file):
    lines = [
        "place      yyyy  mm   rain   load",
        "New York   2024   1    1.5   10.5",
        "New York   2024   2          11.5",
    ]
    lines += ["New York   2024   3    2.5   12.5  Provisional", "New York   2024   4    0.5   13.5"]
    readings, _ = read(file("\n".join(lines)))
    assert list(readings.value) == [10.5, 11.5, 12.5, 13.5]
    assert list(readings.time) == micros(pd.date_range("2024", periods=4, freq="MS"))
    np.testing.assert_array_equal(readings.columns.rain, [1.5, np.nan, 2.5, 0.5])


def test_prometheus_series_keep_their_labels(file):
    pairs = {host: list(zip(SECONDS, map(str, FRAME.load + at), strict=True)) for at, host in enumerate("ab")}
    result = [{"metric": {"job": "node", "host": host}, "values": values} for host, values in pairs.items()]
    readings, _ = read(file(json.dumps({"status": "success", "data": {"result": result}})), "value")
    assert (readings.keys.to_dict("list"), list(readings.time[:30])) == ({"host": ["a", "b"]}, micros(FRAME.time))
    assert list(readings.value) == [*FRAME.load, *FRAME.load + 1]


def test_influx_series_go_by_their_tags_in_every_table(file):
    text = ""
    for field, tags in [("co", ""), ("heat", ",room")]:
        text += "#datatype,string,long,dateTime,double,string,string\n"
        text += f",result,table,_time,_value,_field,_measurement{tags}\n"
        text += "".join(f",,0,{t.isoformat()}Z,{v},{field},plant{tags and ',7'}\n" for t, v in FRAME.to_numpy()) + "\n"
    keys = read(file(text), "_value")[0].keys
    assert keys.to_dict("list") == {"_field": ["co", "heat"], "_measurement": ["plant"] * 2, "room": ["", "7"]}


@pytest.mark.parametrize("name", ["CO₂", "€", "Tea™", "ő", "東京"])
def test_valid_utf8_is_utf8(name, file):
    assert list(read_table(file(f"date,{name}\n2024-01-01,1\n")).columns) == ["date", name]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["950", "95.18K", "1.2M", "3B"], [950, 95_180, 1.2e6, 3e9]),
        (["$950k", "$1.2m", "$2bn"], [950e3, 1.2e6, 2e9]),
        (["700 MiB", "1.5 GiB", "0 B"], [700 * 2**20, 1.5 * 2**30, 0]),
        (["12 kWh", "1,013.5 kWh", "9"], [12, 1013.5, 9]),
        (["250 ms", "1.5 s", "2 min"], [0.25, 1.5, 120]),
        (["288.5 K", "290 K"], [288.5, 290]),
        (["-1,5\xa0°C", "2,25\xa0°C"], [-1.5, 2.25]),
        (["1234 p", "5 b", "7 ep", "8*", ":", ": c"], [1234, 5, 7, 8, np.nan, np.nan]),
        (["EUR 5", "CHF 1'200.50"], [5, 1200.5]),
    ],
    ids=str,
)
def test_numbers_with_units(cells, values, file):
    path = file(loads(hours(len(cells))).assign(load=cells).to_csv(index=False))
    np.testing.assert_allclose(read(path)[0].value, values)


def test_a_later_file_is_converted_to_the_stored_unit():
    _, schema = read(loads(hours(2)).assign(load=["700 MiB", "900 MiB"]))
    assert list(read_again(loads(hours(1)).assign(load=["1.5 GiB"]), schema).value) == [1536]


def test_a_unit_of_another_kind_is_no_number():
    with pytest.warns(ChronoWarning, match="'3 lb' in load is no number"):
        assert np.isnan(read(loads(hours(9)).assign(load=["3 lb", *["5 kg"] * 8]))[0].value[0])


def parquet(**columns):
    pq.write_table(pa.table(columns), packed := io.BytesIO())
    return packed.getvalue()


def test_ids_keep_every_digit(file):
    ids, times = [2**60 + 1, 2**60 + 2, 2**60 + 3, 123456789012], pa.array(hours(1))
    kinds = [pa.array([decimal.Decimal(ids[0])], pa.decimal128(38, 6)), [ids[1]], pa.array([ids[2]], pa.uint64())]
    sites = [*kinds, [float(ids[3])]]
    paths = [
        file(parquet(site=site, time=times, load=[decimal.Decimal("1.15")]), f"{at}") for at, site in enumerate(sites)
    ]
    readings, _ = read(paths, id="site")
    assert (set(readings.keys.site), set(readings.value)) == (set(map(str, ids)), {1.15})


@pytest.mark.parametrize("step", ["Q", "D", "h"])
def test_parquet_periods(step, file):
    periods = pd.period_range("2023", periods=9, freq=step)
    assert list(read(file(loads(periods).to_parquet()))[0].time) == micros(periods.start_time)


def test_durations_are_elapsed_times_or_seconds(file):
    lengths = pd.to_timedelta([0, 20, 40], "h")
    readings, schema = read(file(parquet(elapsed=lengths, load=lengths)))
    assert (list(readings.time), list(readings.value)) == ([0, 20 * HOUR, 40 * HOUR], [0, 72_000, 144_000])
    assert schema.clock().text(40 * HOUR) == "40:00:00"


def test_hidden_sheets_merged_cells_and_hours_past_24(tmp_path):
    book = openpyxl.Workbook()
    hidden, sheet = book.active, book.create_sheet()
    hidden.sheet_state = "hidden"
    for row in [["site", "time", "load"], *[["x", at, 9] for at in range(50)]]:
        hidden.append(row)
    for row in [["site", "time", "load"], *[[site, at / 2, at] for site in "ab" for at in range(4)]]:
        sheet.append(row)
        sheet.cell(sheet.max_row, 2).number_format = "h:mm"
    sheet.merge_cells("A2:A5")
    sheet.merge_cells("A6:A9")
    book.save(path := tmp_path / "book.xlsx")
    readings, _ = read(path)
    assert (list(readings.keys.site), list(readings.time // HOUR)) == (["a", "b"], [0, 12, 24, 36] * 2)


FILES = {"a.csv": FRAME[:10], "more/b.csv.gz": FRAME[10:], "a.csv.bak": FRAME, ".a.csv": FRAME, "README.txt": FRAME}


def contents():
    texts = {name: frame.to_csv(index=False).encode() for name, frame in FILES.items()}
    return {name: gzip.compress(text) if name.endswith("gz") else text for name, text in texts.items()}


def test_a_folder_and_its_archives_give_each_row_once(file, tmp_path):
    for name, content in contents().items():
        file(content, f"in/{name}")
    (folder := tmp_path / "in").joinpath("more").rename(tmp_path / "disk")
    for name, to in [("more", "../disk"), ("same", "../disk"), ("loop", "."), ("latest.csv", "a.csv")]:
        (folder / name).symlink_to(to)
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as zipped, tarfile.open(tmp_path / "in.tgz", "w:gz") as tar:
        for name, content in contents().items():
            zipped.writestr(f"in/{name}", content)
            tar.add(file(content, "member"), f"./in/{name}")
    for name in ("in", "in.zip", "in.tgz"):
        table = read_table(tmp_path / name)
        assert (list(table["load"].numbers()[0]), set(table["file"].labels)) == (list(FRAME.load), {"a", "more/b"})


@pytest.mark.parametrize("name", ["may.txt", "may.feather", "_may.csv", "april - Copy.csv"])
def test_data_that_a_folder_passes_over_is_named(name, file):
    file(CSV, f"in/{name}")
    with pytest.warns(ChronoWarning, match=f"Passed over .*in/{name}"):
        assert len(read_table(file(CSV, "in/april.csv").parent)) == 30


def test_an_unreadable_date_is_quoted():
    with pytest.raises(DataError, match="'first of May' in time is no date"):
        read(loads(["first of May"] * 3))
