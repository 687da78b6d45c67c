"""Trains the pretrained network: `python -m pretraining.train CORPUS OUT.npz`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits
from torch import Tensor

from chronocli.features.context import feature_names
from chronocli.models.neural.head import head_rows, output_size, pinball_slope, quantiles
from chronocli.models.neural.pretrained import network_inputs, run_network, write_weights
from chronocli.scoring.quantiles import MEDIAN
from pretraining.corpus import real_examples
from pretraining.examples import Arrays, synthetic_examples
from pretraining.soap import Soap

Pool = dict[str, Tensor]
_WARM_STEPS = 100
_MOST_QUERIES = 1440  # in one draw


@dataclass(frozen=True)
class Recipe:
    """What the networks that are trained side by side share."""

    width: int = 192
    blocks: int = 5
    steps: int = 12_000
    queries: int = 8192  # in each step
    rate: float = 1.5e-3


@dataclass(frozen=True)
class Variant:
    """What may differ between them."""

    real_share: float = 0.3
    dropout: float = 0.07  # of the inputs, so that none is trusted as only synthetic series deserve
    decay: float = 0.08
    without: tuple[str, ...] = ()  # features whose names hold any of these words are blank


def gather(corpus: Path, synthetic: int, real: int, seed: int, device: str) -> tuple[Pool, int]:
    """The examples of so many draws, made on every core, and how many of the first are synthetic."""
    pool: Pool = {}
    ends = [0]
    with get_context("spawn").Pool(initializer=threadpool_limits, initargs=(1,)) as processes:
        for make, draws in (
            (partial(synthetic_examples, seed), synthetic),
            (partial(real_examples, corpus, seed), real),
        ):
            ends.append(ends[-1])
            for part in filter(None, processes.imap(make, range(draws), 4)):
                for name, array in part.items():
                    if name not in pool:
                        shape = (synthetic + real) * _MOST_QUERIES, array.shape[1]
                        pool[name] = torch.empty(shape, dtype=torch.float16, device=device)
                    pool[name][ends[-1] :][: len(array)] = torch.from_numpy(array)
                ends[-1] += len(array)
    return {name: array[: ends[-1]] for name, array in pool.items()}, ends[1]


class Networks:
    """One for each variant, in stacked weights, so that a GPU trains them at once."""

    def __init__(self, recipe: Recipe, variants: Sequence[Variant], seed: int, device: str) -> None:
        self.recipe, self.variants, self.device = recipe, variants, device
        self.generator, names = torch.Generator(device).manual_seed(seed), feature_names()
        self.blanks = {
            kind: self._each(lambda one: [np.nan if any(w in name for w in one.without) else 0 for name in each])  # noqa: B023
            for kind, each in names.items()
        }
        inputs, width, count = sum(map(len, names.values())) + 2, recipe.width, len(variants)
        outputs = output_size(len(names["candidates"]), len(names["adjustments"]))
        self.weights = {
            "in": self._dense(count, inputs, width),
            "in_bias": self._dense(count, 1, width, gain=0),
            "up": self._dense(recipe.blocks, count, width, 2 * width),
            "up_bias": self._dense(recipe.blocks, count, 1, 2 * width, gain=0),
            "down": self._dense(recipe.blocks, count, width, width, gain=0.3),
            "out": self._dense(count, width, outputs, gain=0.01),
            "out_bias": self._dense(count, 1, outputs, gain=0),
        }

    def forecast(self, batch: Pool, kept: Tensor | float = 1.0) -> Tensor:
        """(variant, query, level) in local units."""
        batch = {
            name: array.float() + self.blanks.get(name, self.blanks["levels"][..., :0].sum(-1, True))
            for name, array in batch.items()
        }
        inputs = network_inputs(torch, batch) * kept
        with torch.autocast("cpu", torch.bfloat16):
            _, outputs = run_network(torch, self.weights, inputs)
        return quantiles(
            torch, outputs.float(), head_rows(torch, batch["candidates"], batch["adjustments"], batch["error"])
        )

    def train(self, pool: Pool, synthetic: int, track: Callable[[range], Iterable[int]] = iter) -> None:
        recipe, weights, total = self.recipe, self.weights, len(pool["futures"])
        soaps = {name: Soap(weight.detach()) for name, weight in weights.items() if not name.endswith("bias")}
        adam = torch.optim.AdamW([weights[name] for name in weights if name not in soaps], betas=(0.9, 0.98))
        share, dropout, decay = (
            self._each(lambda one: getattr(one, name)) for name in ("real_share", "dropout", "decay")
        )  # noqa: B023
        real = torch.arange(recipe.queries, device=self.device) < share[..., 0] * recipe.queries * (total > synthetic)
        for step in track(range(recipe.steps)):
            luck = torch.randint(2**40, (recipe.queries,), generator=self.generator, device=self.device)
            which = torch.where(real, synthetic + luck % max(total - synthetic, 1), luck % synthetic)
            luck = torch.rand(recipe.queries, weights["in"].shape[1], generator=self.generator, device=self.device)
            self._find_gradients(
                {name: array[which] for name, array in pool.items()}, (luck >= dropout) / (1 - dropout)
            )
            rate = adam.param_groups[0]["lr"] = recipe.rate * min(
                (step + 1) / _WARM_STEPS, (1 - step / recipe.steps) / 0.8, 1
            )
            with torch.no_grad():
                adam.step()
                for name, soap in soaps.items():
                    weights[name].mul_(1 - rate * decay).sub_(soap.direction(weights[name].grad), alpha=rate)

    def arrays(self, variant: int) -> Arrays:
        return {name: weight.detach().select(-3, variant).cpu().numpy() for name, weight in self.weights.items()}

    def _find_gradients(self, batch: Pool, kept: Tensor) -> None:
        """Easy queries count nearly as much as hard ones. Judging ease by the outcome would reward lucky guesses."""
        futures = batch.pop("futures").float()
        forecast = self.forecast(batch, kept)
        fixed = forecast.detach()
        below = torch.searchsorted(futures, fixed.contiguous()) / futures.shape[-1]
        width = fixed[..., [MEDIAN + 4]] - fixed[..., [MEDIAN - 4]]
        ease = (width + 0.03) ** -0.7 / (1 + width / 10 + (fixed[..., [MEDIAN]] / 30) ** 2) ** 0.4
        slope = pinball_slope(torch, below) * ease / self.recipe.queries
        gradients = torch.autograd.grad(forecast, list(self.weights.values()), slope)
        size = sum((each**2).movedim(-3, 0).flatten(1).sum(1) for each in gradients) ** 0.5
        for weight, gradient in zip(self.weights.values(), gradients, strict=True):
            weight.grad = (gradient * (2 / size).clamp(max=1)[:, None, None]).nan_to_num(0)

    def _each(self, value: Callable[[Variant], object]) -> Tensor:
        """(variant, 1, ...)"""
        values = torch.tensor([value(one) for one in self.variants], dtype=torch.float32, device=self.device)
        return values.reshape(len(self.variants), 1, -1)

    def _dense(self, *shape: int, gain: float = 1.0) -> Tensor:
        return (
            torch.randn(shape, generator=self.generator, device=self.device) * gain / shape[-2] ** 0.5
        ).requires_grad_()


def main(
    corpus: Path,
    out: Path,
    synthetic: int = 14_000,
    real: int = 5000,
    steps: int = Recipe.steps,
    seed: int = 0,
    device: str = "cuda",
) -> None:
    """Each of the `synthetic` and `real` draws gives up to 1,440 queries, which take 1.8 MB on the device."""
    from rich.progress import track

    torch.set_float32_matmul_precision("high")
    networks = Networks(Recipe(steps=steps), [Variant()], seed, device)
    networks.train(*gather(corpus, synthetic, real, seed, device), track)
    write_weights(out, networks.arrays(0), feature_names())


if __name__ == "__main__":
    typer.run(main)
