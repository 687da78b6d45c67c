"""How often the 80% interval of a total holds the truth, over many origins.

    python -m benchmarks.totals DATA_FOLDER [TASK ...]

Each model is trained on the rows before its first origin. Each forecast is given only the rows up to its origin.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import chronocli

COVERAGE = (0.73, 0.87)
MEAN_ERROR = 0.05  # of pasta's summed means


def synthetic(walk: bool) -> Iterator[pd.DataFrame]:
    """A day's total of hourly noise, or of its running sum: 3 models of 4 series, and 40 days after 60."""
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=(4, 100 * 24))
        times = pd.date_range("2024-01-01", periods=noise.shape[1], freq="h")
        rows = pd.DataFrame({"site": np.repeat(list("abcd"), len(times)), "time": np.tile(times, 4)})
        rows["y"] = 500 + (noise.cumsum(axis=1) if walk else noise).ravel()
        day = (rows["time"] - times[0]).dt.days
        model = chronocli.train(rows[day < 60], "y")
        for today in range(60, 100):
            truth = rows[day == today].groupby("site")["y"].sum()
            yield model.predict(rows[day < today], total="1d", mean=True).assign(truth=truth.to_numpy())


def pasta(folder: Path) -> Iterator[pd.DataFrame]:
    """Each item's sales over 14 days, given its promotions, through the last year."""
    rows = pd.read_csv(folder / "pasta.csv", parse_dates=["DATE"])
    starts = pd.date_range(end=rows["DATE"].max() - pd.Timedelta(days=13), periods=26, freq="14D")
    model = chronocli.train(rows[rows["DATE"] < starts[0]], "QTY_*", known="PROMO_*", horizon="14d")
    for start in starts:
        ahead = rows[rows["DATE"].between(start, start + pd.Timedelta(days=13))]
        plan = ahead.filter(regex="^(DATE|PROMO_)")
        totals = model.predict(rows[rows["DATE"] < start], at=plan, total="horizon", mean=True)
        yield totals.assign(truth=ahead[totals["target"]].sum().to_numpy())


def park(folder: Path, retrain_every: int) -> Iterator[pd.DataFrame]:
    """The cars in all car parks at each half hour of the next day, through the last 30 days with readings."""
    rows = pd.read_csv(folder / "park.csv", parse_dates=["LastUpdated"])
    day = rows["LastUpdated"].dt.normalize()
    days = np.unique(day)[-30:]
    for count, today in enumerate(days):
        if count % retrain_every == 0:
            model = chronocli.train(rows[day < today], "Occupancy")
        ahead = rows[(day == today) & rows["SystemCodeNumber"].isin(rows["SystemCodeNumber"][day < today])]
        ahead = ahead.assign(LastUpdated=ahead["LastUpdated"].dt.round("30min"))
        ahead = ahead.drop_duplicates(["SystemCodeNumber", "LastUpdated"])
        sums = model.predict(rows[day < today], at=ahead.drop(columns="Occupancy"), sum_by="all", mean=True)
        yield sums.assign(truth=ahead.groupby("LastUpdated")["Occupancy"].sum()[sums["LastUpdated"]].to_numpy())


def main(folder: Path, names: list[str]) -> int:
    warnings.simplefilter("ignore", chronocli.ChronoNote)
    warnings.simplefilter("ignore", chronocli.ChronoWarning)
    tasks = {"noise": synthetic(walk=False), "walk": synthetic(walk=True), "pasta": pasta(folder)}
    # The scored days run up to Christmas, so a model that is never retrained goes stale. That is shown, but not gated.
    tasks |= {"park": park(folder, retrain_every=7), "stale": park(folder, retrain_every=30)}
    print(f"{'task':8}{'totals':>8}{'in 80%':>8}{'in 95%':>8}{'mean/truth':>12}")
    missed = False
    for name in names or tasks:
        rows = pd.concat(tasks[name])
        in80, in95 = (rows["truth"].between(rows[f"lo{level}"], rows[f"hi{level}"]).mean() for level in (80, 95))
        ratio = rows["mean"].sum() / rows["truth"].sum()
        met = COVERAGE[0] <= in80 <= COVERAGE[1] and (name != "pasta" or abs(ratio - 1) <= MEAN_ERROR)
        print(f"{name:8}{len(rows):8}{in80:8.1%}{in95:8.1%}{ratio:12.3f}{'' if met else '  missed'}", flush=True)
        missed |= not met and name != "stale"
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
