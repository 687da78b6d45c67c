"""How surprising each reading is beside its series' own past, and how rarely the series is that surprising."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from chronocli.analysis.anomalies.expected import Expected
from chronocli.analysis.anomalies.trailing import (
    BLOCK,
    MEMORY,
    STAGE,
    Blocks,
    place,
    previous,
    trailing,
    trailing_mean,
    trailing_median,
)
from chronocli.series.readings import Readings

FEW, LATELY, LONG = 4, 16, 128  # readings
RUNS = (1, 8, 48)  # readings that are set against the season together
RANK = 4  # the earlier peak that marks the edge of the ordinary, so that three incidents hide no fourth
FEWEST_BLOCKS, DOUBTFUL_BLOCKS = 6, 16
MOST_LEVEL = 1.4  # a level alone raises no alarm: it may be a peak that recurs
JUMP = 1.5  # the weight of a miss where no other measure agrees, as when a wandering series jumps inside its range
MASKING_GRAIN = 0.01  # a smaller difference in that score means nothing
AT_ONCE = 64  # readings whose nearest neighbours are sought together

# A typical real series, as `benchmarks.alarm_rates` measures it.
ONCE_IN_MEMORY = 2.67  # the surprise that it shows once in all that it remembers
RARITY = 2.4  # its return period grows as this power of the surprise
PRIOR_EVENTS = 3  # its weight against a series' own count


@dataclass(frozen=True, eq=False)
class Tail:
    """How high a measure has been before each row, by the peaks of earlier blocks."""

    usual: np.ndarray
    edge: np.ndarray
    doubt: np.ndarray  # a factor on the distance between the two, which few blocks show badly

    @classmethod
    def of(cls, measure: np.ndarray, blocks: Blocks, rank: int = RANK) -> "Tail":
        peaks = blocks.earlier_peaks(measure)
        rows, count = np.arange(len(peaks)), np.count_nonzero(~np.isnan(peaks), axis=1)
        ranks = (count // 2, np.minimum(count // 8, rank - 1))
        usual, edge = (np.where(count >= FEWEST_BLOCKS, peaks[rows, each], np.nan) for each in ranks)
        return cls(*(each[blocks.of_row] for each in (usual, edge, 1 + (DOUBTFUL_BLOCKS / count.clip(1)) ** 2)))

    def surprise(self, measure: np.ndarray, grain: np.ndarray | float, margin: float = 1) -> np.ndarray:
        """0 up to the usual peak, and 0.7 at the edge. It grows as a logarithm, so that no one measure decides.

        The edge lies above the usual peak by at least `grain`, and by `margin` times that peak.
        """
        width = np.maximum(self.edge - self.usual, np.maximum(grain, margin * self.usual))
        return np.log1p(np.fmax((measure - self.usual) / (self.doubt * width), 0))


@dataclass(frozen=True, eq=False)
class Surprise:
    total: np.ndarray
    alone: np.ndarray  # the part that is the reading's own miss
    deviation: np.ndarray  # from the baseline that has fitted best


def surprise(readings: Readings, expected: Expected, masking: np.ndarray | None) -> Surprise:
    """The sum for five measures: the miss, the novelty of the value and of the shape, the level, and the season.

    T-Rep's `masking` score, if given, stands in for the miss.
    """
    value, blocks, grain = readings.value, Blocks(readings), least_change(readings)
    miss = np.abs(value - expected.forecast)
    size, least = (miss, grain) if masking is None else (masking, MASKING_GRAIN)
    tail = Tail.of(size, blocks)
    alone, jump = tail.surprise(size, least), JUMP * tail.surprise(size, least, margin=1 / 3)

    short, level = (trailing_mean(value, readings, length, least=length) for length in (FEW, LATELY))
    noise, novelty = np.fmax(grain, trailing_median(miss, readings, LONG)), np.zeros(len(value))
    for points in (value[None], np.stack([value, short, level])):
        with threadpool_limits(1):  # its many small products only wait for more threads
            distance = _nearest_distance(readings, np.where(np.isnan(points), value, points))
        novelty += Tail.of(distance, blocks).surprise(distance, noise)

    high, low = (Tail.of(each, blocks).surprise(each, grain / FEW, margin=0) for each in (level, -level))
    new_ground = np.maximum(high, low).clip(max=MOST_LEVEL)
    new_ground -= trailing(new_ground, readings, LONG).min().to_numpy()  # a trend is on new ground all the time

    deviations = [value - base for base in expected.baselines]
    seasons = [_off_season(deviations, length, blocks, grain / 2) for length in RUNS]
    total = alone + novelty + new_ground + sum(found for found, _ in seasons) / len(RUNS)
    return Surprise(np.maximum(total, jump), alone, np.choose(seasons[1][1], deviations))


def _off_season(
    deviations: list[np.ndarray], length: int, blocks: Blocks, grain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The surprise of the latest readings' mean deviation from the baseline with the lowest edge; and which that is."""
    lowest, found, which = np.full(len(grain), np.inf), np.zeros(len(grain)), np.zeros(len(grain), int)
    for number, deviation in enumerate(deviations):
        run = np.abs(trailing_mean(deviation, blocks.readings, length, least=length) if length > 1 else deviation)
        tail = Tail.of(run, blocks)
        better = (tail.edge < lowest) & ~np.isnan(run)
        for kept, new in ((lowest, tail.edge), (found, tail.surprise(run, grain)), (which, number)):
            np.copyto(kept, new, where=better)
    return found, which


def return_periods(readings: Readings, total: np.ndarray) -> np.ndarray:
    """(2, row): in how many readings a typical series is once this surprising; and this one, by its own count."""
    seen, blocks = place(readings).clip(1, MEMORY), Blocks(readings)
    typical = seen * (total / ONCE_IN_MEMORY) ** RARITY
    peaks, count = blocks.earlier_peaks(typical), np.zeros(len(total), int)
    for bit in reversed(range(peaks.shape[1].bit_length())):  # a binary search for the peaks that are as high
        more = np.minimum(count + 2**bit, peaks.shape[1])
        count = np.where(peaks[blocks.of_row, more - 1] >= typical, more, count)
    return np.stack([typical, np.where(total > 0, (PRIOR_EVENTS * typical + seen) / (PRIOR_EVENTS + count), 0)])


def least_change(readings: Readings) -> np.ndarray:
    """The least that a series has lately changed by, such as 1 for counts; next to nothing if it never did."""
    step = np.abs(readings.value - previous(readings.value, readings))
    least = trailing(np.where(step > 0, step, np.nan), readings, STAGE, skip=1).min().to_numpy()
    return np.fmax(least, 1e-9 * np.abs(readings.value) + 1e-290)


def _nearest_distance(readings: Readings, points: np.ndarray) -> np.ndarray:
    """From each of (dimension, row) points to the nearest remembered one, other than the latest few."""
    nearest, chunk = np.full(len(readings), -1), 8 * AT_ONCE
    too_recent = np.triu(np.full((AT_ONCE, AT_ONCE), np.inf, np.float32), 1)
    room = np.empty(AT_ONCE * (MEMORY + chunk), np.float32)
    for start, end in pairwise(readings.offsets.tolist()):
        for at in range(start + BLOCK, end, chunk):
            first, stop = max(at - MEMORY, start), min(at + chunk, end)
            # Single precision is quicker, and is enough near the origin.
            lately = np.sort(points[0, at - BLOCK : at])
            origin, scale = lately[BLOCK // 2], lately[-1] - lately[0] or abs(lately[0]) or 1
            known = np.empty((len(points) + 1, stop - first), np.float32)
            known[:-1] = ((points[:, first:stop] - origin) / scale).clip(-1e15, 1e15)
            known[-1] = np.square(known[:-1]).sum(axis=0)
            asked = -2 * known[:, at - first :].T
            asked[:, -1] = 1
            for row in range(at, stop, AT_ONCE):
                count = min(AT_ONCE, stop - row)
                seen = row + count - LATELY - first
                squares = room[: count * seen].reshape(count, seen)  # of distances, less the square of the asked point
                np.matmul(asked[row - at :][:count], known[:, :seen], out=squares)
                squares[:, -count:] += too_recent[:count, :count]
                nearest[row : row + count] = first + squares.argmin(axis=1)
    return np.where(nearest >= 0, np.hypot.reduce(np.abs(points - points[:, nearest])), np.nan)
