"""The parts that many synthetic series share: shapes of a cycle, seasons, and levels that wander."""

import numpy as np

from chronocli.series.spans import YEAR
from pretraining.synthetic.calendar import Timeline
from pretraining.synthetic.processes import Process, Random

_POINTS = 720
_PHASE = np.arange(_POINTS) / _POINTS


def cycle_shape(random: Random, detail: float) -> np.ndarray:
    """One turn of a cycle with unit variance: waves, rush hours or opening hours, of up to `detail` harmonics."""
    if random.chance(0.55) or detail < 3:
        harmonic = np.arange(1, int(max(detail, 1)) + 1)
        sizes = random.rng.normal(size=len(harmonic)) / harmonic ** random.between(0.6, 2.5)
        shape = np.fft.irfft(np.append(0, sizes * np.exp(2j * np.pi * random.rng.random(len(harmonic)))), _POINTS)
        shape = np.exp(shape / shape.std() * random.between(0.3, 1.2)) if random.chance(0.25) else shape
    else:
        middle, lasts = random.between(0, 1), random.between(0.25, 0.75)
        shape = 2 * window(middle, lasts, detail * random.between(1, 5)) * random.between(0.1, 1)
        for _ in random.times(0, 3):
            peak = bump(middle + lasts * random.between(-0.5, 0.5), random.between(0.25 / detail, 0.12))
            shape = shape + random.between(0.3, 2) * peak
    return (shape - shape.mean()) / (shape.std() + 1e-9)


def window(middle: float, lasts: float, steepness: float) -> np.ndarray:
    """1 for a share of the turn, and 0 for the rest."""
    return 0.5 + 0.5 * np.tanh((lasts / 2 - np.abs((_PHASE - middle + 0.5) % 1 - 0.5)) * steepness)


def bump(middle: float, width: float) -> np.ndarray:
    return np.exp(-((((_PHASE - middle + 0.5) % 1 - 0.5) / width) ** 2))


def sunshine(random: Random) -> np.ndarray:
    """An arch over the hours of daylight, and 0 at night."""
    arch = (np.cos(2 * np.pi * (_PHASE - random.between(0.45, 0.6))) - random.between(-0.4, 0.5)).clip(0)
    return (arch / arch.max()) ** random.between(1, 2)


def warmth(random: Random) -> np.ndarray:
    """What `sunshine` leaves in something that cools slowly, with unit variance."""
    waves = np.fft.rfft(sunshine(random))
    shape = np.fft.irfft(waves / (1 + 1j * np.arange(len(waves)) * random.scale(0.2, 4)))
    return (shape - shape.mean()) / shape.std()


def at_phase(shape: np.ndarray, turns: np.ndarray) -> np.ndarray:
    return shape.take(((turns + 1) * _POINTS).astype(int) % _POINTS)


def seasons(random: Random, timeline: Timeline) -> np.ndarray:
    years, process = timeline.clock / YEAR, timeline.process
    detail = min(random.scale(1.2, 6) if random.chance(0.65) else random.scale(4, 40), timeline.year / 2)
    pattern = at_phase(cycle_shape(random, detail), years)
    pattern = pattern * np.exp(random.scale(0.01, 0.25) * process.drift(random.scale(0.5, 8) * timeline.year))
    if random.chance(0.4):
        drift = process.drift(random.scale(1, 10) * timeline.year)
        pattern += random.scale(0.05, 0.6) * drift * at_phase(cycle_shape(random, detail), years)
    return pattern


def level(random: Random, timeline: Timeline) -> np.ndarray:
    """A walk that moves by about 1 a year."""
    return timeline.process.walk(heavy=True) / timeline.year**0.5 + random.rng.normal(0, 0.3) * timeline.years


def long_memory(random: Random, process: Process, shortest: float, longest: float, tilt: float) -> np.ndarray:
    """Wandering at every time scale in a range, with unit variance. Its size grows as the scale to the power `tilt`."""
    memories = np.geomspace(shortest, longest, int(np.log(max(longest / shortest, 1)) / 1.9) + 2)
    sizes = memories**tilt * np.exp(0.3 * random.noise(len(memories)))
    heavy, smooth = random.chance(0.6), random.chance(0.4)
    parts = [process.ar1(memory, heavy, smooth and memory > 1.5) for memory in memories]
    return sizes @ np.array(parts) / np.linalg.norm(sizes)


def volatility(random: Random, process: Process, shortest: float, longest: float) -> np.ndarray:
    """A factor that makes calm and stormy spells."""
    return np.exp(random.between(0.1, 0.7) * process.drift(random.scale(shortest, longest)))


def reshaping(random: Random, timeline: Timeline, detail: float) -> np.ndarray:
    """How each day's shape differs from the usual one, and takes after the days before it. About unit variance."""
    parts = [
        timeline.process.ar1(random.scale(0.4, 40) * timeline.day)
        * at_phase(cycle_shape(random, detail), timeline.time_of_day)
        for _ in random.times(1, 3)
    ]
    return np.sum(parts, 0) / len(parts) ** 0.5
