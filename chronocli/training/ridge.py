"""Ridge regression from sums of products, which can be added and taken away for each fold."""

import numpy as np

FOLDS = 5  # stretches of time, as errors run together


def gram_of(table: np.ndarray) -> np.ndarray:
    """The products of the columns of `table`: the terms, and then the aims."""
    return (table.T @ table).astype(float)


def ridge(gram: np.ndarray, penalty: float, aims: int = 1) -> np.ndarray:
    """(term, aim) weights."""
    return np.linalg.solve(gram[:-aims, :-aims] + penalty * np.eye(len(gram) - aims), gram[:-aims, -aims:])


def gain(weights: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """For each aim, how much these weights lower its squared error."""
    terms = len(weights)
    return (weights * (2 * gram[:terms, terms:] - gram[:terms, :terms] @ weights)).sum(0)
