"""Ridge forecasts from T-Rep's causal vectors on ETTh1: python -m benchmarks.trep_forecast DATA_FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.etth1 import TRAIN_END, Etth1
from chronocli.api import pretrain

HORIZONS = (24, 48, 168, 336, 720)
ALPHAS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
WARM_UP = 200  # the first vectors have seen too little to learn from


def representation(data: Etth1, **flags) -> np.ndarray:
    """[z, τ] for every row, from an encoder that saw the train rows alone."""
    embedder = pretrain(data.table.iloc[:TRAIN_END], time="date", **flags)
    readings = embedder.read(data.table)
    return np.hstack([embedder.encoder.vectors(readings), embedder.encoder.time_embedding(readings.clock)])


def ridge_forecast(data: Etth1, features: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """Fitted on train, with the penalty that has the least RMSE + MAE on validation."""
    train, validation = data.origins("train", horizon)[WARM_UP:], data.origins("validation", horizon, every=5)
    features = features.astype(np.float64) - features[train].mean(0)
    truth = data.truth(train, horizon).reshape(len(train), -1)
    gram, moments, mean = features[train].T @ features[train], features[train].T @ truth, truth.mean(0)

    def forecast(alpha: float, origins: np.ndarray) -> np.ndarray:
        weights = np.linalg.solve(gram + alpha * np.eye(len(gram)), moments)
        return (features[origins] @ weights + mean).reshape(len(origins), horizon, -1)

    def validation_error(alpha: float) -> float:
        mse, mae = data.score(forecast(alpha, validation), validation)
        return mse**0.5 + mae

    return forecast(min(ALPHAS, key=validation_error), origins)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=25, help="score every Nth origin; 25 visits each hour of the day")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-forecaster", action="store_true")
    arguments = parser.parse_args()
    data, seeds = Etth1.load(arguments.folder), range(arguments.seeds)
    features = {
        "T-Rep ridge": [representation(data, seed=seed) for seed in seeds],
        "Untrained encoder": [representation(data, seed=seed, steps=0) for seed in seeds],
    }
    for horizon in HORIZONS:
        origins = data.origins("test", horizon, arguments.every)
        forecasts = {"Repeat a day": [data.repeat_a_day(origins, horizon)]}
        for name, by_seed in features.items():
            forecasts[name] = [ridge_forecast(data, each, origins, horizon) for each in by_seed]
        if not arguments.no_forecaster:
            forecasts["chrono train"] = [data.chrono_forecast(origins, horizon)]
        if horizon == HORIZONS[0]:
            print("| Hours |", " | ".join(forecasts), "|\n|---" + "|---" * len(forecasts) + "|")
        scores = [np.mean([data.score(each, origins) for each in by_seed], 0) for by_seed in forecasts.values()]
        print(f"| {horizon} |", " | ".join(f"{mse:.3f} / {mae:.3f}" for mse, mae in scores), "|", flush=True)


if __name__ == "__main__":
    main()
