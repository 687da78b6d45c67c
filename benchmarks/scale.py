"""Time and peak memory of every command, through the shell and through Python, as synthetic files grow.

    python -m benchmarks.scale growth FOLDER [COMMAND ...]   # 0.1, 1 and 10 million rows, as one series and as many
    python -m benchmarks.scale folder FOLDER                 # 100 million rows of Parquet

FOLDER takes the files, which need up to 1.5 GB. `ROWS=100000,1000000` in the environment picks other sizes, and
`WAYS=shell` or `WAYS=python` one way. Give `train` before the commands that need a model, `predict` before `score`,
and `pretrain` before `embed`. Python is timed from a DataFrame in memory, which its peak includes.
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from multiprocessing import get_context
from pathlib import Path

SERIES_ROWS = 1000
MODEL, FLAGS = "chronocli.load()", "horizon=24, jobs=1"
COMMANDS = {  # the line, and the call that does the same
    "inspect": ("inspect data.csv", None),
    "train": (
        "train data.csv --target load --horizon 24",
        "chronocli.train(rows, 'load', horizon=24).save('model.chrono')",
    ),
    "predict": ("predict data.csv --output forecast.parquet", f"{MODEL}.predict(rows).to_parquet('forecast.parquet')"),
    "totals": ("predict --sum-by all --total horizon", f"{MODEL}.predict(sum_by='all', total='horizon')"),
    "update": ("update next.csv --model copy.chrono", f"{MODEL}.update('next.csv')"),
    "score": (
        "score forecast.parquet next.csv --target load",
        "chronocli.score('forecast.parquet', 'next.csv', target='load')",
    ),
    "encode": ("encode data.csv --output out.parquet", f"chronocli.encode(rows, {MODEL})"),
    "explain": ("explain data.csv", f"chronocli.explain({MODEL}, rows)"),
    "report": ("report data.csv --output out.html", f"chronocli.report({MODEL}, rows)"),
    "backtest": (
        "backtest data.csv --target load --horizon 24 --folds 2 --steps 0 --jobs 1",
        f"chronocli.backtest(rows, 'load', folds=2, steps=0, {FLAGS})",
    ),
    "compare": (
        "compare data.csv --target load --horizon 24 --arch mlp --encoding chronovec,none"
        " --seeds 1 --steps 20 --jobs 1",
        f"chronocli.compare(rows, 'load', 'mlp', ['chronovec', 'none'], seeds=1, steps=20, {FLAGS})",
    ),
    "tune": (
        "tune data.csv --target load --horizon 24 --trials 2 --steps 20 --jobs 1",
        f"chronocli.tune(rows, 'load', trials=2, steps=20, {FLAGS})",
    ),
    "anomalies": (
        "anomalies data.csv --only --output out.parquet",
        f"chronocli.anomalies(rows, model={MODEL}, only=True)",
    ),
    "impute": ("impute data.csv --target load --output out.parquet", "chronocli.impute(rows, 'load')"),
    "pretrain": (
        "pretrain data.csv --target load --steps 30",
        "chronocli.pretrain(rows, target='load', steps=30).save('encoder.chrono')",
    ),
    "embed": (
        "embed data.csv --pool series --output out.parquet",
        "chronocli.Embedder.load('encoder.chrono').embed(rows, 'series')",
    ),
    "classify": (
        "classify train data.csv --target load --id site --label kind --steps 30",
        "chronocli.train_classifier(rows, 'kind', target='load', id='site', steps=30)",
    ),
}
SCRIPT = """import time, warnings, pandas, chronocli
warnings.simplefilter("ignore")
rows = pandas.read_csv("data.csv", engine="pyarrow")
start = time.perf_counter()
{}
print(time.perf_counter() - start)"""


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
    if path.suffix == ".csv":  # a label for `classify`
        table = table.append_column("kind", pa.array(["even", "odd"]).take(site % 2))
    (parquet.write_table if path.suffix == ".parquet" else csv.write_csv)(table, path)


def write_apart(*arguments: object) -> None:
    """In a process of its own, as a child's peak memory starts at its parent's."""
    with get_context("spawn").Pool(1) as pool:
        pool.apply(write_rows, arguments)


def measured(line: str, folder: Path, way: str = "shell") -> str:
    words = ["chrono", *shlex.split(line), "--quiet"] if way == "shell" else [sys.executable, "-c", SCRIPT.format(line)]
    start = time.perf_counter()
    with (folder / "printed.txt").open("w") as printed:
        _, status, usage = os.wait4(subprocess.Popen(words, cwd=folder, stdout=printed).pid, 0)
    seconds = time.perf_counter() - start if way == "shell" or status else float((folder / "printed.txt").read_text())
    figures = f"{seconds:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB"
    return f"{figures}, exit status {os.waitstatus_to_exitcode(status)}" if status else figures


def growth(folder: Path, *commands: str) -> None:
    ways = os.environ.get("WAYS", "shell,python").split(",")
    for shape in ("many series", "one series"):
        for rows in map(int, os.environ.get("ROWS", "100000,1000000,10000000").split(",")):
            count, minutes = (rows // SERIES_ROWS, 60) if shape == "many series" else (1, 1)
            here, length = folder / f"{count}x{rows}", rows // count
            if not here.exists():
                here.mkdir(parents=True)
                write_apart(here / "data.csv", range(count), range(length), minutes)
                write_apart(here / "next.csv", range(count), range(length, length + 24), minutes)
            for name in commands or COMMANDS:
                if name == "update":  # the other commands go on with the model as it was trained
                    shutil.copy(here / "model.chrono", here / "copy.chrono")
                for way, line in zip(("shell", "python"), COMMANDS[name], strict=True):
                    if line and way in ways and (name != "classify" or count > 1):
                        print(f"{shape} | {rows:,} | {name} | {way} | {measured(line, here, way)}", flush=True)


def large_folder(folder: Path) -> None:
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    for part in range(20):
        write_apart(folder / "parts" / f"{part}.parquet", range(1000 * part, 1000 * (part + 1)), range(5000), 60)
    for line in ("train parts --target load --horizon 24", "predict parts --jobs 1 --output forecast.parquet"):
        print(f"100,000,000 rows in 20,000 series | {line} | {measured(line, folder)}", flush=True)


if __name__ == "__main__":
    {"growth": growth, "folder": large_folder}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
