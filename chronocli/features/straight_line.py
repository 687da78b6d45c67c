"""The line through a short history, and how sure it is that the readings scatter about it rather than wander."""

import numpy as np

from chronocli.features.evidence import Asked
from chronocli.features.origins import Origins
from chronocli.features.summaries import average

_FEWEST, _MOST = 8, 48  # readings; with more, the prior can tell for itself


def straight_line(o: Origins, asked: Asked) -> np.ndarray:
    """(query, 3): the line's forecast, the spread about it, and the weight that it deserves."""
    found, count = np.zeros((len(asked.lead), 3), np.float32), o.cap - o.start
    short = (count >= _FEWEST) & (count <= _MOST)
    if not short.any():
        return found
    values, ages = o.latest(_MOST)
    time, level = average(-ages), average(values)
    variance = average((ages + time) ** 2)
    slope = average((-ages - time) * (values - level)) / variance
    misses = values - level - slope * (-ages - time)
    noise = average(misses**2) * count / (count - 2) + 1e-12
    # Steps between misses have twice their variance if the line is right, and less than it in a random walk.
    scattered = 1 / (1 + (average(np.diff(misses, axis=0) ** 2) / noise) ** (-count / 3))
    weight = np.where(short & (slope**2 * variance * count > 25 * noise), 0.9 * scattered, 0)
    each = asked.origin
    line = level[each] + slope[each] * (asked.lead - time[each])
    return np.nan_to_num(np.stack([line, np.sqrt(noise)[each], weight[each]], 1, dtype=np.float32))


def toward_line(local: np.ndarray, middle: np.ndarray, spread: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Moves quantiles toward the line, unless their own `spread` shows that they know more, such as a season."""
    forecast, line_spread, weight = line.T
    weight = weight * np.clip(3 - 2 * line_spread / (spread + 1e-9), 0, 1)
    # The prior allows for a walk, which scatter about a line rules out. The line's own error adds about a third.
    narrowing = 1 - weight * (1 - np.minimum(1.35 * line_spread / (spread + 1e-9), 1))
    return (middle + weight * (forecast - middle))[:, None] + narrowing[:, None] * (local - middle[:, None])
