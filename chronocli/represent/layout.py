"""What an encoder takes from its training data before it learns: scales, periods and the network's shape."""

import math
from dataclasses import dataclass

import numpy as np

from chronocli.errors import DataError
from chronocli.represent.settings import EncoderSettings
from chronocli.series.naming import name_few
from chronocli.series.readings import Readings
from chronocli.series.spans import DAY, SECOND, WEEK, YEAR

CALENDAR_PERIODS = (DAY, WEEK, YEAR, DAY / 2, DAY / 3)
SCALE_SAMPLE = 200_000


@dataclass(frozen=True)
class Size:
    widths: tuple[int, ...]  # of the input projection, then of each residual block
    time_width: int
    window: int  # readings in the longest training stretch


SIZES = {
    "small": Size((64,) * 6, time_width=16, window=64),
    "paper": Size((64, 128, 192, 320, 320, 320, 320, 192, 192, 192, 192, 128), time_width=64, window=800),
}


@dataclass(frozen=True)
class Layout:
    """Plain numbers and names, stored as JSON. Times are microseconds."""

    channels: list[str]
    centres: list[float]
    spreads: list[float]
    spacing: float  # the usual gap between readings
    periods: list[float]  # where the time embedding's waves start
    origin: float  # the one origin of the time embedding, in training and ever after
    span: float
    blocks: int


def plan_layout(readings: Readings, channels: list[str], calendar: bool, settings: EncoderSettings) -> Layout:
    size = SIZES[settings.size]
    scales = [_scale(readings.columns[name].to_numpy(np.float64)) for name in channels]
    if not any(spread > 0 for _, spread in scales):
        raise DataError(f"There is nothing to learn: no reading varies in {name_few(channels)}.")
    gaps = np.diff(readings.time)[np.diff(readings.series) == 0]
    spacing = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else float(SECOND)
    first, last = float(readings.clock.min()), float(readings.clock.max())
    span = max(last - first, spacing)
    waves = size.time_width // 2 if settings.encoding == "chronovec" else size.time_width - 1
    longest = int(np.diff(readings.offsets).max())
    most_blocks = len(size.widths) - 1
    useful_blocks = max(math.ceil(math.log2((longest + 3) / 4)), 2)  # n blocks see 4·2ⁿ - 3 readings
    return Layout(
        channels=channels,
        centres=[centre for centre, _ in scales],
        spreads=[spread for _, spread in scales],
        spacing=spacing,
        periods=_periods(waves, spacing, min(span, spacing * min(longest, size.window)), span if calendar else 0),
        origin=(first + last) / 2,
        span=span,
        blocks=min(useful_blocks, most_blocks) if settings.size == "small" else most_blocks,
    )


def _scale(values: np.ndarray) -> tuple[float, float]:
    """Mean and standard deviation, with the wildest values pulled in. A blank or constant channel has spread 0."""
    seen = values[np.isfinite(values)]
    if len(seen) == 0:
        return 0.0, 0.0
    sample = seen[:: math.ceil(len(seen) / SCALE_SAMPLE)]
    tame = sample.clip(np.quantile(sample, 0.005, method="higher"), np.quantile(sample, 0.995, method="lower"))
    chosen = tame if np.ptp(tame) > 0 else seen
    return float(chosen.mean()), float(chosen.std()) if np.ptp(chosen) > 0 else 0.0


def _periods(count: int, spacing: float, stretch: float, calendar_span: float) -> list[float]:
    """The calendar cycles that the data can show, then a ladder from a few readings to a few training stretches."""
    cycles = [float(period) for period in CALENDAR_PERIODS if 2 * spacing < period <= calendar_span / 2]
    return cycles + np.geomspace(6 * spacing, 4 * max(stretch, 6 * spacing), count - len(cycles)).tolist()
