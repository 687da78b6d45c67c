"""Every format and dialect gives the readings of the clean file."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from chronocli.display.formats import write_csv
from chronocli.errors import ChronoWarning, DataError
from chronocli.reading.load import read_again
from chronocli.series import limits
from tests.reading.reading import assert_same, hours, loads, read

SAMPLES = Path(__file__).parents[2] / "sample_data"
FRAME = pd.concat(
    [loads(hours(30), 1, 1500, site="Zürich"), loads(hours(30), 2, 900, site="Tromsø €")], ignore_index=True
)
CSV = FRAME.to_csv(index=False)


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", text)
    return packed.getvalue()


def workbook(frame, **options):
    packed = io.BytesIO()
    frame.to_excel(packed, index=False, **options)
    return packed.getvalue()


def spelled(pattern, swap="", **options):
    load = FRAME.load.map(pattern.format).str.translate(str.maketrans(",.", swap or ",."))
    return FRAME.assign(load=load).to_csv(index=False, **options)


SAVED = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands commas": spelled("{:,.2f}"),
    "thousands points": spelled("{:,.2f}", ".,", sep=";"),
    "thousands spaces": spelled("{:,.2f}", "\u202f,", sep=";"),
    "thousands apostrophes": spelled("{:,.2f}", "'.", sep=";"),
    "currency": spelled("${:,.2f}"),
    "exponents": spelled("{:.6E}"),
    "spaces after commas": CSV.replace(",", ", "),
    "windows line ends": CSV.replace("\n", "\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "title": "Loads, by site; 2024\n\n" + CSV,
    "export details": "Exported,2024-02-01\nRows,60\n\n" + CSV,
    "sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "empty rows": CSV.replace("\n", "\n\n,,\n", 3) + "  \n,,\n",
    "trailing separator": CSV.replace("\n", ",\n"),
    "row names of R": FRAME.to_csv(index_label=False),
    "index of pandas": FRAME.to_csv(),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "cp1252": CSV.encode("cp1252"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zstd": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "zip": zipped(CSV),
    "parquet": FRAME.astype({"site": "category"}).to_parquet(),
    "xlsx": workbook(FRAME),
    "xlsx below empty rows": workbook(FRAME, startrow=2, startcol=1),
    "json lines": FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "json": FRAME.to_json(orient="records", date_format="iso"),
}


@pytest.fixture(scope="module")
def clean():
    return read(FRAME)


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_readings(way, file, clean):
    path = file(SAVED[way])
    readings, _ = read(path)
    assert list(readings.keys.site) == ["Tromsø €", "Zürich"]
    assert list(readings.value) == [*FRAME.load[30:], *FRAME.load[:30]]
    assert_same(readings, clean[0])
    assert_same(read_again(path, clean[1]), clean[0])


@pytest.mark.parametrize(
    ("name", "target", "time"), [("parking.csv", "occupancy", "time"), ("shop.csv", "QTY_*", "date")]
)
def test_samples_saved_by_spreadsheets_and_windows_programs(name, target, time, file):
    frame, (clean, _) = pd.read_csv(SAMPLES / name, parse_dates=[time]), read(SAMPLES / name, target)
    german = frame.to_csv(index=False, sep=";", date_format="%d.%m.%Y %H:%M:%S", lineterminator="\r\n")
    american = frame.to_csv(index=False, sep="\t", date_format="%m/%d/%Y %I:%M:%S %p", lineterminator="\r\n")
    for content in [f"Übersicht\r\n\r\n{german}".encode("cp1252"), american.encode("utf-16"), workbook(frame)]:
        assert_same(read(file(content), target)[0], clean)


def test_space_separated(file):
    assert list(read(file("date load\n2024-01-01 1.5\n2024-01-02 2.5\n2024-01-03 4\n"))[0].value) == [1.5, 2.5, 4]


def test_file_with_no_header(file):
    readings, schema = read(file("2024-01-01,1.5\n2024-01-02,2.5\n2024-01-03,4\n"), "column 2")
    assert (list(readings.value), schema.time_name) == ([1.5, 2.5, 4], "time")


def test_whole_thousands_are_told_from_fractions(file):
    text = "date;load\n2024-01-01;987\n2024-01-02;1.020\n2024-01-03;1.234\n"
    assert list(read(file(text))[0].value) == [987, 1020, 1234]


def test_open_decimal_mark_is_named_until_the_flag_settles_it(file):
    path = file("date;load\n2024-01-01;1,020\n2024-01-02;1,234\n")
    with pytest.warns(ChronoWarning, match="--decimal point"):
        assert list(read(path)[0].value) == [1.02, 1.234]
    assert list(read(path, decimal="point")[0].value) == [1020, 1234]


def test_folder_of_files_with_other_dialects_and_column_orders(file, clean):
    file(FRAME[:40].to_csv(index=False, sep=";", decimal=","), "in/a.csv")
    file(FRAME.iloc[25:, ::-1].rename(columns=str.upper).to_parquet(index=False), "in/later/b.parquet")
    assert_same(read(file("not data", "in/README.md").parent)[0], clean[0])


def test_folders_and_file_names_as_ids(file):
    for site in ("a", "b"):
        file(loads(hours(), ord(site)).to_parquet(), f"parts/site={site}/0.parquet")
        folder = file(loads(hours(), ord(site)).to_csv(index=False), f"files/{site}.csv").parent
    assert read(folder)[0].keys.to_dict("list") == {"file": ["a", "b"]}
    assert read(folder.with_name("parts"))[0].keys.to_dict("list") == {"site": ["a", "b"]}


def test_files_whose_categories_together_outgrow_their_index(file):
    for part in range(3):
        sites = pd.Categorical([f"s{part}-{number}" for number in range(100)] * 3)
        folder = file(loads(hours(3).repeat(100), part, site=sites).to_parquet(), f"in/{part}.parquet").parent
    assert read(folder)[0].series_count == 300


def test_standard_input(monkeypatch, clean):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    assert_same(read("-")[0], clean[0])


def test_time_in_the_index_of_a_frame(clean):
    assert_same(read(FRAME.set_index("time"))[0], clean[0])


def test_short_rows_are_padded_and_keep_their_numbers(file):
    path = file(
        "date,load,rain\n2024-01-01,1,0\n2024-01-02,2\n\n2024-01-03,3,1\n" + "2024-01-04,4,1\n" * 3 + "2024-01-05,x,1\n"
    )
    with pytest.warns(ChronoWarning, match="row 9: 'x' in load"):
        readings, _ = read(path)
    np.testing.assert_array_equal(readings.value, [1, 2, 3, 4, np.nan])
    np.testing.assert_array_equal(readings.columns.rain, [0, np.nan, 1, 1, 1])


@pytest.mark.parametrize("negative", ["-{}", "\u2212{}", "({})", "{}-", "{} -"])
@pytest.mark.parametrize("mark", ".,")
def test_each_spelling_of_a_negative_number(file, negative, mark):
    cells = [f"2{mark}5", negative.format(f"1{mark}25"), negative.format("3")] * 4
    readings, _ = read(file(loads(hours(12)).assign(load=cells).to_csv(index=False, sep=";")))
    assert list(readings.value) == [2.5, -1.25, -3] * 4


def test_single_spaces_part_cells_that_hold_none(file):
    frame = loads(hours(30))
    assert_same(read(file(frame.to_csv(index=False, sep=" ", date_format="%Y-%m-%dT%H:%M")))[0], read(frame)[0])


def test_formula_guard_is_read_back_without(file):
    names = pd.Series(["'=x", "=1+1", "@a", "O'Neil"])
    frame = pd.concat(loads(hours(5), seed, site=name) for seed, name in enumerate(names))
    write_csv([frame], written := io.BytesIO())
    assert list(pd.read_csv(io.BytesIO(written.getvalue())).site.unique()) == ["''=x", "'=1+1", "'@a", "O'Neil"]
    assert list(read(file(written.getvalue()))[0].keys.site) == list(names)


@pytest.mark.parametrize(("cell", "cause"), [("Z100", "row 100 and column 26"), ("XFD1048576", "Cell limit")])
def test_a_stray_cell_far_out_is_refused(tmp_path, monkeypatch, cell, cause):
    monkeypatch.setattr(limits, "SHEET_CELLS", 1000)
    with pd.ExcelWriter(path := tmp_path / "stray.xlsx", engine="openpyxl") as book:
        loads(hours(20)).to_excel(book, sheet_name="loads", index=False)
        book.sheets["loads"][cell] = "x"
    with pytest.raises(DataError, match=cause):
        read(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("time,load\n", "no rows"),
        ("date,load\n2024-01-01,1,5\n2024-01-02,2,5\n2024-01-03,2,75\n", "in quotes"),
        ('date,load,note\n2024-01-01,1,"a\n2024-01-02,2,b\n2024-01-03,3,c\n', "row 2: a quote opens"),
        ("date,load\n2024-01-01,low\n2024-01-02,high\n", "row 2: 'low' in load is no number"),
        ('{"date": "2024-01-01", "load": 1}\n{"date"\n', "row 2 is not a JSON object"),
        (gzip.compress(CSV.encode())[:200], "cut short"),
        (FRAME.to_parquet()[:200], "Parquet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "is not CSV"),
        ("date,load,note\n2024-01-01,1," + "x" * 1_100_000 + "\n", "row 2: a cell is past the limit"),
        (CSV.encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        ("<!DOCTYPE html>\n<title>Sign in, please</title>\n", "a web page"),
        ('{\n "data": [\n  {"date": "2024-01-01",', "not valid JSON"),
        ("item,Jan,Feb,Mar\nrent,1,2,3\n", "Jan to Mar name no year"),
        ("item,2021,2022,2022,2023\nrent,1,2,3,4\n", "two columns for 2022"),
        ("," * 30_000 + "load\n", "30,001 columns"),
    ],
    ids=lambda given: given if len(given) < 40 else "",
)
def test_unusable_file_is_named_with_its_cause(content, cause, file):
    with pytest.raises(DataError, match=f"data.csv.*{cause}"):
        read(file(content))


@pytest.mark.parametrize("pack", [lambda text: gzip.compress(text.encode()), zipped], ids=["gzip", "zip"])
def test_bomb_is_refused(pack, file, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 2**20)
    with pytest.raises(DataError, match="unpacks to more than the limit"):
        read(file(pack("0" * 2**22)))
