"""Days that stand out from their neighbours each time they come round: holidays, paydays, month ends."""

import numpy as np

from chronocli.features.evidence import Asked, Evidence
from chronocli.features.origins import Origins
from chronocli.features.summaries import either, first, median, quantiles, scatter
from chronocli.series.spans import DAY, WEEK, YEAR, month_of, month_start


def yearly_days(o: Origins, asked: Asked) -> Evidence:
    """The same date in earlier years, and the same weekday of the same week of the month."""
    q = o.take(asked.origin)
    day, month = _day_and_month(q, asked)
    earlier = _first_day(month - 12 * (asked.lead // YEAR + np.arange(1, 5)[:, None]))
    date = day - _first_day(month)
    same_weekday = earlier + date // 7 * 7 + (day - earlier) % 7
    return _standing_out(q, asked, day - earlier - date) + _standing_out(q, asked, day - same_weekday)


def monthly_days(o: Origins, asked: Asked) -> Evidence:
    """The same day of earlier months. The last days are counted from the month's end."""
    q = o.take(asked.origin)
    day, month = _day_and_month(q, asked)
    anchor = month + (_first_day(month + 1) - day <= 3)
    earlier = _first_day(anchor - asked.lead // (28 * DAY) - np.arange(1, 7)[:, None])
    return _standing_out(q, asked, _first_day(anchor) - earlier)


def _day_and_month(q: Origins, asked: Asked) -> tuple[np.ndarray, np.ndarray]:
    day = (q.now + asked.lead - q.shift) // DAY
    return day, month_of(day * DAY)


def _first_day(month: np.ndarray) -> np.ndarray:
    if not month.size:
        return month
    months = np.arange(month.min(), month.max() + 1)  # a table, as the conversion is slow
    return (month_start(months) // DAY)[month - months[0]]


def _standing_out(q: Origins, asked: Asked, days_ago: np.ndarray) -> Evidence:
    key, blur = q.now + asked.lead - days_ago * DAY, np.maximum(q.spacing // 2, DAY // 24)
    before, then, after = (q.mean(*q.rows(key + step - blur, key + step + blur)) for step in (-WEEK, 0, WEEK))
    before, after = either(before, after), either(after, before)
    excess = then - (before + after) / 2
    beyond_both = median(then - then.clip(np.minimum(before, after), np.maximum(before, after)))
    low, typical, high = quantiles(excess, 0.1, 0.5, 0.9)
    facts = [scatter(excess, typical), np.clip(0, low, high), first(excess), (~np.isnan(excess)).mean(0)]
    return Evidence(adjustments=[typical, beyond_both], facts=facts)
