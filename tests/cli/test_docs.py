"""What the docs show is run here."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.reference import PAGE, render
from tests.sites import two_sites, write


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PAGE.parent / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "run: python -m tests.cli.reference"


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


def test_the_forecast_page_s_commands_run(trained):
    write("sites.csv", two_sites())
    Path("wanted.csv").write_text("site,time\npier,2023-09-25 08:20\n")
    lines = [line.partition("#")[0] for block in blocks("forecasts.md", "sh") for line in block.splitlines()]
    runs = [trained(line.removeprefix("chrono ")) for line in lines]
    assert {(run.status, run.stderr) for run in runs} == {(0, "")}


@pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")
def test_the_python_page_runs(chrono):
    names = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert len(names["forecast"]) == 24 and Path("model.chrono").exists()
