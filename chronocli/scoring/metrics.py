"""The deviation report: how far held-out predictions were from the readings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.scoring.baselines import baseline_forecasts, naive_errors
from chronocli.scoring.quantiles import MEDIAN, mean, quantile
from chronocli.scoring.totals import slot_times, trimmed_tails
from chronocli.scoring.uncertainty import margin_of_mean
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import TARGET


@dataclass(frozen=True, eq=False)
class Predictions:
    """Queries about rows of one `Readings`, and the answers that were given."""

    queries: Queries
    quantiles: np.ndarray  # (query, level)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        return cls(Queries.joined([part.queries for part in parts]), np.concatenate([part.quantiles for part in parts]))

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, which: np.ndarray | slice) -> "Predictions":
        return Predictions(self.queries.take(which), self.quantiles[which])

    def scorable(self, readings: Readings) -> "Predictions":
        """The queries that have both an answer and a truth."""
        return self.take(np.isfinite(readings.value[self.queries.row] + self.quantiles[:, MEDIAN]))


Figures = dict[str, Any]
Report = dict[str, Figures]

INTERVALS = {"80": (0.1, 0.9), "95": (0.025, 0.975)}
FEWEST_READINGS = 30
FEWEST_TIMES = 4


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Forecasts beside what came true. Every array has an entry for each forecast."""

    row: np.ndarray  # the reading, which several origins may forecast
    time: np.ndarray
    origin: np.ndarray
    truth: np.ndarray
    forecast: np.ndarray
    intervals: dict[str, np.ndarray]  # by level, such as "80": (forecast, 2) bounds
    baselines: dict[str, np.ndarray]  # by name
    scale: np.ndarray  # of MASE

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, which: np.ndarray) -> "Outcomes":
        intervals = {level: bounds[which] for level, bounds in self.intervals.items()}
        baselines = {name: values[which] for name, values in self.baselines.items()}
        return Outcomes(
            self.row[which],
            self.time[which],
            self.origin[which],
            self.truth[which],
            self.forecast[which],
            intervals,
            baselines,
            self.scale[which],
        )


def deviation_report(readings: Readings, checks: Mapping[str, Predictions], calendar: bool) -> Report:
    """The figures of each check, ready for JSON."""
    report = {}
    for name, check in checks.items():
        outcomes = outcomes_of(readings, check := check.scorable(readings), calendar)
        report[name] = figures(outcomes) | total_figures(readings, check, outcomes)
    return report


def outcomes_of(readings: Readings, checked: Predictions, calendar: bool) -> Outcomes:
    queries = checked.queries
    return Outcomes(
        queries.row,
        readings.time[queries.row],
        queries.origin,
        readings.value[queries.row],
        checked.quantiles[:, MEDIAN],
        {level: quantile(checked.quantiles, ends) for level, ends in INTERVALS.items()},
        baseline_forecasts(readings, queries, calendar),
        naive_errors(readings, queries),
    )


def figures(outcomes: Outcomes) -> Figures:
    """One row of a report. A figure that the rows cannot give is None."""
    names = ["deviation", "deviation_std", "deviation_low", "deviation_high", "bias", "rmse"]
    names += [f"inside{level}" for level in outcomes.intervals] + ["baseline", "baseline_deviation", "gain"]
    readings = len(np.unique(outcomes.row))
    too_few = readings < FEWEST_READINGS or len(np.unique(outcomes.time)) < FEWEST_TIMES
    row: Figures = {"readings": readings, **dict.fromkeys(names), "too_few": too_few}
    row |= dict.fromkeys(["mae", "wape", "mase"])
    if len(outcomes):
        measured = _errors(outcomes) | _coverage(outcomes)
        row |= {name: float(value) for name, value in measured.items() if math.isfinite(value)}
        row |= _gain(outcomes)
    return row


def total_figures(readings: Readings, checked: Predictions, outcomes: Outcomes) -> Figures:
    """Of a panel: how far the sum of the means was from the total, where most series were forecast together."""
    if readings.series_count < 2 or (TARGET in readings.keys and readings.keys.shape[1] > 1):  # unlike quantities
        return {}
    row: Figures = dict.fromkeys(["deviation", "wape", "baseline", "baseline_deviation", "gain"])
    if outcomes.baselines:
        series = readings.series_of(outcomes.row)
        steps = pd.DataFrame({"series": series, "time": outcomes.time}).drop_duplicates().sort_values("time")
        spacing = np.nan_to_num(steps.groupby("series")["time"].diff().median(), nan=1)
        slot = slot_times(series, outcomes.time, readings.clock[outcomes.row], int(spacing))
        expected = mean(trimmed_tails(checked.quantiles, readings, checked.queries))
        parts = pd.DataFrame({"truth": outcomes.truth, "mean": expected, "series": 1, **outcomes.baselines})
        sums = parts.assign(origin=outcomes.origin, slot=slot).dropna().groupby(["origin", "slot"]).sum()
        if len(sums := sums[sums["series"] >= max(len(np.unique(series)) / 2, 2)]):
            misses, size = sums.sub(sums["truth"], axis=0).abs().mean(), float(sums["truth"].abs().mean())
            own, best = float(misses["mean"]), misses[list(outcomes.baselines)].idxmin()
            row |= {"deviation": own, "wape": own / size if size else None, "baseline": best}
            row |= {"baseline_deviation": (other := float(misses[best])), "gain": 1 - own / other if other else None}
    return {f"total_{name}": value for name, value in row.items()}


def baseline_deviations(outcomes: Outcomes) -> dict[str, float]:
    misses = {name: np.abs(values - outcomes.truth) for name, values in outcomes.baselines.items()}
    return {name: float(np.nanmean(miss)) for name, miss in misses.items() if np.isfinite(miss).any()}


def caveats(row: Figures) -> list[str]:
    """What a reader of this row should be told."""
    if row["too_few"]:
        return [f"Too few rows to judge the model by: {row['readings']} scored."]
    if row["baseline"] is not None and row["baseline_deviation"] < row["deviation"]:
        return [f"The baseline wins: {row['baseline']} was closer than the model."]
    return []


def _errors(outcomes: Outcomes) -> dict[str, float]:
    error = outcomes.forecast - outcomes.truth
    deviation = np.abs(error)
    average, margin = deviation.mean(), margin_of_mean(deviation, outcomes.time, outcomes.origin)
    size, scaled = np.abs(outcomes.truth).mean(), (deviation / outcomes.scale)[np.isfinite(outcomes.scale)]
    return {
        "deviation": average,
        "mae": average,
        "wape": average / size if size else math.nan,
        "mase": scaled.mean() if len(scaled) else math.nan,
        "deviation_std": deviation.std(ddof=1) if len(error) > 1 else math.nan,
        "deviation_low": np.maximum(average - margin, 0.0),
        "deviation_high": average + margin,
        "bias": error.mean(),
        "rmse": math.sqrt(np.mean(error**2)),
    }


def _coverage(outcomes: Outcomes) -> dict[str, float]:
    return {
        f"inside{level}": float(np.mean((bounds[:, 0] <= outcomes.truth) & (outcomes.truth <= bounds[:, 1])))
        for level, bounds in outcomes.intervals.items()
    }


def _gain(outcomes: Outcomes) -> Figures:
    """The best baseline, and the share of its deviation that the model saves, on the rows that both forecast."""
    deviations = baseline_deviations(outcomes)
    if not deviations:
        return {}
    best = min(deviations, key=deviations.__getitem__)
    own = float(np.abs(outcomes.forecast - outcomes.truth)[np.isfinite(outcomes.baselines[best])].mean())
    gain = 1 - own / deviations[best] if deviations[best] else None
    return {"baseline": best, "baseline_deviation": deviations[best], "gain": gain}
