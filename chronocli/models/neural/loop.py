"""The training step of the adapters, their time encoding and their sequence encoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the optimiser classes would import the compiler, which takes a second

from chronocli.errors import UsageError
from chronocli.models.neural.adapters import SEQUENCE, run_adapters
from chronocli.models.neural.head import Rows, pinball
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.scoring.quantiles import MEDIAN
from chronocli.settings import ModelSettings

_DECAY = 0.1
_UNSEEN_SERIES = 0.1  # the share of queries asked without the series' embedding


def chosen_device(choice: str, large: bool) -> torch.device:
    """`auto` takes a GPU only for a `large` network: starting one takes longer than training a small one."""
    if choice == "cuda" and not torch.cuda.is_available():
        raise UsageError("--device cuda: torch finds no GPU here. Use --device cpu, or install a CUDA build of torch.")
    return torch.device(
        "cuda" if choice == "cuda" or (choice == "auto" and large and torch.cuda.is_available()) else "cpu"
    )


class Learner:
    """Holds the weights while they learn. What it hands out is their running mean, which is steadier."""

    def __init__(
        self,
        start: NeuralPredictor,
        rows: Rows,
        tokens: Rows,
        settings: ModelSettings,
        rng: np.random.Generator,
        fixed_time: bool,
    ) -> None:
        assert start.adapters
        self.start, self.adapters, self.settings, self.rng = start, start.adapters, settings, rng
        self.large = settings.arch != "mlp" or settings.hidden * settings.members > 1024
        self.device = chosen_device(settings.device, self.large)
        self.rows, self.tokens = (
            {name: self._tensor(array) for name, array in each.items()} for each in (rows, tokens)
        )
        arrays = start.adapters.weights | ({} if fixed_time else start.time_encoding.parameters)
        self.fixed = {name: self._tensor(array) for name, array in start.time_encoding.parameters.items()}
        self.weights = {
            name: self._tensor(array).clone().requires_grad_()
            for name, array in arrays.items()
            if not name.startswith(SEQUENCE)
        }
        # Nudging the pretrained network takes smaller steps than learning from nothing, as a sequence encoder does.
        self.nudged = len(self.weights) * start.pretrained
        if tokens:
            with torch.random.fork_rng([]):
                torch.manual_seed(settings.seed)
                self.encoder = start.adapters.new_encoder().to(self.device)
            self.weights |= {SEQUENCE + name: weight for name, weight in self.encoder.named_parameters()}
        self.mean = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.moments = [[torch.zeros_like(weight) for weight in self.mean.values()] for _ in range(2)]
        self.counts = [torch.zeros((), device=self.device) for _ in self.mean]
        self.steps = 0

    def learned(self) -> NeuralPredictor:
        arrays = {name: weight.cpu().numpy().copy() for name, weight in self.mean.items()}
        encoding = self.start.time_encoding
        encoding = replace(encoding, learned={name: arrays.pop(name, old) for name, old in encoding.parameters.items()})
        return replace(self.start, adapters=replace(self.adapters, weights=arrays), time_encoding=encoding)

    def step(self, which: np.ndarray, lr_factor: float, lr_boost: float) -> float:
        """One step at this share of the peak learning rate. Gives its loss."""
        with self._threads():
            return self._step(which, lr_factor, lr_boost)

    @contextmanager
    def _threads(self) -> Iterator[None]:
        """A small network's operations take less time than waking a second thread does."""
        usual = torch.get_num_threads()
        torch.set_num_threads(usual if self.large else 1)
        try:
            yield
        finally:
            torch.set_num_threads(usual)

    def _step(self, which: np.ndarray, lr_factor: float, lr_boost: float) -> float:
        loss, weights = self._loss(which), list(self.weights.values())
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, weights, materialize_grads=True)]
        self.steps += 1
        if self.start.pretrained:  # the shares of the adjustments have no bound, so one that fits by luck costs much
            named, first = dict(zip(self.weights, gradients, strict=True)), self.rows["candidates"].shape[1]
            shares = slice(first, first + self.rows["adjustments"].shape[1])
            named["out"][..., shares] = named["out_bias"][..., shares] = 0
        with torch.no_grad():
            for some, boost in ((slice(self.nudged), lr_boost), (slice(self.nudged, None), 3)):
                adamw(
                    weights[some], gradients[some], self.moments[0][some], self.moments[1][some], [], self.counts[some],
                    lr=lr_factor * boost * self.settings.learning_rate, weight_decay=_DECAY, beta1=0.9, beta2=0.98,
                    eps=1e-8, fused=True, amsgrad=False, maximize=False,
                )  # fmt: skip
            torch._foreach_lerp_(list(self.mean.values()), weights, max(0.03, 3 / (self.steps + 2)))
        return float(loss.detach())

    def _loss(self, which: np.ndarray) -> Tensor:
        index, settings, encoding = self._tensor(which), self.settings, self.start.time_encoding
        rows, weights = (
            {name: array.index_select(0, index) for name, array in self.rows.items()},
            self.fixed | self.weights,
        )
        rows["series"] = rows["series"] * self._tensor(self.rng.random(len(which)) > _UNSEEN_SERIES)
        if self.tokens:
            distinct, shared = rows["sequence"].unique(return_inverse=True)
            codes = encoding.encode(torch, weights, self.tokens["time"][distinct])
            rows["read"] = self.encoder(self.tokens["values"][distinct], codes)[shared]
        mask = self.rng.random((settings.members, len(which), settings.hidden), np.float32) >= settings.dropout
        forecast = run_adapters(torch, weights, encoding, rows, self._tensor(mask) / (1 - settings.dropout))
        losses = pinball(torch, forecast, rows["truth"]) * rows["weight"]
        if self.start.pretrained:  # easy queries count for more: what is left to learn shows through less noise
            losses = losses * ((forecast[..., MEDIAN + 4] - forecast[..., MEDIAN - 4]).detach().mean(0) + 0.1) ** -0.6
        return losses.mean()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self.device)
