"""The sizes of the prior, and its training loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch

from chronocli.nets.head import output_size, quantiles
from chronocli.nets.prior import run_prior
from chronocli.training.loss import pinball
from chronocli.training.prior.lessons import MOST_QUESTIONS, lessons

_WIDTH, _INNER, _BLOCKS = 160, 256, 3
_BATCH = 1024
_DECAY = 0.05

Arrays = dict[str, np.ndarray]
Track = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Stage:
    families: int  # made for this stage
    steps: int
    rate: float
    dropout: float = 0.0  # of the inputs, so that no one of them is trusted as only made-up series deserve


MIXED = Stage(5500, 40_000, 2e-3)
TRADES = Stage(2000, 7000, 8e-4, 0.05)
_TRADE_SHARE = 0.5  # of the second stage's questions; the rest are the first stage's


def make_prior(
    seed: int, mixed: Stage = MIXED, trades: Stage = TRADES, device: str = "cpu", track: Track = iter
) -> Arrays:
    """The weights, in half precision: first from freely mixed habits, then also from series in the manner of trades."""
    broad = gather_lessons(seed, mixed.families, False, track)
    weights = train_stage(None, [(broad, 1.0)], mixed, seed, device, track)
    familiar = gather_lessons(seed, trades.families, True, track)
    return train_stage(weights, [(broad, 1 - _TRADE_SHARE), (familiar, _TRADE_SHARE)], trades, seed + 1, device, track)


def gather_lessons(seed: int, families: int, of_trade: bool, track: Track = iter) -> Arrays:
    gathered: Arrays = {}
    used = 0
    for family in track(range(families)):
        with np.errstate(all="ignore"):
            found = lessons(seed, family, of_trade)
        for name, array in found.items():
            if name not in gathered:  # filled in place, as joining the parts would double the memory
                gathered[name] = np.empty((families * MOST_QUESTIONS, *array.shape[1:]), array.dtype)
            gathered[name][used : used + len(array)] = array
        used += len(found.get("truth", ()))
    return {name: array[:used] for name, array in gathered.items()}


def train_stage(
    start: Arrays | None,
    sources: list[tuple[Arrays, float]],
    stage: Stage,
    seed: int,
    device: str = "cpu",
    track: Track = iter,
) -> Arrays:
    """Each source gives its share of every batch."""
    generator = torch.Generator().manual_seed(seed)
    inputs, candidates, adjustments = (sources[0][0][name].shape[1] for name in ("inputs", "candidates", "adjustments"))
    if start is None:
        weights = _new_weights(generator, inputs, output_size(candidates, adjustments))
    else:
        weights = {name: torch.from_numpy(array).float() for name, array in start.items()}
    weights = {name: weight.to(device).requires_grad_() for name, weight in weights.items()}
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=_DECAY, fused=True)
    for step in track(range(stage.steps)):
        optimizer.param_groups[0]["lr"] = stage.rate * min((step + 1) / 100, 1) * (1 - step / stage.steps)
        batch = {name: array.to(device) for name, array in _draw(generator, sources, stage.dropout).items()}
        _, outputs = run_prior(torch, weights, batch["inputs"])
        absent = batch["candidates"].isnan() * -40.0
        forecast = quantiles(torch, outputs, batch["candidates"].nan_to_num(), absent, batch["adjustments"])
        optimizer.zero_grad()
        (pinball(torch, forecast, batch["truth"]) * batch["weight"]).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        optimizer.step()
    return {name: weight.detach().cpu().numpy().astype(np.float16) for name, weight in weights.items()}


def _draw(generator: torch.Generator, sources: list[tuple[Arrays, float]], dropout: float) -> dict[str, torch.Tensor]:
    drawn = [
        (rows, torch.randint(len(rows["truth"]), (round(_BATCH * share),), generator=generator))
        for rows, share in sources
    ]
    batch = {
        name: torch.cat([torch.from_numpy(rows[name])[which] for rows, which in drawn]).float() for name in drawn[0][0]
    }
    if dropout:
        batch["inputs"] *= (torch.rand(batch["inputs"].shape, generator=generator) >= dropout) / (1 - dropout)
    return batch


def _new_weights(generator: torch.Generator, inputs: int, outputs: int) -> dict[str, torch.Tensor]:
    def dense(*shape: int, gain: float = 1.0) -> torch.Tensor:
        return torch.randn(shape, generator=generator) * gain / shape[-2] ** 0.5

    return {
        "in": dense(inputs, _WIDTH),
        "in_bias": torch.zeros(_WIDTH),
        "up": dense(_BLOCKS, _WIDTH, _INNER),
        "up_bias": torch.zeros(_BLOCKS, _INNER),
        "down": dense(_BLOCKS, _INNER, _WIDTH, gain=0.3),
        "out": dense(_WIDTH, outputs, gain=0.01),
        "out_bias": torch.zeros(outputs),
    }
