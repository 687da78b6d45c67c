"""Trains the prior: `python -m chronocli.training.prior OUT.safetensors [--families N] [--steps N]`."""

from pathlib import Path

import typer
from rich.progress import track
from safetensors.numpy import save_file

from chronocli.training.prior.recipe import FAMILIES, STEPS, gather_lessons, train_prior


def main(out: Path, families: int = FAMILIES, steps: int = STEPS, seed: int = 0, device: str = "cpu") -> None:
    lessons = gather_lessons(seed, families, lambda numbers: track(numbers, "Making series"))
    save_file(train_prior(lessons, seed, steps, device, lambda numbers: track(numbers, "Training")), out)


typer.run(main)
