"""Saves every case with the chrono that Python finds, when a format is released: `python make.py format-5`.

Each NAME.chrono gets NAME.csv, its answer, and each forecaster NAME.features.csv, what `encode` wrote.
"""

import os
import shutil
import sys
from tempfile import TemporaryDirectory
from unittest import mock

from cases import FORECASTERS, HERE, REPRESENTERS, write_inputs

from chronocli.cli.main import run
from chronocli.forecasting import history


def chrono(line: str, model: str) -> None:
    assert run([*line.split(), "--quiet", "--model", f"{model}.chrono"]) == 0, line


def make(name: str, path: str) -> None:
    if name in REPRESENTERS:
        shutil.copy(HERE / "data" / "motion.csv", ".")
        made, asked = REPRESENTERS[name]
        chrono(made, path)
        chrono(f"{asked} --output {path}.csv", path)
        return
    case = FORECASTERS[name]
    write_inputs(case)
    with mock.patch.object(history, "MOST_STORED_CELLS", 0 if name == "unstored" else history.MOST_STORED_CELLS):
        chrono(f"train past.csv {case.flags}", path)
    chrono(f"predict {case.asked} --output {path}.csv", path)
    chrono(f"encode times.csv --output {path}.features.csv", path)


if __name__ == "__main__":
    (HERE / sys.argv[1]).mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for each in sys.argv[2:] or [*FORECASTERS, *REPRESENTERS]:
            make(each, str(HERE / sys.argv[1] / each))
