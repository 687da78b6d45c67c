"""Replay, left out of the product: each origin re-asks its latest horizons, to correct trust, bias and spread."""

from dataclasses import replace

import numpy as np

from chronocli.models.forecaster import Forecaster
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import usual_spacing
from chronocli.training.loss import pinball

ORIGINS, LEADS = 12, 6
LOW, HIGH = MEDIAN - 4, MEDIAN + 4


def replayed(
    forecaster: Forecaster, readings: Readings, queries: Queries, trust=10.0, bias=0.15, spread=0.25
) -> np.ndarray:
    pairs, owner = np.unique([readings.series[queries.row], queries.origin], axis=1, return_inverse=True)
    series, origin = pairs[:, :, None]
    spacing = usual_spacing(readings)[series]
    reach = forecaster.layout.scales.reach(spacing)
    earlier = origin - (np.arange(1, ORIGINS + 1) * 3 * np.maximum(reach, 12 * spacing) // ORIGINS)
    series = np.broadcast_to(series, earlier.shape)
    first, stop = (readings.row_after(series, time) for time in (earlier, np.minimum(earlier + reach, origin)))
    rows = first[..., None] + ((np.arange(LEADS) + 0.5) / LEADS * (stop - first)[..., None]).astype(int)
    again = Queries(rows.ravel().clip(max=len(readings) - 1), earlier.repeat(LEADS))
    truth = np.where((stop > first).repeat(LEADS), readings.value[again.row], np.nan).reshape(len(origin), -1)

    share = forecaster.calibration.trust
    ends = [
        replace(forecaster, calibration=replace(forecaster.calibration, trust=each)) for each in (0.0, float(share > 0))
    ]
    past = np.stack([end.quantiles(readings, again).reshape(*truth.shape, -1) for end in ends])
    losses = np.nanmean(pinball(np, past, truth), -1) + 1e-12
    odds = np.nan_to_num(np.exp(np.clip(trust * (losses[0] - losses[1]) / losses.min(0), -9, 9)), nan=1) * share
    share = odds / (odds + 1 - share)
    past = past[0] + share[:, None, None] * (past[1] - past[0])
    misses = (truth - past[..., MEDIAN]) / (past[..., HIGH] - past[..., LOW] + 1e-12)
    shift = bias * np.nan_to_num(np.nanmedian(misses, 1))
    factor = np.nan_to_num(2 * np.nanquantile(np.abs(misses), 0.8, 1), nan=1).clip(0.5, 2) ** spread

    prior, members = (end.quantiles(readings, queries) for end in ends)
    answers = prior + share[owner, None] * (members - prior)
    middle = answers[:, [MEDIAN]]
    return (
        middle
        + factor[owner, None] * (answers - middle)
        + shift[owner, None] * (answers[:, [HIGH]] - answers[:, [LOW]])
    )
