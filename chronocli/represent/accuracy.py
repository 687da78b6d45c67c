"""How often a classifier is right, and which labels it mixes up."""

from typing import Any

import numpy as np
import pandas as pd

Z_95 = 1.959964


def accuracy_report(truth: np.ndarray, told: np.ndarray, labels: list[str]) -> dict[str, Any]:
    """Json-able. `confusion[true label][told label]` counts series, and leaves out the zeros."""
    count, accuracy = len(truth), float(np.mean(truth == told))
    low, high = wilson_interval(accuracy, count)
    confusion: dict[str, dict[str, int]] = {label: {} for label in [*labels, *truth]}
    for (true, guess), series in pd.DataFrame({"true": truth, "told": told}).value_counts().items():
        confusion[true][guess] = int(series)
    return {
        "series": count,
        "accuracy": accuracy,
        "accuracy_low": low,
        "accuracy_high": high,
        "commonest_share": max(sum(row.values()) for row in confusion.values()) / count,
        "confusion": confusion,
    }


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share. Unlike the normal one, it keeps its width when every answer is right."""
    extra = Z_95**2 / count
    middle = (share + extra / 2) / (1 + extra)
    half = (extra * (share * (1 - share) + extra / 4)) ** 0.5 / (1 + extra)
    return max(middle - half, 0.0), min(middle + half, 1.0)
