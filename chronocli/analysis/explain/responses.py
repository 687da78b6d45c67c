"""What a model has learned of special days and of known covariates: each one's effect, and response curves."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.models.effects.days import DayTerms
from chronocli.models.effects.linear import LinearEffects, sample_of
from chronocli.models.forecaster import Forecaster
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import some_rows
from chronocli.series.spans import DAY

_ROWS, _QUERIES = 50_000, 200
_SHARES = [0.02, 0.25, 0.5, 0.75, 0.98]
_MOST_CURVES = 8
_SLIGHT = 0.005


@dataclass(frozen=True)
class Effect:
    name: str  # such as "Christmas Day -1", the day before
    change: float  # in the target's units, for an average row
    share: float | None  # of what those rows would have read without it


@dataclass(frozen=True)
class Response:
    """The mean forecast of the latest horizon, with a known covariate held at each of some values."""

    column: str
    values: list[float | str]
    forecasts: list[float]


def learned_effects(forecaster: Forecaster, readings: Readings) -> list[Effect]:
    """Largest first."""
    sample = sample_of(readings, _ROWS, 5000)
    found = [effect for each in forecaster.effects for effect in _effects_of(each, sample)]
    return sorted((each for each in found if abs(each.share or 1) > _SLIGHT), key=lambda each: -abs(each.change))


def _effects_of(effects: LinearEffects, readings: Readings) -> list[Effect]:
    (rows, table), terms = effects.terms.bind(readings), effects.terms
    places, weights, found = effects.link.places(readings)[readings.series], effects.weights_of(readings), []
    if isinstance(terms, DayTerms):
        day, days = pd.factorize(readings.clock[rows] // DAY)
        occasion, sizes = terms.occasions(days)[0][day], effects.sizes(readings, rows, table)
        parts = [(places[rows[occasion == each]], sizes[occasion == each]) for each in range(len(terms.names))]
    else:  # each term is a count, such as of working days, and this is the effect of one more
        series = np.unique(readings.series)
        parts = [(places[readings.offsets[series]], each[series]) for each in weights.T]
    for name, (place, size) in zip(terms.names, parts, strict=True):
        if len(place) and size.any():
            (factor, shift), level = effects.factor_and_shift(size, place), effects.link.level[place]
            change = float(np.mean((factor - 1) * level + shift))
            found.append(Effect(name, change, float(change / level.mean()) if level.mean() > 0 else None))
    return found


def response_curves(forecaster: Forecaster, readings: Readings) -> list[Response]:
    if not (codes := forecaster.network.pipeline.known[:_MOST_CURVES]):
        return []
    sample = sample_of(readings, _ROWS, 5000)
    origin = max(int(sample.time.max()) - forecaster.network.pipeline.scales.usual_horizon, int(np.median(sample.time)))
    later, found = sample.time > origin, []
    rows = some_rows(np.flatnonzero(later), _QUERIES)
    for code in codes:
        column = sample.columns[code.name]
        values: list = list(code.kinds[:5]) or column.quantile(_SHARES, "nearest").dropna().unique().tolist()
        values = [code.low, code.high] if code.two_valued else values
        means = []
        for value in (values := [each for each in values if not code.kinds or each in column.cat.categories]):
            changed = replace(sample, columns=sample.columns.assign(**{code.name: column.mask(later, value)}))
            forecasts = forecaster.predict(changed, Queries(rows, np.full(len(rows), origin)))[:, MEDIAN]
            means.append(float(pd.Series(forecasts).mean()))
        if means and np.isfinite(means).all():
            found.append(Response(code.name, values, means))
    return found
