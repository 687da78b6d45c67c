"""The stages' weights and the intervals' widths, from forecasts of the validation split."""

from dataclasses import replace

import numpy as np

from chronocli.models.base import Proposal, Stage
from chronocli.models.calibration import choose_weight, choose_widths, effective_n
from chronocli.models.effects.linear import Removed
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.head import pinball
from chronocli.scoring.splits import Split
from chronocli.series.readings import Queries, Readings


def validated(
    forecaster: Forecaster, stages: list[Stage], removed: Removed, readings: Readings, asked: Queries, split: Split
) -> tuple[Forecaster, np.ndarray]:
    """With a weight for each stage and calibrated widths; and its forecasts of the queries."""
    network, plain = forecaster.network, removed.readings
    horizon, quantiles = network.pipeline.scales.usual_horizon, network.predict(plain, asked)
    for stage in stages:
        if not stage.usual_weight and not stage.is_needed(plain, asked, quantiles):
            forecaster = replace(forecaster, stages=(*forecaster.stages, (stage, 0.0)))
            continue
        tried = quantiles, stage.propose(network.zero_shot(), plain, asked, quantiles), asked
        proposal = tried[1]
        if readings.series_count > 1 and (trial := stage.trial(plain, split)):
            so_far = network.predict(*trial)
            tried = so_far, stage.propose(network.zero_shot(), *trial, so_far), trial[1]
        weight = _weight_of(stage, *tried, plain, horizon)
        forecaster, quantiles = (
            replace(forecaster, stages=(*forecaster.stages, (stage, weight))),
            proposal.blended(quantiles, weight),
        )
    quantiles = removed.restored(quantiles, asked.row)
    cases = effective_n(readings.time[asked.row], readings.series_of(asked.row), horizon)
    widths = choose_widths(forecaster.calibrated(quantiles, readings, asked), readings.value[asked.row], cases)
    forecaster = replace(forecaster, widths=widths)
    return forecaster, forecaster.calibrated(quantiles, readings, asked)


def _weight_of(
    stage: Stage, so_far: np.ndarray, proposal: Proposal, asked: Queries, readings: Readings, horizon: int
) -> float:
    if not len(rows := asked.row[proposal.which]):
        return stage.usual_weight
    truth, series = readings.value[rows], readings.series_of(rows)

    def blended(weight: float) -> np.ndarray:
        return proposal.blended(so_far, weight)[proposal.which]

    # Each series counts alike, whatever its units.
    losses = np.nan_to_num(pinball(np, blended(0.0), truth) + pinball(np, blended(0.98), truth))
    stakes = 1 / (np.bincount(series, losses)[series] / np.bincount(series)[series] + 1e-300)
    cases = effective_n(readings.time[rows], series, horizon)
    return choose_weight(blended, truth, stakes * (losses > 0), stage.usual_weight, 0.05 + 1 / cases)
