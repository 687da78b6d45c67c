"""From readings to a forecaster: learn on the train split, weigh and calibrate on validation, and score test once."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from chronocli.errors import DataError, UsageError
from chronocli.models.base import Stage
from chronocli.models.budget import OtherNetwork, further_settings
from chronocli.models.calibration import caught_up
from chronocli.models.effects.linear import Removed
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.fit import Losses, NeuralFit, fit_network
from chronocli.models.neural.plan import plan
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.refresh import fit_effects, fit_stages, with_cheap_parts
from chronocli.models.validation import validated
from chronocli.progress import Progress
from chronocli.schedule.future_times import default_horizon
from chronocli.scoring.metrics import Predictions
from chronocli.scoring.splits import Sampler, Split, bounded, sampled
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures
from chronocli.series.spans import Span, parse_span
from chronocli.settings import ModelSettings

_VALIDATION_QUERIES, _TEST_QUERIES, _TRAIN_QUERIES = 2000, 2600, 500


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
    horizon = start.horizon if start else horizon
    if not horizon and settings.horizon:
        horizon = parse_span(settings.horizon, "--horizon")
        if horizon.unit and not schema.calendar:
            raise UsageError(f"--horizon {horizon} needs a calendar, but the times are plain numbers: write a count.")
    horizon = horizon or default_horizon(readings, schema.calendar)
    chosen = bounded(readings, rng) if settings.history else np.arange(readings.series_count)
    sample = sampled(readings, chosen)
    sampler = Sampler(sample, horizon, rng)
    split = sampler.split()
    train = sampler.read.take(sampler.read.time <= split.train_end)
    network = start.network if start else plan(sample, train, schema, horizon, settings)
    network = replace(network, time_encoding=time_encoding or network.time_encoding)

    effects = fit_effects(train, schema, network.pipeline.scales, settings)
    removed = Removed.of(sample, effects)
    first = fit_network(network, removed.readings, split, settings, report, fixed_time=time_encoding is not None)
    others = list(_further_networks(first, removed.readings, train, schema, split, settings, began))
    stages: list[Stage] = [OtherNetwork(each.held_out, 1 / (2 + number)) for number, each in enumerate(others)]
    stages += fit_stages(removed.readings.take(sample.time <= split.train_end), schema, first.held_out, settings)
    given = schema.settings.min is not None, schema.settings.max is not None
    learned = split.start, split.validation_end, sample.series_count
    held_out = Forecaster(settings, first.held_out, effects, given_bounds=given, learned=learned)
    asked = sampler.rolling(_VALIDATION_QUERIES, split.train_end, split.validation_end)
    # The last learning needs torch, and scoring needs NumPy, so they run side by side.
    with ThreadPoolExecutor(1) as pool:
        finals = pool.submit(lambda: [each.final() for each in (first, *others)])
        held_out, answers = validated(held_out, stages, removed, sample, asked, split)
        report(0.9)
        checks = _checks(held_out, sample, sampler, split, Predictions(asked, answers))
    network, *further = finals.result()
    shift = readings.offsets[chosen + 1] - sample.offsets[1:]  # from the sample's rows to those of the whole file
    for name, check in checks.items():
        rows = check.queries.row + shift[sample.series_of(check.queries.row)]
        checks[name] = Predictions(Queries(rows, check.queries.origin), check.quantiles).scorable(readings)
    test = checks["test"]
    ago = (split.end - readings.time[test.queries.row]) // network.pipeline.scales.usual_horizon
    widths, weighed = (
        caught_up(held_out.widths, test.quantiles, readings.value[test.queries.row], ago),
        list(held_out.stages),
    )
    for number, each in enumerate(further):
        weighed[number] = OtherNetwork(each, stages[number].usual_weight), weighed[number][1]
    effects = fit_effects(sampler.read, schema, network.pipeline.scales, held_out.settings)
    final = with_cheap_parts(
        replace(held_out, network=network, stages=tuple(weighed), widths=widths), sampler.read, schema, effects
    )
    report(1.0)
    return Fit(final, held_out, checks, first.losses)


def _checks(
    forecaster: Forecaster, sample: Readings, sampler: Sampler, split: Split, validation: Predictions
) -> dict[str, Predictions]:
    train = sampler.random(_TRAIN_QUERIES, split.train_end)
    test = sampler.rolling(_TEST_QUERIES, split.validation_end, split.end)
    answers = np.split(forecaster.predict(sample, Queries.joined([train, test])), [len(train)])
    return {"train": Predictions(train, answers[0]), "validation": validation, "test": Predictions(test, answers[1])}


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
        start = plan(readings, train, schema, first.held_out.pipeline.scales.horizon, each)
        yield fit_network(start, readings, split, each, lambda share: None, fixed_time=False)
        took = time.monotonic() - now
