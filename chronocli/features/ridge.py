"""Ridge regression from sums of products, which can be added and taken away for each fold."""

import numpy as np

FOLDS = 5  # spans of time, as errors run together


def gram_of(table: np.ndarray) -> np.ndarray:
    """The products of the columns of `table`: the terms, and then the targets."""
    return (table.T @ table).astype(float)


def ridge(gram: np.ndarray, penalty: float, targets: int = 1) -> np.ndarray:
    """(term, target) weights."""
    return np.linalg.solve(
        gram[:-targets, :-targets] + penalty * np.eye(len(gram) - targets), gram[:-targets, -targets:]
    )


def gain(weights: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """For each target, how much these weights lower its squared error."""
    terms = len(weights)
    return (weights * (2 * gram[:terms, terms:] - gram[:terms, :terms] @ weights)).sum(0)
