"""The choices that are made from the train stretch before any network learns."""

from dataclasses import replace

import numpy as np

from chronocli.errors import UsageError
from chronocli.features.columns import fit_codes
from chronocli.features.cycles import find_cycles
from chronocli.features.layout import Layout
from chronocli.features.origins import context_span
from chronocli.features.own_units import units_of
from chronocli.features.scales import TimeScales
from chronocli.features.sequences import Resolution
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.nets.ensemble import Ensemble
from chronocli.series.readings import Readings
from chronocli.series.schema import Roles
from chronocli.series.spacing import usual_spacing
from chronocli.series.spans import DAY, WEEK, YEAR, Span, parse_span
from chronocli.settings import ModelSettings
from chronocli.training.leaders import find_leaders

_MOST_EMBEDDED = 400  # series; more would each get too few queries to learn from
_MOST_PATCHES = 64
_MOST_CELLS = 64


def plan(
    readings: Readings, train: Readings, roles: Roles, calendar: bool, horizon: Span, settings: ModelSettings
) -> Forecaster:
    """An untrained forecaster. Known and constant columns are no secret, so their codes come from all `readings`."""
    if not settings.history and settings.arch == "patch":
        raise UsageError("--arch patch reads past targets, so it cannot go with --no-history: use mlp or gru.")
    if settings.patch and settings.arch != "patch":
        raise UsageError("--patch sets the patches of --arch patch: add that flag, or leave --patch out.")
    spacing = int(np.quantile(usual_spacing(train), 0.5, method="lower"))
    cycles = find_cycles(train, calendar)
    scales = TimeScales(horizon, calendar, spacing, cycles[0] if cycles else 0)
    known, constant = (fit_codes(readings.columns, names) for names in (roles.known, roles.constant))
    layout = Layout(scales, known, constant, moves=settings.history)
    if settings.history and settings.steps != 0:
        layout = replace(layout, leaders=find_leaders(train, roles.past, scales))
    if settings.arch != "mlp":
        resolutions = _resolutions(settings.patch, scales) if settings.arch == "patch" else ()
        layout = replace(layout, reader=settings.arch, resolutions=resolutions, patch_summary=settings.patch_summary)

    span = max(int(np.ptp(train.clock)), spacing)
    periods = (
        starting_periods(train, scales, cycles, span, settings.pairs)
        if settings.encoding in ("chronovec", "time2vec")
        else ()
    )
    time_encoding = TimeEncoding(settings.encoding, periods, int(train.clock.max()), span)
    ensemble = Ensemble(time_encoding, scales.edition if settings.prior and settings.history else 0)
    if settings.history:
        embedded = readings.series_count * (1 < readings.series_count <= _MOST_EMBEDDED)
        return Forecaster(settings, layout, ensemble, readings.keys[:embedded], np.zeros((0, 3)))
    units = np.array([units_of(values) for values in np.split(train.value, train.offsets[1:-1])])
    return Forecaster(settings, layout, ensemble, readings.keys, units)


def starting_periods(
    train: Readings, scales: TimeScales, cycles: list[int], span: int, pairs: int | None
) -> tuple[int, ...]:
    """Harmonics of the calendar and of the cycles found, lowest first. Gradient descent does not find a far one."""
    wanted = [(cycle, 4) for cycle in cycles]
    if scales.calendar:
        days = len(np.unique(train.clock // DAY))
        wanted += [(DAY, 12), (WEEK, 3), (YEAR, min(days // 60, 6) * (span > 1.5 * YEAR))]
    cycles_seen = [(period, most) for period, most in wanted if span > 1.3 * period and period >= 1.9 * scales.spacing]
    harmonics = [
        (harmonic > most, harmonic, period // harmonic)
        for period, most in cycles_seen or [(2 * span, 0)]
        for harmonic in range(1, (pairs or most) + 1)
        if pairs or period / harmonic >= 1.9 * scales.spacing
    ]
    return tuple(max(period, 1) for *_, period in sorted(harmonics))[:pairs]


def _resolutions(spans: tuple[str, ...], scales: TimeScales) -> tuple[Resolution, ...]:
    """Each span gets enough patches to cover the context. By default there is a short one, and a 16th of it."""
    spacing = np.array(scales.spacing)
    context = int(context_span(spacing, scales.reach(spacing), scales.calendar))
    lengths = [int(parse_span(text, "--patch").length(scales.spacing)) for text in spans]
    counts = [int(np.clip(np.ceil(context / length), 4, _MOST_PATCHES)) for length in lengths]
    if not spans:
        lengths, counts = [4 * scales.spacing, max(round(context / 16 / scales.spacing), 8) * scales.spacing], [12, 16]
    cells = [int(np.clip(round(length / scales.spacing), 1, _MOST_CELLS)) for length in lengths]
    return tuple(Resolution(*each) for each in zip(lengths, counts, cells, strict=True))
