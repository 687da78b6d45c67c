"""The pretrained network: one residual MLP, shipped with the package with the names of its inputs."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from chronocli.models.neural.head import Array, Namespace, Rows, silu, split, squashed

FILE = Path(__file__).with_name("pretrained.npz")
_NAMES = "names of "


def network_inputs(xp: Namespace, context: Rows) -> Array:
    """What matters is how candidates differ, so they are shown against a first forecast, in units of its error."""
    center, error = context["center"], context["error"]
    parts = [(context["candidates"] - center) * (0.7 / error), context["adjustments"] * (0.7 / error)]
    parts += [2 * (context["levels"] - center), center, xp.log(error) + 1, context["features"]]
    return squashed(xp, xp.concat(parts, axis=-1))


def run_network(xp: Namespace, weights: dict[str, Array], inputs: Array) -> tuple[Array, Array]:
    """Its last hidden layer, and its raw outputs for the head."""
    hidden = inputs @ weights["in"] + weights["in_bias"]
    for up, up_bias, down in zip(weights["up"], weights["up_bias"], weights["down"], strict=True):
        gates, gated = split(xp, _normalised(hidden) @ up + up_bias, [down.shape[-2]] * 2)
        hidden = hidden + (silu(xp, gates) * gated) @ down
    hidden = _normalised(hidden)
    return hidden, hidden @ weights["out"] + weights["out_bias"]


def _normalised(hidden: Array) -> Array:
    return hidden * ((hidden * hidden).mean(-1)[..., None] + 1e-6) ** -0.5


@cache
def read_weights(file: Path = FILE) -> dict[str, np.ndarray]:
    with np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored if not name.startswith(_NAMES)}


def stored_names(file: Path = FILE) -> dict[str, list[str]]:
    """The features that some weights were trained on, by kind and in order."""
    with np.load(file) as stored:
        return {name.removeprefix(_NAMES): stored[name].tolist() for name in stored if name.startswith(_NAMES)}


def write_weights(file: Path, weights: dict[str, np.ndarray], names: dict[str, list[str]]) -> None:
    stored: dict[str, Any] = {name: array.astype(np.float16) for name, array in weights.items()}
    stored |= {_NAMES + kind: np.array(each) for kind, each in names.items()}
    with file.open("wb") as opened:
        np.savez(opened, **stored)
