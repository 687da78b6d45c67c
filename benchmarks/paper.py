"""Reproduces the tables of the ChronoVectors paper: python -m benchmarks.paper DATA_FOLDER"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.paper_data import PARTS, load_metro, load_park, metro_days, metro_means, park_means
from benchmarks.paper_nets import MetroNet, ParkNet, fit_and_predict

SETS = ("park", "metro-deduplicated", "metro-raw")


def print_row(name: str, forecasts: list[np.ndarray], truth: np.ndarray, part: np.ndarray) -> None:
    """Average deviation / its standard deviation (95% CI) as means over seeds, then the spread of the test average."""
    deviations = np.abs(np.array(forecasts) - truth)  # (seed, case)
    digits = 2 if deviations.mean() < 100 else 1
    cells = []
    for cases in (deviations[:, part == each] for each in PARTS):
        mean, spread = cases.mean(), cases.std(1).mean()
        half = 1.96 * spread / np.sqrt(cases.shape[1])
        cells.append(f"{mean:.{digits}f} / {spread:.{digits}f} ({mean - half:.{digits}f}, {mean + half:.{digits}f})")
    by_seed = deviations[:, part == "test"].mean(1)
    cells.append(f"{by_seed.std(ddof=1):.{digits}f}" if len(by_seed) > 1 else "")
    print("|", " | ".join([name, *cells]), "|", flush=True)


def encodings(pair_counts: list[int]) -> Iterator[tuple[str, int]]:
    for pairs in pair_counts:
        if pairs == 1:
            yield "Vanilla", pairs
        yield from (("Time2Vec", pairs), ("Chrono", pairs))


def run(folder: Path, name: str, pair_counts: list[int], seeds: int) -> None:
    builders: dict[str, Callable]
    if name == "park":
        cases = load_park(folder)
        truth, means, builders = cases["rate"].to_numpy(), park_means(cases), {"": partial(ParkNet, cases)}
    else:
        hours = load_metro(folder, deduplicate=name == "metro-deduplicated")
        cases = metro_days(hours)
        truth, means = cases["volume"].to_numpy(), metro_means(cases)
        builders = {"": partial(MetroNet, hours, plus=False), "+": partial(MetroNet, hours, plus=True)}
    part = cases["part"].to_numpy()

    print(f"\n| {name} | Train | Validation | Test | Test, std over seeds |\n|---|---|---|---|---|")
    print_row("Plain means", [means], truth, part)
    for suffix, build in builders.items():
        for encoding, pairs in encodings(pair_counts):
            forecasts = []
            for seed in range(seeds):
                torch.manual_seed(seed)
                forecasts.append(fit_and_predict(build(encoding, pairs), truth, part))
            print_row(encoding + suffix + (f", P = {pairs}" if pairs > 1 else ""), forecasts, truth, part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--pairs", nargs="+", type=int, default=[1, 4])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.sets:
        run(arguments.folder, name, arguments.pairs, arguments.seeds)


if __name__ == "__main__":
    main()
