"""What the adapters are told beyond the series' own past: known and past covariates."""

from dataclasses import dataclass

import numpy as np

from chronocli.features.covariates import ColumnCode
from chronocli.features.history import Sums
from chronocli.features.origins import TimeScales
from chronocli.features.panel import Panel
from chronocli.series.spans import DAY, WEEK

_STEPS_BACK = 5  # that say what is usual for a column


@dataclass(frozen=True)
class LaggedCovariate:
    """A leading indicator: a past covariate whose moves come before the target's."""

    code: ColumnCode
    part: int  # which of its encoded columns
    lag: int


def comparable_step(scales: TimeScales) -> int:
    """How far back the most comparable moment lies."""
    return DAY if scales.calendar and scales.spacing < DAY / 2 else scales.cycle or scales.spacing


def known_inputs(panel: Panel, rows: np.ndarray, scales: TimeScales) -> np.ndarray:
    """The known columns at each row, and how they differ from the hours around it and from earlier cycles."""
    now, half, step = panel.known.values[rows], scales.spacing // 2, comparable_step(scales)
    spans = [(-4 * scales.spacing, 0), (-max(step, 12 * scales.spacing), 0), (0, 4 * scales.spacing)]
    spans += [(-back - scales.spacing, -back) for back in (step, WEEK if scales.calendar else 2 * step)]
    return np.hstack([now, *(now - panel.known_between(rows, after + half, until + half) for after, until in spans)])


def indicator_inputs(
    panel: Panel, rows: np.ndarray, cutoff: np.ndarray, indicators: tuple[LaggedCovariate, ...], scales: TimeScales
) -> np.ndarray:
    """Each indicator one lag before the time asked, or at the origin if that is earlier, against its own past."""
    start, spacing, step = panel.extent(rows)[0], scales.spacing, comparable_step(scales)
    now = panel.key[cutoff - 1]
    found = [np.zeros((0, len(rows)))]
    for indicator in indicators:
        column, wanted = panel.held((indicator.code,)), panel.key[rows] - indicator.lag
        then = np.minimum(wanted, now)
        ends = np.stack([then, then, then - step, then - step, then, now, now - step]) + spacing // 2
        widths = np.array([1, 4, 1, 4, 24, 1, 1])[:, None] * spacing
        high = panel.row_after(ends, start + 1, cutoff)
        means = column.mean(np.minimum(panel.row_after(ends - widths, start, cutoff), high - 1), high)[
            ..., indicator.part
        ]
        fresh = np.exp(-np.maximum(wanted - now - spacing // 2, 0) / spacing)
        changes = np.stack([means[0] - means[2], means[1] - means[3], means[0] - means[4], means[0] - means[5]])
        found += [
            changes * fresh,
            changes[:2] * (1 - fresh),
            np.stack([means[0], means[5], means[5] - means[6], fresh]),
        ]
    return np.vstack(found, dtype=np.float32).T


def moves_since_origin(
    panel: Panel, rows: np.ndarray, cutoff: np.ndarray, indicators: tuple[LaggedCovariate, ...], scales: TimeScales
) -> np.ndarray:
    """How known and leading columns move from the origin to the time asked. The latest readings hold the rest."""
    (start, stop), now, asked = panel.extent(rows), panel.key[cutoff - 1], panel.key[rows]
    found = [_moves(panel, panel.known, now, asked, start, stop, scales)]
    for indicator in indicators:
        column, then = panel.held((indicator.code,)), np.minimum(asked - indicator.lag, now)
        moves = _moves(panel, column, now - indicator.lag, then, start, cutoff, scales)[..., [indicator.part]]
        found.append(moves * np.exp(-np.maximum(asked - indicator.lag - now, 0) / (4 * scales.spacing))[:, None])
    return np.concatenate(found, -1, dtype=np.float32).swapaxes(0, 1).reshape(len(rows), -1)


def _moves(
    panel: Panel,
    columns: Sums,
    now: np.ndarray,
    asked: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    scales: TimeScales,
) -> np.ndarray:
    """(move, query, column), each net of what is usual at that time, as seasonal lags have that already."""
    spacing, back = scales.spacing, np.arange(_STEPS_BACK + 1)[:, None] * comparable_step(scales)

    def against_usual(end: np.ndarray, width: np.ndarray | int) -> np.ndarray:
        high = panel.row_after(end + spacing // 2 - back, start + 1, stop)
        means = columns.mean(panel.row_after(end + spacing // 2 - back - width, start, high - 1), high)
        return means[0] - means[1:].mean(0)

    at_origin, then = against_usual(now, spacing), against_usual(asked, spacing)
    lately, between = against_usual(now, 12 * spacing), against_usual(asked, asked - now)
    return np.stack([then, then - at_origin, between - at_origin, then - lately])
