"""What can be chosen in `score`, `backtest`, `compare` and `tune`."""

from dataclasses import dataclass

from chronocli.forecasting.settings import ISSUED
from chronocli.settings import Settings, option


@dataclass(frozen=True)
class ScoreSettings(Settings):
    """Of the report that `score` and `backtest` share."""

    title = "The report"

    by: str | None = option(None, "Breaks it down by series, month, lead, or an id or constant column.", "COL")
    fail_above: float | None = option(None, "Exits with 4 if the average deviation (MAE) is above this.", "X", least=0)


@dataclass(frozen=True)
class BacktestSettings(Settings):
    title = "The backtest"

    folds: int | None = option(None, "Cutoffs to forecast from. By default, up to 5.", "N", least=1, most=10_000)
    stride: str | None = option(None, "The time between cutoffs. By default, the horizon.", "SPAN")
    cutoff_at: str | None = option(None, "Puts every cutoff at this local time, such as 10:00.", "HH:MM")
    issued: str | None = option(None, ISSUED, "COL")
    train_every: int = option(1, "Trains anew at every Nth cutoff only.", "N", least=1, most=10_000)


@dataclass(frozen=True)
class CompareSettings(Settings):
    title = "The comparison"

    arch: tuple[str, ...] = option((), "Networks, of mlp, gru and patch. Repeatable. By default, all.", "NAME")
    encoding: tuple[str, ...] = option((), "Of chronovec, time2vec, raw and none. Repeatable. By default, all.", "NAME")
    seeds: int = option(3, "Trainings of each model.", "N", least=1, most=100)


@dataclass(frozen=True)
class TuneSettings(Settings):
    title = "The search"

    budget: str = option("10min", "How long to search.", "SPAN")
    trials: int = option(1000, "Stops after this many trials, if the budget lasts.", "N", least=1, most=100_000)
