"""How a model's errors run together, across leads and across series, measured on its checks."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.forecasting.joint.copula import Mixture, Runs, fit_mixture
from chronocli.forecasting.joint.traits import fingerprints, leads, whole_numbered
from chronocli.scoring.metrics import Predictions
from chronocli.scoring.quantiles import normal_cdf, normal_score, quantile, score_at
from chronocli.scoring.totals import descriptions, slot_times
from chronocli.series.merge import readings_of
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import usual_spacing

FEWEST_HELD_OUT = 200  # errors; with fewer, those on training rows count too
FEWEST_OWN_PAIRS = 60  # for a series to be sorted by its own errors
PERSISTENCE_STEPS = (0.35, 0.75)  # correlations of neighbouring errors that part the kinds of series
ASSUMED_SHARE, ASSUMED_PAIRS = 0.3, 5  # the correlation across series before any is seen, and the weight of that guess
WIDEST_SPREAD = 10  # over the mean, so that one forecast does not settle the correlation of all
WIDEST_SCORE = 3.5  # an outlier counts as merely rare


@dataclass(frozen=True)
class Dependence:
    """A Gaussian copula. Each score is the series' own process, or in a sum, partly a process common to all."""

    usual: Mixture
    own: dict[int, Mixture]  # by fingerprint, for the series that were checked enough
    common: Mixture
    share: float  # the correlation of two series at one time
    share_within: dict[str, float]  # the same, for series that agree in a column

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Dependence":
        def mixture(fields: Mapping[str, Any]) -> Mixture:
            return Mixture(**{**fields, "weights": tuple(fields["weights"])})

        own = {series: mixture(kind["mixture"]) for kind in saved["kinds"] for series in kind["series"]}
        return cls(mixture(saved["usual"]), own, mixture(saved["common"]), saved["share"], saved["share_within"])


def fit_dependence(readings: Readings, checks: Mapping[str, Predictions]) -> dict[str, Any]:
    """The JSON form of a `Dependence`."""
    errors, readings = _errors(readings, checks)
    reliability = max(1 - errors["tied"].mean(), 0.5) if len(errors) else 1.0
    runs = Runs(errors.groupby(["series", "origin"]).ngroup().to_numpy(), *errors[["lead", "score"]].to_numpy().T)
    usual = fit_mixture(runs, reliability)
    saved = {"usual": asdict(usual), "kinds": [], "common": asdict(usual), "share": ASSUMED_SHARE, "share_within": {}}
    if readings.series_count < 2:
        return saved
    series = errors["series"].to_numpy()
    kind = _kinds(runs, series)
    if len(kinds := np.unique(kind[kind >= 0])) > 1:
        saved["kinds"] = [
            {
                "mixture": asdict(fit_mixture(runs.take(kind[series] == each), reliability)),
                "series": fingerprints(readings)[kind == each].tolist(),
            }
            for each in kinds
        ]
    moments = errors.groupby(["origin", "slot"])
    moment, means = moments.ngroup().to_numpy(), moments[["lead", "score"]].mean().reset_index()
    means["lead"] = means.groupby("origin")["lead"].cummax()
    saved["common"] = asdict(fit_mixture(Runs(*(means[name].to_numpy() for name in ("origin", "lead", "score")))))
    saved["share"] = share = _share(errors, moment, reliability, ASSUMED_SHARE)
    saved["share_within"] = {
        name: _share(errors, moment * len(column) + code[series], reliability, share)
        for name, column in descriptions(readings).items()
        if 0 < (code := pd.factorize(column, use_na_sentinel=False)[0]).max() < len(column) - 1
    }
    return saved


def _errors(readings: Readings, checks: Mapping[str, Predictions]) -> tuple[pd.DataFrame, Readings]:
    """The checks' errors sorted by series, origin and lead, and the readings of those series alone."""
    used = [check.scorable(readings) for name, check in checks.items() if name != "train"]
    if sum(map(len, used)) < FEWEST_HELD_OUT:
        used = [check.scorable(readings) for check in checks.values()]
    joined = Predictions.joined(used)
    row, origin, quantiles = joined.queries.row, joined.queries.origin, joined.quantiles
    checked, series = np.unique(readings.series_of(row), return_inverse=True)
    place = row - readings.offsets[checked[series]]
    readings = readings_of(readings, checked)
    if not len(row):
        return pd.DataFrame(columns=["series", "origin", "lead", "score"], dtype=float), readings
    row, spacing = readings.offsets[series] + place, usual_spacing(readings)
    slot = slot_times(series, readings.time[row], readings.clock[row], int(np.median(spacing)))
    lead = leads(readings, Queries(row, origin), spacing)
    errors = pd.DataFrame({"series": series, "origin": origin, "slot": slot, "lead": lead})
    spread = np.ptp(quantile(quantiles, [0.05, 0.95]), axis=1)
    errors["spread"] = np.minimum(spread / (spread.mean() or 1), WIDEST_SPREAD)
    errors["score"], errors["tied"] = _scores(quantiles, readings.value[row], whole_numbered(readings)[series])
    return errors.take(np.lexsort((lead, origin, series))), readings


def _scores(quantiles: np.ndarray, truth: np.ndarray, whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each truth's normal score. A count or a value on an atom stands for a range of them."""
    low = normal_cdf(score_at(quantiles, truth - whole / 2, inclusive=False))
    high = normal_cdf(score_at(quantiles, truth + whole / 2))
    steps = (np.arange(8) + 0.5) / 8
    scores = normal_score(low[:, None] + (high - low)[:, None] * steps).clip(-WIDEST_SCORE, WIDEST_SCORE)
    return scores.mean(axis=1), scores.var(axis=1)


def _kinds(runs: Runs, series: np.ndarray) -> np.ndarray:
    """Each series' class by how closely an error follows the one before it, or -1 if too few were seen."""
    follows = np.flatnonzero(runs.run[1:] == runs.run[:-1])
    before, after = runs.score[follows], runs.score[follows + 1]
    pairs, products, squares = (
        np.bincount(series[follows], values, minlength=series.max() + 1)
        for values in (None, before * after, (before**2 + after**2) / 2)
    )
    return np.where(pairs >= FEWEST_OWN_PAIRS, np.digitize(products / np.maximum(squares, 1e-9), PERSISTENCE_STEPS), -1)


def _share(errors: pd.DataFrame, moment: np.ndarray, reliability: float, assumed: float) -> float:
    """The mean correlation of two scores of one moment. As in a sum, a pair counts by the spreads of both."""
    moment, score, spread = pd.factorize(moment)[0], errors["score"].to_numpy(), errors["spread"].to_numpy()

    def over_pairs(first: np.ndarray, second: np.ndarray) -> float:
        return float(first @ (np.bincount(moment, second)[moment] - second))

    if (variance := over_pairs(spread * score**2, spread)) <= 0:
        return assumed
    seen = over_pairs(spread * score, spread * score) / variance / reliability
    pairs = over_pairs(spread, spread) ** 2 / max(over_pairs(spread**2, spread**2), 1e-300) / 2  # in effect
    return float(np.clip((seen * pairs + assumed * ASSUMED_PAIRS) / (pairs + ASSUMED_PAIRS), 0, 1))
