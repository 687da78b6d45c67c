"""SOAP (Vyas and others, 2024): Adam in the eigenbases of a matrix's gradients.

The network's inputs are near copies of each other, which plain Adam untangles slowly.
"""

import torch
from torch import Tensor

_SPREADS_EVERY, _BASES_EVERY = 4, 250  # steps; before that, the bases are renewed whenever the steps have doubled


class Soap:
    """Directions for one stack of matrices, (..., rows, columns)."""

    def __init__(self, weight: Tensor) -> None:
        self.steps, self.momentum, self.power = 0, torch.zeros_like(weight), torch.zeros_like(weight)
        self.left, self.right = (torch.eye(size, device=weight.device) for size in weight.shape[-2:])
        self.left_spread, self.right_spread = 1e-12 * self.left, 1e-12 * self.right

    def direction(self, gradient: Tensor) -> Tensor:
        early = self.steps < _BASES_EVERY and self.steps.bit_count() < 2
        if early or not self.steps % _SPREADS_EVERY:
            self.left_spread = self.left_spread.lerp(gradient @ gradient.mT, 0.03)
            self.right_spread = self.right_spread.lerp(gradient.mT @ gradient, 0.03)
        if early or not self.steps % _BASES_EVERY:
            momentum = self.left @ self.momentum @ self.right.mT
            self.left, self.right = map(_eigenvectors, (self.left_spread, self.right_spread))
            self.momentum = self.left.mT @ momentum @ self.right
        self.steps += 1
        turned = self.left.mT @ gradient @ self.right
        self.momentum.lerp_(turned, max(0.07, 1 / self.steps))
        self.power.lerp_(turned**2, max(0.02, 1 / self.steps))
        return self.left @ (self.momentum / (self.power.sqrt() + 1e-9)).clamp(-3, 3) @ self.right.mT


def _eigenvectors(spread: Tensor) -> Tensor:
    """A blank input makes the spread singular, which a GPU's solver cannot take."""
    unit = spread / spread.diagonal(0, -2, -1).mean(-1)[..., None, None]
    return torch.linalg.eigh(unit + torch.diag(torch.linspace(1e-5, 2e-5, unit.shape[-1], device=unit.device)))[1]
