"""The prior's weights as they are stored in the package."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

_STEP = "_step"


@cache
def shipped_prior(edition: int) -> dict[str, np.ndarray]:
    """Members learn changes to one prior, so every edition that a saved model may name stays in the package."""
    return read_prior(Path(__file__).with_name(f"prior_{edition}.npz"))


def prior_fingerprint(edition: int) -> int:
    return zlib.crc32(shipped_prior(edition)["out"].tobytes())


def read_prior(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as stored:
        names = [name for name in stored if not name.endswith(_STEP)]
        return {name: stored[name].astype(np.float32) * stored.get(name + _STEP, 1) for name in names}


def write_prior(file: Path, weights: dict[str, np.ndarray]) -> None:
    """A byte for each weight of a matrix: a whole number of its column's steps."""
    stored: dict[str, Any] = dict(weights)
    for name in (name for name in weights if not name.endswith("bias")):
        step = stored[name + _STEP] = np.abs(weights[name]).max(-2, keepdims=True) / 127
        stored[name] = np.rint(weights[name] / step).astype(np.int8)
    with file.open("wb") as opened:
        np.savez_compressed(opened, **stored)
