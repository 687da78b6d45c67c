"""The periods of a model's time encoding, in words, and how strongly the readings follow each."""

from dataclasses import dataclass

import numpy as np

from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.series.readings import Readings
from chronocli.series.spacing import some_rows, some_series
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND, YEAR

UNITS = {"y": YEAR, "d": DAY, "h": HOUR, "min": MINUTE, "s": SECOND}
MOST_SERIES = 16
MOST_ROWS = 8000  # of each series


@dataclass(frozen=True)
class Period:
    name: str  # such as "12.42 h"
    length: float  # in seconds, or in the file's own unit where times are plain numbers
    strength: float  # the share of the variance about the trend that its wave adds to the waves before it


def period_words(length: float, calendar: bool) -> str:
    """Microseconds to four digits, in the largest unit that they hold nearly twice: a day is 24 h."""
    if not calendar:
        return _digits(length / SECOND)
    unit = next((unit for unit, size in UNITS.items() if length >= 1.9 * size), "s")
    return f"{_digits(length / UNITS[unit])} {unit}"


def _digits(number: float) -> str:
    return np.format_float_positional(number, 4, fractional=False, trim="-")


def learned_periods(encoding: TimeEncoding, readings: Readings, calendar: bool) -> list[Period]:
    """Strongest first. Each of a sample of series counts the same."""
    lengths = np.abs(encoding.learned_periods())
    read = readings.take(np.isfinite(readings.value))
    shares = []
    for series in some_series(read, MOST_SERIES):
        rows = some_rows(np.arange(*read.offsets[series : series + 2]), MOST_ROWS)
        shares.append(_variance_shares(read.clock[rows], read.value[rows], lengths))
    periods = [
        Period(period_words(length, calendar), float(length / SECOND), float(max(share, 0)))
        for length, share in zip(lengths, np.mean(shares, 0), strict=True)
    ]
    return sorted(periods, key=lambda period: -period.strength)


def _variance_shares(clock: np.ndarray, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """What each sine and cosine pair adds to a regression on a line and the pairs before it, less what chance adds."""
    values = values.clip(*np.quantile(values, [0.005, 0.995], method="nearest")) - np.median(values)
    if not values.any() or not np.ptp(clock):
        return np.zeros(len(lengths))
    values, elapsed = values / np.abs(values).max(), (clock - clock[0])[:, None]
    angles = 2 * np.pi * elapsed / lengths
    waves = np.stack([np.sin(angles), np.cos(angles)], -1).reshape(len(clock), -1)
    terms = np.hstack([np.ones_like(elapsed), elapsed / np.ptp(clock), waves])
    # The ridge rows leave nothing to a wave that these times cannot tell from an earlier one.
    basis = np.linalg.qr(np.vstack([terms, 0.01 * np.eye(terms.shape[1])]))[0][: len(clock)]
    explained, freedom = (values @ basis) ** 2, (basis**2).sum(0)
    variance = values @ values - explained[:2].sum()
    noise = (variance - explained[2:].sum()) / max(len(clock) - freedom.sum(), 1)
    return (explained - noise * freedom)[2:].reshape(-1, 2).sum(1) / variance
