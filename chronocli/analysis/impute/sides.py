"""What the readings before a gap, and those after it, each say about a time inside it."""

from dataclasses import dataclass, fields

import numpy as np

from chronocli.models.forecaster import Forecaster
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.readings import Queries, Readings


@dataclass(frozen=True, eq=False)
class Gaps:
    """Rows to fill, each with the nearest readings that it may see."""

    row: np.ndarray
    before: np.ndarray  # -1 if there is none
    after: np.ndarray

    def take(self, which: np.ndarray | slice) -> "Gaps":
        return Gaps(*(getattr(self, field.name)[which] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Side:
    """Arrays with an entry for each row to fill. They are NaN where this side has no reading."""

    quantiles: np.ndarray  # (row, level)
    distance: np.ndarray  # from the nearest reading, in usual steps
    nearest: np.ndarray  # that reading
    far_miss: np.ndarray  # how far the first reading across the gap lies above this side's forecast of it
    far_quantiles: np.ndarray


def gaps_around(readings: Readings, rows: np.ndarray) -> Gaps:
    """A reading at a row's own time counts as before it."""
    read, series = np.flatnonzero(~np.isnan(readings.value)), readings.series[rows]
    position = np.searchsorted(read, readings.row_after(series, readings.time[rows]))
    before, after = np.append(-1, read)[position], np.append(read, len(readings))[position]
    first, end = readings.offsets[series], readings.offsets[series + 1]
    return Gaps(rows, np.where(before >= first, before, -1), np.where(after < end, after, -1))


def mirrored(readings: Readings) -> Readings:
    """With time running backward. Row `i` is row `len(readings) - 1 - i` there."""
    return Readings(
        readings.keys[::-1].reset_index(drop=True),
        len(readings) - readings.offsets[::-1],
        -readings.time[::-1],
        -readings.clock[::-1],
        readings.value[::-1],
        readings.columns[::-1].reset_index(drop=True),
    )


@dataclass(frozen=True, eq=False)
class Looker:
    """A forecaster, and the readings as it sees them."""

    forecaster: Forecaster
    readings: Readings
    spacing: np.ndarray  # (series,) of these readings
    backward: bool

    def look(self, gaps: Gaps) -> Side:
        readings = self.readings
        if self.backward:
            rows = (np.where(each < 0, -1, len(readings) - 1 - each) for each in (gaps.row, gaps.after, gaps.before))
            gaps = Gaps(*rows)
        seen = gaps.before >= 0
        origin = np.where(seen, readings.time[gaps.before], readings.time.min() - 1)
        far = np.where(gaps.after >= 0, gaps.after, gaps.row)
        edges, shared = np.unique(np.stack([far, origin]), axis=1, return_inverse=True)
        asked = Queries(np.append(gaps.row, edges[0]), np.append(origin, edges[1]))
        inside, across = np.split(self.forecaster.predict(readings, asked), [len(origin)])
        distance = (readings.time[gaps.row] - origin) / self.spacing[readings.series[gaps.row]]
        far_miss = readings.value[far] - across[shared, MEDIAN]
        return Side(inside, np.where(seen, distance, np.nan), readings.value[gaps.before], far_miss, across[shared])
