"""Time and peak memory of reading a CSV file with a column for each date.

python -m benchmarks.wide_table [--rows 30000] [--dates 2000]
"""

import argparse
import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from chronocli.errors import DataError
from chronocli.reading.load import read_readings
from chronocli.settings import ReadSettings


def write_table(path: Path, rows: int, dates: int) -> None:
    """Seeded daily sales of items in stores, in no order."""
    rng = np.random.default_rng(0)
    sales = [",".join(map(str, rng.poisson(level, dates))) for level in rng.lognormal(2, 1.5, 500)]
    with path.open("w") as file:
        print("item", "store", *pd.date_range("2018-01-01", periods=dates).strftime("%Y-%m-%d"), sep=",", file=file)
        for row in rng.permutation(rows):
            print(f"item {row // 10}", f"store {row % 10}", sales[rng.integers(len(sales))], sep=",", file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--dates", type=int, default=2_000)
    size = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "wide.csv"), size.rows, size.dates)
        start = time.process_time()
        try:
            readings, _ = read_readings(path, ReadSettings(target=("sales",)))
            print(f"{len(readings):,} readings in {readings.series_count:,} series")
        except DataError as error:
            print(error)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"{time.process_time() - start:.1f} s of CPU time, {peak:.2f} GB at the peak")


if __name__ == "__main__":
    main()
