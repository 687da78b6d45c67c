"""Trains the prior: `python -m chronocli.training.prior OUT.safetensors`."""

from pathlib import Path

import typer
from rich.progress import track
from safetensors.numpy import save

from chronocli.training.prior.recipe import make_prior


def main(out: Path, seed: int = 0, device: str = "cpu") -> None:
    out.write_bytes(save(make_prior(seed, device=device, track=track)))


typer.run(main)
