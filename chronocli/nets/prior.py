"""The prior: one residual MLP, trained on synthetic series and shipped with the package."""

from chronocli.nets.head import Array, Namespace, silu, split


def run_prior(xp: Namespace, weights: dict[str, Array], inputs: Array) -> tuple[Array, Array]:
    """Its last hidden layer, and its raw outputs for the head."""
    hidden = inputs @ weights["in"] + weights["in_bias"]
    for up, up_bias, down in zip(weights["up"], weights["up_bias"], weights["down"], strict=True):
        inner, size = _normalised(xp, hidden) @ up + up_bias, len(down)
        if inner.shape[-1] > size:  # from the third edition on, half of the units gate the others
            gates, gated = split(xp, inner, [size, size])
            hidden = hidden + (silu(xp, gates) * gated) @ down
        else:
            hidden = hidden + silu(xp, inner) @ down
    hidden = _normalised(xp, hidden)
    return hidden, hidden @ weights["out"] + weights["out_bias"]


def _normalised(xp: Namespace, hidden: Array) -> Array:
    return hidden * ((hidden * hidden).mean(-1)[..., None] + 1e-6) ** -0.5
