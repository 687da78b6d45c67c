"""How far to trust the members, and how wide the intervals must be, judged on the validation stretch."""

import numpy as np

from chronocli.features.layout import Layout
from chronocli.models.forecaster import Calibration, Forecaster
from chronocli.scoring.quantiles import LEVELS, MEDIAN, normal_score
from chronocli.training.lessons import VALIDATION, Lessons
from chronocli.training.loss import pinball

_TRUSTS = np.linspace(0, 1, 11)
_PULL = 0.2  # toward the usual trust


def calibrate(forecaster: Forecaster, lessons: Lessons | None, ample: bool) -> Calibration:
    if lessons is None or not len(checked := np.flatnonzero((lessons.stretch == VALIDATION) * lessons.rows["weight"])):
        return Calibration()
    ensemble, scales = forecaster.ensemble, forecaster.layout.scales
    batch, rows = lessons.part(checked)
    # Errors of one horizon run together, and so in part do those of different series.
    blocks = np.unique(lessons.time[checked] // max(scales.usual_reach // 2, 1))
    cases = len(blocks) * len(np.unique(batch.series)) ** 0.3
    forecast, trust = forecaster.corrected(forecaster.by_prior(batch, rows), batch, rows), 0.0
    if ensemble.weights:
        members = ensemble.trained(rows, batch)
        usual = _usual_trust(forecaster.layout, ample)
        trust = _choose_trust(forecast, members, rows, cases, usual) if ensemble.prior else 1.0
        forecast = forecast + trust * (members - forecast)
    longest = max(float(np.quantile(lessons.batch.context.horizons_ahead, 0.99)), 1.2)
    return Calibration(trust, choose_widths(forecast, rows["truth"], cases), longest)


def _usual_trust(layout: Layout, ample: bool) -> float:
    """Only the members see the other columns whole. Of a series' own past, the prior leaves them little to learn."""
    if not ample:
        return 0.25
    return 0.55 if layout.known or layout.leaders else 0.3


def _choose_trust(
    prior: np.ndarray, members: np.ndarray, rows: dict[str, np.ndarray], cases: float, usual: float
) -> float:
    """The members' share. One stretch is weak evidence, so it takes a clear gain or loss to move it from the usual."""
    losses = np.array(
        [pinball(np, prior + trust * (members - prior), rows["truth"]) @ rows["weight"] for trust in _TRUSTS]
    )
    return float(_TRUSTS[(np.log(losses + 1e-30) + (_PULL + 4 / cases) * (_TRUSTS - usual) ** 2).argmin()])


def choose_widths(forecast: np.ndarray, truth: np.ndarray, cases: float) -> np.ndarray:
    """A factor for each quantile's distance from the median, shrunk toward 1 when there are few cases."""
    middle = forecast[:, MEDIAN]
    factors = []
    for level in (0.8, 0.95):
        low, high = (forecast[:, np.isclose(LEVELS, 0.5 + side * level / 2)][:, 0] for side in (-1, 1))
        needed = np.abs(truth - middle) / np.maximum(np.where(truth > middle, high - middle, middle - low), 1e-9)
        factors.append(np.log(np.clip(np.quantile(needed, level), 0.5, 3)) * cases / (cases + 30))
    return np.exp(np.interp(np.abs(normal_score(LEVELS)), normal_score(np.array([0.9, 0.975])), factors))
