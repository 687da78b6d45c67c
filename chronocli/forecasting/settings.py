"""What `predict` can be asked."""

from dataclasses import dataclass

from chronocli.errors import UsageError
from chronocli.settings import Settings, option

MOST_LEVELS = 200
ISSUED = "The column of --known-from that says when each row was issued."


@dataclass(frozen=True)
class PredictSettings(Settings):
    """Which rows to forecast, and which columns to write."""

    title = "The forecast"

    horizon: str | None = option(None, "How far ahead: 36h, 2w, or a count of readings. By default as trained.", "SPAN")
    every: str | None = option(None, "Rows this far apart, in place of each series' usual times.", "SPAN")
    from_: str | None = option(None, "The first time: a time, today or tomorrow.", "WHEN")
    until: str | None = option(None, "The last time, in place of the horizon. A day means its end.", "WHEN")
    series: tuple[str, ...] = option((), "Only this series, or those of a glob such as 'north*'. Repeatable.", "NAME")
    scenario: str | None = option(None, "The column of --at that names what-if plans, each forecast apart.", "COL")
    issued: str | None = option(None, ISSUED, "COL")
    level: tuple[str, ...] = option((), "The intervals to write, in percent. By default 80,95.", "LIST")
    quantiles: tuple[str, ...] = option((), "Quantiles to write in place of intervals, as in 0.1,0.5,0.975.", "LIST")
    cutoff: bool = option(False, "Adds the time that each forecast was made from.")
    fail_if_older: str | None = option(None, "Exits with 4 if a usual reading is this overdue by the clock.", "SPAN")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.level and self.quantiles:
            raise UsageError("Give --level or --quantiles, not both.")
        if len(self.bands()) > MOST_LEVELS:
            raise UsageError(f"--level and --quantiles can write at most {MOST_LEVELS} columns.")

    @property
    def chooses_times(self) -> bool:
        return any(value is not None for value in (self.horizon, self.every, self.from_, self.until))

    def bands(self) -> dict[str, float]:
        """The columns beside the median, and the quantile level of each."""
        if self.quantiles:
            levels = _numbers(self.quantiles, 0.0001, 0.9999, "--quantiles takes shares such as 0.1,0.5,0.975")
            return {f"q{100 * level:.10g}": level for level in levels}
        percents = _numbers(self.level or ("80,95",), 1, 99.98, "--level takes percentages such as 50,99")
        sides = (("lo", -1), ("hi", 1))
        return {f"{side}{each:.10g}": (100 + sign * each) / 200 for each in percents for side, sign in sides}


def _numbers(lists: tuple[str, ...], least: float, most: float, advice: str) -> list[float]:
    text = ",".join(lists)
    try:
        numbers = {float(word) for word in text.split(",")}
    except ValueError:
        numbers = set()
    if not numbers or not all(least <= number <= most for number in numbers):
        raise UsageError(f"{advice}, each from {least} to {most}, not {text!r}.")
    return sorted(numbers)
