"""The quantile levels that every network forecasts."""

import numpy as np

LEVELS = np.array([0.005, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.995])
MEDIAN = len(LEVELS) // 2
