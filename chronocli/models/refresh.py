"""The parts that need no torch: how they are fitted, and kept current as newer readings come."""

from dataclasses import replace

import numpy as np

from chronocli.features.origins import TimeScales
from chronocli.features.regression_fit import fit_regressions
from chronocli.models.base import Stage
from chronocli.models.budget import OtherNetwork
from chronocli.models.calibration import caught_up, effective_n, followed_widths
from chronocli.models.effects.covariates import fit_rare_values, fit_slopes
from chronocli.models.effects.days import fit_days
from chronocli.models.effects.linear import LinearEffects, Removed
from chronocli.models.effects.peaks import fit_peaks
from chronocli.models.effects.periods import fit_periods
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.models.related.cohort import fit_cohort
from chronocli.models.related.neighbours import Neighbours
from chronocli.models.related.siblings import fit_siblings
from chronocli.models.straight_line import MOST_READINGS, StraightLine
from chronocli.scoring.splits import Sampler, bounded, sampled
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures
from chronocli.series.spacing import last_read
from chronocli.series.spans import DAY
from chronocli.settings import ModelSettings

_QUERIES = 1000
_RECENT_HORIZONS = 10  # whose errors the widths follow


def refreshed(forecaster: Forecaster, readings: Readings, schema: Schema) -> Forecaster:
    """With all that needs no torch fitted again to newer readings, and intervals that follow the errors on those."""
    readings, rng = without_closures(readings), np.random.default_rng(forecaster.settings.seed)
    (start, until, series), scales = forecaster.learned, forecaster.network.pipeline.scales
    if np.isnan(readings.value).all() or (latest := int(last_read(readings).max())) <= until:
        return forecaster
    sample, horizon = sampled(readings, bounded(readings, rng)), scales.usual_horizon
    sampler = Sampler(sample, forecaster.horizon, rng)
    asked = sampler.rolling(
        _QUERIES, int(np.clip(until, latest - _RECENT_HORIZONS * horizon, latest - 3 * horizon)), latest
    )
    answers, truth, time = forecaster.predict(sample, asked), sample.value[asked.row], sample.time[asked.row]
    new = time > until
    cases = effective_n(time[new], sample.series_of(asked.row[new]), horizon) * min((latest - until) / horizon, 1)
    widths = caught_up(forecaster.widths, answers, truth, (latest - time) // horizon)
    if np.array_equal(widths, forecaster.widths):
        widths = followed_widths(widths, answers[new], truth[new], cases)
    forecaster = replace(forecaster, widths=widths, learned=(start, latest, series))
    # A fit to fewer series, or to a shorter history, would forget what the others taught.
    long_enough = np.ptp(sampler.read.time) >= 0.8 * min(until - start, int(scales.memory(np.array(scales.spacing))))
    if not (long_enough and 2 * sample.series_count >= series and forecaster.settings.history):
        return forecaster
    network = forecaster.network
    adapted = bool(network.adapters and network.pretrained)
    effects = fit_effects(sampler.read, schema, network.pipeline.scales, forecaster.settings)
    # Dates found with no calendar come and go. Adapters never had to learn one that was taken out, so it must stay.
    if adapted and not schema.settings.holidays and not _names(forecaster.effects) <= _names(effects):
        effects = forecaster.effects
    forecaster = with_cheap_parts(forecaster, sampler.read, schema, effects)
    removed = Removed.of(sample, forecaster.effects).readings
    _, fitted = fit_regressions(removed, network.pipeline, sampler.split(), adapted)
    return replace(forecaster, network=replace(network, pipeline=replace(network.pipeline, regression=fitted)))


def _names(effects: tuple[LinearEffects, ...]) -> set[str]:
    return {name for each in effects for name in each.terms.names}


def with_cheap_parts(
    forecaster: Forecaster, read: Readings, schema: Schema, effects: tuple[LinearEffects, ...]
) -> Forecaster:
    """With these effects, and the stages fitted to what they leave of the readings, at the weights that they have."""
    network, settings = forecaster.network, forecaster.settings
    weights = {stage.name: weight for stage, weight in forecaster.stages}
    stages = [each for each in forecaster.stages if isinstance(each[0], OtherNetwork)]
    for stage in fit_stages(Removed.of(read, effects).readings, schema, network, settings):
        stages.append((stage, weights.get(stage.name, stage.usual_weight)))
    learned = int(read.time.min()), int(read.time.max()), read.series_count
    return replace(forecaster, effects=effects, stages=tuple(stages), learned=learned)


def fit_effects(
    read: Readings, schema: Schema, scales: TimeScales, settings: ModelSettings
) -> tuple[LinearEffects, ...]:
    if not settings.history:
        return ()
    rare = [effects] if (effects := fit_rare_values(read, schema, scales)) else []
    found: list[LinearEffects] = []
    for fit in (fit_peaks, fit_days if scales.spacing < 1.5 * DAY else fit_periods) if scales.calendar else ():
        if effects := fit(Removed.of(read, [*rare, *found]).readings, schema, scales.spacing):
            found.append(effects)
    return (*rare, *found)


def fit_stages(readings: Readings, schema: Schema, network: NeuralPredictor, settings: ModelSettings) -> list[Stage]:
    """Every stage that the readings allow. A new one is a module, a line here and a line in `state`."""
    if not network.pretrained:  # they all lean on it
        return []
    scales = network.pipeline.scales
    slopes = fit_slopes(readings, schema, scales, network.pipeline.known, settings.independent)
    found: list[Stage | None] = [
        StraightLine() if np.diff(readings.offsets).min() < 2 * MOST_READINGS else None,
        slopes,
    ]
    if not settings.independent:
        found.append(fit_cohort(readings, schema, scales.usual_horizon))
        found += [fit_siblings(readings, schema, scales, slopes.effects if slopes else None), Neighbours(scales)]
    return [stage for stage in found if stage]
