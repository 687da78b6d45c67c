"""Learned encodings of time, as torch modules: float64 times of any shape -> (..., width)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chronocli.models.neural.time_encoding import chronovec, drifted, time2vec


class _Waves(nn.Module):
    """Angles ωt + φ that start at given periods, and learn φ and a change of ω."""

    periods: Tensor
    spans: Tensor
    origin: Tensor

    def __init__(self, periods: Sequence[float], span: float | None, origin: float, speeds: int = 1) -> None:
        super().__init__()
        lengths = torch.tensor([float(period) for period in periods], dtype=torch.float64)
        if not (lengths > 0).all() or (span is not None and not span > 0):
            raise ValueError("periods and span must be positive")
        self.register_buffer("periods", lengths)
        self.register_buffer("spans", lengths.clone() if span is None else torch.full_like(lengths, span))
        self.register_buffer("origin", torch.tensor(float(origin), dtype=torch.float64))
        self.phase = nn.Parameter(torch.zeros(len(lengths)))
        self.drift = nn.Parameter(torch.zeros(speeds, len(lengths)))  # radians gained over one span

    def arguments(self, times: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Turns, progress, drift and phase, in float64: float32 cannot hold a Unix time to the minute."""
        elapsed = (times.double() - self.origin)[..., None]
        return elapsed % self.periods / self.periods, elapsed / self.spans, self.drift.double(), self.phase.double()

    def learned_periods(self) -> Tensor:
        """The period of each sine, as training has left it."""
        return drifted(self.periods, self.drift[0].detach().double(), self.spans)


class ChronoVec(_Waves):
    """[sin(ωt + φ), cos(ωt + φ)] for each period: all sines, then all cosines.

    The code is bounded, and the distance between two codes depends only on the gap between their times.
    `split_frequencies` lets a pair's sine and cosine learn apart, which gives that up.

    Times, `periods`, `span` and `origin` share one unit. A unit of learned change turns a wave by one radian at `span`
    from `origin`, so pass the length and the middle of the data. Without `span`, it is each pair's own period.
    """

    def __init__(
        self,
        periods: Sequence[float],
        split_frequencies: bool = False,
        *,
        span: float | None = None,
        origin: float = 0.0,
    ) -> None:
        super().__init__(periods, span, origin, speeds=2 if split_frequencies else 1)
        self.width = 2 * len(periods)

    def forward(self, times: Tensor) -> Tensor:
        return chronovec(torch, *self.arguments(times)).to(self.phase.dtype)


class Time2Vec(_Waves):
    """[ω₀t + φ₀, then sin(ωt + φ) for each period], with `span` and `origin` as in `ChronoVec`.

    The straight line starts by rising 1 over `span`, or over the first period.
    """

    def __init__(self, periods: Sequence[float], *, span: float | None = None, origin: float = 0.0) -> None:
        super().__init__(periods, span, origin)
        self.width = 1 + len(periods)
        self.line = nn.Parameter(torch.tensor([1.0, 0.0]))  # slope and intercept

    def forward(self, times: Tensor) -> Tensor:
        return time2vec(torch, *self.arguments(times), self.line.double()).to(self.phase.dtype)
