"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each matrix's gradients.

The prior's inputs are near copies of each other, which plain Adam untangles slowly.
"""

import torch
from torch import Tensor

_REFRESH = 30  # steps between new eigenbases


class Soap:
    """Updates one stack of matrices, (..., rows, columns), from its gradient."""

    def __init__(self, weight: Tensor) -> None:
        self.weight, self.steps = weight, 0
        self.momentum, self.power = torch.zeros_like(weight), torch.zeros_like(weight)
        self.left, self.right = (weight.new_zeros(*weight.shape[:-2], size, size) for size in weight.shape[-2:])

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        gradient = self.weight.grad
        assert gradient is not None
        if self.steps % 3 == 0:
            self.left.lerp_(gradient @ gradient.mT, 0.03)
            self.right.lerp_(gradient.mT @ gradient, 0.03)
        if self.steps % _REFRESH == 0 or self.steps < 10:
            self.rows, self.columns = (torch.linalg.eigh(side.double())[1].float() for side in (self.left, self.right))
        self.steps += 1
        self.momentum.lerp_(gradient, 0.05)
        self.power.lerp_((self.rows.mT @ gradient @ self.columns) ** 2, max(0.02, 1 / self.steps))
        direction = (self.rows.mT @ self.momentum @ self.columns) / (self.power.sqrt() + 1e-9)
        self.weight.mul_(1 - rate * decay).sub_(self.rows @ direction.clamp(-3, 3) @ self.columns.mT, alpha=rate)
