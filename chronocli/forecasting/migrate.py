"""The only module that knows an older model file.

A forecaster's file has a stable part: its schema, settings, horizon, time encoding and history. All else is derived
from those, and is trained again when its stamp is not this release's.
"""

from typing import Any

import numpy as np

from chronocli.features.origins import TimeScales
from chronocli.features.pipeline import FeaturePipeline
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.predictor import NeuralPredictor
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.state import from_state, to_state
from chronocli.series.schema import Schema
from chronocli.series.spans import parse_span
from chronocli.settings import ModelSettings

MODEL_VERSION = 1  # raise it in any release that changes a feature, the pretrained weights or what `state` stores


def upgraded(contents: dict[str, Any], format_: int, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """The contents of a file of any kind, under today's names. What they refer to is added to `arrays`."""
    if format_ > 4:
        return contents
    schema = dict(contents["schema"])
    schema["sentinels"] = schema.pop("fillers")
    if "forecaster" not in contents:
        return contents | {"schema": schema}
    old = contents["forecaster"]
    settings, code = ModelSettings(**old["settings"]), old["time_code"]
    learned = {
        name: arrays[key] for name in ("drift", "phase", "line") if (key := f"forecaster/weights.{name}") in arrays
    }
    stable = {
        "settings": settings,
        "horizon": parse_span(old["layout"]["scales"]["horizon"], "--horizon"),
        "time_encoding": TimeEncoding(**code, frequencies=1 + settings.split_frequencies, learned=learned),
    }
    return (
        contents
        | {name: to_state(part, arrays, name) for name, part in stable.items()}
        | {"schema": schema, "model_version": 0}
    )


def stand_in(contents: dict[str, Any], arrays: dict[str, np.ndarray], schema: Schema) -> Forecaster:
    """The pretrained network alone, which carries the stable part until the model has been trained again."""
    settings, horizon, encoding = (
        from_state(contents[name], arrays) for name in ("settings", "horizon", "time_encoding")
    )
    scales = TimeScales(horizon, schema.calendar, max(schema.time.spacing, 1))
    return Forecaster(settings, NeuralPredictor(FeaturePipeline(scales), encoding))
