"""The commands and the Python that the docs show are run here, with little training."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import chronocli
from tests.cli.reference import PAGE, render
from tests.sites import readings, two_sites, write

DOCS = PAGE.parent
QUICK = {
    "train": "--steps 0",
    "backtest": "--steps 0 --jobs 1",
    "compare": "--steps 2 --jobs 1",
    "tune": "--steps 0 --trials 1 --jobs 1",
    "encode .* --target": "--steps 5",
    "pretrain|classify train": "--steps 3",
}

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    return re.findall(r"^chrono ([^#\n]+)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.MULTILINE)


@pytest.fixture
def run_lines(chrono):
    Path("sample_data").symlink_to(DOCS.parent / "sample_data")

    def quick(line):
        return " ".join([line, *(flags for start, flags in QUICK.items() if re.match(start, line))])

    return lambda lines: [chrono(quick(line)) for line in lines]


@pytest.fixture
def users_files(trained):
    """Beside a model, the files that the pages imagine a user to have."""
    hourly = readings()[:200]
    write("data.csv", two_sites())
    write("sites.csv", two_sites())
    write("parking.csv", hourly.rename(columns={"load": "occupancy"}))
    write("energy.csv", hourly.assign(load=hourly.load.mask(hourly.index % 20 == 5)))
    write("orders.csv", readings().rename(columns={"load": "amount"}))
    write("visits.csv", pd.DataFrame({"time": pd.date_range("2023-09-04", periods=500, freq="17min")}))
    Path("times.csv").write_text("time\n2023-09-05 08:20\n")
    Path("wanted.csv").write_text("site,time\npier,2023-09-25 08:20\n")


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "run: python -m tests.cli.reference"


@pytest.mark.parametrize(
    "page",
    [
        "anomalies.md",
        "encode.md",
        "evaluation.md",
        "explain.md",
        "files.md",
        "imputation.md",
        "report.md",
        "representations.md",
    ],
)
def test_the_commands_of_a_page_succeed(run_lines, users_files, page):
    runs = run_lines(commands(page))
    assert runs and [run.stderr for run in runs if run.status] == []


def test_the_forecast_page_s_commands_give_no_warning(run_lines, users_files):
    assert {(run.status, run.stderr) for run in run_lines(commands("forecasts.md"))} == {(0, "")}


def test_the_tutorial(run_lines):
    runs = run_lines(commands("tutorial.md"))
    assert [run.stderr for run in runs if run.status] == []
    assert len(runs) == 14 and Path("report.html").exists()


def test_the_readme(run_lines):
    assert [run.status for run in run_lines(commands("../README.md"))] == [0, 0]


def test_the_lines_beside_the_sample_files(run_lines):
    runs = run_lines(re.findall("`chrono (.*?)`", Path("sample_data/README.md").read_text(encoding="utf-8")))
    assert runs and [run.stderr for run in runs if run.status] == []


def test_the_questions_page(run_lines):
    full, levels = (run.rows().set_index("car_park") for run in run_lines(commands("questions.md"))[1:])
    assert full["chance"].idxmax() == "Station"
    assert levels["mean"]["all"] == pytest.approx(levels["mean"].drop("all").sum(), rel=0.001)


def test_the_recipes(run_lines):
    runs = run_lines(commands("recipes.md"))
    assert [run.status for run in runs] == [0] * 10 + [4] and "warning" not in "".join(run.stderr for run in runs)
    order, offers, by_lead, load = (runs[number].rows() for number in (1, 2, 4, 6))
    assert (order["q95"] > order["forecast"]).tolist() == [True] * 4
    assert list(offers["plan"]) == ["no offer", "coffee offer"] and 1.5 < offers["mean"][1] / offers["mean"][0] < 2.3
    assert "coffee offer" in Path("offers.html").read_text(encoding="utf-8")
    assert by_lead["mae"].max() < 8 and len(load) == 48
    budget = (
        pd.read_excel("budget.xlsx", engine="openpyxl").set_index(["region", "product", "month"])["mean"].sort_index()
    )
    assert list(budget["all", "all"].index.month) == [1, 4, 7, 10]
    assert budget["all", "all"].sum() == pytest.approx(budget.drop("all", level="product").sum(), rel=1e-4)
    assert runs[-1].stdout.startswith("chance,early,median,late\n")


def test_the_cron_script_forecasts_and_notices_a_dead_feed(chrono):
    Path("hourly.sh").write_text(next(block for block in blocks("cron.md", "sh") if block.startswith("#!")))
    hours = pd.date_range(end=pd.Timestamp.now("UTC").floor("h"), periods=24 * 14, freq="h")
    write("history.csv", two_sites(hours[:-12]))
    assert chrono("train history.csv --target load --steps 0").status == 0

    def run_on(times):
        write("latest.csv", two_sites(times))
        environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(["sh", "hourly.sh", "."], env=environment, capture_output=True, text=True, timeout=300)

    dead = run_on(hours[:0])
    assert dead.returncode == 4 and "Overdue" in dead.stderr and not Path("next.csv").exists()
    done = run_on(hours[-12:])
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert pd.Timestamp(pd.read_csv("next.csv").time[0]) == hours[-1] + pd.Timedelta(hours=1)
    assert [path.read_text() for path in Path("forecasts").iterdir()] == [Path("next.csv").read_text()]


def test_the_python_page_runs(chrono):
    names = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert len(names["forecast"]) == 24 and Path("model.chrono").exists()


def test_the_python_of_the_representations_page_runs(chrono, monkeypatch):
    for name in ("pretrain", "train_classifier"):
        monkeypatch.setattr(chronocli, name, partial(getattr(chronocli, name), steps=3, time="step"))
    frame = pd.read_csv(DOCS.parent / "sample_data" / "motion.csv").rename(columns={"recording": "device"})
    names = {"frame": frame, "new_frame": frame.drop(columns="activity")}
    exec(*blocks("representations.md", "python"), names)
    assert len(names["vectors"]) == len(names["labels"]) == frame.device.nunique()
