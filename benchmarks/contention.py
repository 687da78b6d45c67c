"""Whether trainings that run at once, as under cron or `xargs -P`, slow each other more than they must.

    python -m benchmarks.contention DATA TARGET [ROUNDS]

Run it on an idle machine. "Spinning" restores the thread pools' own busy waiting.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

MOST_TOGETHER, MOST_ALONE = 1.3, 1.05  # over the time with --threads 1, and over that with spinning threads
SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "300000"}  # the count is libgomp's default
TRIALS = {
    "one": (1, [], {}),
    "one, spinning": (1, [], SPINNING),
    "four": (4, [], {}),
    "four, --threads 1": (4, ["--threads", "1"], {}),
}


def seconds(line: list[str], runs: int, variables: dict[str, str]) -> float:
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "GOMP_", "OPENBLAS_"))}
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        lines = [[*line, "--model", f"{folder}/{run}.chrono"] for run in range(runs)]
        running = [subprocess.Popen(each, env=usual | variables) for each in lines]
        if any([process.wait() for process in running]):  # noqa: C419 - waits for all
            sys.exit("A training failed.")
        return time.perf_counter() - start


def main(data: str, target: str, rounds: str = "3") -> int:
    line = [os.environ.get("CHRONO", "chrono"), "train", str(Path(data)), "--target", target, "--quiet"]
    times: dict[str, list[float]] = {name: [] for name in TRIALS}
    for _ in range(int(rounds)):
        for name, (runs, flags, variables) in TRIALS.items():
            times[name].append(seconds(line + flags, runs, variables))
    usual = {name: median(each) for name, each in times.items()}
    for name, value in usual.items():
        print(f"{name:20}{value:6.1f} s")
    together, alone = usual["four"] / usual["four, --threads 1"], usual["one"] / usual["one, spinning"]
    print(f"Four at once take {together:.2f} of the time with --threads 1. One takes {alone:.2f} of it when spinning.")
    return int(together > MOST_TOGETHER or alone > MOST_ALONE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
