"""A ridge regression over many series, with each one's weights shrunk toward those of its groups and of all.

How far to shrink each term is learned from the data, as in sparse Bayesian learning (Tipping, 2001).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

_WORK = 4e7  # groups times terms cubed, which bounds the time of one level


@dataclass(frozen=True, eq=False)
class Level:
    """How the weights of each group differ from those of the levels above."""

    attribute: str
    labels: tuple[str, ...]
    terms: np.ndarray
    weights: np.ndarray  # (label, term of `terms`)


@dataclass(frozen=True, eq=False)
class PooledWeights:
    common: np.ndarray
    covariance: np.ndarray
    levels: tuple[Level, ...]

    def of(self, labels: dict[str, np.ndarray], count: int) -> np.ndarray:
        """(series, term), from each series' label at each level."""
        weights = np.tile(self.common, (count, 1))
        for level in (level for level in self.levels if level.attribute in labels):
            at = pd.Index(level.labels).get_indexer(labels[level.attribute])
            weights[:, level.terms] += level.weights[at] * (at >= 0)[:, None]
        return weights


def fit_pooled(
    table: np.ndarray,
    target: np.ndarray,
    series: np.ndarray,
    labels: dict[str, np.ndarray],
    least: np.ndarray,
    hurdle: float,
) -> PooledWeights:
    """Rows are sorted by series, and scaled so that their errors have unit variance.

    A term's prior spread is at least `least`, and more only if its squared t-value passes `hurdle`.
    """
    present, firsts = np.unique(series, return_index=True)
    shared = max(len(present), 1) ** -0.5  # series err together, so they tell less than their number
    gram, moment = shared * (table.T @ table).astype(float), shared * (table.T @ target).astype(float)
    variance = np.ones(len(gram))
    for _ in range(20):
        covariance = np.linalg.inv(gram + np.diag(1 / variance))
        common, own = covariance @ moment, covariance.diagonal()
        precision = np.maximum(1 / own - 1 / variance, 1e-3)
        wanted = np.maximum((common / own) ** 2 - hurdle * precision, 0) / precision**2
        variance = 0.35 * variance + 0.65 * np.maximum(np.minimum(wanted, 50), least**2)
    if len(present) < 2:
        return PooledWeights(common, covariance, ())

    left = target - table @ common.astype(table.dtype)
    moments, sizes = np.add.reduceat(table * left[:, None], firsts), np.add.reduceat(table**2, firsts)
    differing = ((moments**2 - sizes) / (sizes + 1e-9)).sum(0)
    terms = np.sort(np.argsort(-differing)[: int((_WORK / len(present)) ** (1 / 3))])
    table, moments = table[:, terms], moments[:, terms].astype(float)
    grams = np.array(
        [table[start:stop].T @ table[start:stop] for start, stop in pairwise([*firsts, len(table)])], float
    )
    levels = []
    for attribute, each in labels.items():
        group, names = pd.factorize(each[present])
        discount = np.bincount(group) ** -0.5
        sums = [np.zeros((len(names), *part.shape[1:])) for part in (grams, moments)]
        np.add.at(sums[0], group, grams * discount[group, None, None])
        np.add.at(sums[1], group, moments * discount[group, None])
        levels.append(Level(attribute, tuple(names), terms, _deviations(*sums)))
        moments -= np.einsum("sij,sj->si", grams, levels[-1].weights[group])
    return PooledWeights(common, covariance, tuple(levels))


def _deviations(grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """(group, term). Each term's variance between groups is found by MacKay's updates."""
    sizes = np.einsum("gii->gi", grams)
    variance = 0.5 / (sizes.mean(0) + 1)
    for _ in range(5):
        covariance = np.linalg.inv(grams + np.diag(1 / variance))
        weights = np.einsum("gij,gj->gi", covariance, moments)
        freedom = (1 - np.einsum("gii->gi", covariance) / variance).sum(0)
        variance = ((weights**2).sum(0) / (1.1 * freedom + 0.3)).clip(1e-10, 25)
    return weights.astype(np.float32)
