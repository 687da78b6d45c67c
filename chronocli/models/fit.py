"""From readings to a forecaster: learn on the train split, weigh and calibrate on validation, and score test once."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from chronocli.errors import DataError, UsageError
from chronocli.features.origins import TimeScales
from chronocli.features.regression_fit import fit_regressions
from chronocli.models.base import Proposal, Stage
from chronocli.models.budget import OtherNetwork, further_settings
from chronocli.models.calibration import choose_weight, choose_widths, effective_n, followed_widths
from chronocli.models.effects.covariates import fit_rare_values, fit_slopes
from chronocli.models.effects.days import fit_days
from chronocli.models.effects.linear import LinearEffects, Removed
from chronocli.models.effects.periods import fit_periods
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.fit import Losses, NeuralFit, fit_network
from chronocli.models.neural.head import pinball
from chronocli.models.neural.plan import plan
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.related.cohort import fit_cohort
from chronocli.models.related.neighbours import Neighbours
from chronocli.models.related.siblings import fit_siblings
from chronocli.progress import Progress
from chronocli.schedule.future_times import default_horizon
from chronocli.scoring.metrics import Predictions
from chronocli.scoring.splits import Sampler, Split, bounded
from chronocli.series.merge import readings_of
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures
from chronocli.series.spacing import last_read
from chronocli.series.spans import DAY, Span, parse_span
from chronocli.settings import ModelSettings

_VALIDATION_QUERIES, _TEST_QUERIES, _TRAIN_QUERIES = 3000, 4000, 1000
_RECENT_HORIZONS = 10  # whose errors the widths follow


@dataclass(frozen=True, eq=False)
class Fit:
    forecaster: Forecaster  # has learned from every row
    held_out: Forecaster  # has learned from the train split, and was calibrated on validation
    checks: dict[str, Predictions]  # its forecasts of each split
    losses: Losses


def fit_forecaster(
    readings: Readings,
    schema: Schema,
    settings: ModelSettings,
    *,
    start: Forecaster | None = None,
    horizon: Span | None = None,
    time_encoding: TimeEncoding | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Trains a new forecaster, or trains on from `start`. A `time_encoding` that is given stays as it is."""
    if settings.budget is not None and parse_span(settings.budget, "--budget").unit is None:
        raise UsageError(f"--budget {settings.budget} needs a unit, as in 90s or 5min.")
    began, readings = time.monotonic(), without_closures(readings)
    if np.isnan(readings.value).all():
        raise DataError("There is no reading to learn from: every target is blank.")
    report, rng = progress or (lambda share: None), np.random.default_rng(settings.seed)
    if start:
        horizon = start.horizon
    elif not horizon:
        horizon = (
            parse_span(settings.horizon, "--horizon")
            if settings.horizon
            else default_horizon(readings, schema.calendar)
        )
    chosen = bounded(readings, rng) if settings.history else np.arange(readings.series_count)
    sample = readings if len(chosen) == readings.series_count else readings_of(readings, chosen)
    sampler = Sampler(sample, horizon, rng)
    split = sampler.split()
    train = sampler.read.take(sampler.read.time <= split.train_end)
    network = start.network if start else plan(sample, train, schema, horizon, settings)
    network = replace(network, time_encoding=time_encoding or network.time_encoding)

    effects = _fit_effects(train, schema, network.pipeline.scales, settings)
    removed = Removed.of(sample, effects)
    first = fit_network(network, removed.readings, split, settings, report, fixed_time=time_encoding is not None)
    others = list(_further_networks(first, removed.readings, train, schema, split, settings, began))
    stages: list[Stage] = [OtherNetwork(each.held_out, 1 / (2 + number)) for number, each in enumerate(others)]
    stages += _fit_stages(removed.readings.take(sample.time <= split.train_end), schema, first.held_out, settings)
    given = schema.settings.min is not None, schema.settings.max is not None
    held_out = Forecaster(
        settings,
        first.held_out,
        effects,
        given_bounds=given,
        learned=(split.start, split.validation_end, sample.series_count),
    )
    asked = sampler.rolling(_VALIDATION_QUERIES, split.train_end, split.validation_end)
    held_out, validation = _validated(held_out, stages, removed, sample, asked, split)
    report(0.9)

    checks = {
        "train": sampler.random(_TRAIN_QUERIES, split.train_end),
        "test": sampler.rolling(_TEST_QUERIES, split.validation_end, split.end),
    }
    answers = np.split(held_out.predict(sample, Queries.joined(checks.values())), [len(checks["train"])])
    shift = readings.offsets[chosen] - sample.offsets[:-1]  # from each sampled series' rows to those of the whole file
    checked = {
        name: Predictions(
            Queries(queries.row + shift[sample.series_of(queries.row)], queries.origin), quantiles
        ).scorable(readings)
        for name, queries, quantiles in (
            ("train", checks["train"], answers[0]),
            ("validation", asked, validation),
            ("test", checks["test"], answers[1]),
        )
    }
    finals = [OtherNetwork(each.final, stage.usual_weight) for each, stage in zip(others, stages, strict=False)]
    final = replace(
        held_out,
        network=first.final,
        stages=(*zip(finals, (weight for _, weight in held_out.stages), strict=False), *held_out.stages[len(finals) :]),
    )
    final = _with_cheap_parts(final, sampler.read, schema)
    report(1.0)
    return Fit(final, held_out, checked, first.losses)


def refreshed(forecaster: Forecaster, readings: Readings, schema: Schema) -> Forecaster:
    """With all that needs no torch fitted again to newer readings, and intervals that follow the errors on those."""
    readings, rng = without_closures(readings), np.random.default_rng(forecaster.settings.seed)
    (start, until, series), scales = forecaster.learned, forecaster.network.pipeline.scales
    if np.isnan(readings.value).all() or (latest := int(last_read(readings).max())) <= until:
        return forecaster
    sample, horizon = readings_of(readings, bounded(readings, rng)), scales.usual_horizon
    sampler = Sampler(sample, forecaster.horizon, rng)
    asked = sampler.rolling(_TRAIN_QUERIES, max(until, latest - _RECENT_HORIZONS * horizon), latest)
    cases = effective_n(sample.time[asked.row], sample.series_of(asked.row), horizon) * min(
        (latest - until) / horizon, 1
    )
    widths = followed_widths(forecaster.widths, forecaster.predict(sample, asked), sample.value[asked.row], cases)
    forecaster = replace(forecaster, widths=widths, learned=(start, latest, series))
    # A fit to fewer series, or to a shorter history, would forget what the others taught.
    long_enough = np.ptp(sampler.read.time) >= 0.8 * min(until - start, int(scales.memory(np.array(scales.spacing))))
    if not (long_enough and 2 * sample.series_count >= series and forecaster.settings.history):
        return forecaster
    forecaster = _with_cheap_parts(forecaster, sampler.read, schema)
    network, removed = forecaster.network, Removed.of(sample, forecaster.effects).readings
    fitted = fit_regressions(removed, network.pipeline, sampler.split(), bool(network.adapters and network.pretrained))[
        1
    ]
    return replace(forecaster, network=replace(network, pipeline=replace(network.pipeline, regression=fitted)))


def _with_cheap_parts(forecaster: Forecaster, read: Readings, schema: Schema) -> Forecaster:
    """The effects and the stages fitted to all these readings, at the weights that they have."""
    network, settings = forecaster.network, forecaster.settings
    effects = _fit_effects(read, schema, network.pipeline.scales, settings)
    weights = {stage.name: weight for stage, weight in forecaster.stages}
    stages = [each for each in forecaster.stages if isinstance(each[0], OtherNetwork)]
    for stage in _fit_stages(Removed.of(read, effects).readings, schema, network, settings):
        stages.append((stage, weights.get(stage.name, stage.usual_weight)))
    learned = int(read.time.min()), int(read.time.max()), read.series_count
    return replace(forecaster, effects=effects, stages=tuple(stages), learned=learned)


def _fit_effects(
    read: Readings, schema: Schema, scales: TimeScales, settings: ModelSettings
) -> tuple[LinearEffects, ...]:
    if not settings.history:
        return ()
    found = [rare] if (rare := fit_rare_values(read, schema, scales)) else []
    if scales.calendar:
        read = Removed.of(read, found).readings
        found += filter(None, [(fit_days if scales.spacing < 1.5 * DAY else fit_periods)(read, schema, scales.spacing)])
    return tuple(found)


def _fit_stages(readings: Readings, schema: Schema, network: NeuralPredictor, settings: ModelSettings) -> list[Stage]:
    """Every stage that the readings allow. A new one is a module, a line here and a line in `state`."""
    if not network.pretrained:  # they all lean on it
        return []
    scales = network.pipeline.scales
    slopes = fit_slopes(readings, schema, scales, network.pipeline.known, settings.independent)
    found: list[Stage | None] = [slopes]
    if not settings.independent:
        found.append(fit_cohort(readings, schema, scales.usual_horizon))
        found += [fit_siblings(readings, schema, scales, slopes.effects if slopes else None), Neighbours(scales)]
    return [stage for stage in found if stage]


def _further_networks(
    first: NeuralFit,
    readings: Readings,
    train: Readings,
    schema: Schema,
    split: Split,
    settings: ModelSettings,
    began: float,
) -> Iterator[NeuralFit]:
    """As many as --budget allows, if the next takes about as long as the last."""
    if settings.budget is None or not first.losses:
        return
    deadline, took = began + parse_span(settings.budget, "--budget").length() / 1e6, time.monotonic() - began
    for each in further_settings(settings, int(first.losses[-1]["step"])):
        if (now := time.monotonic()) + 1.5 * took > deadline:
            return
        start = plan(readings, train, schema, first.final.pipeline.scales.horizon, each)
        yield fit_network(start, readings, split, each, lambda share: None, fixed_time=False)
        took = time.monotonic() - now


def _validated(
    forecaster: Forecaster, stages: list[Stage], removed: Removed, readings: Readings, asked: Queries, split: Split
) -> tuple[Forecaster, np.ndarray]:
    """With a weight for each stage and calibrated widths; and its forecasts of the queries."""
    network, plain = forecaster.network, removed.readings
    horizon, quantiles = network.pipeline.scales.usual_horizon, network.predict(plain, asked)
    for stage in stages:
        tried = quantiles, stage.propose(network.zero_shot(), plain, asked, quantiles), asked
        proposal = tried[1]
        if readings.series_count > 1 and (trial := stage.trial(plain, split)):
            so_far = network.predict(*trial)
            tried = so_far, stage.propose(network.zero_shot(), *trial, so_far), trial[1]
        weight = _weight_of(stage, *tried, plain, horizon)
        forecaster, quantiles = (
            replace(forecaster, stages=(*forecaster.stages, (stage, weight))),
            proposal.blended(quantiles, weight),
        )
    quantiles = removed.restored(quantiles, asked.row)
    cases = effective_n(readings.time[asked.row], readings.series_of(asked.row), horizon)
    widths = choose_widths(forecaster.calibrated(quantiles, readings, asked), readings.value[asked.row], cases)
    forecaster = replace(forecaster, widths=widths)
    return forecaster, forecaster.calibrated(quantiles, readings, asked)


def _weight_of(
    stage: Stage, so_far: np.ndarray, proposal: Proposal, asked: Queries, readings: Readings, horizon: int
) -> float:
    if not len(rows := asked.row[proposal.which]):
        return stage.usual_weight
    truth, series = readings.value[rows], readings.series_of(rows)

    def blended(weight: float) -> np.ndarray:
        return proposal.blended(so_far, weight)[proposal.which]

    # Each series counts alike, whatever its units.
    losses = np.nan_to_num(pinball(np, blended(0.0), truth) + pinball(np, blended(0.98), truth))
    stakes = 1 / (np.bincount(series, losses)[series] / np.bincount(series)[series] + 1e-300)
    cases = effective_n(readings.time[rows], series, horizon)
    return choose_weight(blended, truth, stakes * (losses > 0), stage.usual_weight, 0.05 + 1 / cases)
