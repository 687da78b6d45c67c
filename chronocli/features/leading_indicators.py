"""Which past-only columns move before the target does, and by how long."""

import numpy as np

from chronocli.features.covariate_inputs import LaggedCovariate, comparable_step
from chronocli.features.covariates import encode, fit_codes
from chronocli.features.history import Timeline
from chronocli.features.origins import TimeScales
from chronocli.series.readings import Readings

_ROWS = 2500
_LAGS = 64
_MOST = 4


def find_indicators(train: Readings, names: tuple[str, ...], scales: TimeScales) -> tuple[LaggedCovariate, ...]:
    """Columns whose change one lag ago foretells the target's change, beyond what its own change then does."""
    codes = fit_codes(train.columns, names)
    if not codes or len(train) < 40:
        return ()
    timeline = Timeline(train.clock, np.unique(train.offsets))
    rows = np.unique((np.arange(_ROWS) * 0.618034 % 1 * len(train)).astype(int))
    start, stop = train.offsets[train.series[rows]], rows + 1
    spacing, step, horizon = scales.spacing, comparable_step(scales), scales.usual_horizon
    steps = max(3 * horizon // (2 * spacing), 12)
    lags = (
        np.unique(np.append(np.arange(min(steps, _LAGS // 2) + 1), np.linspace(1, steps, _LAGS + 8).round())).astype(
            int
        )
        * spacing
    )

    wanted = timeline.key[rows] - np.stack([lags, lags + step])[..., None]  # (then or a step earlier, lag, row)
    found = timeline.row_after(wanted + spacing // 2, start, stop) - 1
    near = ((found >= start) & (wanted - timeline.key[found] <= 2 * spacing)).all(0)
    needed, found = np.unique(found.clip(0), return_inverse=True)

    def changes(values: np.ndarray) -> np.ndarray:
        return np.where(near, values[found[0]] - values[found[1]], np.nan)

    own = changes(train.value[needed])
    # Each series' changes count by their own usual size, and are squashed so that no outlier decides.
    series = train.series[rows]
    sizes = np.bincount(series, np.nan_to_num(np.abs(own[0]) ** 0.5)) / np.maximum(
        np.bincount(series, ~np.isnan(own[0])), 1
    )
    own = np.arcsinh(own / (sizes[series] ** 2 + 1e-300)).clip(-3, 3)
    independent = min(len(rows), len(np.unique(train.time[rows] // max(step // 3, spacing))))
    scored = []
    for code in codes:
        for part, column in enumerate(encode((code,), train.columns, needed).T):
            # Both ends may push the same way, as heat and cold do, which a straight line would miss.
            shapes = [column] if code.flags[part] else [column, np.maximum(column, 0.4), np.minimum(column, -0.4)]
            strength = np.abs([_partial_correlation(own[:1], changes(each)[1:], own[1:]) for each in shapes]).max(0)
            # A longer lag helps more of the horizon.
            worth = (
                (strength > max(0.1, 4 / np.sqrt(independent))) * strength * np.minimum(lags[1:] / horizon, 1) ** 0.25
            )
            scored.append((worth.max(), LaggedCovariate(code, part, int(lags[1 + worth.argmax()]))))
    return tuple(indicator for worth, indicator in sorted(scored, key=lambda pair: -pair[0])[:_MOST] if worth > 0)


def _partial_correlation(one: np.ndarray, other: np.ndarray, given: np.ndarray) -> np.ndarray:
    """For each lag, over the rows where all three are there."""
    there = ~np.isnan(one + other + given)
    one, other, given = (np.where(there, part, 0) for part in (one, other, given))

    def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", left, right)

    one, other = (part - given * (dot(part, given) / (dot(given, given) + 1e-12))[:, None] for part in (one, other))
    return dot(one, other) / np.sqrt(dot(one, one) * dot(other, other) + 1e-12) * (there.sum(1) >= 30)
