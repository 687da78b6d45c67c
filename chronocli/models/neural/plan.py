"""The choices that are made from the train split before any network learns."""

from dataclasses import replace

import numpy as np

from chronocli.errors import UsageError
from chronocli.features.covariates import fit_codes, strongest
from chronocli.features.leading_indicators import find_indicators
from chronocli.features.origins import TimeScales
from chronocli.features.periodogram import find_cycles
from chronocli.features.pipeline import FeaturePipeline
from chronocli.features.tokens import Resolution
from chronocli.models.neural.predictor import NeuralPredictor, units_of
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.related.variables import Variables
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY, Schema
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import DAY, WEEK, YEAR, Span, parse_span
from chronocli.settings import ModelSettings

_MOST_EMBEDDED = 400  # series; more would each get too few queries to learn from
_MOST_PATCHES = 64
_MOST_CELLS = 64


def plan(
    readings: Readings, train: Readings, schema: Schema, horizon: Span, settings: ModelSettings
) -> NeuralPredictor:
    """An untrained predictor. Known and static covariates are no secret, so their codes come from all `readings`."""
    if not settings.history and settings.arch == "patch":
        raise UsageError("--arch patch reads past targets, so it cannot go with --no-history: use mlp or gru.")
    if settings.patch and settings.arch != "patch":
        raise UsageError("--patch sets the patches of --arch patch: add that flag, or leave --patch out.")
    spacing = int(np.quantile(usual_spacing(train), 0.5, method="lower"))
    cycles, roles = find_cycles(train, schema.calendar), schema.roles
    scales = TimeScales(horizon, schema.calendar, spacing, cycles[0] if cycles else 0)
    # With past targets to read, holidays are modelled by name among the effects.
    known = tuple(
        name for name in roles.known if name != HOLIDAY or not (settings.history and schema.settings.holidays)
    )
    codes = [fit_codes(readings.columns, strongest(train, each)) for each in (known, roles.constant)]
    pipeline = FeaturePipeline(scales, codes[0], codes[1])
    if settings.history and settings.steps != 0:
        pipeline = replace(pipeline, indicators=find_indicators(train, roles.past, scales))
    if settings.arch != "mlp":
        resolutions = _resolutions(settings.patch, scales) if settings.arch == "patch" else ()
        pipeline = replace(
            pipeline, tokens=settings.arch, resolutions=resolutions, patch_summary=settings.patch_summary
        )

    span, has_waves = max(int(np.ptp(train.clock)), spacing), settings.encoding in ("chronovec", "time2vec")
    periods = starting_periods(train, scales, cycles, span, settings.pairs) if has_waves else ()
    encoding = TimeEncoding(settings.encoding, periods, int(train.clock.max()), span, 1 + settings.split_frequencies)
    if not settings.history:
        units = np.array([units_of(values) for values in np.split(train.value, train.offsets[1:-1])])
        return NeuralPredictor(pipeline, encoding, pretrained=False, keys=readings.keys, units=units)
    embedded = readings.keys[: readings.series_count * (1 < readings.series_count <= _MOST_EMBEDDED)]
    variables = Variables.of(train, schema) if pipeline.tokens and not settings.independent else None
    return NeuralPredictor(
        pipeline,
        encoding,
        settings.prior,
        keys=embedded,
        variables=variables if variables and variables.columns else None,
    )


def starting_periods(
    train: Readings, scales: TimeScales, cycles: list[int], span: int, pairs: int | None
) -> tuple[int, ...]:
    """Harmonics of the calendar and of the cycles found, lowest first. Gradient descent does not find a far one."""
    wanted = [(cycle, 4) for cycle in cycles]
    if scales.calendar:
        days = len(np.unique(train.clock // DAY))
        wanted += [(DAY, 12), (WEEK, 3), (YEAR, int(np.clip(days // 60, 1, 6)) * (span > 1.5 * YEAR))]
    cycles_seen = [(period, most) for period, most in wanted if span > 1.3 * period and period >= 1.9 * scales.spacing]
    harmonics = [
        (harmonic > most, harmonic, period // harmonic)
        for period, most in cycles_seen or [(2 * span, 0)]
        for harmonic in range(1, (pairs or most) + 1)
        if pairs or period / harmonic >= 1.9 * scales.spacing
    ]
    return tuple(max(period, 1) for *_, period in sorted(harmonics))[:pairs] or (2 * span,)


def _resolutions(spans: tuple[str, ...], scales: TimeScales) -> tuple[Resolution, ...]:
    """Each span gets enough patches to cover the context. By default there is a short one, and a 16th of it."""
    spacing = np.array(scales.spacing)
    context = int(scales.context_span(spacing, scales.horizon_length(spacing)))
    lengths = [int(parse_span(text, "--patch").length(scales.spacing)) for text in spans]
    counts = [int(np.clip(np.ceil(context / length), 4, _MOST_PATCHES)) for length in lengths]
    if not spans:
        lengths, counts = [4 * scales.spacing, max(round(context / 16 / scales.spacing), 8) * scales.spacing], [12, 16]
    cells = [int(np.clip(round(length / scales.spacing), 1, _MOST_CELLS)) for length in lengths]
    return tuple(Resolution(*each) for each in zip(lengths, counts, cells, strict=True))
