"""How one model turns readings and queries into arrays, a bounded batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import pairwise

import numpy as np

from chronocli.features.context import Context, describe
from chronocli.features.covariate_inputs import LaggedCovariate, indicator_inputs, known_inputs, moves_since_origin
from chronocli.features.covariates import ColumnCode, encode
from chronocli.features.faults import Cleaned, cleaned
from chronocli.features.origins import ROWS_BACK, Origins, TimeScales, locate
from chronocli.features.panel import Panel
from chronocli.features.regression import CovariateRegression
from chronocli.features.tokens import Resolution, Tokens, known_tokens, patch_tokens, reading_tokens
from chronocli.series.readings import Queries, Readings

_ROWS_AT_ONCE = 200_000
_QUERIES_AT_ONCE = 4096  # small enough for the processor's cache
_KEY_RANGE = 2.0**59  # the series of one history, and their copies, share the range of an int64


@dataclass(frozen=True, eq=False)
class Batch:
    """Arrays with a row for each of some queries."""

    query: np.ndarray  # its position among all that were asked
    series: np.ndarray
    clock: np.ndarray
    context: Context
    columns: np.ndarray  # the covariates
    blank: np.ndarray  # the share of the known covariates that is blank
    tokens: Tokens | None = None
    sequence: np.ndarray | None = None  # its position in `tokens`


@dataclass(frozen=True, eq=False)
class FeaturePipeline:
    """Everything about a model's inputs that training has settled."""

    scales: TimeScales
    known: tuple[ColumnCode, ...] = ()
    static: tuple[ColumnCode, ...] = ()
    indicators: tuple[LaggedCovariate, ...] = ()
    regression: CovariateRegression | None = None
    tokens: str | None = None  # "gru" or "patch"
    resolutions: tuple[Resolution, ...] = ()
    patch_summary: str = "raw"

    def batches(self, readings: Readings, queries: Queries) -> Iterator[Batch]:
        """Each query that has a reading by its origin, once."""
        return (make() for make in self.makers(readings, queries))

    def makers(self, readings: Readings, queries: Queries) -> Iterator[Callable[[], Batch]]:
        """The same, each still to be made, for threads to share."""
        series = readings.series_of(queries.row)
        seen = readings.row_after(series, queries.origin)
        order = np.lexsort((queries.row, seen, series))
        for group, part, panel in self._panels(readings, queries, series, order, seen):
            rows, cutoff = panel.position(part, queries.row[group]), panel.position(part, seen[group])
            values = readings.value[panel.source]
            read = np.flatnonzero(~np.isnan(values))
            offsets, read_cutoff = np.searchsorted(read, panel.offsets), np.searchsorted(read, cutoff)
            if not len(which := np.flatnonzero(read_cutoff > offsets[part])):
                continue
            fitted = self.regression.fitted(panel) if self.regression else None
            with np.errstate(all="ignore"):
                own = None if fitted is None else fitted[read]
                clean = cleaned(panel.clock[read], values[read], own, np.unique(offsets), read_cutoff[which])
            for at in range(0, len(which), _QUERIES_AT_ONCE):
                asked = which[at : at + _QUERIES_AT_ONCE]
                some = replace(
                    clean, **{each.name: getattr(clean, each.name)[at:][: len(asked)] for each in fields(clean)[1:]}
                )
                yield partial(
                    self._batch, group[asked], series[group[asked]], panel, rows[asked], cutoff[asked], some, fitted
                )

    @np.errstate(all="ignore")  # NaN stands for what the history does not say
    def _batch(
        self,
        query: np.ndarray,
        series: np.ndarray,
        panel: Panel,
        row: np.ndarray,
        cutoff: np.ndarray,
        clean: Cleaned,
        fitted: np.ndarray | None,
    ) -> Batch:
        ahead = np.full(len(row), np.nan)
        if self.regression and fitted is not None:
            ahead = np.where(self.regression.may_speak(panel, row, cutoff), fitted[row], np.nan)
        origins, leads, units = locate(clean.history, self.scales, clean.series, clean.cutoff, panel.clock[row], ahead)
        context = describe(origins, leads, units | {"loc": units["loc"] - clean.carried})
        columns, blank = self._columns(panel, row, cutoff, moves=True)
        return Batch(query, series, panel.clock[row], context, columns, blank, self._tokens(origins), leads.origin)

    def makers_without_history(
        self, readings: Readings, queries: Queries, loc: np.ndarray, scale: np.ndarray
    ) -> Iterator[Callable[[], Batch]]:
        """Time and covariates alone, in the units that `loc` and `scale` give each query."""

        def batch(query: np.ndarray, panel: Panel, part: np.ndarray) -> Batch:
            rows, one = panel.position(part, queries.row[query]), np.ones((len(query), 1), np.float32)
            # One candidate of 0 and one adjustment leave the median free.
            arrays = 0 * one, 3 * one, one[:, :0], one[:, :0], 0 * one, one / 3
            context = Context(*arrays, loc[query], scale[query], one[:, 0], one[:, 0])
            tokens = known_tokens(panel, rows, self.scales.spacing) if self.tokens else None
            columns, blank = self._columns(panel, rows, rows + 1, moves=False)
            return Batch(query, series[query], panel.clock[rows], context, columns, blank, tokens, np.arange(len(rows)))

        series = readings.series_of(queries.row)
        for group, part, panel in self._panels(readings, queries, series, np.argsort(queries.row), queries.row):
            for at in range(0, len(group), _QUERIES_AT_ONCE):
                yield partial(batch, group[at:][:_QUERIES_AT_ONCE], panel, part[at:][:_QUERIES_AT_ONCE])

    def _panels(
        self, readings: Readings, queries: Queries, series: np.ndarray, order: np.ndarray, seen: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, Panel]]:
        """Groups of whole series: their queries in `order`, each one's series among them, and their rows."""
        asked, firsts, part = np.unique(series[order], return_index=True, return_inverse=True)
        starts, stops = readings.offsets[asked], readings.offsets[asked + 1]
        if len(asked):
            starts = np.maximum(starts, np.minimum.reduceat(np.minimum(seen, queries.row)[order], firsts) - ROWS_BACK)
        if len(asked) and not self.known:  # only known covariates are read past the rows asked
            stops = np.maximum.reduceat(np.maximum(queries.row + 1, seen)[order], firsts)
        length = (readings.time[stops - 1] - readings.time[starts]) / _KEY_RANGE
        groups = np.cumsum((stops - starts) / _ROWS_AT_ONCE + length).astype(int)
        edges = np.append(np.unique(groups, return_index=True)[1], len(asked))
        for low, high in pairwise(edges):
            some = slice(*np.searchsorted(part, [low, high]))
            yield order[some], part[some] - low, Panel(readings, starts[low:high], stops[low:high], self.known)

    def _columns(
        self, panel: Panel, rows: np.ndarray, cutoff: np.ndarray, moves: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = [indicator_inputs(panel, rows, cutoff, self.indicators, self.scales)]
        parts.append(np.nan_to_num(encode(self.static, panel.readings.columns, panel.source[cutoff - 1])))
        if moves and (self.known or self.indicators):
            parts.append(moves_since_origin(panel, rows, cutoff, self.indicators, self.scales))
        if not self.known:
            return np.hstack(parts), np.zeros(len(rows))
        first_parts = np.cumsum([0] + [len(code.flags) for code in self.known[:-1]])
        blank = np.isnan(panel.given[rows][:, first_parts]).mean(1)
        return np.hstack([known_inputs(panel, rows, self.scales), *parts]), blank

    def _tokens(self, origins: Origins) -> Tokens | None:
        if self.tokens == "patch":
            return patch_tokens(origins, self.resolutions, self.patch_summary)
        return reading_tokens(origins) if self.tokens else None
