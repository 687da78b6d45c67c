"""Public holidays."""

from functools import cache

import numpy as np

from chronocli.data.spans import month_of
from chronocli.data.units import DAY
from chronocli.errors import UsageError


@cache
def _holidays(place: str, first_year: int, last_year: int) -> np.ndarray:
    import holidays  # slow to import, and few calls need it

    country, _, region = place.strip().upper().partition("-")
    try:
        days = holidays.country_holidays(country, subdiv=region or None, years=range(first_year, last_year + 1))
    except (NotImplementedError, TypeError, AttributeError):
        raise UsageError(f"--holidays {place!r:.40} is not known: write a country such as US, or DE-BY") from None
    return np.array(sorted(days), "M8[D]").view(np.int64)


def is_holiday(clock: np.ndarray, place: str) -> np.ndarray:
    if not len(clock):
        return np.zeros(0, bool)
    first, last = np.clip(1970 + month_of([clock.min(), clock.max()]) // 12, 1800, 2200).tolist()
    return np.isin(clock // DAY, _holidays(place, first, last))
