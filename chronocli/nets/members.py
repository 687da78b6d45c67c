"""The ensemble: small MLPs in one set of batched arrays. Each learns what to change in the prior's raw outputs."""

import numpy as np

from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.nets.head import Array, Namespace, quantiles, silu, split
from chronocli.settings import ModelSettings

EMBEDDING = 8


def new_members(
    rng: np.random.Generator,
    time_encoding: TimeEncoding,
    settings: ModelSettings,
    *,
    inputs: int,
    columns: int,
    outputs: int,
    series: int,
) -> dict[str, np.ndarray]:
    """Weights whose last layer is zero, so that each member starts as the prior."""

    def dense(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape) / np.sqrt(max(shape[-2], 8)) * 0.6

    members, layers, hidden = settings.members, settings.layers, settings.hidden
    weights = {
        "in": dense(members, inputs, hidden),
        "in_columns": dense(members, columns, hidden),
        "in_time": dense(members, time_encoding.width, hidden),
        "in_series": dense(members, EMBEDDING, hidden),
        "in_bias": np.zeros((members, 1, hidden)),
        "middle": dense(layers - 1, members, hidden, hidden),
        "middle_bias": np.zeros((layers - 1, members, 1, hidden)),
        "out": np.zeros((members, hidden, outputs + columns)),
        "out_bias": np.zeros((members, 1, outputs + columns)),
        "series": np.vstack([np.zeros(EMBEDDING), 0.1 * rng.standard_normal((series, EMBEDDING))]),
    } | time_encoding.starting_weights(1 + settings.split_frequencies)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def run_members(
    xp: Namespace, weights: dict[str, Array], time_encoding: TimeEncoding, rows: dict[str, Array], kept: Array = 1.0
) -> Array:
    """(member, query, level) in local units. `kept` is the dropout mask of the hidden units."""
    first = rows["inputs"] @ weights["in"] + rows["columns"] @ weights["in_columns"] + weights["in_bias"]
    first = first + time_encoding.encode(xp, weights, rows["time"]) @ weights["in_time"]
    # Row 0 of the embedding stands for a series that training did not see.
    first = first + weights["series"][rows["series"]] @ weights["in_series"]
    hidden = silu(xp, first + rows["read"] if "read" in rows else first) * kept
    for matrix, bias in zip(weights["middle"], weights["middle_bias"], strict=True):
        hidden = hidden + silu(xp, hidden @ matrix + bias)
    sizes = [rows["base"].shape[-1], rows["columns"].shape[-1]]
    changes, shares = split(xp, hidden @ weights["out"] + weights["out_bias"], sizes)
    forecast = quantiles(xp, rows["base"] + changes, rows["candidates"], rows["absent"], rows["adjustments"])
    # Each other column may also move the forecast directly, by a share that depends on everything else.
    return forecast + 0.1 * (shares * rows["columns"]).sum(-1)[..., None]
