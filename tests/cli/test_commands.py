"""`train`, `predict` and `update` as they are typed."""

import json
import time
from pathlib import Path

import pandas as pd
import pytest

import chronocli
from chronocli.cli.main import COMMANDS
from chronocli.forecasting.model import Model
from tests.sites import NEXT_DAY, PAST, miss, readings, two_sites, write

TRAIN = "train a.csv --target load --steps 0"


@pytest.fixture
def beside_data(chrono):
    write("a.csv", readings())
    return chrono


def test_quiet_training_prints_nothing_and_gives_the_same_model(beside_data):
    loud = beside_data("train a.csv --target load --steps 10 --model loud.chrono")
    assert list(loud.rows().stretch) == ["train", "validation", "test"] and "Saved loud.chrono" in loud.stderr
    quiet = beside_data("train a.csv --target load --steps 10 --quiet")
    assert (quiet.status, quiet.stdout, quiet.stderr) == (0, "", "")
    assert {path.name for path in Path().iterdir()} == {"a.csv", "loud.chrono", "model.chrono"}
    assert beside_data("predict").stdout == beside_data("predict --model loud.chrono").stdout


def test_the_report_as_json_has_the_stored_figures(beside_data):
    report = json.loads(beside_data(f"{TRAIN} --quiet --format json").stdout)
    assert report == chronocli.load().report and 0 < report["test"]["deviation"] < 3


def test_flags_win_over_the_config_even_at_their_default(beside_data):
    Path("a.toml").write_text('target = "load"\nsteps = 0\nseed = 7\nhorizon = "6h"\nbatch-size = 32')
    assert beside_data("train a.csv --config a.toml --seed 0").status == 0
    settings = chronocli.load().forecaster.settings
    assert (settings.seed, settings.batch_size, settings.horizon) == (0, 32, "6h")


def test_the_environment_names_the_model(chrono, two_site_model, monkeypatch):
    monkeypatch.setenv("CHRONO_MODEL", str(two_site_model))
    assert miss(chrono("predict").rows()) < 0.15


def test_update_reads_standard_input_and_moves_the_forecast(trained):
    run = trained("update -", stdin=two_sites(NEXT_DAY).to_csv(index=False).encode())
    assert (run.status, run.stdout) == (0, "") and "1,056 rows of 2 series" in run.stderr
    assert trained("predict").rows().time[0] == "2023-09-26T00:00:00"


@pytest.mark.parametrize("content", ["", "time,site,load\n"])
def test_an_update_with_no_rows_is_no_error(trained, content):
    Path("new.csv").write_text(content)
    before = Path("model.chrono").stat().st_mtime_ns
    run = trained("update new.csv --quiet --strict")
    assert (run.status, run.stderr, Path("model.chrono").stat().st_mtime_ns) == (0, "", before)


def test_refit_prints_the_new_report(trained):
    write("new.csv", two_sites(NEXT_DAY))
    report = json.loads(trained("update new.csv --refit --format json").stdout)
    assert report == chronocli.load().report and miss(trained("predict").rows()) < 0.15


def test_predict_touches_nothing_in_its_folder(trained):
    before = Path().stat().st_mtime_ns  # root may write in a read-only folder, but that would move this time
    Path().chmod(0o555)
    run = trained("predict")
    Path().chmod(0o755)
    assert len(run.rows()) == 48 and Path().stat().st_mtime_ns == before


def test_quiet_keeps_warnings_and_strict_fails_before_writing(trained):
    run = trained("predict --horizon 2w --quiet")
    assert run.status == 0 and run.stderr.startswith("warning: ")
    run = trained("predict --horizon 2w --strict --output a.csv")
    assert run.status == 3 and "far past" in run.stderr and not Path("a.csv").exists()


def test_fail_if_older_counts_from_the_next_usual_reading(trained, monkeypatch):
    now = time.mktime((PAST[-1] + pd.Timedelta(hours=2, minutes=30)).timetuple())
    monkeypatch.setattr(time, "time_ns", lambda: int(now) * 10**9)
    assert trained("predict --fail-if-older 2h").status == 0
    run = trained("predict --fail-if-older 1h")
    assert (run.status, run.stdout) == (4, "") and "mill, pier" in run.stderr and "2023-09-25T00:00" in run.stderr


def test_fail_if_chance_writes_the_answer_and_then_fails(trained):
    run = trained("predict --above 100 --when --fail-if-chance 0.2")
    assert run.status == 4 and "pier" in run.stderr and len(run.stdout.splitlines()) == 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("predcit", "'predict'"),
        ("predict --horizn 1d", "--horizon"),
        ("predict --output a.txt", ".parquet"),
        ("predict --format xml", "jsonl"),
        ("predict - --at -", "standard input"),
        ("train", "DATA"),
        ("train a.csv --hidden many", "--hidden"),
        ("train a.csv --config none.toml", "none.toml"),
    ],
)
def test_a_wrong_call_is_status_2_in_a_line_or_two(trained, line, words):
    run = trained(line)
    assert (run.status, run.stdout) == (2, "") and words in run.stderr and len(run.stderr.splitlines()) <= 2


def test_a_bug_is_status_1_with_no_traceback(trained, monkeypatch, capsys):
    monkeypatch.setattr(Model, "forecast", lambda *_: 1 / 0)
    monkeypatch.delenv("CHRONO_DEBUG", raising=False)
    assert chronocli.cli.main.run(["predict"]) == 1
    assert capsys.readouterr().err.startswith("bug in chrono: ZeroDivisionError")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(chrono, name):
    run = chrono(f"{name} --help")
    assert run.status == 0 and f"Example: chrono {name}" in run.stdout


def test_version(chrono):
    assert chrono("--version").stdout.startswith("chrono 0.")


@pytest.mark.parametrize(("typed", "offered"), [("chrono upd", "update"), ("chrono predict --quan", "--quantiles")])
def test_the_shell_completes_commands_and_flags(chrono, monkeypatch, typed, offered):
    for name, value in {
        "_CHRONO_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": typed.count(" "),
    }.items():
        monkeypatch.setenv(name, str(value))
    assert chrono().stdout.split() == [offered]
