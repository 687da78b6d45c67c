"""The sizes of the prior, and its training loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from joblib import Parallel, delayed

from chronocli.nets.head import output_size, quantiles
from chronocli.nets.prior import run_prior
from chronocli.scoring.levels import MEDIAN
from chronocli.training.loss import pinball_slope
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.families import draw_family, draw_focused_family
from chronocli.training.prior.lessons import MOST_QUESTIONS, lessons
from chronocli.training.prior.scene import Family

_WIDTH, _INNER, _BLOCKS = 192, 288, 3
_BATCH = 1024
_DECAY = 0.05
_DROPOUT = 0.04  # of the inputs, so that no one of them is trusted as only made-up series deserve

Arrays = dict[str, np.ndarray]
Track = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Stage:
    families: int
    steps: int
    rate: float
    draw: Callable[[Dice], Family] = draw_family


STAGES = Stage(6000, 32_000, 1.5e-3), Stage(1400, 3500, 3e-4, draw_focused_family)


def make_prior(seed: int, stages: tuple[Stage, ...] = STAGES, device: str = "cpu", track: Track = iter) -> Arrays:
    """The weights, in half precision."""
    weights: Arrays = {}
    for own_seed, stage in enumerate(stages, seed):
        weights = train_stage(weights, gather_lessons(own_seed, stage, track), stage, own_seed, device, track)
    return weights


def gather_lessons(seed: int, stage: Stage, track: Track = iter) -> Arrays:
    gathered: Arrays = {}
    used = 0
    jobs = (delayed(lessons)(seed, each, stage.draw) for each in track(range(stage.families)))
    for found in Parallel(-1 if stage.families > 50 else 1, return_as="generator")(jobs):
        for name, array in found.items():
            if name not in gathered:  # filled in place, as joining the parts would double the memory
                gathered[name] = np.empty((stage.families * MOST_QUESTIONS, *array.shape[1:]), array.dtype)
            gathered[name][used : used + len(array)] = array
        used += len(found.get("futures", ()))
    return {name: array[:used] for name, array in gathered.items()}


def train_stage(start: Arrays, gathered: Arrays, stage: Stage, seed: int, device: str, track: Track) -> Arrays:
    generator = torch.Generator().manual_seed(seed)
    table = {name: torch.from_numpy(array) for name, array in gathered.items()}
    inputs, candidates, adjustments = (table[name].shape[1] for name in ("inputs", "candidates", "adjustments"))
    weights = {name: torch.from_numpy(array).float() for name, array in start.items()}
    weights = weights or _new_weights(generator, inputs, output_size(candidates, adjustments))
    weights = {name: weight.to(device).requires_grad_() for name, weight in weights.items()}
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=_DECAY, fused=True)
    # Masks are reused, as drawing one for each step is slow.
    masks = ((torch.rand(4 * _BATCH, inputs, generator=generator) >= _DROPOUT) / (1 - _DROPOUT)).to(device)
    for step in track(range(stage.steps)):
        optimizer.param_groups[0]["lr"] = stage.rate * min((step + 1) / 100, 1) * (1 - step / stage.steps)
        which = torch.randint(len(table["futures"]), (_BATCH,), generator=generator)
        batch = {name: array.index_select(0, which).to(device).float() for name, array in table.items()}
        _, outputs = run_prior(torch, weights, batch["inputs"] * masks[step % (3 * _BATCH) :][:_BATCH])
        absent = batch["candidates"].isnan() * -40.0
        forecast = quantiles(torch, outputs, batch["candidates"].nan_to_num(), absent, batch["adjustments"])
        optimizer.zero_grad()
        forecast.backward(_slope(forecast.detach(), batch["futures"]))
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        optimizer.step()
    return {name: weight.detach().cpu().numpy().astype(np.float16) for name, weight in weights.items()}


def _slope(forecast: torch.Tensor, futures: torch.Tensor) -> torch.Tensor:
    """Easy questions count nearly as much as hard ones. Judging ease by the outcome would reward lucky guesses."""
    below = torch.searchsorted(futures.sort().values, forecast.contiguous()) / futures.shape[1]
    ease = (forecast[:, MEDIAN + 4] - forecast[:, MEDIAN - 4] + 0.05) ** -0.7
    return pinball_slope(torch, below) * ease[:, None] / len(forecast)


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
