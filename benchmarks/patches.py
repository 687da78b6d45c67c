"""Four experiments on patches, and ETTh1 at long horizons beside PatchTST's published figures.

    python -m benchmarks.patches DATA_FOLDER [experiments|horizons]

In the product, seasonal lags and the pretrained network would hide what a patch does. So the experiments use the
patch tokens and their encoder alone, with a linear map to the whole horizon, as in PatchTST.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from benchmarks.etth1 import TEST_END, TRAIN_END, Etth1
from chronocli.features.origins import TimeScales
from chronocli.features.pipeline import FeaturePipeline
from chronocli.features.tokens import Resolution
from chronocli.models.neural.sequence import PatchEncoder
from chronocli.reading.load import read_readings
from chronocli.series.readings import Queries
from chronocli.series.spans import DAY, HOUR, WEEK, Span
from chronocli.settings import ReadSettings

HORIZON, LOOK_BACK = 96, 512
SEEDS = range(3)
CHECKS = (25, 50, 100, 200, 400)  # updates
BATCH, RATE, MASKED = 32, 0.003, 0.4
WINDOWS = {"train": 8000, "validation": 500, "test": 1500}  # at most about so many, over all channels
SIZES = {size: (Resolution(size * HOUR, LOOK_BACK // size, size),) for size in (8, 16, 32, 64)}
SPANS = {"day": Resolution(DAY, 14, 24), "week": Resolution(WEEK, 8, 56), "month": Resolution(30 * DAY, 4, 60)}
VARIANTS = {
    **{f"size {size}": (resolutions, "raw") for size, resolutions in SIZES.items()},
    **{f"size 16, {summary}": (SIZES[16], summary) for summary in ("ohlc", "mean")},
    **{name: ((resolution,), "raw") for name, resolution in SPANS.items()},
    "day, week and month": (tuple(SPANS.values()), "raw"),
}
STARTS = {"random": (), "embedding": ("embeddings",), "whole encoder": ("embeddings", "position", "mixer")}
EVERY = 49  # two days and an hour, so that origins visit every hour of the day
PATCHTST_42 = {96: (0.375, 0.399), 192: (0.414, 0.421), 336: (0.431, 0.436), 720: (0.449, 0.466)}


@dataclass(frozen=True)
class Windows:
    tokens: Tensor  # (window, token, channel)
    scale: Tensor  # (window, 1)
    rise: Tensor  # (window, lead) the truth less the window's level

    def error(self, encoder: PatchEncoder, which: Tensor | slice = slice(None)) -> Tensor:
        """MSE in the file's standardised units. The encoder gets no time encoding."""
        tokens = self.tokens[which]
        return (self.scale[which] * encoder(tokens, tokens[..., :0]) - self.rise[which]).square().mean()


def hourly_demand(folder: Path) -> Etth1:
    """Victoria's demand on the hour, with ETTh1's split. Unlike ETTh1 it has a strong weekly cycle."""
    raw = pd.read_csv(folder / "vic.csv")[: 2 * TEST_END : 2].reset_index(drop=True)
    train = raw["Demand"][:TRAIN_END]
    date = pd.to_datetime(raw["Time"]).dt.tz_localize(None)
    return Etth1(pd.DataFrame({"date": date, "demand": (raw["Demand"] - train.mean()) / train.std(ddof=0)}))


def windows(data: Etth1, resolutions: tuple[Resolution, ...], summary: str) -> dict[str, Windows]:
    readings, _ = read_readings(data.table, ReadSettings(target=tuple(data.channels), time=("date",)))
    scales = TimeScales(Span(HORIZON, "h"), True, HOUR)
    pipeline, found = FeaturePipeline(scales, tokens="patch", resolutions=resolutions, patch_summary=summary), {}
    for split, most in WINDOWS.items():
        origins = data.origins(split, HORIZON)
        last = (readings.offsets[:-1, None] + origins[origins >= LOOK_BACK]).ravel()
        last = np.sort(np.random.default_rng(0).permutation(last)[:most])
        parts = []
        for batch in pipeline.batches(readings, Queries(last + 1, readings.time[last])):
            rise = readings.value[last[batch.query, None] + 1 + np.arange(HORIZON)] - batch.context.loc[:, None]
            parts.append((batch.tokens.values[batch.sequence], batch.context.scale[:, None], rise))
        found[split] = Windows(*(torch.tensor(np.concatenate(each)).float() for each in zip(*parts, strict=True)))
    return found


def new_encoder(train: Windows, resolutions: tuple[Resolution, ...], seed: int) -> PatchEncoder:
    torch.manual_seed(seed)
    return PatchEncoder(train.tokens.shape[-1], 0, HORIZON, [resolution.count for resolution in resolutions])


def learn(encoder: PatchEncoder, sets: dict[str, Windows], seed: int) -> tuple[list[float], float]:
    """The validation error at each check, and the test error at the best of them."""
    optimizer, draws = torch.optim.AdamW(encoder.parameters(), RATE), torch.Generator().manual_seed(seed)
    train, curve, test = sets["train"], [], np.nan
    for step in range(1, CHECKS[-1] + 1):
        optimizer.param_groups[0]["lr"] = RATE * (1 - 0.9 * step / CHECKS[-1])
        optimizer.zero_grad()
        train.error(encoder, torch.randint(len(train.rise), (BATCH,), generator=draws)).backward()
        optimizer.step()
        if step in CHECKS:
            with torch.no_grad():
                curve.append(float(sets["validation"].error(encoder)))
                test = float(sets["test"].error(encoder)) if curve[-1] == min(curve) else test
    return curve, test


def pretrain(encoder: PatchEncoder, tokens: Tensor) -> dict[str, Tensor]:
    """Weights that rebuild masked patches of the train windows. A masked patch looks like an empty one."""
    rebuild = nn.Linear(encoder.position.shape[1], tokens.shape[-1] - 1)
    optimizer = torch.optim.AdamW([*encoder.parameters(), *rebuild.parameters()], RATE)
    empty = torch.eye(tokens.shape[-1])[-1]
    for _ in range(CHECKS[-1]):
        whole = tokens[torch.randint(len(tokens), (BATCH,))]
        masked = torch.rand(whole.shape[:2]) < MASKED
        rebuilt = rebuild(encoder.mixed(torch.where(masked[..., None], empty, whole), whole[..., :0]))
        optimizer.zero_grad()
        (rebuilt - whole[..., :-1])[masked].square().mean().backward()
        optimizer.step()
    return encoder.state_dict()


def spread(values: list[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}"


def run_experiments(name: str, data: Etth1) -> None:
    print(f"\n{name}: test MSE at {HORIZON} h, the mean of the seeds ± their standard deviation")
    for variant, (resolutions, summary) in VARIANTS.items():
        sets = windows(data, resolutions, summary)
        errors = [learn(new_encoder(sets["train"], resolutions, seed), sets, seed)[1] for seed in SEEDS]
        print(f"{variant:22}{spread(errors)}", flush=True)
    print(f"{'the level alone':22}{sets['test'].rise.square().mean():.3f}")

    print(f"\n{name}: validation MSE after {CHECKS} updates, then test MSE, by what was pre-trained")
    sets, runs = windows(data, SIZES[16], "raw"), {start: [] for start in STARTS}
    for seed in SEEDS:
        weights = pretrain(new_encoder(sets["train"], SIZES[16], seed), sets["train"].tokens)
        for start, parts in STARTS.items():
            encoder = new_encoder(sets["train"], SIZES[16], seed)
            encoder.load_state_dict({key: each for key, each in weights.items() if key.startswith(parts)}, strict=False)
            curve, test = learn(encoder, sets, seed)
            runs[start].append([*curve, test])
    for start, errors in runs.items():
        print(f"{start:14}", *map(spread, zip(*errors, strict=True)), sep="  ", flush=True)


def score_horizons(data: Etth1) -> None:
    print(f"\nETTh1: test MSE / MAE on every {EVERY}th origin")
    for horizon, published in PATCHTST_42.items():
        origins = data.origins("test", horizon, EVERY)
        scores = {
            arch: data.score(data.chrono_forecast(origins, horizon, arch=arch), origins) for arch in ("mlp", "patch")
        }
        scores |= {"last 24 hours": data.score(data.repeat_a_day(origins, horizon), origins), "PatchTST/42": published}
        print(horizon, *(f"{name} {mse:.3f} / {mae:.3f}" for name, (mse, mae) in scores.items()), sep="   ", flush=True)


def main(folder: Path, parts: list[str]) -> None:
    if "experiments" in parts:
        run_experiments("ETTh1", Etth1.load(folder))
        run_experiments("Victoria", hourly_demand(folder))
    if "horizons" in parts:
        score_horizons(Etth1.load(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["experiments", "horizons"])
