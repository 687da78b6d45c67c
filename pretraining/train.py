"""Trains the pretrained network: `python -m pretraining.train CORPUS OUT.npz`."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch
import typer
from threadpoolctl import threadpool_limits
from torch import Tensor

from chronocli.features.context import feature_names
from chronocli.models.neural.head import head_rows, output_size, pinball_slope, quantiles
from chronocli.models.neural.pretrained import network_inputs, read_weights, run_network, write_weights
from chronocli.scoring.quantiles import MEDIAN
from pretraining.corpus import real_examples
from pretraining.examples import Arrays, synthetic_examples
from pretraining.pool import Pool
from pretraining.soap import Soap

Batch = dict[str, Tensor]
_WIDTH, _BLOCKS = 160, 5
_WARM_STEPS, _ROUND = 100, 50


@dataclass(frozen=True)
class Recipe:
    steps: int = 14_000
    queries: int = 2048  # in each step
    rate: float = 1.2e-3
    real_share: float = 0.125  # with more, it learns the corpus by heart
    dropout: float = 0.2  # of the inputs, so that none is trusted as only synthetic series deserve
    decay: float = 0.25
    without: tuple[str, ...] = ()  # features whose names hold any of these words are blank


@contextmanager
def pools(
    corpus: Path, seed: int, makers: int, device: str, size: int = 700, fresh: int = 28
) -> Iterator[tuple[Pool, Pool]]:
    """Synthetic and real. The `fresh` draws of a round take about as long to make as the round takes to learn."""
    with ProcessPoolExecutor(makers, get_context("spawn"), threadpool_limits, (1,)) as processes:
        synthetic = Pool(partial(synthetic_examples, seed), processes, size, fresh, device)
        yield synthetic, Pool(partial(real_examples, corpus, seed), processes, size // 3, fresh // 7, device)


class Network:
    def __init__(self, recipe: Recipe, seed: int, device: str, start: Arrays | None = None) -> None:
        self.recipe, self.generator, names = recipe, torch.Generator().manual_seed(seed), feature_names()
        self.blanks = {
            kind: [place for place, name in enumerate(each) if any(word in name for word in recipe.without)]
            for kind, each in names.items()
        }
        weights = {name: torch.tensor(array) for name, array in start.items()} if start else self._new_weights(names)
        self.weights = {name: weight.to(device).requires_grad_() for name, weight in weights.items()}

    def forecast(self, batch: Batch, kept: Tensor | float = 1.0) -> Tensor:
        """(query, level) in local units."""
        batch = {name: array.to(torch.float32, copy=True) for name, array in batch.items()}
        for kind, places in self.blanks.items():
            batch[kind][:, places] = torch.nan
        inputs = network_inputs(torch, batch) * kept
        with torch.autocast(inputs.device.type, torch.bfloat16):
            _, outputs = run_network(torch, self.weights, inputs)
        return quantiles(
            torch, outputs.float(), head_rows(torch, batch["candidates"], batch["adjustments"], batch["error"])
        )

    def train(self, synthetic: Pool, real: Pool, track: Callable[[range], Iterable[int]] = iter) -> None:
        recipe, weights, from_real = self.recipe, self.weights, round(self.recipe.real_share * self.recipe.queries)
        soaps = {name: Soap(weight.detach()) for name, weight in weights.items() if not name.endswith("bias")}
        adam = torch.optim.AdamW([weights[name] for name in weights if name not in soaps], betas=(0.9, 0.98))
        # Masks are reused, as drawing one for each step is slow.
        luck = torch.rand(2 * recipe.queries, len(weights["in"]), generator=self.generator)
        masks = ((luck >= recipe.dropout) / (1 - recipe.dropout)).to(weights["in"].device)
        for step in track(range(recipe.steps)):
            if not step % _ROUND:
                synthetic.renew()
                real.renew()
            parts = synthetic.draw(recipe.queries - from_real, self.generator), real.draw(from_real, self.generator)
            batch = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
            self._find_gradients(batch, masks[step % recipe.queries :][: recipe.queries])
            rate = recipe.rate * min((step + 1) / _WARM_STEPS, (1 - step / recipe.steps) / 0.8, 1)
            with torch.no_grad():
                torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
                adam.param_groups[0]["lr"] = rate
                adam.step()
                for name, weight in weights.items():
                    if name in soaps and (gradient := weight.grad) is not None:
                        weight.mul_(1 - rate * recipe.decay).sub_(
                            soaps[name].direction(gradient.nan_to_num(0)), alpha=rate
                        )
                    weight.grad = None

    def arrays(self) -> Arrays:
        return {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()}

    def _find_gradients(self, batch: Batch, kept: Tensor) -> None:
        """Easy queries count nearly as much as hard ones. Judging ease by the outcome would reward lucky guesses."""
        futures = batch.pop("futures").float()
        forecast = self.forecast(batch, kept)
        fixed = forecast.detach()
        below = torch.searchsorted(futures, fixed.contiguous()) / futures.shape[-1]
        width = fixed[:, [MEDIAN + 4]] - fixed[:, [MEDIAN - 4]]
        ease = (width + 0.03) ** -0.7 / (1 + width / 10 + (fixed[:, [MEDIAN]] / 30) ** 2) ** 0.4
        forecast.backward(pinball_slope(torch, below) * ease / len(fixed))

    def _new_weights(self, names: dict[str, list[str]]) -> Batch:
        def dense(*shape: int, gain: float = 1.0) -> Tensor:
            return torch.randn(shape, generator=self.generator) * gain / shape[-2] ** 0.5

        outputs = output_size(len(names["candidates"]), len(names["adjustments"]))
        return {
            "in": dense(sum(map(len, names.values())) + 2, _WIDTH),
            "in_bias": torch.zeros(1, _WIDTH),
            "up": dense(_BLOCKS, _WIDTH, 2 * _WIDTH),
            "up_bias": torch.zeros(_BLOCKS, 1, 2 * _WIDTH),
            "down": dense(_BLOCKS, _WIDTH, _WIDTH, gain=0.3),
            "out": dense(_WIDTH, outputs, gain=0.01),
            "out_bias": torch.zeros(1, outputs),
        }


def main(
    corpus: Path,
    out: Path,
    start: Path | None = None,
    steps: int = Recipe.steps,
    seed: int = 0,
    makers: int = 1,
    device: str = "cpu",
) -> None:
    """One thread learns, from nothing or from the weights `start`, while `makers` other processes make the series."""
    from rich.progress import track

    torch.set_num_threads(1)
    network = Network(Recipe(steps), seed, device, read_weights(start) if start else None)
    with pools(corpus, seed, makers, device) as both:
        network.train(*both, track)
    write_weights(out, network.arrays(), feature_names())


if __name__ == "__main__":
    typer.run(main)
