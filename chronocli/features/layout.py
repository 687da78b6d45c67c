"""How one model turns readings and queries into arrays, a bounded batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from chronocli.features.batch import Batch
from chronocli.features.columns import ColumnCode, encode
from chronocli.features.context import Context, describe
from chronocli.features.guide import Guide
from chronocli.features.locating import locate
from chronocli.features.origins import Origins
from chronocli.features.other_inputs import Leader, known_inputs, leader_inputs, moves_since_origin
from chronocli.features.panel import Panel
from chronocli.features.scales import TimeScales
from chronocli.features.sequences import Resolution, Tokens, known_tokens, patch_tokens, reading_tokens
from chronocli.features.store import Store
from chronocli.features.threads import made_in_order
from chronocli.features.wild import OPENING
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import ranges

_ROWS_AT_ONCE = 400_000
_QUERIES_AT_ONCE = 4096  # small enough for the processor's cache
_KEY_RANGE = 2.0**61  # the series of one store share the range of an int64


@dataclass(frozen=True, eq=False)
class Layout:
    """Everything about a model's inputs that training has settled."""

    scales: TimeScales
    known: tuple[ColumnCode, ...] = ()
    constant: tuple[ColumnCode, ...] = ()
    leaders: tuple[Leader, ...] = ()
    guide: Guide | None = None
    reader: str | None = None  # "gru" or "patch"
    resolutions: tuple[Resolution, ...] = ()
    patch_summary: str = "raw"
    moves: bool = False  # whether columns are also shown against their values at the origin

    def batches(self, readings: Readings, queries: Queries) -> Iterator[Batch]:
        """Each question that has a reading by its origin, once."""
        return made_in_order(self._makers(readings, queries))

    def _makers(self, readings: Readings, queries: Queries) -> Iterator[Callable[[], Batch]]:
        series = readings.series_of(queries.row)
        seen = readings.row_after(series, queries.origin)
        order = np.lexsort((queries.row, seen, series))
        for group, part, panel in self._panels(readings, queries, series, order, seen):
            rows, cap = panel.position(part, queries.row[group]), panel.position(part, seen[group])
            for which, store, numbers, store_cap, guide in self._stores(panel, part, cap):
                store_cap = store.before_wild(numbers, store_cap)
                for at in range(0, len(which), _QUERIES_AT_ONCE):
                    some = slice(at, at + _QUERIES_AT_ONCE)
                    asked = which[some]
                    question, place = group[asked], (store, self.scales, numbers[some], store_cap[some])
                    yield partial(self._batch, question, series[question], panel, rows[asked], cap[asked], place, guide)

    @np.errstate(all="ignore")  # NaN stands for what the history does not say
    def _batch(
        self,
        question: np.ndarray,
        series: np.ndarray,
        panel: Panel,
        row: np.ndarray,
        cap: np.ndarray,
        place: tuple[Store, TimeScales, np.ndarray, np.ndarray],
        guide: np.ndarray,
    ) -> Batch:
        ahead = np.where(self.guide.may_speak(panel, row, cap), guide[row], np.nan) if self.guide else guide[row]
        origins, asked, units = locate(*place, panel.clock[row], ahead)
        context, others = describe(origins, asked, units, self.scales), self._columns(panel, row, cap)
        return Batch(question, series, panel.clock[row], context, *others, self._tokens(origins), asked.origin)

    def batches_without_history(
        self, readings: Readings, queries: Queries, loc: np.ndarray, scale: np.ndarray, floor: np.ndarray
    ) -> Iterator[Batch]:
        """Time and columns alone, in the units that `loc` and `scale` give each question."""
        series = readings.series_of(queries.row)
        for group, part, panel in self._panels(readings, queries, series, np.argsort(queries.row), queries.row):
            for at in range(0, len(group), _QUERIES_AT_ONCE):
                some = slice(at, at + _QUERIES_AT_ONCE)
                question, rows = group[some], panel.position(part[some], queries.row[group[some]])
                one = np.ones((len(rows), 1), np.float32)
                units = loc[question], scale[question], floor[question], np.inf * one[:, 0], one[:, 0], one[:, 0]
                tokens = known_tokens(panel, rows, self.scales.spacing) if self.reader else None
                context, others = (
                    Context(one[:, :0], 0 * one, 3 * one, 0 * one.repeat(3, 1), *units),
                    self._columns(panel, rows, rows + 1),
                )
                yield Batch(
                    question, series[question], panel.clock[rows], context, *others, tokens, np.arange(len(rows))
                )

    def _panels(
        self, readings: Readings, queries: Queries, series: np.ndarray, order: np.ndarray, seen: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, Panel]]:
        """Groups of whole series: their queries in `order`, each one's series among them, and their rows."""
        asked, firsts, part = np.unique(series[order], return_index=True, return_inverse=True)
        starts, stops = readings.offsets[asked], readings.offsets[asked + 1]
        if len(asked) and not self.known:  # only known columns are read past the rows asked
            stops = np.maximum.reduceat(np.maximum(queries.row + 1, seen)[order], firsts)
        length = (readings.time[stops - 1] - readings.time[starts]) / _KEY_RANGE
        groups = np.cumsum((stops - starts) / _ROWS_AT_ONCE + length).astype(int)
        edges = np.append(np.unique(groups, return_index=True)[1], len(asked))
        for low, high in pairwise(edges):
            some = slice(*np.searchsorted(part, [low, high]))
            yield order[some], part[some] - low, Panel(readings, starts[low:high], stops[low:high], self.known)

    def _stores(self, panel: Panel, part: np.ndarray, cap: np.ndarray) -> Iterator[tuple]:
        """The readings that queries may see. A series' opening is judged as a whole, so young ones are kept apart."""
        values = panel.readings.value[panel.source]
        guide = self.guide.expected(panel) if self.guide else np.zeros(len(values))
        read = np.flatnonzero(~np.isnan(values))
        firsts = np.searchsorted(read, panel.offsets[:-1])
        count = np.searchsorted(read, cap) - firsts[part]
        for which in map(np.flatnonzero, (count >= OPENING, (count > 0) & (count < OPENING))):
            if len(which):
                parts, at, numbers = np.unique(part[which], return_index=True, return_inverse=True)
                lengths = np.maximum.reduceat(count[which], at)
                rows, offsets = read[ranges(firsts[parts], lengths)], np.append(0, np.cumsum(lengths))
                with np.errstate(all="ignore"):
                    store = Store(panel.clock[rows], values[rows], guide[rows] if self.guide else None, offsets)
                yield which, store, numbers, offsets[numbers] + count[which], guide if self.guide else guide + np.nan

    def _columns(self, panel: Panel, rows: np.ndarray, cap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = [leader_inputs(panel, rows, cap, self.leaders, self.scales)]
        parts.append(np.nan_to_num(encode(self.constant, panel.readings.columns, panel.source[cap - 1])))
        if self.moves and (self.known or self.leaders):
            parts.append(moves_since_origin(panel, rows, cap, self.leaders, self.scales))
        if not self.known:
            return np.hstack(parts), np.zeros(len(rows))
        first_parts = np.cumsum([0] + [len(code.flags) for code in self.known[:-1]])
        blank = np.isnan(panel.given[rows][:, first_parts]).mean(1)
        return np.hstack([known_inputs(panel, rows, self.scales), *parts]), blank

    def _tokens(self, origins: Origins) -> Tokens | None:
        if self.reader == "patch":
            return patch_tokens(origins, self.resolutions, self.patch_summary)
        return reading_tokens(origins) if self.reader else None
