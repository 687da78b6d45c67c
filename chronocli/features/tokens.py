"""The recent past in order, as tokens for the GRU and the Transformer."""

from dataclasses import dataclass

import numpy as np

from chronocli.features.origins import Origins
from chronocli.features.panel import Panel
from chronocli.features.summaries import average, first, quantiles

_READINGS = 32
_OLDER_PATCHES = 12
_ROWS_AHEAD = 12


@dataclass(frozen=True, eq=False)
class Tokens:
    """One or more sequences, oldest token first."""

    values: np.ndarray  # (sequence, token, channel)
    clock: np.ndarray  # (sequence, token) when each ends

    def take(self, which: np.ndarray) -> "Tokens":
        return Tokens(self.values[which], self.clock[which])


@dataclass(frozen=True)
class Resolution:
    """Patches of one span, each cut into `cells` equal parts."""

    span: int
    count: int
    cells: int


def reading_tokens(o: Origins) -> Tokens:
    """The latest readings one by one, after coarser patches of the context. Channel 0 is the gap, in usual gaps."""
    singles = np.maximum(o.cutoff - np.arange(_READINGS, -1, -1)[:, None], o.start)
    oldest = np.minimum(o.context(), singles[0])
    edges = np.vstack([oldest + (singles[0] - oldest) * np.arange(_OLDER_PATCHES)[:, None] // _OLDER_PATCHES, singles])
    values, ends = o.mean(edges[:-1], edges[1:]), o.history.key[np.maximum(edges[1:] - 1, o.start)]
    gaps = np.diff(ends, axis=0, prepend=ends[:1]) / o.spacing
    channels = [gaps, np.arcsinh(np.nan_to_num(values)), np.isnan(values), np.log1p(np.diff(edges, axis=0))]
    return Tokens(np.stack(channels, -1, dtype=np.float32).swapaxes(0, 1), (ends - o.shift).T)


def patch_tokens(o: Origins, resolutions: tuple[Resolution, ...], summary: str) -> Tokens:
    """Patches of fixed time spans that end at the origin, one resolution after another."""
    most, values, clocks = max(resolution.cells for resolution in resolutions), [], []
    for each in resolutions:
        back = np.arange(each.count * each.cells, -1, -1)[:, None] * each.span // each.cells
        cuts = o.row_after(o.now + np.minimum(o.spacing, each.span // each.cells) // 2 - back)
        cells = np.arcsinh(o.mean(cuts[:-1], cuts[1:])).reshape(each.count, each.cells, len(o))
        cells = cells.swapaxes(0, 1).reshape(each.cells, -1)
        if summary == "raw":
            channels = np.pad(cells, ((0, most - each.cells), (0, 0)))
        elif summary == "ohlc":
            channels = np.stack([first(cells), *quantiles(cells, 1, 0), first(cells[::-1])])
        else:
            channels = average(cells)[None]
        channels = np.vstack([np.nan_to_num(channels), np.isnan(cells).mean(0)], dtype=np.float32)
        values.append(channels.reshape(-1, each.count, len(o)).T)
        clocks.append((o.now - o.shift - back[each.cells :: each.cells]).T)
    return Tokens(np.concatenate(values, 1), np.concatenate(clocks, 1))


def known_tokens(panel: Panel, rows: np.ndarray, spacing: int) -> Tokens:
    """The known columns of the rows that lead up to each row asked. Channel 0 is the gap, in usual gaps."""
    earlier = np.maximum(rows[:, None] - np.arange(_ROWS_AHEAD - 1, -1, -1), panel.extent(rows)[0][:, None])
    gaps = np.diff(panel.key[earlier], prepend=panel.key[earlier[:, :1]]) / spacing
    return Tokens(np.dstack([gaps, panel.known.values[earlier]]).astype(np.float32), panel.clock[earlier])
