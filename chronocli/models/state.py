"""A forecaster as JSON and arrays, and back. Only the kinds listed here can be built, so loading runs no other code."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.features.covariate_inputs import LaggedCovariate
from chronocli.features.covariates import ColumnCode
from chronocli.features.origins import TimeScales
from chronocli.features.pipeline import FeaturePipeline
from chronocli.features.regression import CovariateRegression
from chronocli.features.tokens import Resolution
from chronocli.models.budget import OtherNetwork
from chronocli.models.effects.covariates import RareValues, RegressionWithErrors, Slopes
from chronocli.models.effects.days import DayTerms
from chronocli.models.effects.linear import LinearEffects, Link
from chronocli.models.effects.peaks import PeakTerms
from chronocli.models.effects.periods import PeriodTerms
from chronocli.models.effects.pooled import Level, PooledWeights
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.adapters import Adapters
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.related.cohort import Cohort
from chronocli.models.related.neighbours import Neighbours
from chronocli.models.related.siblings import Siblings
from chronocli.models.related.variables import Variables
from chronocli.models.straight_line import StraightLine
from chronocli.series.spans import Span
from chronocli.settings import ModelSettings

_KINDS = {
    kind.__name__: kind
    for kind in (
        *(Forecaster, ModelSettings, NeuralPredictor, Adapters, TimeEncoding, Span),
        *(FeaturePipeline, TimeScales, ColumnCode, LaggedCovariate, CovariateRegression, Resolution),
        *(LinearEffects, Link, PooledWeights, Level, RareValues, Slopes, DayTerms, PeakTerms, PeriodTerms),
        *(RegressionWithErrors, OtherNetwork, Cohort, Siblings, Neighbours, Variables, StraightLine),
    )
}


def to_state(value: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    """What JSON can hold. Arrays are put into `arrays`, under their paths."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if isinstance(value, pd.DataFrame):
        return {"keys": value.to_dict("list"), "count": len(value)}
    if is_dataclass(value):
        parts = {
            each.name: to_state(getattr(value, each.name), arrays, f"{path}/{each.name}") for each in fields(value)
        }
        return {"kind": type(value).__name__, "fields": parts}
    if isinstance(value, dict):
        return {"items": {name: to_state(each, arrays, f"{path}/{name}") for name, each in value.items()}}
    if isinstance(value, tuple | list):
        return [to_state(each, arrays, f"{path}/{place}") for place, each in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def from_state(state: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Raises ValueError, KeyError or TypeError for a state that `to_state` did not make."""
    if isinstance(state, list):
        return tuple(from_state(each, arrays) for each in state)
    if not isinstance(state, dict):
        return state
    if "array" in state:
        return arrays[state["array"]]
    if "keys" in state:
        return pd.DataFrame(state["keys"], index=pd.RangeIndex(state["count"]), dtype="str")
    parts = {name: from_state(each, arrays) for name, each in state["fields" if "kind" in state else "items"].items()}
    return _KINDS[state["kind"]](**parts) if "kind" in state else parts
