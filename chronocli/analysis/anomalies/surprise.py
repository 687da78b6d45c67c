"""How surprising each reading is, beside the series' own earlier surprises. 1 is the edge of the ordinary."""

import numpy as np

from chronocli.analysis.anomalies.trailing import previous, trailing
from chronocli.series.readings import Readings

REMEMBERED = 1000  # readings whose misses are the usual ones
FEWEST = 12  # of those, before anything is scored
LATELY = 16  # readings that make a shift
RANGE_SEEN = 8000  # readings whose levels are the known ones

LARGE = 0.98  # the quantile of a large but ordinary miss
FAR = 2.4  # times further above the median miss than that
NEW_GROUND = 0.03  # of the range of known levels


def of_misses(readings: Readings, band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The surprise of each reading's miss, and that of the latest misses together."""
    low, expected, high = band
    grain = _grain(readings)
    # Halfway between the plain miss, which overlooks quiet hours, and the miss in intervals, which cries wolf in them.
    unit = np.sqrt(np.fmax(high - low, 2 * grain))
    return of_sizes(readings, np.abs(readings.value - expected) / unit, grain / unit)


def of_sizes(readings: Readings, size: np.ndarray, grain: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The same for any measure of a miss. Differences below `grain` mean nothing."""
    lately = trailing(size, readings, LATELY, least=LATELY).mean().to_numpy()
    return _beyond_usual(size, readings, grain) / FAR, _beyond_usual(lately, readings, grain / 4, LATELY) / FAR


def of_level(readings: Readings) -> np.ndarray:
    """How far the level has left its known range: a drift so slow that each forecast follows it."""
    level = trailing(readings.value, readings, LATELY, least=LATELY).median().to_numpy()
    known = trailing(level, readings, RANGE_SEEN, skip=LATELY, least=REMEMBERED // 4)
    low, high = known.min().to_numpy(), known.max().to_numpy()
    beyond = np.maximum(level - high, low - level).clip(0)
    # A trend is on new ground all the time.
    usual = trailing(beyond, readings, REMEMBERED, skip=LATELY, least=LATELY).quantile(0.9).to_numpy()
    step = trailing(np.abs(readings.value - previous(readings.value, readings)), readings, REMEMBERED).mean().to_numpy()
    return beyond / (NEW_GROUND * (high - low) + 2 * usual + step / 2 + _grain(readings))


def _beyond_usual(size: np.ndarray, readings: Readings, grain: np.ndarray | float, skip: int = 1) -> np.ndarray:
    """0 at the median of the earlier sizes, and 1 at a large one. Few of them leave more room for doubt."""
    earlier = trailing(size, readings, REMEMBERED, skip=skip, least=FEWEST)
    middle, large = earlier.median().to_numpy(), earlier.quantile(LARGE).to_numpy()
    doubt = 1 + FEWEST * skip / np.maximum(earlier.count().to_numpy(), 1)
    return (size - middle) / (np.maximum(large - middle, grain) * doubt)


def _grain(readings: Readings) -> np.ndarray:
    """The least change that a series has lately made, such as 1 for counts; next to nothing if it made none."""
    step = np.abs(readings.value - previous(readings.value, readings))
    least = trailing(np.where(step > 0, step, np.nan), readings, REMEMBERED, skip=1).min().to_numpy()
    return np.fmax(least, 1e-9 * np.abs(readings.value) + 1e-290)
