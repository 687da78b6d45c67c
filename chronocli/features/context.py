"""Everything that a series' own past says about a query, as arrays for the networks."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from chronocli.features.families import harmonic, recent, seasonal, trend
from chronocli.features.families.analogs import analogs
from chronocli.features.families.local_backtest import local_backtest
from chronocli.features.families.special_days import special_days
from chronocli.features.feature_set import KINDS, Family, FeatureSet
from chronocli.features.history import History
from chronocli.features.origins import Leads, Origins, TimeScales, locate
from chronocli.features.patch_grid import along_grids
from chronocli.features.summaries import either
from chronocli.series.spans import Span

_LARGEST = 10_000  # local units; this keeps a fault of a formula finite in half precision


def _on_grids(o: Origins, leads: Leads) -> FeatureSet:
    found = along_grids(o, leads, lambda grid: local_backtest(grid).under("backtest") | analogs(grid).under("analogs"))
    share = found.features["backtest.regression_share"]
    blend = found.candidates["backtest.blend"] + np.where(share != 0, share * leads.fitted, 0)
    return replace(found, candidates=found.candidates | {"backtest.blend": blend})


FAMILIES: dict[str, Family] = {
    "level": recent.level,
    "volatility": recent.volatility,
    "regimes": recent.regimes,
    "regression": recent.regression,
    "timing": recent.timing,
    "lines": trend.lines,
    "drift": trend.drift,
    "daily": seasonal.daily,
    "weekly": seasonal.weekly,
    "yearly": seasonal.yearly,
    "cycle": seasonal.found_cycle,
    "yearly_fit": harmonic.yearly_fit,
    "cycle_fit": harmonic.cycle_fit,
    "special_days": special_days,
    "grid": _on_grids,
}


@dataclass(frozen=True, eq=False)
class Context:
    """Arrays with a row for each query. Forecasts are made in local units: (value - loc) / scale."""

    candidates: np.ndarray  # NaN where the history does not give one, as in the next three
    adjustments: np.ndarray
    levels: np.ndarray
    features: np.ndarray
    center: np.ndarray  # (query, 1) a first forecast: the blend of the local backtest
    error: np.ndarray  # (query, 1) its usual error
    loc: np.ndarray
    scale: np.ndarray
    horizons_ahead: np.ndarray  # the lead from the last reading, in trained horizons
    overreach: np.ndarray  # 1, or how much the variance grows for a lead far past the horizon


def all_features(origins: Origins, leads: Leads) -> FeatureSet:
    found = FeatureSet()
    for name, family in FAMILIES.items():
        found |= family(origins, leads).under(name)
    return found


def describe(origins: Origins, leads: Leads, units: dict[str, np.ndarray]) -> Context:
    found = all_features(origins, leads)
    center = either(found.candidates["grid.backtest.blend"], found.candidates["level.last"]).clip(-60, 60)
    # With few trials behind it, the backtest's error says little.
    trials = np.expm1(3 * found.features["grid.backtest.count"] + 3)
    error = np.exp(2 * found.features["grid.backtest.error"] - 1) + 2 / (2 + trials) ** 1.5
    arrays = {kind: found.stacked(kind).T for kind in KINDS}
    for array in arrays.values():
        array.clip(-_LARGEST, _LARGEST, out=array)
    return Context(**arrays, center=center[:, None], error=error.T, **units)


@cache
def feature_names() -> dict[str, list[str]]:
    """The name of each column of a `Context`, by kind."""
    one, offsets = np.ones(1, np.int64), np.array([0, 1])
    with np.errstate(all="ignore"):
        history = History(0 * one, 1.0 * one, None, offsets)
        found = all_features(*locate(history, TimeScales(Span(1), True, 1), 0 * one, one, one, np.nan * one)[:2])
    return {kind: found.names(kind) for kind in KINDS}
