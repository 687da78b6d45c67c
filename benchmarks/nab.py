"""The NAB standard score of `anomalies`, with one threshold for all files and no look-ahead.

    python -m benchmarks.nab DATA_FOLDER [forecast|trep]

Rows keep their order in the file, so a stamp that steps back counts as the one before it. NAB scores the files' rows,
and an alarm for a silence is none of them. The last column counts each at the next reading.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.detect import Watch, watch
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema

TO_BEAT = 67.2  # Numenta HTM on these files, at its best threshold
THRESHOLDS = np.arange(40, 62, 2) / 100
FALSE_ALARM = 0.11

Window = tuple[int, int]  # its first and last row


def worth(position: float) -> float:
    """From 1 far before a window's end to -1 far after it. `position` is in window lengths."""
    return -1.0 if position > 3 else 2 / (1 + np.exp(5 * position)) - 1


def raw_score(alarms: np.ndarray, windows: list[Window], rows: int) -> tuple[float, int, int]:
    """One file's sum, the windows that were hit, and the false alarms."""
    alarms = np.unique(alarms[alarms >= min(int(0.15 * rows), 750)]).tolist()
    earned, costs = {}, []
    for alarm in alarms:
        begun = [window for window in windows if window[0] <= alarm]
        if not begun:
            costs.append(-FALSE_ALARM)
            continue
        first, last = begun[-1]
        if alarm <= last:
            earned.setdefault(first, worth(-(last - alarm + 1) / (last - first + 1)) / worth(-1))
        else:
            costs.append(FALSE_ALARM * worth((alarm - last) / (last - first)))
    return sum(earned.values()) - (len(windows) - len(earned)) + sum(costs), len(earned), len(costs)


def watch_file(path: Path, spans: list[list[str]], settings: AnomalySettings) -> tuple[Watch, list[Window]]:
    table = pd.read_csv(path, parse_dates=["timestamp"])
    inside = [np.flatnonzero(table["timestamp"].between(*span)) for span in spans]
    time = table["timestamp"].cummax().to_numpy("M8[us]").view(np.int64)
    keys, offsets = pd.DataFrame(index=range(1)), np.array([0, len(time)])
    readings = Readings(keys, offsets, time, time, table["value"].to_numpy(float), table[[]])
    return watch(readings, Schema(targets=("value",)), None, settings), [(rows[0], rows[-1]) for rows in inside]


def raw_scores(watched: Watch, windows: list[Window], threshold: float) -> list[tuple[float, int, int]]:
    """Of the alarms on readings, and of all alarms."""
    findings = watched.findings(threshold)
    is_reading = ~np.isnan(findings.readings.value)
    row = np.cumsum(is_reading) - is_reading
    return [raw_score(row[alarm], windows, is_reading.sum()) for alarm in (findings.alarm & is_reading, findings.alarm)]


def main(folder: Path, settings: AnomalySettings) -> int:
    labels = json.loads((folder / "nab" / "windows.json").read_text())
    files = [watch_file(folder / "nab" / name, spans, settings) for name, spans in labels.items()]
    count, scores = sum(map(len, labels.values())), []
    print(f"{'threshold':>9}{'score':>8}{f'hit of {count}':>12}{'false':>8}{'with silences':>15}")
    for threshold in THRESHOLDS:
        raw, hit, false = np.sum([raw_scores(*each, threshold) for each in files], axis=0).T
        score, with_silences = 100 * (raw + count) / (2 * count)
        default = "  the default" if threshold == settings.threshold else ""
        print(f"{threshold:9.2f}{score:8.1f}{hit[0]:12.0f}{false[0]:8.0f}{with_silences:15.1f}{default}", flush=True)
        scores.append(score)
    return int(max(scores) <= TO_BEAT)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), AnomalySettings(*sys.argv[2:3])))
