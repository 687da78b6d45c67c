"""How often `anomalies` raises an alarm on real series, and how many planted incidents it finds in them.

    python -m benchmarks.alarm_rates DATA_FOLDER [forecast|trep] [SERIES_OF_A_SOURCE] [MOST_READINGS] [EVERY_NTH_SOURCE]

It samples the corpus's sources that are read hourly or more often, and judges each series alone. They have no labels,
so every alarm counts as false. One incident of each kind is planted in the second half of each series, each in a copy
of its own. Sizes are in standard deviations of the whole series.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from chronocli.analysis.anomalies.detect import Watch, readings_to_watch, watch
from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.series.spans import MONTH, parse_span
from chronocli.settings import ReadSettings

RATES = ("1d", "1w", "1mo")
PLANTED = {
    "spike of 3": (3, 1),
    "spike of 6": (6, 1),
    "shift of 1.5": (1.5, 48),
    "shift of 3": (3, 48),
    "stuck": (0, 48),
}
LONGEST_STEP = 3 * 86_400e6  # a longer gap is no time under watch
FEWEST_EXPECTED = 3  # alarms, for a series to show a rate
LEAST_APART = 100  # readings between alarms that can be asked for


def sample(folder: Path, count: int, most: int, every: int) -> Iterator[pd.DataFrame]:
    manifest = pd.read_csv(folder / "corpus" / "manifest.csv")
    for source in manifest["source"][manifest["step_seconds"] <= 3600][::every]:
        rows = pd.read_parquet(folder / "corpus" / f"{source}.parquet", columns=["id", "time", "y"]).dropna()
        for name in np.random.default_rng(0).permutation(rows["id"].unique())[:count]:
            series = rows.loc[rows["id"] == name, ["time", "y"]].drop_duplicates("time").sort_values("time")
            yield series[:most].astype({"y": float}).reset_index(drop=True)


def watched(rows: pd.DataFrame, method: str) -> Watch:
    read = ReadSettings(target=("y",), time=("time",), missing=("",))
    return watch(*readings_to_watch(rows, read, None), None, AnomalySettings.from_values({"method": method}))


def alarm_counts(rows: pd.DataFrame, method: str) -> dict[str, float]:
    """Alarms a month by default; and for each rate asked, the spikes and shifts over the number asked for."""
    whole = watched(rows, method)
    length = np.diff(whole.scores.readings.time).clip(max=LONGEST_STEP).sum()
    kind = pd.Series(whole.findings(AnomalySettings()).kind)
    moves = ["spike", "shift"]
    counts = {
        "alarms a month": kind.count() * MONTH / length,
        "spikes and shifts": kind.isin(moves).sum() * MONTH / length,
    }
    for rate in RATES:
        if FEWEST_EXPECTED <= (asked := length / parse_span(rate, "").length()) <= len(rows) / LEAST_APART:
            counts[f"given over asked, {rate}"] = (
                whole.findings(AnomalySettings(alarms_per=rate)).kind.isin(moves).sum() / asked
            )
    return counts


def found(rows: pd.DataFrame, method: str, size: float, length: int, rng: np.random.Generator) -> float:
    """Whether an alarm falls inside the incident. A series that stood still there anyway cannot stick."""
    value, first = rows["y"].to_numpy().copy(), int(rng.integers(len(rows) // 2, len(rows) - length))
    if not size and not np.ptp(value[first:][:length]):
        return np.nan
    value[first:][:length] = value[first:][:length] + rng.choice([-size, size]) * value.std() if size else value[first]
    findings = watched(rows.assign(y=value)[: first + length], method).findings(AnomalySettings())
    return float(findings.alarm[~np.isnan(findings.readings.value)][first:].any())


def main(folder: Path, method: str = "forecast", count: str = "3", most: str = "40000", every: str = "1") -> int:
    warnings.simplefilter("ignore")
    rng, rates, finds = np.random.default_rng(0), [], []
    for rows in sample(folder, int(count), int(most), int(every)):
        if len(rows) >= 2 * LEAST_APART:
            rates.append(alarm_counts(rows, method))
            finds.append({name: found(rows, method, *incident, rng) for name, incident in PLANTED.items()})
    summary = pd.DataFrame(rates).describe().T[["count", "25%", "50%", "75%"]]
    print(summary.round(2), "Share found:", pd.DataFrame(finds).mean().round(2).to_string(), sep="\n")
    return int(summary.round(2).loc["alarms a month", "50%"] > 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
