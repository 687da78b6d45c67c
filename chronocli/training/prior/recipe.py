"""The sizes of the prior, and its training loop."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from chronocli.nets.head import output_size, quantiles
from chronocli.nets.prior import run_prior
from chronocli.scoring.quantiles import MEDIAN
from chronocli.training.loss import pinball_slope
from chronocli.training.prior.lessons import lessons
from chronocli.training.prior.pool import Pool
from chronocli.training.prior.soap import Soap

_WIDTH, _INNER, _BLOCKS = 160, 160, 5
_RATE, _DECAY = 1.5e-3, 0.08
_WARM_STEPS = 50
_DROPOUT = 0.07  # of the inputs, so that no one of them is trusted as only synthetic series deserve

Arrays = dict[str, np.ndarray]
Track = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Recipe:
    """Each round takes about as long to learn from as the next takes to make."""

    rounds: int = 280
    pooled_families: int = 800
    fresh_families: int = 50  # in each round
    steps: int = 60  # in each round
    queries: int = 4096  # in each step


def make_prior(recipe: Recipe, seed: int, makers: Executor, device: str = "cpu", track: Track = iter) -> Arrays:
    """The weights. `makers` make the next round's series while this one's are learned from."""

    def families(first: int, count: int) -> Iterator[Arrays]:
        return makers.map(partial(lessons, seed), range(first, first + count))

    generator = torch.Generator().manual_seed(seed)
    pool = Pool(families(0, recipe.pooled_families), generator)
    weights = {name: weight.to(device).requires_grad_() for name, weight in _new_weights(generator, pool).items()}
    soaps = {name: Soap(weight.detach()) for name, weight in weights.items() if not name.endswith("bias")}
    adam = torch.optim.AdamW([weights[name] for name in weights if name not in soaps], betas=(0.9, 0.98))
    # Masks are reused, as drawing one for each step is slow.
    luck = torch.rand(2 * recipe.queries, len(weights["in"]), generator=generator)
    masks = ((luck >= _DROPOUT) / (1 - _DROPOUT)).to(device)
    for done in track(range(recipe.rounds)):
        coming = families(recipe.pooled_families + done * recipe.fresh_families, recipe.fresh_families)
        for step in range(done * recipe.steps, (done + 1) * recipe.steps):
            batch = pool.draw(recipe.queries, device)
            batch["inputs"] *= masks[step % recipe.queries :][: recipe.queries]
            _find_gradients(weights, batch)
            left = 1 - step / (recipe.rounds * recipe.steps)
            _step(weights, soaps, adam, _RATE * min((step + 1) / _WARM_STEPS, left / 0.8, 1))
        pool.renew(coming)
    return {name: weight.detach().cpu().numpy() for name, weight in weights.items()}


def _find_gradients(weights: dict[str, Tensor], batch: dict[str, Tensor]) -> None:
    """Easy queries count nearly as much as hard ones. Judging ease by the outcome would reward lucky guesses."""
    with torch.autocast(batch["inputs"].device.type, torch.bfloat16):
        _, outputs = run_prior(torch, weights, batch["inputs"])
    absent = batch["candidates"].isnan() * -40.0
    forecast = quantiles(torch, outputs.float(), batch["candidates"].nan_to_num(), absent, batch["adjustments"])
    fixed, futures = forecast.detach(), batch["futures"].sort().values
    below = torch.searchsorted(futures, fixed.contiguous()) / futures.shape[1]
    ease = (fixed[:, MEDIAN + 4] - fixed[:, MEDIAN - 4] + 0.05) ** -0.7
    forecast.backward(pinball_slope(torch, below) * ease[:, None] / len(fixed))


@torch.no_grad()
def _step(weights: dict[str, Tensor], soaps: dict[str, Soap], adam: torch.optim.AdamW, rate: float) -> None:
    torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
    adam.param_groups[0]["lr"] = rate
    adam.step()
    for name, weight in weights.items():
        if name in soaps and weight.grad is not None:
            weight.mul_(1 - rate * _DECAY).sub_(soaps[name].direction(weight.grad), alpha=rate)
        weight.grad = None


def _new_weights(generator: torch.Generator, pool: Pool) -> dict[str, Tensor]:
    def dense(*shape: int, gain: float = 1.0) -> Tensor:
        return torch.randn(shape, generator=generator) * gain / shape[-2] ** 0.5

    inputs, candidates, adjustments = (pool.table[name].shape[1] for name in ("inputs", "candidates", "adjustments"))
    outputs = output_size(candidates, adjustments)
    return {
        "in": dense(inputs, _WIDTH),
        "in_bias": torch.zeros(_WIDTH),
        "up": dense(_BLOCKS, _WIDTH, 2 * _INNER),
        "up_bias": torch.zeros(_BLOCKS, 2 * _INNER),
        "down": dense(_BLOCKS, _INNER, _WIDTH, gain=0.3),
        "out": dense(_WIDTH, outputs, gain=0.01),
        "out_bias": torch.zeros(outputs),
    }
