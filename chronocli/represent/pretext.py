"""T-Rep's four pretext tasks. Each compares two views of the same readings, at every scale of time."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, max_pool1d, mse_loss

PAIRS = 256  # drawn for the divergence and the forecast task, at each scale
FURTHEST_LEAD = 9


def contrast(vectors: Tensor) -> Tensor:
    """(view, group, member, width): each vector must pick its twin in the other view from the rest of its group."""
    both = torch.cat(vectors.unbind(), 1)
    count = both.shape[1]
    similarity = both @ both.mT + torch.full((count,), -torch.inf, device=both.device).diag()
    twin = torch.arange(count, device=both.device).roll(count // 2)
    return cross_entropy(similarity.flatten(0, 1), twin.repeat(len(both)))


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    middle = (p + q) / 2
    return (p * (p / middle).log() + q * (q / middle).log()).sum(-1) / 2


def halve(z: Tensor, tau: Tensor) -> tuple[Tensor, Tensor]:
    """Max-pools pairs of steps. τ is made a distribution again."""
    z, tau = (max_pool1d(each.flatten(0, -3).mT, 2).mT.unflatten(0, each.shape[:-2]) for each in (z, tau))
    return z, tau / tau.sum(-1, keepdim=True)


def forecast_steps(length: int, count: int) -> tuple[Tensor, Tensor]:
    """Source and target steps, at most FURTHEST_LEAD apart, both inside the stretch."""
    source = torch.randint(length, (count,))
    low, high = (source - FURTHEST_LEAD).clamp(min=0), (source + FURTHEST_LEAD).clamp(max=length - 1)
    return source, low + torch.randint(2**31, (count,)) % (high - low + 1)


def _head(before: int, hidden: int, after: int) -> nn.Module:
    return nn.Sequential(nn.Linear(before, hidden), nn.ReLU(), nn.Linear(hidden, after))


class PretextTasks(nn.Module):
    """The losses, and the two heads that learn beside the encoder. z is (view, instance, step, width)."""

    def __init__(self, width: int, time_width: int, tasks: Sequence[str]) -> None:
        super().__init__()
        self.tasks = tasks
        self.divergence_head = _head(width, width, 1)
        self.forecast_head = _head(width + time_width, 64, width)

    def forward(self, z: Tensor, tau: Tensor) -> Tensor:
        """The loss of each task, averaged over the scales."""
        scales = [(z, tau)]
        while scales[-1][0].shape[2] > 1:
            scales.append(halve(*scales[-1]))
        losses = []
        for task in self.tasks:
            usable = scales if task == "instance" else scales[:-1]  # the others need two steps
            losses.append(torch.stack([getattr(self, task)(*scale) for scale in usable]).sum() / len(scales))
        return torch.stack(losses)

    def instance(self, z: Tensor, tau: Tensor) -> Tensor:
        return contrast(z.transpose(1, 2))

    def temporal(self, z: Tensor, tau: Tensor) -> Tensor:
        return contrast(z)

    def divergence(self, z: Tensor, tau: Tensor) -> Tensor:
        """From the difference of two vectors, tell how far apart their time embeddings are."""
        z, tau = z.flatten(1, 2), tau.flatten(0, 1)
        one, other = torch.randint(len(tau), (2, min(PAIRS, len(tau))))
        other[::2] = one[::2]
        guess = self.divergence_head(z[0][one] - z[1][other])[:, 0]
        target = jensen_shannon(tau[one], tau[other])
        # Divergences are near 0.01: unscaled, their squared error would teach nothing beside the other losses.
        return mse_loss(guess, target / (2 * target.detach().mean()).clamp(min=1e-4))

    def forecast(self, z: Tensor, tau: Tensor) -> Tensor:
        """From a vector and the time embedding of a step nearby, tell that step's vector, in either view."""
        _, instances, length, _ = z.shape
        count = min(PAIRS, instances * length)
        instance, (source_view, target_view) = torch.randint(instances, (count,)), torch.randint(2, (2, count))
        source, target = forecast_steps(length, count)
        when = tau[instance, target] * tau.shape[-1] - 1
        guess = self.forecast_head(torch.cat([z[source_view, instance, source], when], 1))
        return mse_loss(guess, z[target_view, instance, target].detach())  # detached, or it pays to shrink z
