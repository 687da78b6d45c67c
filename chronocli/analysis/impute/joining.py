"""A small rule that joins the two sides' answers, learned on readings that were hidden from both."""

from dataclasses import dataclass, field

import numpy as np

from chronocli.analysis.impute.sides import Side
from chronocli.scoring.quantiles import LEVELS, MEDIAN

_LOW, _HIGH = np.searchsorted(LEVELS, [0.025, 0.975])
_DOUBT = 3.0  # the ridge penalty, in blocks
_LARGEST = 6  # widths; an outlier teaches no more than this


class Blend:
    """Both answers weighed by their precision, and what else the two sides know. Each row has both sides."""

    def __init__(self, forward: Side, backward: Side) -> None:
        sides = (forward, backward)
        medians = np.stack([side.quantiles[:, MEDIAN] for side in sides])
        least = 1e-12 * np.abs(medians).max(0) + 1e-290
        widths = np.stack([width(side.quantiles) for side in sides])
        widths = np.maximum(widths, 0.05 * widths.max(0) + least)
        precision = (widths.min(0) / widths) ** 2
        share = precision / precision.sum(0)
        self.middle, self.width = (share * medians).sum(0), (share * widths).sum(0)
        self.offsets = (share[..., None] * (np.stack([side.quantiles for side in sides]) - medians[..., None])).sum(0)
        # Neither side crosses a floor or a ceiling that the readings keep.
        self.floor = np.minimum(*(np.minimum(side.quantiles[:, 0], side.nearest) for side in sides))
        self.ceiling = np.maximum(*(np.maximum(side.quantiles[:, -1], side.nearest) for side in sides))

        distance = np.stack([side.distance for side in sides])
        length = distance.sum(0)
        closeness = 1 - distance / length
        line = sum(closeness[at] * sides[at].nearest for at in range(2))
        self.middle += (line - self.middle) * 2 / (1 + np.maximum(length, 1))  # a short gap is close to a line
        apart, line = (medians - self.middle) / self.width, (line - self.middle) / self.width
        # A side's miss across the gap is known, and part of it is already there inside the gap.
        far_width = np.stack([width(side.far_quantiles) for side in sides])
        far_miss = np.stack([side.far_miss for side in sides]) / self.width
        far_surprise = far_miss * widths / np.maximum(far_width, 0.3 * widths)
        to_far = distance[::-1]
        fading = [closeness[::-1], np.exp(-to_far / 2), np.exp(-to_far / 8), np.exp(-to_far / 32)]
        terms = [(apart * each).sum(0) for each in (1, closeness, np.exp(-distance / 3), np.exp(-distance / 16))]
        terms += [(share * miss * each).sum(0) for miss in (far_miss, far_surprise) for each in fading]
        terms += [line * each for each in (1, 2 / (1 + length), np.exp(-length / 12), np.exp(-distance.min(0) / 3))]
        terms.append(self.offsets[:, [_LOW, _HIGH]].sum(1) / self.width)
        self.terms = np.stack(terms, axis=1).clip(-_LARGEST, _LARGEST)

        signs = [np.ones(len(length)), np.log1p(length) / 3, np.log1p(distance.min(0)) / 3, share.prod(0) * 4]
        signs += [np.log1p(4 * np.abs(apart[0] - apart[1])), np.log1p(4 * np.abs(share * far_surprise).sum(0))]
        self.signs = np.stack(signs, axis=1).clip(max=4)


@dataclass(frozen=True, eq=False)
class Rule:
    """Unlearned, it leaves the blend as it is."""

    moves: np.ndarray | None = None  # a weight for each of a blend's terms, which move its middle
    spreads: np.ndarray | None = None  # and for each of its signs, which give the log of a factor on its width
    widths: np.ndarray = field(default_factory=lambda: np.ones(len(LEVELS)))

    def quantiles(self, blend: Blend) -> np.ndarray:
        middle = blend.middle + (0 if self.moves is None else blend.width * (blend.terms @ self.moves))
        factor = 1 if self.spreads is None else np.exp(blend.signs @ self.spreads)[:, None]
        spread = np.maximum.accumulate(blend.offsets * self.widths, axis=1) * factor
        return (middle[:, None] + spread).clip(blend.floor[:, None], blend.ceiling[:, None])


def learn_rule(blend: Blend, truth: np.ndarray, cases: float) -> Rule:
    """The least absolute miss, in units of each width. `cases` is the effective number of independent blocks."""
    miss, penalty = ((truth - blend.middle) / blend.width).clip(-_LARGEST, _LARGEST), _DOUBT * len(truth) / cases
    moves = np.zeros(blend.terms.shape[1])
    for _ in range(12):
        weights = 1 / np.maximum(np.abs(miss - blend.terms @ moves), 0.01)
        moves = _ridge(blend.terms, miss, weights, penalty / 10)
    sizes = np.log(np.abs(miss - blend.terms @ moves) / 0.17 + 0.2)  # about 0 for a normal miss of the blend's width
    spreads = _ridge(blend.signs, sizes, np.ones(len(miss)), penalty)
    left = (miss - blend.terms @ moves) / np.exp(blend.signs @ spreads)
    return Rule(moves, spreads, _widenings(blend.offsets / blend.width[:, None], left) ** (cases / (cases + 30)))


def _widenings(offsets: np.ndarray, miss: np.ndarray) -> np.ndarray:
    """For each level, the factor on its offset that leaves the right share of the misses beyond it."""
    widenings = np.ones(len(LEVELS))
    for at, level in enumerate(LEVELS):
        if (apart := np.abs(offsets[:, at]) > 1e-6).any():  # the others are the median, or rest on a bound with it
            widenings[at] = np.quantile(miss[apart] / offsets[apart, at], max(level, 1 - level))
    return widenings.clip(0.3, 3)


def width(quantiles: np.ndarray) -> np.ndarray:
    return quantiles[:, _HIGH] - quantiles[:, _LOW]


def _ridge(terms: np.ndarray, target: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    weighted = terms.T * weights
    return np.linalg.solve(weighted @ terms + penalty * np.eye(terms.shape[1]), weighted @ target)
