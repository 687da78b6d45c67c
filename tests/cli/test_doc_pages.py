"""The commands of the tutorial and of the pages about questions and evaluation run, with little training."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
QUICK = {
    "train": "--steps 0",
    "backtest": "--steps 0 --jobs 1",
    "compare": "--steps 2 --jobs 1",
    "tune": "--steps 0 --trials 1 --jobs 1",
}


@pytest.fixture
def run_page(chrono):
    Path("sample_data").symlink_to(ROOT / "sample_data")

    def run(page):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
        lines = [line.removeprefix("chrono ") for block in blocks for line in block.splitlines()]
        return [chrono(f"{line} {QUICK.get(line.split()[0], '')}") for line in lines]

    return run


def test_the_three_jobs(run_page):
    full, order, disk = run_page("questions.md")[1::2]
    assert full.rows().set_index("car_park")["chance"].idxmax() == "Station"
    assert (order.rows()["q95"] > order.rows()["forecast"]).tolist() == [True] * 4
    assert disk.status == 4
    assert disk.stdout.startswith("chance,early,median,late\n")


def test_the_evaluation_page(run_page):
    assert {run.status for run in run_page("evaluation.md")} == {0}


def test_the_tutorial(run_page):
    runs = run_page("tutorial.md")
    assert [run.stderr for run in runs if run.status] == []
    assert len(runs) == 14 and Path("report.html").exists()
