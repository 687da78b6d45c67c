"""Which days count as the same occasion: a holiday by its name, or a place in the month or the year."""

import calendar
import re

import numpy as np
import pandas as pd

from chronocli.features.summaries import average, typical_size
from chronocli.series.clock import holidays_between
from chronocli.series.spans import DAY, month_of, month_start

AROUND = 3  # days on either side of a holiday
IN_LIEU = " (observed)"
_KINDS = 7
_KIND = 1000  # each kind of recurring date has so many codes
_MOST_DATES = 60
_SCORE = 4.4  # standard errors, as some thousand dates are tried
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def holidays_of(place: str, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """The days and names of the holidays near these days. A day off in lieu of one is marked."""
    days, names = holidays_between(place, (first - 20) * DAY, (last + 20) * DAY)
    return days, np.array(
        [re.sub(r"\s*\((?!estimated).*", IN_LIEU, name.split(";")[0]).replace(" (estimated)", "") for name in names],
        object,
    )


def near_holidays(place: str | None, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each day, the name of the nearest holiday or "", and how many days after it that is."""
    names, after = np.full(len(days), "", object), np.full(len(days), AROUND + 1)
    if not place or not len(days):
        return names, after
    dates, titles = holidays_of(place, days.min(), days.max())
    if (own := np.array([not title.endswith(IN_LIEU) for title in titles], bool)).any():
        nearest = np.searchsorted((dates[own][1:] + dates[own][:-1]) / 2, days)
        after = days - dates[own][nearest]
        names = np.where(np.abs(after) <= AROUND, titles[own][nearest], "")
    off = np.isin(days, dates)
    names[off], after[off] = titles[np.searchsorted(dates, days[off])], 0
    return names, after


def easters(first: int, last: int) -> np.ndarray:
    years = np.clip(1970 + month_of([first * DAY, last * DAY]) // 12, 1700, 2250)
    found = pd.date_range(f"{years[0] - 1}-01-01", f"{years[1] + 1}-12-31", freq=pd.offsets.Easter())
    return found.to_numpy("M8[D]").view(np.int64)


def recurring_dates(days: np.ndarray) -> np.ndarray:
    """(kind, day): a code for each way in which a day comes round, or -1."""
    month = month_of(days * DAY)
    date, left = days - month_start(month) // DAY, month_start(month + 1) // DAY - days - 1
    weekday, month, easter = (days + 3) % 7, month % 12, easters(days.min(), days.max())
    after_easter = days - easter[np.searchsorted(easter, days + 4, "right") - 1]
    codes = [
        np.where(left < 3, 40 + left, date),
        date // 7 * 7 + weekday,
        month * 35 + date,
        np.where(date < 28, month * 35 + date // 7 * 7 + weekday, -1),
        np.where((date > 0) & (date < 29), month * 35 + (date - 1) // 7 * 7 + (weekday - 1) % 7, -1),
        np.where(left < 7, month * 35 + weekday, -1),
        np.where(np.isin(after_easter, [-3, -2, -1, 0, 1, 2, 39, 49, 50]), after_easter + 3, -1),
    ]
    return np.where(np.array(codes) < 0, -1, np.array(codes) + _KIND * np.arange(_KINDS)[:, None])


def date_words(code: int) -> str:
    kind, place = divmod(code, _KIND)
    month, date = calendar.month_name[place // 35 % 12 + 1], place % 35
    weekday = f"{_ORDINALS[date // 7]} {calendar.day_name[date % 7]}"
    return [
        f"day {place + 1} of the month"
        if place < 40
        else f"{place - 40} days before the month's last".replace("0 days before ", ""),
        f"the {weekday} of the month",
        f"{date + 1} {month}",
        f"the {weekday} of {month}",
        f"the day after the {weekday} of {month}",
        f"the last {calendar.day_name[date % 7]} of {month}",
        f"Easter {place - 3:+}".replace(" +0", ""),
    ][kind]


def telling_dates(days: np.ndarray, daily: np.ndarray) -> tuple[int, ...]:
    """The recurring dates that stand out in (series, day) each time they come round, strongest first."""
    pooled = average((daily / (typical_size(daily.T)[:, None] + 1e-9)).clip(-8, 8))
    pooled = (pooled / (typical_size(pooled[:, None]) + 1e-9)).clip(-5, 5)
    pooled = (pooled - average(pooled)) / np.sqrt(average(pooled**2))
    codes, seen = recurring_dates(days) + 1, ~np.isnan(pooled)
    found: list[int] = []
    while seen.any() and len(found) < _MOST_DATES:
        count, total, squares = (
            np.bincount(codes[:, seen].ravel(), np.tile(pooled[seen] ** power, len(codes)))[1:] for power in range(3)
        )
        # Two large days among several plain ones are a coincidence.
        steady = (count > 1) & (total**2 >= np.where(count < 10, 0.7, 0.45) * count * squares)
        score = np.abs(total) / np.sqrt(count.clip(1)) * steady
        if score.max() < _SCORE:
            break
        found.append(int(score.argmax()))
        seen &= (codes != found[-1] + 1).all(0)
    return tuple(found)
