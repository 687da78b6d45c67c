"""What can be chosen in `anomalies`."""

from dataclasses import dataclass
from typing import Literal

from chronocli.settings import Settings, option


@dataclass(frozen=True)
class AnomalySettings(Settings):
    title = "The alarms"

    method: Literal["forecast", "trep"] = option("forecast", "Scores by the forecast's miss, or by T-Rep's masking.")
    threshold: float = option(0.5, "The score that raises an alarm. Higher gives fewer.", "X", least=0.1, most=1)
    from_: str | None = option(None, "The first time to score. Earlier rows are context only.", "WHEN")
    only: bool = option(False, "Writes the alarms alone.")
    fail_if_any: bool = option(False, "Exits with 4 if there is an alarm.")
