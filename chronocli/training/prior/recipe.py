"""The sizes of the prior, and its training loop."""

from collections.abc import Callable, Iterable

import numpy as np
import torch

from chronocli.nets.head import output_size, quantiles
from chronocli.nets.prior import run_prior
from chronocli.training.loss import pinball
from chronocli.training.prior.lessons import MOST_QUESTIONS, lessons

FAMILIES = 5500
STEPS = 40_000
_WIDTH, _INNER, _BLOCKS = 160, 256, 3
_BATCH = 1024
_RATE = 2e-3
_DECAY = 0.05

Track = Callable[[range], Iterable[int]]


def gather_lessons(seed: int, families: int, track: Track = iter) -> dict[str, np.ndarray]:
    gathered: dict[str, np.ndarray] = {}
    used = 0
    for family in track(range(families)):
        with np.errstate(all="ignore"):
            found = lessons(seed, family)
        for name, array in found.items():
            if name not in gathered:  # filled in place, as joining the parts would double the memory
                gathered[name] = np.empty((families * MOST_QUESTIONS, *array.shape[1:]), array.dtype)
            gathered[name][used : used + len(array)] = array
        used += len(found.get("truth", ()))
    return {name: array[:used] for name, array in gathered.items()}


def train_prior(
    gathered: dict[str, np.ndarray], seed: int, steps: int, device: str = "cpu", track: Track = iter
) -> dict[str, np.ndarray]:
    """The weights, in half precision."""
    generator = torch.Generator().manual_seed(seed)
    rows = {name: torch.from_numpy(array).to(device) for name, array in gathered.items()}
    inputs, candidates, adjustments = (rows[name].shape[1] for name in ("inputs", "candidates", "adjustments"))
    weights = _new_weights(generator, inputs, output_size(candidates, adjustments))
    weights = {name: weight.to(device).requires_grad_() for name, weight in weights.items()}
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=_DECAY, fused=True)
    for step in track(range(steps)):
        optimizer.param_groups[0]["lr"] = _RATE * min((step + 1) / 100, 1) * (1 - step / steps)
        drawn = torch.randint(len(rows["truth"]), (_BATCH,), generator=generator).to(device)
        batch = {name: array.index_select(0, drawn).float() for name, array in rows.items()}
        _, outputs = run_prior(torch, weights, batch["inputs"])
        absent = batch["candidates"].isnan() * -40.0
        forecast = quantiles(torch, outputs, batch["candidates"].nan_to_num(), absent, batch["adjustments"])
        optimizer.zero_grad()
        (pinball(torch, forecast, batch["truth"]) * batch["weight"]).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        optimizer.step()
    return {name: weight.detach().cpu().numpy().astype(np.float16) for name, weight in weights.items()}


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
