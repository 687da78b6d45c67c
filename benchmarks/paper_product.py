"""`chrono train --no-history` on the paper's test splits: python -m benchmarks.paper_product DATA_FOLDER

The product learns from every row before the test split, and forecasts all of it from there.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import chronocli
from benchmarks.paper_data import load_metro, load_park, metro_days

WEATHER = ["holiday", "temp", "rain_1h", "snow_1h", "weather_main", "weather_description"]


def forecast_test(rows: pd.DataFrame, target: str, inputs: list[str], **flags) -> np.ndarray:
    past, test = rows[rows["part"] != "test"], rows[rows["part"] == "test"]
    horizon = f"{(test['time'].max() - past['time'].max()).days + 1}d"
    model = chronocli.train(past[[*inputs, target]], target, time="time", horizon=horizon, history=False, **flags)
    return model.predict(at=test[inputs])["forecast"].to_numpy()


def park_deviation(folder: Path, **flags) -> float:
    """A lot that opens inside the test split gets the mean of all earlier rows."""
    rows = load_park(folder)
    past, test = rows[rows["part"] != "test"], rows[rows["part"] == "test"]
    forecast = np.full(len(test), past["rate"].mean())
    known_lots = rows[rows["lot"].isin(past["lot"])]
    forecast[test["lot"].isin(past["lot"])] = forecast_test(
        known_lots, "rate", ["lot", "time", "capacity"], id="lot", **flags
    )
    return float(np.abs(forecast - test["rate"]).mean())


def metro_deviation(folder: Path, **flags) -> float:
    """Of the daily means of its hourly forecasts, on de-duplicated rows."""
    hours = load_metro(folder, deduplicate=True)
    test = hours[hours["part"] == "test"]
    forecast = forecast_test(hours, "traffic_volume", ["time", *WEATHER], known=WEATHER, **flags)
    return float((metro_days(test.assign(traffic_volume=forecast))["volume"] - metro_days(test)["volume"]).abs().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", nargs="+", choices=["mlp", "gru"], default=["mlp", "gru"])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Test deviation ± its std over seeds | Park | Metro, de-duplicated |\n|---|---|---|")
    for arch in arguments.arch:
        cells = []
        for deviation, digits in ((park_deviation, 2), (metro_deviation, 1)):
            runs = [deviation(arguments.folder, arch=arch, seed=seed) for seed in range(arguments.seeds)]
            cells.append(f"{np.mean(runs):.{digits}f} ± {np.std(runs):.{digits}f}")
        print(f"| `--no-history --arch {arch}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
