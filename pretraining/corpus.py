"""Real series, varied so that a few dozen sources teach more than their own quirks.

A corpus is a folder of Parquet files with the columns `id`, `time`, `y` and `known_*`, and a `manifest.csv` that
gives each file's `source` and `licence`.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from chronocli.features.covariates import fit_codes
from chronocli.features.origins import TimeScales
from chronocli.features.periodogram import find_cycles
from chronocli.features.pipeline import FeaturePipeline
from chronocli.features.regression_fit import fit_regressions
from chronocli.scoring.splits import Sampler
from chronocli.series.merge import offsets_of, readings_of
from chronocli.series.readings import Readings
from chronocli.series.spacing import typical_spacing
from chronocli.series.spans import DAY, MONTH, WEEK, Span, parse_span
from pretraining.examples import Arrays, examples_of
from pretraining.synthetic.processes import Random

_SCORED = {"chicago_l_ridership", "ireland_weather"}  # by the benchmark of related series
_PERIODS = [
    parse_span(text, "")
    for text in [
        "1min",
        "5min",
        "10min",
        "15min",
        "30min",
        "1h",
        "1h",
        "3h",
        "1d",
        "1d",
        "1d",
        "1w",
        "1w",
        "1mo",
        "1mo",
        "3mo",
        "1y",
    ]
]
_QUERIES, _ROWS = 1440, 40_000  # of one draw


@cache
def sources(folder: Path) -> pd.DataFrame:
    """The manifest, with `usable` for the sources that the shipped weights may learn from."""
    manifest = pd.read_csv(folder / "manifest.csv").set_index("source")
    shared_alike = manifest.licence.str.contains("GPL|Artistic|BY-SA|ODbL|shar", case=False)
    return manifest.assign(usable=~shared_alike & ~manifest.index.isin(_SCORED))


@cache
def read_source(folder: Path, source: str) -> Readings:
    table = pd.read_parquet(folder / f"{source}.parquet").dropna(subset="y").sort_values(["id", "time"])
    series, ids = pd.factorize(table.id)
    time, known = table.time.to_numpy("M8[us]").view(np.int64), table.filter(like="known_").reset_index(drop=True)
    keys = pd.DataFrame({"id": ids})
    return Readings(keys, offsets_of(series, len(ids)), time, time, table.y.to_numpy(float), known.astype(float))


@np.errstate(all="ignore")
def real_examples(folder: Path, seed: int, number: int) -> Arrays:
    """The queries on some varied series of one source."""
    random, usable = Random([seed, number, 1]), sources(folder).query("usable")
    chances = (usable.rows**0.3 * usable.series.clip(upper=30) ** 0.2).to_numpy()
    readings = _varied(random, read_source(folder, random.rng.choice(usable.index, p=chances / chances.sum())))
    if len(readings) < 20 or not (spacing := typical_spacing(readings)):
        return {}
    longest = 720 if spacing < DAY else 90 if spacing < WEEK else 40 if spacing < MONTH * 0.9 else 20
    horizon = Span(
        round(min(random.scale(4 if spacing > DAY else 8, longest), np.diff(readings.offsets).max() / 3 + 2))
    )
    sampler = Sampler(readings, horizon, random.rng)
    queries, middle = sampler.random(_QUERIES, int(readings.time.max())), int(np.median(readings.time))
    early = readings.take(readings.time <= middle)
    cycles = find_cycles(early, True) if spacing < DAY and readings.series_count < 3 else []
    pipeline = FeaturePipeline(TimeScales(horizon, True, spacing, cycles[0] if cycles else 0))
    if len(early) > 100 and random.chance(0.6 if readings.columns.shape[1] else 0.4):
        pipeline = replace(pipeline, known=fit_codes(early.columns, tuple(early.columns)))
        regression = fit_regressions(early, pipeline, Sampler(early, horizon, random.rng).split(), by_clock=True)[1]
        pipeline = replace(pipeline, regression=regression)
    if pipeline.regression:
        queries = queries.take(queries.origin >= middle)
    return examples_of(readings, queries, pipeline)


def _varied(random: Random, readings: Readings) -> Readings:
    period, spacing = _PERIODS[random.rng.integers(len(_PERIODS))], typical_spacing(readings)
    length = len(readings) / readings.series_count
    coarser = 1.5 * spacing < period.length() < length * spacing / 30
    count = np.clip(random.scale(0.2, 1) * _ROWS / length * (4 if coarser else 1), 1, min(readings.series_count, 30))
    readings = readings_of(readings, np.sort(random.rng.choice(readings.series_count, int(count), replace=False)))
    series = readings.series // random.rng.integers(2, 5) if random.chance(0.2) else readings.series
    if coarser or series is not readings.series:  # series are mixed, or periods are averaged
        mixed = readings.value * np.exp(0.5 * random.noise(readings.series_count))[readings.series]
        time = period.floor(readings.time) if coarser else readings.time
        table = readings.columns.assign(y=mixed).groupby([series, time]).agg("max" if random.chance(0.1) else "mean")
        series, time = (table.index.get_level_values(level).to_numpy() for level in (0, 1))
        keys, values = readings.keys[: series.max() + 1], table.pop("y").to_numpy(float, copy=True)
        readings = Readings(keys, offsets_of(series, len(keys)), time, time, values, table.reset_index(drop=True))
    length = np.diff(readings.offsets).max()
    kept = int(min(random.scale(min(length, 24 + length / 30), length) if random.chance(0.5) else length, _ROWS))
    place = np.arange(len(readings)) - readings.offsets[readings.series] - random.rng.integers(length - kept + 1)
    read = random.rng.random(len(place)) > random.scale(0.02, 0.6) * random.chance(0.1)
    readings = readings.take((place >= 0) & (place < kept) & read)
    return replace(readings, value=_transformed(random, readings.value)) if len(readings) else readings


def _transformed(random: Random, values: np.ndarray) -> np.ndarray:
    if values.min() >= 0 and random.chance(0.2):
        values = values ** random.scale(0.3, 2)
    if values.min() >= 0 and random.chance(0.03):
        return np.cumsum(values)
    return values.max() * random.scale(0.3, 3) - values if random.chance(0.08) else values
