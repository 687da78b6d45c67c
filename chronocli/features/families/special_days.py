"""Days that stand out from their neighbours each time they come round: holidays, paydays, month ends."""

import numpy as np

from chronocli.features.feature_set import FeatureSet, only_where
from chronocli.features.origins import Leads, Origins
from chronocli.features.summaries import either, first, median, quantiles, scatter
from chronocli.series.spans import DAY, HOUR, WEEK, YEAR, month_of, month_start


def special_days(o: Origins, leads: Leads) -> FeatureSet:
    dated = o.scales.calendar & (o.spacing < 1.5 * DAY)
    monthly = only_where(dated & (o.spacing > 0.4 * HOUR) & (o.age > 8 * WEEK), _monthly, o, leads)
    return monthly | only_where(dated & (o.age > YEAR), _yearly, o, leads)


def _yearly(o: Origins, leads: Leads) -> FeatureSet:
    """The same date in earlier years, and the same weekday of the same week of the month."""
    q = o.take(leads.origin)
    day, month = _day_and_month(q, leads)
    earlier = _first_day(month - 12 * (leads.lead // YEAR + np.arange(1, 5)[:, None]))
    date = day - _first_day(month)
    same_weekday = earlier + date // 7 * 7 + (day - earlier) % 7
    by_date = _standing_out(q, leads, day - earlier - date).under("date")
    return by_date | _standing_out(q, leads, day - same_weekday).under("weekday")


def _monthly(o: Origins, leads: Leads) -> FeatureSet:
    """The same day of earlier months. The last days are counted from the month's end."""
    q = o.take(leads.origin)
    day, month = _day_and_month(q, leads)
    anchor = month + (_first_day(month + 1) - day <= 3)
    earlier = _first_day(anchor - leads.lead // (28 * DAY) - np.arange(1, 7)[:, None])
    return _standing_out(q, leads, _first_day(anchor) - earlier).under("day_of_month")


def _day_and_month(q: Origins, leads: Leads) -> tuple[np.ndarray, np.ndarray]:
    day = (q.now + leads.lead - q.shift) // DAY
    return day, month_of(day * DAY)


def _first_day(month: np.ndarray) -> np.ndarray:
    if not month.size:
        return month
    months = np.arange(month.min(), month.max() + 1)  # a table, as the conversion is slow
    return (month_start(months) // DAY)[month - months[0]]


def _standing_out(q: Origins, leads: Leads, days_ago: np.ndarray) -> FeatureSet:
    key, blur = q.now + leads.lead - days_ago * DAY, np.maximum(q.spacing // 2, DAY // 24)
    before, then, after = (q.mean(*q.rows(key + step - blur, key + step + blur)) for step in (-WEEK, 0, WEEK))
    before, after = either(before, after), either(after, before)
    excess = then - (before + after) / 2
    beyond_both = median(then - then.clip(np.minimum(before, after), np.maximum(before, after)))
    low, typical, high = quantiles(excess, 0.1, 0.5, 0.9)
    features = {
        "scatter": scatter(excess, typical),
        "least_excess": np.clip(0, low, high),
        "last_excess": first(excess),
        "share_seen": (~np.isnan(excess)).mean(0),
    }
    return FeatureSet(adjustments={"excess": typical, "beyond_both": beyond_both}, features=features)
