"""The covariate regression: what known covariates and the clock lead one to expect of a typical series.

It is a ridge regression, in units of each series' spread. Seasonal lags compare its fitted value now with the one
then, which tells the network what the covariates change.
"""

from dataclasses import dataclass

import numpy as np

from chronocli.features.covariate_inputs import LaggedCovariate
from chronocli.features.covariates import ColumnCode
from chronocli.features.origins import TimeScales
from chronocli.features.panel import Panel
from chronocli.series.spans import DAY, HOUR

_BENDS = np.array([-1.2, -0.4, 0.4, 1.2, 2.0], np.float32)
_MOST_BENT = 6  # columns; beyond these, a column's effect is a straight line
_MOST_TERMS = 900
_ROWS_AT_ONCE = 32768


@dataclass(frozen=True, eq=False)
class CovariateRegression:
    scales: TimeScales
    known: tuple[ColumnCode, ...]
    weights: np.ndarray  # (fold, term), with the intercept last
    curve: float = 0.0  # above 0 when effects multiply, so that the regression is of the square root
    indicators: tuple[LaggedCovariate, ...] = ()  # past-only columns that count as known for as far ahead as they lead
    until: tuple[int, ...] = ()  # where each fold but the last ends; only training has several

    def factors(self, panel: Panel, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs of (row, column) and (row, wave). Each column may have its own shape over the day."""
        known, clock = panel.known.values[rows], panel.clock[rows]
        spacing, calendar = self.scales.spacing, self.scales.calendar
        flags = np.array([flag for code in self.known for flag in code.flags], bool)
        daily = calendar and spacing < DAY / 4
        lately, longer = (3 * HOUR, DAY) if daily and spacing <= HOUR else (3 * spacing, 8 * spacing)
        half = spacing // 2
        before, earlier = (panel.known_between(rows, half - span, half) for span in (lately, longer))
        coming = panel.known_between(rows, half, half + lately)
        for indicator in self.indicators:
            lagged = [
                panel.lagged(indicator.code, rows, indicator.lag, span)[:, [indicator.part]]
                for span in (spacing, lately, longer)
            ]
            known, before, earlier = (np.hstack(pair) for pair in zip((known, before, earlier), lagged, strict=True))
            flags = np.append(flags, indicator.code.flags[indicator.part])
        bent = np.flatnonzero(~flags)[:_MOST_BENT]
        bends = [np.maximum(part[:, bent] - bend, 0) for part in (known, before, earlier) for bend in _BENDS]
        amounts = np.hstack([known[:, ~flags], before, earlier, coming, *bends])
        switches = known[:, flags]
        if calendar and spacing < 4 * DAY:
            switches = np.hstack([switches, (clock // DAY % 7)[:, None] == np.arange(7)], dtype=np.float32)
        switches = np.hstack([switches, np.full((len(rows), 1), 3, np.float32)])

        harmonics = int(min(DAY / spacing / 2, 10, _MOST_TERMS / 5 / switches.shape[1])) * daily
        angles = (clock % DAY * (2 * np.pi / DAY)).astype(np.float32)[:, None] * np.arange(
            1, harmonics + 1, dtype=np.float32
        )
        waves = np.ones((len(rows), 1 + 2 * harmonics), np.float32)
        waves[:, 1::2], waves[:, 2::2] = np.sin(angles), np.cos(angles)
        smooth = 1 + 2 * int(min(harmonics, 2, _MOST_TERMS / 5 / max(amounts.shape[1], 1)))
        return [(amounts / 3, waves[:, :smooth]), (switches, waves)]

    def terms(self, panel: Panel, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """(term, row), and how many of the last terms are of the clock alone."""
        factors = [
            (np.ascontiguousarray(columns.T), np.ascontiguousarray(waves.T))
            for columns, waves in self.factors(panel, rows)
        ]
        terms = np.vstack([(columns[:, None] * waves).reshape(-1, len(rows)) for columns, waves in factors])
        switches, waves = factors[-1]
        flags = sum(sum(code.flags) for code in self.known) + sum(
            each.code.flags[each.part] for each in self.indicators
        )
        return terms, (len(switches) - flags) * len(waves)

    def may_speak(self, panel: Panel, rows: np.ndarray, cutoff: np.ndarray) -> np.ndarray:
        """False for a row whose indicators would have to be read from row `cutoff` or later."""
        if not self.indicators:
            return np.ones(len(rows), bool)
        wanted = panel.key[rows] - min(indicator.lag for indicator in self.indicators)
        fresh = wanted <= panel.key[cutoff - 1] + self.scales.spacing
        return fresh & (panel.row_after(wanted, *panel.extent(rows)) <= cutoff)

    def fitted(self, panel: Panel) -> np.ndarray:
        """The fitted value of every row."""
        total, fold = np.empty(len(panel.key)), np.searchsorted(self.until, panel.readings.time[panel.source])
        for each, weights in enumerate(self.weights):
            mine = np.flatnonzero(fold == each)
            for start in range(0, len(mine), _ROWS_AT_ONCE):
                rows = mine[start : start + _ROWS_AT_ONCE]
                total[rows] = self._regressed(panel, rows, weights)
        if not self.curve:
            return total
        return (np.maximum(1 + self.curve * total, 0) ** 2 - 1) / (2 * self.curve)

    def _regressed(self, panel: Panel, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        total, used = np.full(len(rows), float(weights[-1])), 0
        for columns, waves in self.factors(panel, rows):
            size = columns.shape[1] * waves.shape[1]
            total += np.einsum("ij,ij->i", columns @ weights[used : used + size].reshape(-1, waves.shape[1]), waves)
            used += size
        return total
