"""Trains a T-Rep encoder, without labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn.functional import dropout
from torch.optim.swa_utils import AveragedModel

from chronocli.errors import DataError, UsageError
from chronocli.models.neural.loop import chosen_device
from chronocli.progress import Progress
from chronocli.represent.crops import CropSampler
from chronocli.represent.encoder import Encoder
from chronocli.represent.layout import SIZES, plan_layout
from chronocli.represent.network import Steps, TRepNet, gather_steps
from chronocli.represent.pretext import PretextTasks
from chronocli.represent.settings import TASKS, EncoderSettings
from chronocli.series.readings import Readings

HIDDEN_STEPS = 0.5
HIDDEN_CHANNELS = 0.15
DROPOUT = 0.1

Losses = dict[str, list[float]]  # of each task, at every step


def fit_encoder(
    readings: Readings,
    channels: Sequence[str],
    calendar: bool,
    settings: EncoderSettings,
    progress: Progress | None = None,
) -> tuple[Encoder, Losses]:
    """An encoder of the numeric columns `channels`. Its weights are the mean over the second half of training."""
    if np.diff(readings.offsets).max(initial=0) < 2:
        raise DataError("No series has two readings to learn from. Check --id and --time.")
    tasks = [task for task in TASKS if task in settings.task or not settings.task]
    layout = plan_layout(readings, list(channels), calendar, settings)
    sampler = CropSampler(readings.offsets, SIZES[settings.size].window, settings.batch_size, settings.seed)
    device = chosen_device(settings.device, large=settings.size == "paper")
    history = np.empty((settings.steps, len(tasks)))

    with torch.random.fork_rng(), threadpool_limits(settings.threads):
        torch.manual_seed(settings.seed)
        net = TRepNet(layout, settings).to(device)
        pretext = PretextTasks(net.width, net.time.width, tasks).to(device)
        average = AveragedModel(net)
        optimizer = torch.optim.AdamW([*net.parameters(), *pretext.parameters()], settings.learning_rate, fused=True)
        for step in range(settings.steps):
            crops = sampler.draw()
            (z,), tau = net(*_masked(gather_steps(readings, layout, crops.rows, crops.run, device)))
            losses = pretext(dropout(z[crops.overlap], DROPOUT), tau[crops.overlap[0]])
            if not losses.isfinite().all():
                raise UsageError(f"Training diverged at step {step + 1}. Lower --learning-rate.")
            optimizer.zero_grad()
            losses.mean().backward()
            optimizer.step()
            history[step] = losses.tolist()
            if 2 * (step + 1) > settings.steps:
                average.update_parameters(net)
            if progress:
                progress((step + 1) / settings.steps)
    net.load_state_dict(average.module.state_dict())
    return Encoder(settings, layout, net.cpu()), dict(zip(tasks, history.T.tolist(), strict=True))


def _masked(steps: Steps) -> tuple[Steps, Tensor]:
    """Hides a few whole channels of each view, and draws the steps that are shown."""
    device, channels = steps.run.device, steps.values.shape[1]
    hidden = torch.rand(int(steps.run[-1]) + 1, channels, device=device) < HIDDEN_CHANNELS
    hidden &= ~hidden.all(1, keepdim=True)
    shown = torch.rand(1, len(steps.run), device=device) >= HIDDEN_STEPS
    return replace(steps, values=steps.values.masked_fill(hidden[steps.run], torch.nan)), shown
