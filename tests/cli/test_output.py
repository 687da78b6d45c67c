"""What pipes, files and terminals get."""

import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from rich.console import Console

import chronocli
from chronocli.cli.output import Output
from chronocli.display.plot import Plot, Trace
from chronocli.display.tables import text_table
from tests.sites import PAST, readings, write

HOSTILE = ["=cmd()", "'=quoted", "@a,b", '"x"', "-5", "+ plus", "[bold]x[/nope]", ":smile:", "Zürich\x1b[2J"]
READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet, "json": pd.read_json}


def write_sites(name, sites):
    write(name, pd.concat([readings(PAST[-150:], 50 + number, site=site) for number, site in enumerate(sites)]))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json", "jsonl"])
def test_every_file_has_the_rows_of_the_pipe(trained, suffix):
    run = trained(f"predict --output a.{suffix}")
    assert (run.status, run.stdout, run.stderr) == (0, "", "")
    saved = pd.read_json("a.jsonl", lines=True) if suffix == "jsonl" else READERS[suffix](f"a.{suffix}")
    piped = trained("predict").rows()
    assert list(pd.to_datetime(saved.time)) == list(pd.to_datetime(piped.time))
    pd.testing.assert_frame_equal(saved.drop(columns="time"), piped.drop(columns="time"))


@pytest.mark.parametrize("format", ["csv", "json", "jsonl", "parquet"])
def test_a_stream_of_parts_reads_as_one_table(tmp_path, format):
    whole = pd.DataFrame({"site": ["a", "b,c", "d"], "load": [1.5, np.nan, 2.5]})
    Output(tmp_path / "a", format).stream([whole[:1], whole[1:1], whole[1:]])
    saved = pd.read_json(tmp_path / "a", lines=True) if format == "jsonl" else READERS[format](tmp_path / "a")
    pd.testing.assert_frame_equal(saved, whole)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (pd.date_range("2024-01-01", periods=40).strftime("%Y-%m-%d"), "2024-02-10"),
        (pd.date_range("2024-01-01", periods=48, freq="h", tz="-03:30"), "2024-01-03T00:00:00-03:30"),
        (pd.date_range("2024-01-01", periods=40, freq="100ms"), "2024-01-01T00:00:04.000"),
        (np.arange(40), "40"),
    ],
)
def test_times_are_written_as_finely_as_they_came_and_read_back(chrono, times, first):
    write("a.csv", pd.DataFrame({"at": times, "load": np.sin(np.arange(len(times)))}))
    assert chrono("train a.csv --target load --time at --steps 0").status == 0
    written = chrono("predict").stdout
    assert written.splitlines()[1].split(",")[0] == first
    Path("b.csv").write_text(written)
    assert chrono("predict --at b.csv").stdout == written
    assert "forecast" in chrono("predict", terminal=True).stdout


def test_text_that_a_spreadsheet_would_run_is_guarded_and_read_back(trained):
    frame = pd.concat([readings(site=site) for site in HOSTILE if not site.startswith("'")])
    frame.to_parquet("a.parquet")
    written = trained("predict a.parquet --horizon 1").stdout
    sites = set(pd.read_csv(io.StringIO(written)).site)
    assert {"'=cmd()", "'@a,b", "'+ plus", "-5", '"x"'} <= sites
    Path("b.csv").write_text(written)
    assert trained("predict a.parquet --at b.csv").stdout == written
    assert "=cmd()" in {row["site"] for row in json.loads(trained("predict a.parquet --format json").stdout)}


def test_a_column_name_is_guarded_too(tmp_path):
    Output(tmp_path / "a.csv", "csv").write(pd.DataFrame({"=a": [1]}))
    assert (tmp_path / "a.csv").read_text() == "'=a\n1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_a_terminal_gets_a_plot_a_table_and_the_test_row_in_80_columns(trained, encoding):
    shown = trained("predict --horizon 6", terminal=True, encoding=encoding).stdout
    assert max(map(len, shown.splitlines())) <= 80 and "?" not in shown and "\x1b" not in shown
    assert "80% interval" in shown and shown.count("2023-09-25 05:00 ") == 2
    test_row = next(line for line in shown.splitlines() if line.startswith("test"))
    assert f"{chronocli.load().report['test']['deviation']:.3g}" in test_row


def test_many_series_are_summarised_and_their_names_stay_text(trained):
    write_sites("a.csv", HOSTILE + [f"z{number}" for number in range(30)])
    run = trained("predict a.csv", terminal=True)
    assert len(run.stdout.splitlines()) < 55 and "12 of 39 series" in run.stdout
    assert "[bold]x[/nope]" in run.stdout and ":smile:" in run.stdout and "\x1b" not in run.stdout + run.stderr
    assert len(trained("predict a.csv --format table").stdout.splitlines()) > 39 * 24


@pytest.mark.parametrize("flags", ["--total 1d", "--total 6h --sum-by all", "--above 60", "--above 60 --when"])
def test_every_kind_of_answer_has_a_view(trained, flags):
    shown = trained(f"predict {flags}", terminal=True).stdout
    assert ("chance" in shown) == ("--above" in flags) and max(map(len, shown.splitlines())) <= 80


def test_the_report_says_when_rows_are_few_and_known_columns_were_true(chrono):
    write("a.csv", readings(PAST[:16], rain=np.random.default_rng(0).random(16)))
    shown = " ".join(chrono("train a.csv --target load --known rain --steps 0", terminal=True).stdout.split())
    assert all(words in shown for words in ("validation", "95% CI", "Too few rows", "true values"))


@pytest.mark.parametrize("values", [[1.0], [7.0] * 5, [1e-9, np.nan, 3e-9], [5e9, 5e9 + 1], [np.nan]])
def test_a_plot_copes_with_any_values(values):
    console = Console(file=io.StringIO(), width=80, force_terminal=True, color_system="standard", no_color=False)
    console.print(Plot("a", [Trace("readings", "load", np.arange(len(values)), np.array(values))]))
    assert ("load" in console.file.getvalue()) == np.isfinite(values).any()


@pytest.mark.parametrize(
    "line",
    [
        "predict --at in/a.csv -o link.csv",
        "predict in -o in/a.csv",
        "predict --known-from link.csv -o in/../in/a.csv",
        "predict --model in/a.csv -o link.csv",
        "score in/a.csv b.csv -o hard.csv",
        "score b.csv c.csv in/a.csv -o in/a.csv",
        "impute in/a.csv --target load -o in/a.csv",
        "tune b.csv --target load --config in/a.csv -o in/a.csv",
        "classify train b.csv --label x --test in/a.csv -o in/a.csv",
        "train b.csv --target load --model new.json -o new.json",
        "backtest b.csv --target load --format csv -o model.chrono",
    ],
)
def test_an_output_that_is_an_input_by_any_name_is_refused(chrono, line):
    Path("in").mkdir()
    Path("in/a.csv").write_text("kept")
    Path("link.csv").symlink_to("in/a.csv")
    Path("hard.csv").hardlink_to("in/a.csv")
    run = chrono(line)
    assert run.status == 2 and run.stderr.startswith("error: --output") and Path("in/a.csv").read_text() == "kept"


def test_a_descriptor_gets_csv_after_what_it_holds(trained):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        assert trained(f"predict -o /dev/fd/{log.fileno()}").status == 0
    assert Path("log").read_text() == "earlier\n" + trained("predict").stdout


@pytest.mark.parametrize("format", ["csv", "json", "jsonl", "table"])
def test_escape_codes_reach_a_pipe_but_never_a_terminal(trained, format):
    write_sites("a.csv", ["red\x1b[31m", "csi\x9b2J\x07"])
    run = trained(f"predict a.csv --horizon 2 --format {format}", terminal=True)
    assert "csi?2J" in run.stdout and not {"\x1b", "\x9b", "\x07"} & set(run.stdout + run.stderr)
    assert ("\x9b" in trained(f"predict a.csv --horizon 2 --format {format}").stdout) == (format != "table")


def test_a_workbook_has_dates_and_numbers_and_keeps_text_as_text(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "http://a.example"]
    rows = pd.DataFrame(
        {"=id": texts, "day": PAST[:4], "zoned": PAST[:4].tz_localize("-03:00"), "x": [1.5, None, 2, 3]}
    )
    Output.chosen(tmp_path / "a.xlsx", None).stream([rows[:1], rows[1:]])
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=id", *texts]]
    assert [cell.value for cell in sheet[3]][1:] == [PAST[1], "2023-09-04T01:00:00-03:00", None]
    assert sheet["D2"].value == 1.5
    with pytest.raises(chronocli.DataError, match="1,048,575 rows"):
        Output.chosen(tmp_path / "b.xlsx", None).write(pd.DataFrame({"x": np.zeros(2**20)}))
    assert not (tmp_path / "b.xlsx").exists()


@pytest.mark.parametrize("width", [40, 80])
def test_no_figure_is_broken_however_many_columns_there_are(width):
    figures = [f"{number * 1234567891:,}" for number in range(1, 12)]
    console = Console(file=io.StringIO(), width=width)
    console.print(text_table(["name", *"abcdefghijk"], [["a long name " * 6, *figures]]))
    shown = console.file.getvalue()
    assert set(figures) <= set(shown.split()) and max(map(len, shown.splitlines())) <= width


def test_help_groups_the_commands_and_ends_with_the_network(chrono):
    shown, train = chrono("--help").stdout, chrono("train --help").stdout
    assert shown.index("Everyday") < shown.index(" update ") < shown.index("Research") < shown.index(" pretrain ")
    assert max(train.index("--horizon"), train.index("--output")) < train.index("The network") < train.index("--hidden")
