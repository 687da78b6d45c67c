"""Linear discriminant analysis of frozen vectors, with probabilities calibrated on held-out folds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

FOLDS = 5
SHRINKAGE = 0.1  # of the covariance toward a sphere: there are often fewer series than dimensions
SHARPNESSES = np.geomspace(1e-6, 1, 61)


@dataclass(frozen=True, eq=False)
class Probe:
    weights: np.ndarray  # (dimension, class)
    bias: np.ndarray  # (class,)

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return softmax(vectors @ self.weights + self.bias, axis=1)


def fit_probe(vectors: np.ndarray, classes: np.ndarray, seed: int) -> tuple[Probe, np.ndarray]:
    """The probe of all series, and each series' class as told by a probe that did not see it. Classes count from 0."""
    vectors, count = vectors.astype(np.float64), int(classes.max()) + 1
    fold = _stratified_folds(classes, seed)
    evidence = np.empty((len(classes), count))
    for number in np.unique(fold):
        weights, bias = _discriminant(vectors[fold != number], classes[fold != number], count)
        evidence[fold == number] = vectors[fold == number] @ weights + bias
    log_prior = np.log(np.bincount(classes) / len(classes))
    sharpness = _calibrated_sharpness(evidence, log_prior, classes)
    weights, bias = _discriminant(vectors, classes, count)
    return Probe(sharpness * weights, sharpness * bias + log_prior), (sharpness * evidence + log_prior).argmax(1)


def _stratified_folds(classes: np.ndarray, seed: int) -> np.ndarray:
    """Deals each class out over the folds, in a random order."""
    dealt = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    return np.argsort(dealt) % FOLDS


def _discriminant(vectors: np.ndarray, classes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights and bias of each class's log likelihood. A class with no series gets none."""
    centre, spread = vectors.mean(0), vectors.std(0) + 1e-4
    standard = (vectors - centre) / spread
    sizes = np.bincount(classes, minlength=count)
    means = np.zeros((count, vectors.shape[1]))
    np.add.at(means, classes, standard / sizes[classes, None])
    scatter = standard - means[classes]
    covariance = scatter.T @ scatter / len(vectors)
    sphere = max(covariance.diagonal().mean(), 1e-3) * np.eye(len(covariance))
    directions = np.linalg.solve((1 - SHRINKAGE) * covariance + SHRINKAGE * sphere, means.T)
    weights = directions / spread[:, None]
    bias = -(means.T * directions).sum(0) / 2 - centre @ weights
    return weights, np.where(sizes > 0, bias, -np.inf)


def _calibrated_sharpness(evidence: np.ndarray, log_prior: np.ndarray, classes: np.ndarray) -> float:
    """The factor on held-out log likelihoods with the best Brier score. Raw, they are far too sure."""
    # As in Platt scaling: n right answers are no proof of an error rate far under 1 / n.
    doubt = 1 / (len(classes) + 2)
    goal = np.where(classes[:, None] == np.arange(len(log_prior)), 1 - doubt, doubt / (len(log_prior) - 1))
    scores = [np.square(softmax(each * evidence + log_prior, axis=1) - goal).sum() for each in SHARPNESSES]
    return float(SHARPNESSES[np.argmin(scores)])
