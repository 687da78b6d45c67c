"""The GRU and the Transformer. Each reads the recent past in order, and hands the members a summary."""

import torch
from torch import Tensor, nn

_WIDTH = 32


class GruReader(nn.Module):
    """A GRU whose state decays over each gap, as in GRU-D. A token's first channel is its gap."""

    def __init__(self, channels: int, time_width: int, outputs: int) -> None:
        super().__init__()
        self.cell = nn.GRUCell(channels + time_width, _WIDTH)
        self.out = nn.Linear(_WIDTH, outputs, bias=False)
        # Rates start small and positive, and are learned as logarithms, so that none can die at zero.
        self.log_decay = nn.Parameter(torch.linspace(-7, -2.3, _WIDTH))
        with torch.no_grad():
            self.cell.bias_hh[_WIDTH : 2 * _WIDTH] = torch.linspace(4, 0, _WIDTH)  # some units remember from the start

    def forward(self, tokens: Tensor, time_code: Tensor) -> Tensor:
        gaps = tokens[..., :1]
        steps = torch.cat([gaps.log1p(), tokens[..., 1:], 0.3 * time_code], -1)
        decays = torch.exp(-gaps * self.log_decay.exp())
        state = tokens.new_zeros(len(tokens), _WIDTH)
        for step, decay in zip(steps.unbind(1), decays.unbind(1), strict=True):
            state = self.cell(step, state * decay)
        return self.out(3 * state)


class PatchReader(nn.Module):
    """A small Transformer over patches. Each resolution has an embedding of its own."""

    def __init__(self, channels: int, time_width: int, outputs: int, counts: list[int]) -> None:
        super().__init__()
        self.counts = counts
        self.embeddings = nn.ModuleList(nn.Linear(channels, _WIDTH) for _ in counts)
        self.time = nn.Parameter(0.05 * torch.randn(time_width, _WIDTH))
        self.position = nn.Parameter(0.1 * torch.randn(sum(counts), _WIDTH))
        self.mixer = nn.TransformerEncoderLayer(_WIDTH, 4, 2 * _WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
        self.narrow = nn.Linear(_WIDTH, 8)
        self.out = nn.Linear(8 * sum(counts), outputs, bias=False)

    def mixed(self, tokens: Tensor, time_code: Tensor) -> Tensor:
        parts = zip(self.embeddings, tokens.split(self.counts, 1), strict=True)
        return self.mixer(torch.cat([embed(part) for embed, part in parts], 1) + time_code @ self.time + self.position)

    def forward(self, tokens: Tensor, time_code: Tensor) -> Tensor:
        return self.out(self.narrow(self.mixed(tokens, time_code)).flatten(1))


def new_reader(kind: str, channels: int, time_width: int, outputs: int, counts: list[int]) -> nn.Module:
    if kind == "gru":
        return GruReader(channels, time_width, outputs)
    return PatchReader(channels, time_width, outputs, counts)
