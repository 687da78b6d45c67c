"""A `Forecaster` as JSON and arrays, and back."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError
from chronocli.features.columns import ColumnCode
from chronocli.features.guide import Guide
from chronocli.features.layout import Layout
from chronocli.features.other_inputs import Leader
from chronocli.features.scales import TimeScales
from chronocli.features.sequences import ReaderShape, Resolution
from chronocli.models.forecaster import Calibration, Forecaster
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.nets.correction import Correction
from chronocli.nets.ensemble import Ensemble
from chronocli.nets.prior_file import prior_fingerprint
from chronocli.series.spans import parse_span
from chronocli.settings import ModelSettings

_WEIGHTS, _CORRECTION = "weights.", "correction."


def to_state(forecaster: Forecaster) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    layout, ensemble, calibration = forecaster.layout, forecaster.ensemble, forecaster.calibration
    arrays = {_WEIGHTS + name: array for name, array in ensemble.weights.items()}
    arrays |= {"units": forecaster.units, "widths": calibration.widths}
    if forecaster.correction:
        arrays |= {_CORRECTION + name: array for name, array in vars(forecaster.correction).items()}
    inputs = asdict(replace(layout, guide=None))
    inputs["scales"]["horizon"] = str(layout.scales.horizon)
    if layout.guide:
        inputs["guide"] = {"curve": layout.guide.curve, "leaders": [asdict(each) for each in layout.guide.leaders]}
        arrays["guide"] = layout.guide.weights[-1]
    contents = {
        "settings": asdict(forecaster.settings),
        "layout": inputs,
        "time_code": asdict(ensemble.time_encoding),
        "reader": ensemble.reader,
        "shown": list(ensemble.shown),
        "prior": prior_fingerprint(ensemble.prior) if ensemble.prior else None,
        "keys": forecaster.keys.to_dict("list"),
        "series": len(forecaster.keys),
        "trust": calibration.trust,
        "horizons_ahead": calibration.horizons_ahead,
    }
    return contents, arrays


def from_state(contents: dict[str, Any], arrays: dict[str, np.ndarray]) -> Forecaster:
    """Raises ValueError, KeyError or TypeError for a state that `to_state` did not make."""
    layout = _layout(contents["layout"], arrays)
    prior = 0 if contents["prior"] is None else layout.scales.edition
    if prior and contents["prior"] != prior_fingerprint(prior):
        raise DataError("was trained from a prior that this release of chrono does not ship. Train again.")
    time_encoding = TimeEncoding(**contents["time_code"] | {"periods": tuple(contents["time_code"]["periods"])})
    weights, corrects = (
        {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
        for prefix in (_WEIGHTS, _CORRECTION)
    )
    reader = contents["reader"] and ReaderShape(*contents["reader"])
    ensemble = Ensemble(time_encoding, prior, weights, tuple(contents["shown"]), reader)
    keys = pd.DataFrame(contents["keys"], index=pd.RangeIndex(contents["series"]), dtype="str")
    calibration = Calibration(float(contents["trust"]), arrays["widths"], float(contents["horizons_ahead"]))
    settings, correction = ModelSettings(**contents["settings"]), Correction(**corrects) if corrects else None
    return Forecaster(settings, layout, ensemble, keys, arrays["units"], calibration, correction)


def _layout(stored: dict[str, Any], arrays: dict[str, np.ndarray]) -> Layout:
    def code(fields: dict[str, Any]) -> ColumnCode:
        return replace(ColumnCode(**fields), kinds=tuple(fields["kinds"]))

    def leaders(owner: dict[str, Any]) -> tuple[Leader, ...]:
        return tuple(Leader(**leader | {"code": code(leader["code"])}) for leader in owner["leaders"])

    horizon = parse_span(stored["scales"]["horizon"], "--horizon")
    scales = TimeScales(**{"edition": 1} | stored["scales"] | {"horizon": horizon})  # format 1 names no edition
    known = tuple(map(code, stored["known"]))
    return Layout(
        scales,
        known,
        tuple(map(code, stored["constant"])),
        leaders(stored),
        Guide(scales, known, arrays["guide"][None], float(guide["curve"]), leaders(guide))
        if (guide := stored["guide"])
        else None,
        stored["reader"],
        tuple(Resolution(**resolution) for resolution in stored["resolutions"]),
        stored["patch_summary"],
        stored.get("moves", False),
    )
