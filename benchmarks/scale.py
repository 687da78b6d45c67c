"""Time and peak memory of whole commands as synthetic files grow.

    python -m benchmarks.scale growth FOLDER [COMMAND ...]   # 0.1, 1 and 10 million rows, as one series and as many
    python -m benchmarks.scale folder FOLDER                 # 100 million rows of Parquet

FOLDER takes the files, which need up to 1.5 GB. `ROWS=100000,1000000` in the environment picks other sizes.
Give `train` before the commands that need a model.
"""

import os
import shlex
import subprocess
import sys
import time
from multiprocessing import get_context
from pathlib import Path

SERIES_ROWS = 1000
COMMANDS = {
    "inspect": "inspect data.csv",
    "train": "train data.csv --target load --horizon 24",
    "predict": "predict data.csv --output forecast.parquet",
    "update": "update next.csv",
    "score": "score forecast.parquet next.csv --target load",
    "encode": "encode data.csv --output out.parquet",
    "explain": "explain data.csv",
    "report": "report data.csv --output out.html",
    "backtest": "backtest data.csv --target load --horizon 24 --folds 2 --steps 0 --jobs 1",
    "compare": "compare data.csv --target load --horizon 24 --arch mlp"
    " --encoding chronovec --encoding none --seeds 1 --steps 20 --jobs 1",
    "tune": "tune data.csv --target load --horizon 24 --trials 2 --steps 20 --jobs 1",
    "anomalies": "anomalies data.csv --only --output out.parquet",
    "impute": "impute data.csv --target load --output out.parquet",
    "pretrain": "pretrain data.csv --target load --steps 30",
    "embed": "embed data.csv --pool series --output out.parquet",
}


def write_rows(path: Path, series: range, steps: range, minutes: int) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    rng = np.random.default_rng([series.start, steps.start])
    site, minute = np.repeat(series, len(steps)), np.tile(steps, len(series)) * minutes
    load = 50 + site % 97 + 20 * np.sin(2 * np.pi * minute / 1440 + site) + 3 * rng.normal(size=len(site))
    names = pa.array([f"site{number}" for number in series]).take(site - series.start)
    stamps = np.datetime64("2005-01-01T00:00:00") + 60 * minute
    table = pa.table(
        {"site": names, "time": stamps, "load": pa.array(load.round(2), mask=rng.random(len(load)) < 0.0005)}
    )
    (parquet.write_table if path.suffix == ".parquet" else csv.write_csv)(table, path)


def write_apart(*arguments: object) -> None:
    """In a process of its own, as a child's peak memory starts at its parent's."""
    with get_context("spawn").Pool(1) as pool:
        pool.apply(write_rows, arguments)


def measured(line: str, folder: Path) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(["chrono", *shlex.split(line), "--quiet"], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    figures = f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB"
    return f"{figures}, exit status {os.waitstatus_to_exitcode(status)}" if status else figures


def growth(folder: Path, *commands: str) -> None:
    for shape in ("many series", "one series"):
        for rows in map(int, os.environ.get("ROWS", "100000,1000000,10000000").split(",")):
            count, minutes = (rows // SERIES_ROWS, 60) if shape == "many series" else (1, 1)
            here, length = folder / f"{count}x{rows}", rows // count
            if not here.exists():
                here.mkdir(parents=True)
                write_apart(here / "data.csv", range(count), range(length), minutes)
                write_apart(here / "next.csv", range(count), range(length, length + 24), minutes)
            for name in commands or COMMANDS:
                print(f"{shape} | {rows:,} | {name} | {measured(COMMANDS[name], here)}", flush=True)


def large_folder(folder: Path) -> None:
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    for part in range(20):
        write_apart(folder / "parts" / f"{part}.parquet", range(1000 * part, 1000 * (part + 1)), range(5000), 60)
    for line in ("train parts --target load --horizon 24", "predict parts --jobs 1 --output forecast.parquet"):
        print(f"100,000,000 rows in 20,000 series | {line} | {measured(line, folder)}", flush=True)


if __name__ == "__main__":
    {"growth": growth, "folder": large_folder}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
