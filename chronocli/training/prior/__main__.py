"""Trains the prior: `python -m chronocli.training.prior OUT.npz`."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
import typer
from rich.progress import track
from threadpoolctl import threadpool_limits

from chronocli.nets.prior_file import write_prior
from chronocli.training.prior.recipe import Recipe, make_prior


def main(out: Path, seed: int = 0, device: str = "cpu", makers: int = 1, rounds: int = Recipe.rounds) -> None:
    """One thread learns while `makers` other processes make the series."""
    torch.set_num_threads(1)
    with ProcessPoolExecutor(makers, initializer=threadpool_limits, initargs=(1,)) as processes:
        write_prior(out, make_prior(Recipe(rounds), seed, processes, device, track))


if __name__ == "__main__":
    typer.run(main)
