"""Public holidays."""

from functools import cache

import numpy as np

from chronocli.data.spans import month_of
from chronocli.data.units import DAY
from chronocli.errors import UsageError


@cache
def _holidays(place: str, first_year: int, last_year: int) -> tuple[np.ndarray, np.ndarray]:
    import holidays  # slow to import, and few calls need it

    country, _, region = place.strip().partition("-")
    try:
        years, subdivision = range(first_year, last_year + 1), region.upper() if len(region) <= 3 else region
        names = holidays.country_holidays(country.upper(), subdiv=subdivision or None, years=years)
    except (NotImplementedError, TypeError, AttributeError):
        raise UsageError(f"--holidays {place!r:.40} is not known: write a country such as US, or DE-BY.") from None
    return np.array(sorted(names), "M8[D]").view(np.int64), np.array([names[day] for day in sorted(names)], str)


def holidays_between(place: str, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The days since 1970, and the names, of the holidays in the years from `start` to `end`."""
    return _holidays(place, *np.clip(1970 + month_of([start, end]) // 12, 1800, 2200).tolist())


def is_holiday(clock: np.ndarray, place: str) -> np.ndarray:
    if not len(clock):
        return np.zeros(0, bool)
    return np.isin(clock // DAY, holidays_between(place, clock.min(), clock.max())[0])
