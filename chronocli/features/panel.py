"""Every row of some series, blank targets too, with the other columns as numbers."""

from functools import cached_property

import numpy as np

from chronocli.features.covariates import ColumnCode, encode
from chronocli.features.history import Sums, Timeline
from chronocli.series.readings import Readings
from chronocli.series.spacing import ranges


class Panel(Timeline):
    """The rows `starts[i]` to `stops[i]` of a `Readings`, for each of some series."""

    def __init__(
        self, readings: Readings, starts: np.ndarray, stops: np.ndarray, known: tuple[ColumnCode, ...]
    ) -> None:
        self.readings, self.source, self.starts = readings, ranges(starts, stops - starts), starts
        self.clock, self._known_codes = readings.clock[self.source], known
        self._held: dict[tuple[ColumnCode, ...], Sums] = {}
        super().__init__(self.clock, np.append(0, np.cumsum(stops - starts)))

    def position(self, part: np.ndarray, row: np.ndarray) -> np.ndarray:
        """Where a row of the `Readings` lies here."""
        return row - self.starts[part] + self.offsets[part]

    def extent(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first row and the end of the series of each row."""
        part = np.searchsorted(self.offsets, rows, "right")
        return self.offsets[part - 1], self.offsets[part]

    @cached_property
    def given(self) -> np.ndarray:
        """The known columns, NaN where blank."""
        return encode(self._known_codes, self.readings.columns, self.source)

    @cached_property
    def known(self) -> Sums:
        """The known columns, with each blank filled by the column's recent mean."""
        return Sums(self._filled(self.given, 200), self.offsets)

    def held(self, codes: tuple[ColumnCode, ...]) -> Sums:
        """Columns in which a blank takes the value before it."""
        if codes not in self._held:
            self._held[codes] = Sums(self._filled(encode(codes, self.readings.columns, self.source), 1), self.offsets)
        return self._held[codes]

    def known_between(self, rows: np.ndarray, after: int, until: int) -> np.ndarray:
        """The mean of the known columns over a stretch of time around each row; its own values if none is there."""
        start, stop = self.extent(rows)
        means = self.known.mean(*(self.row_after(self.key[rows] + edge, start, stop) for edge in (after, until)))
        return np.where(np.isnan(means), self.known.values[rows], means).astype(np.float32)

    def lagged(self, code: ColumnCode, rows: np.ndarray, lag: int, span: int) -> np.ndarray:
        """A column's mean over the `span` that ends `lag` before each row, or its last value by then."""
        start, stop = self.extent(rows)
        high = self.row_after(self.key[rows] - lag, start + 1, stop)
        return (
            self.held((code,))
            .mean(self.row_after(self.key[rows] - lag - span, start, high - 1), high)
            .astype(np.float32)
        )

    def _filled(self, values: np.ndarray, recent: int) -> np.ndarray:
        values = values.copy()
        for column in values.T:
            blank, given = np.flatnonzero(np.isnan(column)), np.flatnonzero(~np.isnan(column))
            if len(blank) and len(given):
                high = np.searchsorted(given, blank)
                low = np.maximum(high - recent, np.searchsorted(given, self.extent(blank)[0]))
                starts = np.searchsorted(given, self.offsets)
                column[blank] = Sums(column[given], np.unique(starts)).mean(low, high)
        return np.nan_to_num(values, copy=False)
