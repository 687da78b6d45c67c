"""The training loop of the members and their reader."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the optimiser classes would import the compiler, which takes a second

from chronocli.models.splits import LEADS
from chronocli.nets.device import chosen_device
from chronocli.nets.ensemble import READER, Ensemble, for_members
from chronocli.nets.head import share_outputs
from chronocli.nets.members import run_members
from chronocli.scoring.quantiles import MEDIAN
from chronocli.settings import ModelSettings
from chronocli.training.lessons import Lessons
from chronocli.training.loss import pinball

_DECAY = 0.1
_AMPLE_BOOST = 2.5  # of the learning rate
_UNSEEN_SERIES = 0.1  # the share of queries asked without the series' embedding


class Learner:
    """Holds the weights while they learn. What it hands out is their running mean, which is steadier."""

    def __init__(
        self, ensemble: Ensemble, lessons: Lessons, settings: ModelSettings, rng: np.random.Generator, ample: bool
    ) -> None:
        self.ensemble, self.lessons, self.settings, self.rng = ensemble, lessons, settings, rng
        self.boldness = _AMPLE_BOOST if ample and not ensemble.reader else 1
        self.device = chosen_device(
            settings.device, settings.arch != "mlp" or settings.hidden * settings.members > 1024
        )
        self.rows = {name: self._tensor(array) for name, array in lessons.rows.items()}
        self.weights = {
            name: self._tensor(array).clone().requires_grad_()
            for name, array in ensemble.weights.items()
            if not name.startswith(READER)
        }
        if tokens := lessons.batch.tokens:
            self.tokens, self.token_times = (
                self._tensor(tokens.values),
                self._tensor(ensemble.time_encoding.reduce(tokens.clock)),
            )
            with torch.random.fork_rng([]):
                torch.manual_seed(settings.seed)
                self.reader = ensemble.new_reader().to(self.device)
            self.weights |= {READER + name: weight for name, weight in self.reader.named_parameters()}
        self.restart(self._arrays(self.weights))

    def restart(self, arrays: dict[str, np.ndarray]) -> None:
        with torch.no_grad():
            for name, weight in self.weights.items():
                weight.copy_(self._tensor(arrays[name]))
        self.mean = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.moments = [[torch.zeros_like(weight) for weight in self.mean.values()] for _ in range(2)]
        self.counts = [torch.zeros((), device=self.device) for _ in self.mean]
        self.steps = 0

    def learned(self) -> Ensemble:
        return replace(self.ensemble, weights=self._arrays(self.mean))

    def step(self, which: np.ndarray, pace: float) -> float:
        """One step at this share of the peak learning rate. Gives its loss."""
        loss = self._loss(which)
        weights = list(self.weights.values())
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, weights, materialize_grads=True)]
        self.steps += 1
        if self.ensemble.prior:
            self._leave_shares(dict(zip(self.weights, gradients, strict=True)))
        # Nudging the prior takes smaller steps than learning from nothing, as a reader does.
        nudged = sum(not name.startswith(READER) for name in self.weights) if self.ensemble.prior else 0
        with torch.no_grad():
            for some, boost in ((slice(nudged), self.boldness), (slice(nudged, None), 3)):
                adamw(
                    weights[some], gradients[some], self.moments[0][some], self.moments[1][some], [], self.counts[some],
                    lr=pace * boost * self.settings.learning_rate, weight_decay=_DECAY, beta1=0.9, beta2=0.98, eps=1e-8,
                    fused=True, amsgrad=False, maximize=False,
                )  # fmt: skip
            torch._foreach_lerp_(list(self.mean.values()), weights, max(0.03, 3 / (self.steps + 2)))
        return float(loss.detach())

    def drawer(self, pool: np.ndarray, chances: np.ndarray | None = None) -> Callable[[], np.ndarray]:
        """Draws batches from `pool`. A reader gets runs of queries, so that it reads each origin once."""
        run = LEADS if self.lessons.batch.tokens and self.settings.history else 1
        edges = np.cumsum(np.ones(len(pool)) if chances is None else chances)

        def draw() -> np.ndarray:
            firsts = np.searchsorted(edges, self.rng.random(self.settings.batch_size // run) * edges[-1]) // run * run
            return pool[(firsts[:, None] + np.arange(run)).ravel() % len(pool)]

        return draw

    def _leave_shares(self, gradients: dict[str, Tensor]) -> None:
        """The prior's shares of the adjustments stay. Those have no bound, so a share that fits by luck costs much."""
        shares = share_outputs(*(self.rows[name].shape[1] for name in ("candidates", "adjustments")))
        gradients["out"][..., shares] = gradients["out_bias"][..., shares] = 0

    def _loss(self, which: np.ndarray) -> Tensor:
        index, settings = self._tensor(which), self.settings
        rows = {name: array.index_select(0, index) for name, array in self.rows.items()}
        rows["series"] = rows["series"] * self._tensor(self.rng.random(len(which)) > _UNSEEN_SERIES)
        if self.lessons.batch.sequence is not None and self.lessons.batch.tokens:
            distinct, shared = map(self._tensor, np.unique(self.lessons.batch.sequence[which], return_inverse=True))
            codes = self.ensemble.time_encoding.encode(torch, self.weights, self.token_times[distinct])
            rows["read"] = for_members(torch, self.reader(self.tokens[distinct], codes)[shared], self.weights)
        kept: Tensor | float = 1.0
        if settings.dropout:
            mask = self.rng.random((settings.members, len(which), settings.hidden), np.float32) >= settings.dropout
            kept = self._tensor(mask) / (1 - settings.dropout)
        forecast = run_members(torch, self.weights, self.ensemble.time_encoding, rows, kept)
        return (pinball(torch, forecast, rows["truth"]) * rows["weight"] * self._ease(forecast)).mean()

    def _ease(self, forecast: Tensor) -> Tensor | float:
        """Beside a prior, easy queries count for more: what is left to learn shows through less noise."""
        width = (forecast[..., MEDIAN + 4] - forecast[..., MEDIAN - 4]).detach().mean(0)
        return (width + 0.1) ** -0.6 if self.ensemble.prior else 1.0

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self.device)

    @staticmethod
    def _arrays(weights: dict[str, Tensor]) -> dict[str, np.ndarray]:
        return {name: weight.detach().cpu().numpy().copy() for name, weight in weights.items()}
