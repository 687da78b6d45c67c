"""The prior: one residual MLP, trained on made-up series and shipped with the package."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from chronocli.nets.head import Array, Namespace, silu


@cache
def shipped_prior(edition: int) -> dict[str, np.ndarray]:
    """Members learn changes to one prior, so every edition that a saved model may name stays in the package."""
    stored = load_file(Path(__file__).with_name(f"prior_{edition}.safetensors"))
    return {name: array.astype(np.float32) for name, array in stored.items()}


def prior_fingerprint(edition: int) -> int:
    return zlib.crc32(shipped_prior(edition)["out"].tobytes())


def run_prior(xp: Namespace, weights: dict[str, Array], inputs: Array) -> tuple[Array, Array]:
    """Its last hidden layer, and its raw outputs for the head."""
    hidden = inputs @ weights["in"] + weights["in_bias"]
    for up, up_bias, down in zip(weights["up"], weights["up_bias"], weights["down"], strict=True):
        hidden = hidden + silu(xp, _normalised(xp, hidden) @ up + up_bias) @ down
    hidden = _normalised(xp, hidden)
    return hidden, hidden @ weights["out"] + weights["out_bias"]


def _normalised(xp: Namespace, hidden: Array) -> Array:
    return hidden * ((hidden * hidden).mean(-1)[..., None] + 1e-6) ** -0.5
