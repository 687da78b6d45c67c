"""T-Rep's encoder: masked readings and a learned time embedding, through dilated residual convolutions."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from chronocli.models.neural.torch_encodings import ChronoVec, Time2Vec
from chronocli.represent.layout import SIZES, Layout
from chronocli.represent.settings import EncoderSettings
from chronocli.series.readings import Readings

SOFT_LIMIT = 4.0  # standard deviations; values further out grow only as their logarithm
# Both views of a stretch share their times. Were those loud, the contrasts could be won without reading a value.
TIME_GAIN, GAP_GAIN = 0.2, 0.3
OUTPUT_GAIN = 3.0  # dot products start sharp enough to contrast, so training need not inflate the weights


@dataclass(frozen=True)
class Steps:
    """Runs of consecutive readings, laid end to end so that unequal lengths need no padding."""

    values: Tensor  # (step, channel) standardised; NaN where missing
    clock: Tensor  # (step,) float64
    gap: Tensor  # (step,) log of the time since the reading before, over the usual spacing
    run: Tensor  # (step,) no convolution reaches from one run into another


def gather_steps(readings: Readings, layout: Layout, rows: np.ndarray, run: np.ndarray, device: torch.device) -> Steps:
    raw = readings.columns.take(rows)[layout.channels].to_numpy(np.float64)
    spreads = np.where(np.array(layout.spreads) > 0, layout.spreads, np.nan)  # what never varied stays unread
    values = SOFT_LIMIT * np.arcsinh((raw - layout.centres) / spreads / SOFT_LIMIT)
    opens_series = rows == readings.offsets[readings.series[rows]]
    gap = np.where(opens_series, 1, (readings.time[rows] - readings.time[rows - 1]) / layout.spacing)
    return Steps(
        values=torch.tensor(values, dtype=torch.float32, device=device),
        clock=torch.tensor(readings.clock[rows], dtype=torch.float64, device=device),
        gap=torch.tensor(np.log(gap.clip(1 / 20, 20)), dtype=torch.float32, device=device),
        run=torch.tensor(run, device=device),
    )


def _shifted(values: Tensor, lag: int) -> Tensor:
    """Row t holds row t - lag, or zeros."""
    padded = pad(values, (0, 0, max(lag, 0), max(-lag, 0)))
    return padded[: len(values)] if lag > 0 else padded[-len(values) :]


class Convolution(nn.Module):
    """Kernel 3, on (stream, step, width). Every stream takes its neighbours from stream 0.

    So a second stream answers "what if this step alone were different?" for all steps in one causal pass.
    """

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.own = nn.Linear(before, after)
        self.neighbours = nn.Linear(2 * before, after, bias=False)

    def forward(self, hidden: Tensor, reachable: dict[int, Tensor]) -> Tensor:
        neighbours = [_shifted(hidden[0], lag) * same_run for lag, same_run in reachable.items()]
        return self.own(hidden) + self.neighbours(torch.cat(neighbours, 1))


class Block(nn.Module):
    def __init__(self, before: int, after: int, lags: tuple[int, int]) -> None:
        super().__init__()
        self.lags = lags
        self.first, self.second = Convolution(before, after), Convolution(after, after)
        self.skip = nn.Identity() if before == after else nn.Linear(before, after)

    def forward(self, hidden: Tensor, run: Tensor) -> Tensor:
        label = run[:, None] + 1  # 0 is what lies past either end
        reachable = {lag: (_shifted(label, lag) == label).to(hidden.dtype) for lag in self.lags}
        return self.skip(hidden) + self.second(gelu(self.first(gelu(hidden), reachable)), reachable)


class TRepNet(nn.Module):
    def __init__(self, layout: Layout, settings: EncoderSettings) -> None:
        super().__init__()
        encoding = ChronoVec if settings.encoding == "chronovec" else Time2Vec
        self.time = encoding(layout.periods, span=layout.span, origin=layout.origin)
        projected, *outputs = SIZES[settings.size].widths
        self.project = nn.Linear(2 * len(layout.channels) + 1, projected, bias=False)
        widths = [projected + self.time.width, *outputs[: layout.blocks]]
        lags = [(2**depth, 2 * 2**depth if settings.causal else -(2**depth)) for depth in range(len(widths) - 1)]
        self.blocks = nn.ModuleList(Block(*pair, lag) for pair, lag in zip(pairwise(widths), lags, strict=True))
        self.width = widths[-1]
        self.reach = 2 * sum(max(lag) for lag in lags)  # the furthest reading that a vector depends on

    def time_embedding(self, clock: Tensor) -> Tensor:
        """τ: a distribution over the encoding's outputs."""
        weights = self.time(clock).sigmoid()
        return weights / weights.sum(-1, keepdim=True)

    def forward(self, steps: Steps, shown: Tensor) -> tuple[Tensor, Tensor]:
        """z (stream, step, width) and τ (step, time width). A step not `shown` (stream, step) keeps only its time."""
        seen = steps.values.isfinite() & shown[..., None]
        gap = GAP_GAIN * (steps.gap * shown)[..., None]
        projected = self.project(torch.cat([steps.values.where(seen, 0), seen / seen.shape[-1], gap], -1))
        tau = self.time_embedding(steps.clock)
        timing = TIME_GAIN * (tau * self.time.width - 1)
        hidden = torch.cat([projected, timing.expand(len(shown), -1, -1)], -1)
        for block in self.blocks:
            hidden = block(hidden, steps.run)
        return OUTPUT_GAIN * hidden, tau
