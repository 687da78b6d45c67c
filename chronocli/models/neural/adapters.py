"""Small MLPs, learned from one file. Each learns what to change in the pretrained network's raw outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chronocli.models.neural.head import Array, Namespace, Rows, quantiles, silu, split
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.settings import ModelSettings

SEQUENCE = "sequence."  # the start of the names of a sequence encoder's weights
_EMBEDDING = 8


@dataclass(frozen=True, eq=False)
class Adapters:
    weights: dict[str, np.ndarray]  # of all members, in stacked arrays
    sequence: tuple[str, int, int, tuple[int, ...]] | None = None  # its kind, channels, time width and token counts

    def forecast(self, time_encoding: TimeEncoding, rows: Rows, tokens: Rows) -> np.ndarray:
        """The members' mean forecast: (query, level) in local units."""
        if self.sequence:
            import torch

            codes = time_encoding.encode(np, time_encoding.parameters, tokens["time"])
            parts = zip(*(torch.from_numpy(each).split(512) for each in (tokens["values"], codes)), strict=True)
            with torch.no_grad():
                rows = rows | {"read": torch.cat([self._encoder(*part) for part in parts]).numpy()[rows["sequence"]]}
        return run_adapters(np, self.weights | time_encoding.parameters, time_encoding, rows).mean(0)

    def new_encoder(self) -> Any:
        """The GRU or the Transformer, with its stored weights if it has any."""
        import torch

        from chronocli.models.neural.sequence import ENCODERS

        assert self.sequence
        kind, channels, time_width, counts = self.sequence
        encoder = ENCODERS[kind](channels, time_width, self.weights["in_bias"].size, list(counts))
        if stored := [name for name in self.weights if name.startswith(SEQUENCE)]:
            encoder.load_state_dict({name.removeprefix(SEQUENCE): torch.tensor(self.weights[name]) for name in stored})
        return encoder

    @cached_property
    def _encoder(self) -> Any:
        return self.new_encoder().eval()


def new_weights(rng: np.random.Generator, settings: ModelSettings, rows: Rows, time_width: int, series: int) -> Rows:
    """The last layer is zero, so that each member starts as the pretrained network."""

    def dense(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape) / np.sqrt(max(shape[-2], 8)) * 0.6

    members, layers, hidden = settings.members, settings.layers, settings.hidden
    inputs, columns, outputs = (rows[name].shape[1] for name in ("inputs", "columns", "base"))
    weights = {
        "in": dense(members, inputs, hidden),
        "in_columns": dense(members, columns, hidden),
        "in_time": dense(members, time_width, hidden),
        "in_series": dense(members, _EMBEDDING, hidden),
        "in_bias": np.zeros((members, 1, hidden)),
        "middle": dense(layers - 1, members, hidden, hidden),
        "middle_bias": np.zeros((layers - 1, members, 1, hidden)),
        "out": np.zeros((members, hidden, outputs + columns)),
        "out_bias": np.zeros((members, 1, outputs + columns)),
        "series": np.vstack([np.zeros(_EMBEDDING), 0.1 * rng.standard_normal((series, _EMBEDDING))]),
    }
    return {name: array.astype(np.float32) for name, array in weights.items()}


def run_adapters(xp: Namespace, weights: Rows, time_encoding: TimeEncoding, rows: Rows, kept: Array = 1.0) -> Array:
    """(member, query, level) in local units. `kept` is the dropout mask of the hidden units."""
    first = rows["inputs"] @ weights["in"] + rows["columns"] @ weights["in_columns"] + weights["in_bias"]
    first = first + time_encoding.encode(xp, weights, rows["time"]) @ weights["in_time"]
    # Row 0 of the embedding stands for a series that training did not see.
    first = first + weights["series"][rows["series"]] @ weights["in_series"]
    if "read" in rows:
        first = first + xp.swapaxes(rows["read"].reshape(len(rows["read"]), len(first), -1), 0, 1)
    hidden = silu(xp, first) * kept
    for matrix, bias in zip(weights["middle"], weights["middle_bias"], strict=True):
        hidden = hidden + silu(xp, hidden @ matrix + bias)
    sizes = [rows["base"].shape[-1], rows["columns"].shape[-1]]
    changes, shares = split(xp, hidden @ weights["out"] + weights["out_bias"], sizes)
    # Each covariate may also move the forecast directly, by a share that depends on everything else.
    return quantiles(xp, rows["base"] + changes, rows) + 0.1 * (shares * rows["columns"]).sum(-1)[..., None]
