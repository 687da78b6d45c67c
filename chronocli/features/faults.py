"""Parts of a history that say nothing of what is to come: stuck readings, zeros before opening, a counter's resets."""

from dataclasses import dataclass

import numpy as np

from chronocli.features.history import History, count_between, restarted
from chronocli.features.outliers import OPENING
from chronocli.series.spacing import ranges
from chronocli.series.spans import DAY, MONTH, WEEK, month_of

_SHORTEST_STUCK = 6  # equal readings
_STUCK_FACTOR = 3  # times as long as any run before it
_RISES_PER_RESET = 8


class Counters:
    """Series that only rise, but for resets to near 0. Resets that can be foreseen are a cycle, and stay."""

    def __init__(self, clock: np.ndarray, values: np.ndarray, offsets: np.ndarray) -> None:
        step = np.diff(values, prepend=values[:1])
        step[offsets[:-1]] = 0
        self.falls, self.rises = np.flatnonzero(step < 0), np.flatnonzero(step > 0)
        self._clock, self._values = clock, values

    def restarts(self, start: np.ndarray, cutoff: np.ndarray) -> np.ndarray:
        """Whether the rows before each cutoff are of a counter that has been reset."""
        falls = count_between(self.falls, start, cutoff)
        found = (falls > 0) & (count_between(self.rises, start, cutoff) >= _RISES_PER_RESET * falls)
        if not found.any():
            return found
        firsts, counts = np.searchsorted(self.falls, start[found]), falls[found]
        _, at, shared = np.unique(firsts + counts, return_index=True, return_inverse=True)
        rows, edges = self.falls[ranges(firsts[at], counts[at])], np.cumsum(counts[at]) - counts[at]
        peak, after = self._values[rows - 1], self._values[rows]
        to_zero = np.logical_and.reduceat((after >= 0) & (after < 0.5 * peak), edges)
        at_one_level = (counts[at] > 1) & (np.maximum.reduceat(peak, edges) < 1.2 * np.minimum.reduceat(peak, edges))
        by_calendar = np.logical_and.reduceat(_turns_over(self._clock[rows - 1], self._clock[rows]), edges)
        found[found] = (to_zero & ~at_one_level & ~by_calendar)[shared]
        return found


def _turns_over(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Whether a new day begins between two readings; or for sparser ones, a new month or year."""
    step, months = after - before, (month_of(before), month_of(after))
    days, years = (before - 1) // DAY != after // DAY, months[0] // 12 != months[1] // 12
    return np.select([step < DAY / 2, step < WEEK, step < 4 * MONTH], [days, months[0] != months[1], years], False)


def _faulty_runs(values: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first rows and the ends of leading zeros, and of runs of equal readings unlike any before them."""
    repeated = np.append(False, values[1:] == values[:-1])
    repeated[offsets[:-1]] = False
    repeats = np.flatnonzero(repeated)
    firsts = repeats[~repeated[repeats - 1]] - 1
    ends = repeats[~np.append(repeated, False)[repeats + 1]] + 1
    start, lengths = offsets[np.searchsorted(offsets, firsts, "right") - 1], ends - firsts
    longest = np.maximum.accumulate(np.append(0, lengths + start))[:-1] - start  # a series' start outgrows its past
    stuck = (lengths >= _SHORTEST_STUCK) & (lengths >= _STUCK_FACTOR * longest)
    stuck &= 2 * count_between(repeats, start, firsts) <= firsts - start
    faulty = stuck | (firsts == start) & (values[firsts] == 0)
    return firsts[faulty], ends[faulty]


@dataclass(frozen=True, eq=False)
class Cleaned:
    """A history, and for each query: its series there, its cutoff, and what to take from a value to undo resets."""

    history: History
    series: np.ndarray
    cutoff: np.ndarray
    carried: np.ndarray


def cleaned(
    clock: np.ndarray, values: np.ndarray, fitted: np.ndarray | None, offsets: np.ndarray, cutoff: np.ndarray
) -> Cleaned:
    """The rows before each cutoff, of which there is at least one, without their faults.

    What counts as a fault depends on the cutoff: a run is dropped only once it has ended. Cutoffs that see a series
    differently each get a copy of it, so that no later row can change what an earlier query sees.
    """
    series = np.searchsorted(offsets, cutoff) - 1
    start, (firsts, ends) = offsets[series], _faulty_runs(values, offsets)
    run_of_row = np.zeros(len(values), np.int32)
    run_of_row[ranges(firsts, ends - firsts)] = np.repeat(np.arange(1, len(firsts) + 1), ends - firsts)
    in_run, counters = run_of_row[cutoff - 1], Counters(clock, values, offsets)
    dropped = np.append(0, np.cumsum(ends - firsts))
    before = np.searchsorted(ends, cutoff), np.searchsorted(ends, start, "right")
    count = cutoff - start - (dropped[before[0]] - dropped[before[1]])
    restarts = counters.restarts(start, cutoff)

    view = ((series * (len(firsts) + 1) + in_run) * 2 + restarts) * 2 + (count >= OPENING)
    _, at, copy = np.unique(view, return_index=True, return_inverse=True)
    stops, kept_counts = np.zeros((2, len(at)), np.int64)
    np.maximum.at(stops, copy, cutoff)
    np.maximum.at(kept_counts, copy, count)
    rows = ranges(start[at], stops - start[at])
    if len(firsts):
        rows = rows[(run_of_row[rows] == 0) | (run_of_row[rows] == in_run[at].repeat(stops - start[at]))]
    edges, kept = np.append(0, np.cumsum(kept_counts)), values[rows]
    cutoff, carried = edges[copy] + count, np.zeros(len(cutoff))
    if restarts.any():
        lost = np.where(np.diff(kept, prepend=0) < 0, np.roll(kept, 1), 0) * restarts[at].repeat(kept_counts)
        lost[edges[:-1]] = 0
        lost = restarted(np.add.accumulate, lost, edges, float)
        kept, carried = kept + lost, lost[cutoff - 1]
    history = History(clock[rows], kept, None if fitted is None else fitted[rows], edges)
    return Cleaned(history, copy, history.before_outliers(copy, cutoff), carried)
