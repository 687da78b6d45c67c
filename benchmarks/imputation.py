"""How well `impute` fills hidden blocks of 3 hours to 3 days, beside two simple rules.

    python -m benchmarks.imputation DATA_FOLDER [TASK ...]
    python -m benchmarks.imputation DATA_FOLDER related

One block is hidden in every ten days, and its length is drawn evenly between the two. Only time and target are given.
`related` hides such blocks in each series of some sources of the corpus, and fills them with and without --independent.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import chronocli
from benchmarks.judges import tasks

NAMES = ["bike", "vic", "metro", "gym"]
RELATED = [
    "ireland_weather",
    "italy_water_demand",
    "melbourne_pedestrians_2016",
    "valencia_air",
    "ms_cloud_crash_rates",
]
SEEDS = 3
MOST_RATIO = 0.7
COVERAGE = (0.75, 0.85)
HOUR, WEEK = pd.Timedelta(hours=1), pd.Timedelta(days=7)


def hidden_rows(time: pd.Series, seed: int) -> np.ndarray:
    rng, hidden = np.random.default_rng(seed), np.zeros(len(time), bool)
    for slot in pd.date_range(time.min() + 2 * WEEK, time.max() - 2 * WEEK, freq="10D"):
        start = slot + rng.integers(7 * 24) * HOUR
        hidden |= time.between(start, start + rng.integers(3, 73) * HOUR, inclusive="left").to_numpy()
    return hidden


def simple_fills(shown: pd.Series, times: pd.DatetimeIndex) -> dict[str, np.ndarray]:
    """Where last week has no reading, the latest week that has one stands in."""
    line = pd.Series(np.interp(times.asi8, shown.index.asi8, shown))
    last_week = pd.Series(np.nan, index=line.index)
    for weeks in range(1, 9):
        then = shown.reindex(times - weeks * WEEK, method="nearest", tolerance=HOUR / 3)
        last_week = last_week.fillna(then.reset_index(drop=True))
    return {"line": line.to_numpy(), "last week": last_week.fillna(line).to_numpy()}


def filled_blocks(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    hidden = hidden_rows(rows["time"], seed)
    filled = chronocli.impute(rows.assign(y=rows["y"].mask(hidden)), "y")[hidden]
    simple = simple_fills(rows[~hidden].set_index("time")["y"], pd.DatetimeIndex(filled["time"]))
    return filled.assign(truth=rows["y"][hidden], **simple)


def related(folder: Path) -> int:
    print(f"{'source':28}{'hidden':>8}{'ratio':>7}{'in 80%':>8}{'in 95%':>8}")
    for source in RELATED:
        rows = pd.read_parquet(folder / "corpus" / f"{source}.parquet", columns=["id", "time", "y"]).dropna()
        rows = rows[rows["time"] < rows["time"].min() + 16 * WEEK].reset_index(drop=True)
        hidden = np.zeros(len(rows), bool)
        for seed, (_, series) in enumerate(rows.groupby("id")):
            hidden[series.index] = hidden_rows(series["time"], seed)
        holed, truth = rows.assign(y=rows["y"].mask(hidden)), rows["y"][hidden]
        together, apart = (chronocli.impute(holed, "y", id="id", independent=flag)[hidden] for flag in (False, True))
        errors = [(each["y"] - truth).abs().groupby(rows["id"]).mean() for each in (together, apart)]
        ratio = np.exp(np.log(errors[0] / errors[1]).mean())
        in80, in95 = (truth.between(together[f"lo{each}"], together[f"hi{each}"]).mean() for each in (80, 95))
        print(f"{source:28}{len(truth):8}{ratio:7.2f}{in80:8.1%}{in95:8.1%}", flush=True)
    return 0


def main(folder: Path, names: list[str]) -> int:
    warnings.simplefilter("ignore", chronocli.ChronoNote)
    if names == ["related"]:
        return related(folder)
    print(f"{'task':6}{'hidden':>8}{'line':>9}{'last week':>11}{'impute':>9}{'ratio':>7}{'in 80%':>8}{'in 95%':>8}")
    missed = False
    for name in names or NAMES:
        rows = getattr(tasks, name)(folder)[["time", "y"]].drop_duplicates("time").sort_values("time")
        blocks = pd.concat([filled_blocks(rows, seed) for seed in range(SEEDS)], ignore_index=True)
        line, last_week, ours = ((blocks[each] - blocks["truth"]).abs().mean() for each in ("line", "last week", "y"))
        in80, in95 = (blocks["truth"].between(blocks[f"lo{each}"], blocks[f"hi{each}"]).mean() for each in (80, 95))
        ratio = ours / min(line, last_week)
        met = ratio <= MOST_RATIO and COVERAGE[0] <= in80 <= COVERAGE[1]
        figures = f"{len(blocks):8}{line:9.1f}{last_week:11.1f}{ours:9.1f}{ratio:7.2f}{in80:8.1%}{in95:8.1%}"
        print(f"{name:6}{figures}{'' if met else '  missed'}", flush=True)
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
