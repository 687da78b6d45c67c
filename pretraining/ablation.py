"""What each family of features adds: `python -m pretraining.ablation CORPUS`.

The shipped network is trained on briefly with one family blank. It then forecasts the latest rows of the sources
that it never learned from. Each figure is the geometric mean of its pinball loss over that with none blank.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import typer

from chronocli.features.origins import TimeScales
from chronocli.features.periodogram import find_cycles
from chronocli.features.pipeline import FeaturePipeline
from chronocli.models.neural.head import pinball
from chronocli.models.neural.pretrained import read_weights
from chronocli.schedule.future_times import default_horizon
from chronocli.scoring.splits import Sampler
from chronocli.series.spacing import typical_spacing
from pretraining.corpus import read_source, sources
from pretraining.examples import examples_of
from pretraining.pool import Pool
from pretraining.train import Batch, Network, Recipe, pools

# The levels and the timing cannot go, and the regression needs covariates to show its use.
PARTS = (
    *("volatility.", "regimes.", "lines.", "drift.", "daily.", "weekly.", "yearly.", "cycle.", ".similar."),
    *(".weekdays.", "_fit.", "special_days.", "analogs.", "backtest."),
)


def held_out(corpus: Path) -> Iterator[Batch]:
    for source in sources(corpus).query("not usable").index:
        readings = read_source(corpus, source)
        sampler = Sampler(readings, default_horizon(readings, True), np.random.default_rng(0))
        split = sampler.split()
        cycles = find_cycles(readings.take(readings.time <= split.train_end), True)
        pipeline = FeaturePipeline(
            TimeScales(sampler.horizon, True, typical_spacing(readings), cycles[0] if cycles else 0)
        )
        if examples := examples_of(readings, sampler.rolling(2000, split.train_end, split.end), pipeline):
            yield {name: torch.from_numpy(array) for name, array in examples.items()}


def trained_without(part: str | None, synthetic: Pool, real: Pool) -> Network:
    network = Network(Recipe(steps=100, rate=6e-4, without=(part,) if part else ()), 0, "cpu", read_weights())
    network.train(synthetic, real)
    return network


@torch.no_grad()
def log_losses(network: Network, batches: list[Batch]) -> np.ndarray:
    truths = (batch["futures"][:, 0].float().clip(-30, 30) for batch in batches)
    return np.log(
        [pinball(torch, network.forecast(batch), truth).mean() for batch, truth in zip(batches, truths, strict=True)]
    )


def main(corpus: Path) -> None:
    batches = list(held_out(corpus))
    with pools(corpus, 2, 2, "cpu", size=150, fresh=0) as both:
        whole = log_losses(trained_without(None, *both), batches)
        for part in PARTS:
            change = log_losses(trained_without(part, *both), batches) - whole
            print(
                f"{part.strip('._'):14}{np.exp(change.mean()):8.3f}   worst source {np.exp(change.max()):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
