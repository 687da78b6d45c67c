"""The NAB standard score of `anomalies` at its default setting, on each file alone.

    python -m benchmarks.nab DATA_FOLDER [forecast|trep]

Settings were chosen on every other file in the order of their names, starting with the first. The rest are held out.
NAB scores the files' rows, and an alarm for a silence is none of them, so those are counted apart.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import chronocli

TO_BEAT, MOST_FALSE = 74.2, 154  # ARTime on these files
FALSE_ALARM = 0.11

Window = tuple[int, int]  # its first and last row


def credit(position: float) -> float:
    """From 1 far before a window's end to -1 far after it. `position` is in window lengths."""
    return -1.0 if position > 3 else 2 / (1 + np.exp(5 * position)) - 1


def raw_score(alarms: np.ndarray, windows: list[Window], rows: int) -> tuple[float, int, int]:
    """One file's sum, the windows that were hit, and the false alarms."""
    alarms = np.unique(alarms[alarms >= min(int(0.15 * rows), 750)]).tolist()
    earned: dict[int, float] = {}
    costs = []
    for alarm in alarms:
        begun = [window for window in windows if window[0] <= alarm]
        if not begun:
            costs.append(-FALSE_ALARM)
            continue
        first, last = begun[-1]
        if alarm <= last:
            earned.setdefault(first, credit(-(last - alarm + 1) / (last - first + 1)) / credit(-1))
        else:
            costs.append(FALSE_ALARM * credit((alarm - last) / (last - first)))
    return sum(earned.values()) - (len(windows) - len(earned)) + sum(costs), len(earned), len(costs)


def file_score(path: Path, spans: list[list[str]], method: str) -> list[float]:
    """The raw score, the windows hit, the false alarms, the silences and the windows."""
    time = pd.read_csv(path, parse_dates=["timestamp"])["timestamp"]
    windows = [tuple(np.flatnonzero(time.between(*span))[[0, -1]]) for span in spans]
    alarms = chronocli.anomalies(path, "value", only=True, method=method)
    silent = alarms["kind"] == "silent"
    rows = np.flatnonzero(time.isin(alarms["timestamp"][~silent]) & ~time.duplicated())
    return [*raw_score(rows, windows, len(time)), silent.sum(), len(windows)]


def main(folder: Path, method: str = "forecast") -> int:
    warnings.simplefilter("ignore")
    labels = json.loads((folder / "nab" / "windows.json").read_text())
    files = np.array([file_score(folder / "nab" / name, labels[name], method) for name in sorted(labels)])
    print(f"{'files':10}{'score':>7}{'windows':>9}{'found':>7}{'false':>7}{'silent':>8}")
    for name, part in {"tuning": files[::2], "held out": files[1::2], "all": files}.items():
        raw, found, false, silent, windows = part.sum(axis=0)
        score = 50 * (raw + windows) / windows
        print(f"{name:10}{score:7.1f}{windows:9.0f}{found:7.0f}{false:7.0f}{silent:8.0f}")
    return int(score <= TO_BEAT or false > MOST_FALSE)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:3]))
