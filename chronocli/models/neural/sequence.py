"""The GRU and the Transformer. Each reads the recent past in order, and hands the adapters a summary."""

import torch
from torch import Tensor, nn

_WIDTH = 32


class _Summary(nn.Sequential):
    """A few numbers from each token, side by side, so that the adapters can tell what happened when."""

    def __init__(self, tokens: int, outputs: int) -> None:
        super().__init__(nn.Linear(_WIDTH, 8), nn.Flatten(), nn.Linear(8 * tokens, outputs, bias=False))


class GruEncoder(nn.Module):
    """A GRU whose state decays over each gap, as in GRU-D. A token's first channel is its gap."""

    def __init__(self, channels: int, time_width: int, outputs: int, counts: list[int]) -> None:
        super().__init__()
        self.cell = nn.GRUCell(channels + time_width, _WIDTH)
        self.summary = _Summary(sum(counts), outputs)
        # Rates start small and positive, and are learned as logarithms, so that none can die at zero.
        self.log_decay = nn.Parameter(torch.linspace(-7, -2.3, _WIDTH))
        with torch.no_grad():
            self.cell.weight_ih[:, :channels] *= 5
            self.cell.bias_hh[_WIDTH : 2 * _WIDTH] = torch.linspace(2, -2, _WIDTH)  # long memories and short ones

    def forward(self, tokens: Tensor, time: Tensor) -> Tensor:
        gaps = tokens[..., :1]
        steps = torch.cat([gaps.log1p(), tokens[..., 1:], 0.3 * time], -1)
        decays = torch.exp(-gaps * self.log_decay.exp())
        states = [tokens.new_zeros(len(tokens), _WIDTH)]
        for step, decay in zip(steps.unbind(1), decays.unbind(1), strict=True):
            states.append(self.cell(step, states[-1] * decay))
        return self.summary(3 * torch.stack(states[1:], 1))


class PatchEncoder(nn.Module):
    """A small Transformer over patches. Each resolution has an embedding of its own."""

    def __init__(self, channels: int, time_width: int, outputs: int, counts: list[int]) -> None:
        super().__init__()
        self.counts = counts
        self.embeddings = nn.ModuleList(nn.Linear(channels, _WIDTH) for _ in counts)
        self.time = nn.Parameter(0.05 * torch.randn(time_width, _WIDTH))
        self.position = nn.Parameter(0.1 * torch.randn(sum(counts), _WIDTH))
        self.mixer = nn.TransformerEncoderLayer(_WIDTH, 4, 2 * _WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
        self.summary = _Summary(sum(counts), outputs)

    def mixed(self, tokens: Tensor, time: Tensor) -> Tensor:
        parts = zip(self.embeddings, tokens.split(self.counts, 1), strict=True)
        return self.mixer(torch.cat([embed(part) for embed, part in parts], 1) + time @ self.time + self.position)

    def forward(self, tokens: Tensor, time: Tensor) -> Tensor:
        return self.summary(self.mixed(tokens, time))


ENCODERS = {"gru": GruEncoder, "patch": PatchEncoder}
