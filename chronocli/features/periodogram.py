"""Cycles that are not the calendar's, found by a periodogram of irregular readings."""

import numpy as np

from chronocli.series.readings import Readings
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import DAY, WEEK, YEAR

_SERIES = 6
_ROWS = 8192  # the latest of each series
_CELLS = 1 << 17
_CONTRAST = 30  # how far a peak stands above the frequencies around it
_SHARE = 0.04  # of the variance


def find_cycles(readings: Readings, calendar: bool) -> list[int]:
    """Up to three periods in microseconds, strongest first. The longest series speak for the file."""
    spacings, periods = usual_spacing(readings), []
    longest = np.argsort(-np.diff(readings.offsets), kind="stable")[:_SERIES]
    for series in longest:
        rows = slice(max(readings.offsets[series], readings.offsets[series + 1] - _ROWS), readings.offsets[series + 1])
        read = ~np.isnan(readings.value[rows])
        periods += _peaks(readings.clock[rows][read], readings.value[rows][read], int(spacings[series]), calendar)
    found: list[int] = []
    for _, period in sorted(periods, reverse=True):
        votes = sum(abs(other / period - 1) < 0.01 for _, other in periods)
        repeats = any(abs(known / period - round(known / period)) < 0.02 for known in found)
        if not repeats and 3 * votes >= len(longest):
            found.append(period)
    return found[:3]


def _peaks(clock: np.ndarray, values: np.ndarray, spacing: int, calendar: bool) -> list[tuple[float, int]]:
    """(share of the variance, period) for each cycle of one series."""
    cell = max(spacing // 8, 1)
    recent = clock > clock.max(initial=np.iinfo(np.int64).min // 2) - cell * _CELLS // 2
    if recent.sum() < 40 or not np.ptp(clock[recent]):
        return []
    times, values = (clock[recent] - clock[recent].min()) / cell, values[recent]
    values = values.clip(*np.quantile(values, [0.005, 0.995])) - np.median(values)
    if not values.any():
        return []
    span, values = times.max(), values / np.abs(values).max()
    values = _without(values, [(times / span) ** power for power in range(3)])
    variance = values.var() + 1e-12
    # Gaps that recur would echo a calendar cycle at other frequencies, so it is taken out first.
    usual = [period / cell / k for period, most in ((DAY, 6), (WEEK, 3)) for k in range(1, most + 1)]
    values = _without(
        values, [wave for each in usual if calendar and 16 <= each < span / 1.5 for wave in _waves(times, 1 / each)]
    )
    taper = np.sin(np.pi * times / span) ** 2
    size = 1 << int(np.ceil(np.log2(4 * span + 8)))
    power, sampling = (
        np.abs(np.fft.rfft(np.bincount(np.rint(times).astype(int), part), size)) ** 2
        for part in (values * taper, taper)
    )
    power *= 2 / taper.sum() ** 2 / variance
    frequency, width = np.arange(len(power)) / size, size / span  # `width` cells tell two frequencies apart

    # Evenly spaced readings repeat each peak above half their rate; uneven ones do not.
    even = sampling[int(size / 8 * 0.7) : int(size / 8 * 1.3) + 1].max() > 0.5 * sampling[0]
    allowed = (frequency * span >= 4) & (frequency <= (0.5 if even else 1.5) * cell / spacing)
    for period, harmonics in ((DAY, np.inf), (WEEK, 21), (YEAR, 8)) if calendar else ():
        turns = frequency * period / cell
        near = np.abs(turns - np.rint(turns)) * span * cell / period < 1.6
        if period == DAY:
            # An hourly job stands far above the harmonics on both sides of it, unlike part of a daily shape.
            apart = round(size * cell / DAY)
            near &= (turns < 7.5) | (power < 5 * np.maximum(np.roll(power, apart), np.roll(power, -apart)))
        allowed &= ~(near & (turns < harmonics + 0.5) & (span * cell > 1.5 * period))

    def stands_out(at: int, contrast: float) -> bool:
        reach = int(min(30 * width, max(0.6 * at, 4 * width)))
        sides = power[max(at - reach, 1) : at], power[at + 1 : at + reach + 1]
        return all(len(side) and power[at] > contrast * np.quantile(side, 0.35) for side in sides)

    def summit(near: float) -> int:
        low = max(int(near - width), 0)
        return low + int(power[low : int(near + width) + 1].argmax())

    found = []
    tops = np.flatnonzero(allowed & (power > _SHARE) & (power > np.roll(power, 1)) & (power >= np.roll(power, -1)))
    for top in tops[np.argsort(-power[tops])][:3]:
        if stands_out(top, 2 * _CONTRAST):
            # The strongest wave may be a harmonic of a longer cycle.
            longer = [
                k
                for k in (2, 3, 4)
                if allowed[at := summit(top / k)] and abs(at - top / k) < width / 2 and stands_out(at, 2 * _CONTRAST)
            ]
            exact = _refined(times, values, frequency[top], 1 / size)
            found.append((float(power[top]), round(cell * max(longer, default=1) / exact)))
    return found


def _refined(times: np.ndarray, values: np.ndarray, frequency: float, step: float) -> float:
    """The nearby frequency whose sine and cosine leave the least error."""

    def error(trial: float) -> float:
        return float((_without(values, _waves(times, trial)) ** 2).sum())

    for _ in range(3):
        below, here, above = (error(frequency + side * step) for side in (-1, 0, 1))
        frequency += step * float(np.clip((below - above) / (2 * max(below - 2 * here + above, 1e-30)), -1, 1))
        step /= 3
    return frequency


def _waves(times: np.ndarray, frequency: float) -> list[np.ndarray]:
    return [wave(2 * np.pi * frequency * times) for wave in (np.sin, np.cos)]


def _without(values: np.ndarray, shapes: list[np.ndarray]) -> np.ndarray:
    """What is left after a least-squares fit of a constant and these shapes."""
    terms = np.stack([np.ones(len(values)), *shapes])
    return values - np.linalg.lstsq(terms @ terms.T, terms @ values)[0] @ terms
