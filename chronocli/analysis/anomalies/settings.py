"""What can be chosen in `anomalies`."""

from dataclasses import dataclass
from typing import Literal

from chronocli.errors import UsageError
from chronocli.settings import Settings, option


@dataclass(frozen=True)
class AnomalySettings(Settings):
    title = "The alarms"

    method: Literal["forecast", "trep"] = option("forecast", "Scores by the forecast's miss, or by T-Rep's masking.")
    alarms_per: str | None = option(None, "One alarm in this span for a healthy series, as in 1w.", "SPAN")
    threshold: float = option(0.5, "The score that raises an alarm. Higher gives fewer.", "X", least=0.1, most=1)
    independent: bool = option(False, "Judges each series alone, and gives each its own alarms.")
    from_: str | None = option(None, "The first time to score. Earlier rows are context only.", "WHEN")
    only: bool = option(False, "Writes the alarms alone.")
    fail_if_any: bool = option(False, "Exits with 4 if there is an alarm.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if {"alarms_per", "threshold"} <= self.changes().keys():
            raise UsageError("--alarms-per and --threshold both set how many alarms there are: give one of them.")
