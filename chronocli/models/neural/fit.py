"""Fitting the neural predictor: its examples, how long the adapters learn from them, and their weight."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chronocli.errors import DataError
from chronocli.features.pipeline import Batch
from chronocli.features.regression_fit import fit_regressions
from chronocli.models.calibration import choose_weight, effective_n
from chronocli.models.neural.adapters import Adapters, new_weights
from chronocli.models.neural.head import Rows, local_truth, pinball
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.progress import Progress
from chronocli.scoring.splits import LEADS, Sampler, Split
from chronocli.series.readings import Queries, Readings
from chronocli.settings import ModelSettings

Losses = list[dict[str, float]]

_TRAIN, _VALIDATION, _TEST = range(3)
_FEWEST_CASES = 300  # with fewer, adapters learn the noise and the pretrained network alone does better
_ENOUGH_CASES, _ENOUGH_HORIZONS = 4000, 80  # many rows from only a few horizons still teach just those few
_ENOUGH_BOOST = 2.5  # of the learning rate
_LATE_QUERIES = 1700  # for validation, and for test
_CHECKS = 4
_NOISE = 0.05  # a validation loss this much above the least says nothing
_MOST_LATE_STEPS = 300
_LATE_SHARE = 0.4  # of the last learning's queries come from the validation and test splits


@dataclass(frozen=True, eq=False)
class NeuralFit:
    held_out: NeuralPredictor  # has learned from the train split alone
    final: Callable[[], NeuralPredictor]  # learns from the other splits too
    losses: Losses


def fit_network(
    start: NeuralPredictor,
    readings: Readings,
    split: Split,
    settings: ModelSettings,
    progress: Progress,
    fixed_time: bool,
) -> NeuralFit:
    """Trains on from `start`. With `fixed_time`, its time encoding stays as it is."""
    rng, pipeline = np.random.default_rng(settings.seed), start.pipeline
    sampler = Sampler(readings, pipeline.scales.horizon, rng)
    cases = sampler.cases(split.train_end)
    steps = _usual_steps(start, cases) if settings.steps is None else settings.steps
    early = final = pipeline
    if settings.history:
        fits = fit_regressions(readings, pipeline, split, by_clock=bool(steps and start.pretrained))
        early, final = (replace(pipeline, regression=each) for each in fits)
    start, rows, tokens = replace(start, pipeline=early), Rows(), Rows()
    if steps or not start.pretrained:
        count = 3000 + 70 * steps if start.pretrained else 160 * steps  # learning from nothing takes more
        asked = [sampler.random(int(np.clip(count, 2000, 60_000)), split.train_end)]
        asked.append(sampler.rolling(_LATE_QUERIES, split.train_end, split.validation_end))
        asked.append(sampler.rolling(_LATE_QUERIES, split.validation_end, split.end))
        rows, tokens = _examples(start, readings, asked)
    if not rows or not np.isin([_TRAIN, _VALIDATION], rows["split"][rows["weight"] > 0]).all():
        if not start.pretrained:
            raise DataError("There are too few readings to learn from nothing. Leave out --no-prior and --no-history.")
        return NeuralFit(start, lambda: replace(start, pipeline=final), [])
    progress(0.3)
    enough = cases >= _ENOUGH_CASES and split.train_end - split.start >= _ENOUGH_HORIZONS * early.scales.usual_horizon
    start = replace(start, adapters=start.adapters or _new_adapters(start, settings, rows, tokens, rng))
    start = replace(start, horizons_ahead=max(float(np.quantile(rows["horizons_ahead"], 0.99)), 1.2))
    trainer = _Trainer(rows, tokens, settings, rng, _ENOUGH_BOOST if enough and not tokens else 1, fixed_time)
    held_out, losses = trainer.learn(start, steps, lambda share: progress(0.3 + 0.5 * share))
    # Only the adapters see the covariates whole. Of a series' own past, little is left for them to learn.
    usual = 0.25 if not enough else 0.7 if early.known or early.indicators else 0.45
    held_out = replace(held_out, weight=trainer.weight_of(held_out, usual))
    return NeuralFit(held_out, lambda: replace(trainer.learn_the_rest(held_out, losses), pipeline=final), losses)


def _usual_steps(network: NeuralPredictor, cases: float) -> int:
    if not network.pretrained:
        return int(np.clip(cases / 4, 400, 1500))
    steps = int(np.clip(cases / 50, 30, 130)) if cases >= _FEWEST_CASES else 0
    return steps * (4 if network.pipeline.tokens else 1)  # a sequence encoder starts from nothing


def _examples(network: NeuralPredictor, readings: Readings, asked: list[Queries]) -> tuple[Rows, Rows]:
    """What the adapters read, with the truth and the weight of each query; and the tokens."""
    queries = Queries.joined(asked)
    split = np.repeat(np.arange(3), [len(part) for part in asked])

    @np.errstate(over="ignore")
    def with_truth(batch: Batch, rows: Rows, tokens: Rows) -> tuple[Rows, Rows]:
        context, row = batch.context, queries.row[batch.query]
        truth = local_truth(readings.value[row], context.loc, context.scale, context.error[:, 0]).clip(-30, 30)
        # Equal readings teach only that nothing moves, and the first move would then get no band.
        still = ~context.candidates[:, :3].any(1) & ~rows["adjustments"].any(1) & network.pretrained
        about = {"split": split[batch.query], "at": readings.time[row], "of": batch.series, "scale": context.scale}
        return rows | about | {
            "truth": np.nan_to_num(truth).astype(np.float32),
            "weight": ~(np.isnan(truth) | still),
        }, tokens

    if not (parts := list(network.each_batch(readings, queries, with_truth))):
        return {}, {}
    seen = 0
    for rows, tokens in parts:
        if tokens:
            rows["sequence"], seen = rows["sequence"] + seen, seen + len(tokens["values"])
    rows, tokens = (
        {name: np.concatenate([one[name] for one in each]) for name in each[0]} for each in zip(*parts, strict=True)
    )
    # Errors count in the series' own units, but a small series beside a large one still counts.
    scale, train = np.nan_to_num(rows.pop("scale")), rows["split"] == _TRAIN
    typical = np.median(scale[train]) if train.any() else 1.0
    rows["weight"] = (rows["weight"] * scale.clip(0.3 * typical, 4 * typical) / typical).astype(np.float32)
    return rows, tokens


def _new_adapters(
    network: NeuralPredictor, settings: ModelSettings, rows: Rows, tokens: Rows, rng: np.random.Generator
) -> Adapters:
    pipeline, width = network.pipeline, network.time_encoding.width
    weights = new_weights(rng, settings, rows, width, len(network.keys))
    if not network.pretrained:  # an input that never varied must not count once it does
        weights["in"] *= np.ptp(rows["inputs"][rows["split"] == _TRAIN], axis=0)[:, None] > 0
    if not pipeline.tokens:
        return Adapters(weights)
    _, count, channels = tokens["values"].shape
    return Adapters(
        weights, (pipeline.tokens, channels, width, tuple(each.count for each in pipeline.resolutions) or (count,))
    )


@dataclass(frozen=True, eq=False)
class _Trainer:
    rows: Rows
    tokens: Rows
    settings: ModelSettings
    rng: np.random.Generator
    lr_boost: float
    fixed_time: bool

    def learn(self, start: NeuralPredictor, steps: int, progress: Progress) -> tuple[NeuralPredictor, Losses]:
        """The latest weights that validation does not speak against, and the losses on the way."""
        step, learned = self._learner(start, 1.0 * (self.rows["split"] == _TRAIN))
        kept, losses, recent, checked = learned(), Losses(), [], self._validation()
        for done in range(1, steps + 1):
            recent.append(step(min(done / 10, 1) * (1 - 0.7 * done / steps)))
            if done * _CHECKS // steps > (done - 1) * _CHECKS // steps:
                now = learned()
                loss = (pinball(np, now.forecasts(*checked)[1], checked[0]["truth"]) * checked[0]["weight"]).mean()
                losses.append({"step": done, "train": float(np.mean(recent)), "validation": float(loss)})
                kept, recent = now if _kept_step(losses) == done else kept, []
                progress(done / steps)
        return kept, losses

    def weight_of(self, network: NeuralPredictor, usual: float) -> float:
        rows, tokens = self._validation()
        both, cases = (
            network.forecasts(rows, tokens),
            effective_n(rows["at"], rows["of"], network.pipeline.scales.usual_horizon),
        )
        return choose_weight(
            lambda weight: network.blend(rows, *both, weight), rows["truth"], rows["weight"], usual, 0.2 + 4 / cases
        )

    def learn_the_rest(self, kept: NeuralPredictor, losses: Losses) -> NeuralPredictor:
        """Goes on from the weights that were kept, with the validation and test splits too."""
        late = self.rows["split"] != _TRAIN
        step, learned = self._learner(kept, np.where(late, _LATE_SHARE / late.sum(), (1 - _LATE_SHARE) / (~late).sum()))
        steps = min(round(0.7 * _kept_step(losses)), _MOST_LATE_STEPS) if losses else 0
        for done in range(steps):
            step(min((done + 1) / 5, 1) * 0.8 * (1 - 0.9 * done / steps))
        return learned()

    def _validation(self) -> tuple[Rows, Rows]:
        rows = {name: array[self.rows["split"] == _VALIDATION] for name, array in self.rows.items()}
        if not self.tokens:
            return rows, {}
        used, rows["sequence"] = np.unique(rows["sequence"], return_inverse=True)
        return rows, {name: array[used] for name, array in self.tokens.items()}

    def _learner(
        self, start: NeuralPredictor, chances: np.ndarray
    ) -> tuple[Callable[[float], float], Callable[[], NeuralPredictor]]:
        """A step on a batch drawn by these chances, and what has been learned."""
        from chronocli.models.neural.loop import Learner  # late, as it brings torch

        learner = Learner(start, self.rows, self.tokens, self.settings, self.rng, self.fixed_time)
        pool, edges = np.flatnonzero(chances), np.cumsum(chances[chances > 0])
        run = LEADS if self.tokens and self.settings.history else 1  # so that each origin's tokens are read once

        def step(lr_factor: float) -> float:
            firsts = np.searchsorted(edges, self.rng.random(self.settings.batch_size // run) * edges[-1]) // run * run
            return learner.step(pool[(firsts[:, None] + np.arange(run)).ravel() % len(pool)], lr_factor, self.lr_boost)

        return step, learner.learned


def _kept_step(losses: Losses) -> float:
    least = min(loss["validation"] for loss in losses)
    return max(loss["step"] for loss in losses if not loss["validation"] > (1 + _NOISE) * least)
