"""What can be chosen in `impute`."""

from dataclasses import dataclass

from chronocli.forecasting.settings import PredictSettings
from chronocli.settings import Settings, option


@dataclass(frozen=True)
class ImputeSettings(Settings):
    title = "The filled readings"

    level: tuple[str, ...] = option((), "The intervals to write, in percent. By default 80,95.", "LIST")
    quantiles: tuple[str, ...] = option((), "Quantiles to write in place of intervals, as in 0.1,0.5,0.975.", "LIST")
    independent: bool = option(False, "Fills each series from its own readings, and not from the others'.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.bands()

    def bands(self) -> dict[str, float]:
        return PredictSettings(level=self.level, quantiles=self.quantiles).bands()
