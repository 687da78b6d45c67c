"""What `predict` can be asked beyond single readings: totals, chances and crossings."""

from dataclasses import dataclass, replace

from chronocli.errors import UsageError
from chronocli.settings import Settings, option


@dataclass(frozen=True)
class JointSettings(Settings):
    """What is asked of the joint forecast."""

    title = "Totals and chances"

    mean: bool = option(False, "Adds the expected value, as a mean column.")
    total: str | None = option(None, "Sums each period such as 1d, or with 'horizon' all rows to come.", "SPAN")
    average: str | None = option(None, "Averages each period such as 1d, or with 'horizon' all rows to come.", "SPAN")
    sum_by: tuple[str, ...] = option(
        (), "Sums the series that share a column, several (a,b), or 'all'. Repeat it for more levels.", "COL"
    )
    with_series: bool = option(False, "With --sum-by: also writes the single series.")
    above: str | None = option(None, "Adds the chance of passing this number or column.", "X")
    below: str | None = option(None, "Adds the chance of falling under this number or column.", "X")
    when: bool = option(False, "With --above or --below: a row per series, with the chance and time of crossing.")
    fail_if_chance: float | None = option(None, "Exits with 4 if a chance is this high.", "X", least=0, most=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.total is not None and self.average is not None:
            raise UsageError("Give --total or --average, not both.")
        if self.with_series and not self.sum_by:
            raise UsageError("--with-series needs --sum-by.")
        if not self.has_threshold and (self.when or self.fail_if_chance is not None):
            raise UsageError(f"{'--when' if self.when else '--fail-if-chance'} needs --above or --below.")

    def levels(self) -> list["JointSettings"]:
        """The same request for each level of --sum-by alone, and for the single series if they are wanted."""
        levels: list[tuple[str, ...]] = [(level,) for level in dict.fromkeys(self.sum_by)]
        return [replace(self, sum_by=level, with_series=False) for level in levels + [()] * self.with_series] or [self]

    @property
    def period(self) -> str | None:
        return self.average if self.total is None else self.total

    @property
    def has_threshold(self) -> bool:
        return self.above is not None or self.below is not None

    @property
    def over_horizon(self) -> bool:
        return self.period is not None and self.period.strip().lower() == "horizon"

    @property
    def adds_up(self) -> bool:
        return self.period is not None or bool(self.sum_by)
