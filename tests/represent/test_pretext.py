import math

import numpy as np
import pytest
import torch

from chronocli.represent import fit
from chronocli.represent.crops import CropSampler
from chronocli.represent.pretext import PretextTasks, contrast, forecast_steps, halve, jensen_shannon
from chronocli.represent.settings import TASKS, EncoderSettings


def test_contrast_is_won_by_twins_that_differ_from_the_rest():
    members = 10 * torch.eye(4)[None]
    assert contrast(torch.stack([members, members])) < 1e-6
    assert contrast(torch.stack([members, members.roll(1, 1)])) > 10
    assert contrast(torch.zeros(2, 1, 4, 4)).item() == pytest.approx(math.log(7))


def test_jensen_shannon_runs_from_zero_to_log_two():
    p, q = torch.tensor([1.0, 1e-12]), torch.tensor([1e-12, 1.0])
    assert (jensen_shannon(p, p).item(), jensen_shannon(p, q).item()) == pytest.approx((0, math.log(2)))


def test_pooled_time_embeddings_still_sum_to_one():
    z, tau = halve(torch.arange(5.0).view(1, 1, 5, 1), torch.eye(5)[None])
    assert z.flatten().tolist() == [1, 3]
    assert tau[0].tolist() == [[0.5, 0.5, 0, 0, 0], [0, 0, 0.5, 0.5, 0]]


def test_forecast_targets_never_wrap_round():
    torch.manual_seed(0)
    source, target = forecast_steps(30, 5000)
    assert set((target - source).tolist()) == set(range(-9, 10))
    assert set(target.tolist()) == set(range(30))


def test_both_views_share_their_overlap_and_stay_in_one_series():
    offsets = np.array([0, 1, 4, 40, 300])
    sampler = CropSampler(offsets, window=64, batch_size=8, seed=0)
    for _ in range(200):
        crops = sampler.draw()
        first, second = crops.rows[crops.overlap]
        np.testing.assert_array_equal(first, second)
        assert (crops.run[crops.overlap[0]] != crops.run[crops.overlap[1]]).all()
        series = np.searchsorted(offsets, crops.rows, side="right")
        assert not np.diff(series)[np.diff(crops.run // 2) == 0].any()
        assert len(crops.rows) <= 2 * 8 * 64


def test_every_task_improves_and_its_head_learns(readings_from, waves, monkeypatch):
    made = []

    def remembered(*arguments):
        tasks = PretextTasks(*arguments)
        made.append((tasks, [each.detach().clone() for each in tasks.parameters()]))
        return tasks

    monkeypatch.setattr(fit, "PretextTasks", remembered)
    readings = readings_from(*(waves(12, seed) * (1 + seed % 3) + seed % 4 for seed in range(30)))
    _, losses = fit.fit_encoder(readings, ["a", "b"], True, EncoderSettings(steps=80, learning_rate=0.002))
    assert tuple(losses) == TASKS
    for task, curve in losses.items():
        assert np.mean(curve[-20:]) < 0.9 * np.mean(curve[:5]), task
    ((tasks, before),) = made
    assert all((now - then).abs().max() > 1e-3 for now, then in zip(tasks.parameters(), before, strict=True))
