"""The effects of holidays and recurring dates on series that are read daily or more often.

A holiday starts out like the quietest weekday. Each name, and each day around it, may then differ from that.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chronocli.features.covariates import encode, fit_codes
from chronocli.features.summaries import average, either, median, typical_size
from chronocli.models.effects.dates import AROUND, IN_LIEU, date_words, near_holidays, recurring_dates, telling_dates
from chronocli.models.effects.linear import LinearEffects, Link, Table, levels_of, sample_of
from chronocli.models.effects.pooled import fit_pooled
from chronocli.series.groups import labels_of
from chronocli.series.readings import Readings
from chronocli.series.schema import HOLIDAY, Schema
from chronocli.series.spans import DAY, HOUR, WEEK, YEAR

_YEARS = 10
_ROWS, _CELLS = 200_000, 300_000
_WEEKS_AROUND = (-4, -3, -2, -1, 1, 2, 3, 4)
_SHARED_TERMS = 6 + 2 * AROUND


@dataclass(frozen=True, eq=False)
class DayTerms:
    place: str | None
    holidays: tuple[tuple[str, int], ...]  # a name, and days after it
    dates: tuple[int, ...]  # codes of recurring dates, strongest first
    labels: tuple[str, ...]
    to_quietest: np.ndarray  # (label + 1, slot of the week): the step to the quietest weekday; last, the typical one

    @property
    def names(self) -> list[str]:
        return [f"{name} {after:+}".removesuffix(" +0") for name, after in self.holidays] + list(
            map(date_words, self.dates)
        )

    def occasions(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each day's position in `names` or -1, and (day, kind): whether it is of each kind that all holidays share."""
        names, after = near_holidays(self.place, days)
        places = {pair: place for place, pair in enumerate(self.holidays)}
        found = np.array([places.get(pair, -1) for pair in zip(names, after.tolist(), strict=True)], int)
        if self.dates and len(days):
            ranks = pd.Index(self.dates).get_indexer(recurring_dates(days).ravel()).reshape(-1, len(days))
            rank = np.where(ranks < 0, len(self.dates), ranks).min(0)
            found = np.where((rank < len(self.dates)) & (names == ""), len(self.holidays) + rank, found)
        weekday, off = (days + 3) % 7, after == 0
        bridge = (after == 1) & (weekday == 4) | (after == -1) & (weekday == 0)
        in_lieu = np.array([name.endswith(IN_LIEU) for name in names], bool)
        around = [after == side * count for count in range(1, AROUND + 1) for side in (-1, 1)]
        return found, np.column_stack([off, off & (found < 0), in_lieu, bridge, bridge & (after > 0), *around])

    def bind(self, readings: Readings) -> tuple[np.ndarray, Table]:
        day, days = pd.factorize(readings.clock // DAY)
        (occasion, kinds), own = self.occasions(days), pd.Index(self.labels).get_indexer(labels_of(readings.keys))

        def table(rows: np.ndarray) -> np.ndarray:
            slots = self.to_quietest.shape[1] // 7
            place = readings.clock[rows] % DAY * (slots / DAY) if slots > 1 else np.zeros(len(rows))
            first, series = (days[day[rows]] + 3) % 7 * slots, own[readings.series_of(rows)]
            low, high = (
                self.to_quietest[series, first + np.minimum(place.astype(int) + step, slots - 1)] for step in (0, 1)
            )
            return self.table(low + place % 1 * (high - low), occasion[day[rows]], kinds[day[rows]])

        return np.flatnonzero(((occasion >= 0) | kinds.any(1))[day]), table

    def table(self, step: np.ndarray, occasion: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """Terms for all holidays, then two for each occasion: a share of the step, and a constant."""
        table = np.zeros((len(step), _SHARED_TERMS + 2 * (len(self.holidays) + len(self.dates))), np.float32)
        table[:, :_SHARED_TERMS], named = (
            np.column_stack([kinds * step[:, None], kinds[:, 0]]),
            np.flatnonzero(occasion >= 0),
        )
        table[named, _SHARED_TERMS + 2 * occasion[named]], table[named, _SHARED_TERMS + 2 * occasion[named] + 1] = (
            step[named],
            1,
        )
        return table

    @property
    def prior_spreads(self) -> np.ndarray:
        each = [(0.15, 0.05) if after == 0 else (0.07, 0.025) for _, after in self.holidays] + [(0, 0)] * len(
            self.dates
        )
        return np.concatenate([[0.3, 0.25, 0.15, 0.1, 0.05], [0.03] * 2 * AROUND, [0.01], np.ravel(each)])


@np.errstate(all="ignore")
def fit_days(readings: Readings, schema: Schema, spacing: int) -> LinearEffects | None:
    slots, place = int(np.clip(DAY // max(spacing, HOUR), 1, 24)), schema.settings.holidays
    readings = readings.take(readings.clock > readings.clock.max() - _YEARS * YEAR)
    weeks = int(np.ptp(readings.clock) // WEEK) + 2
    if weeks < (3 if place else 14):
        return None
    sample = sample_of(readings, _ROWS, min(weeks * WEEK // spacing, _ROWS))
    sample = sample.take(sample.series < max(_CELLS // (weeks * 7 * slots), 1))
    first = (sample.clock.min() // DAY + 3) // 7 * 7 - 3
    days, shape = first + np.arange(7 * weeks), (sample.series[-1] + 1, weeks, 7, slots)
    # Slots are centred on whole hours, but end with their day.
    slot = np.minimum((sample.clock % DAY * slots + DAY // 2) // DAY, slots - 1)
    cell = (sample.series * np.int64(7 * weeks) + sample.clock // DAY - first) * slots + slot
    names, after = near_holidays(place, days)
    ordinary = np.where(np.abs(after) <= 1, np.nan, 1).reshape(weeks, 7, 1)

    def on_grid(values: np.ndarray) -> np.ndarray:
        return (
            (np.bincount(cell, values, np.prod(shape)) / np.bincount(cell, None, np.prod(shape)))
            .reshape(shape)
            .astype(np.float32)
        )

    link, values, unusual = _with_better_link(sample, on_grid, ordinary)
    unusual -= _of_covariates(sample, schema, on_grid, average(np.moveaxis(unusual, -1, 0)), ordinary)[..., None]
    daily = average(np.moveaxis(unusual, -1, 0)).reshape(-1, len(days))
    holidays = sorted(
        {
            (name, int(each))
            for name, each, read in zip(names, after, ~np.isnan(daily).all(0), strict=True)
            if name and read
        }
    )
    # The top of a smooth season stands out from the weeks around it too, but hardly from the two next to it.
    abrupt = average(np.moveaxis(values - average(_around(values, (-1, 1))), -1, 0)).reshape(daily.shape)
    dates = telling_dates(days, np.where(names == "", daily.clip(np.fmin(abrupt, 0), np.fmax(abrupt, 0)), np.nan))
    if not place and not dates:
        return None
    terms = DayTerms(place, tuple(holidays), dates, link.labels[: shape[0]], _to_quietest(values * ordinary))

    return _fit(terms, link, days, unusual.reshape(-1, len(days), slots), levels_of(sample, schema))


def _fit(
    terms: DayTerms, link: Link, days: np.ndarray, unusual: np.ndarray, labels: dict[str, np.ndarray]
) -> LinearEffects:
    """`unusual` is (series, day, slot): how each reading differs from those of the weeks around it."""
    (occasion, kinds), slots = terms.occasions(days), unusual.shape[-1]
    series, day, slot = np.nonzero(~np.isnan(unusual) & (occasion >= 0)[:, None])
    table = terms.table(terms.to_quietest[series, day % 7 * slots + slot], occasion[day], kinds[day])
    target, ordinary = unusual[series, day, slot] - table[:, 0], unusual[:, occasion < 0]
    usual_miss = either(typical_size(ordinary.reshape(len(ordinary), -1).T), 0.1)[series]
    # A day's slots err together, and a special day errs more than another.
    noise = either(typical_size(average(ordinary.T)), 0.1)[series] * 1.3 * np.sqrt(slots) + 0.002
    scale, steadied = 0.6 ** ((days[-1] - days[day]) / 730) / noise, np.ones(len(day))
    for _ in range(2):  # the second fit leaves out what the first missed by far, as another cause was at work
        rows = (scale * steadied).astype(np.float32)
        weights = fit_pooled(table * rows[:, None], target * rows, series, labels, terms.prior_spreads, 1.5)
        miss = target - np.einsum("ij,ij->i", table, weights.of(labels, len(link.labels))[series])
        size = np.abs(target - miss + table[:, 0])
        steadied = (1 + (miss / (4 * usual_miss + 0.3 * size + 0.01)) ** 2) ** -0.5
    # What is missed beyond an ordinary day's error, doubled as each occasion has been fitted to its few days.
    variance = (2 * miss**2 - usual_miss**2) @ rows**2 / (size @ rows**2 + 1e-9)
    common = weights.common + (np.arange(len(weights.common)) == 0)
    return LinearEffects(
        "calendar", terms, link, replace(weights, common=common), float(np.clip(variance, 0.002, 0.03))
    )


def _around(values: np.ndarray, steps: tuple[int, ...] = _WEEKS_AROUND) -> np.ndarray:
    """(week around, series, week, ...)"""
    most = max(steps)
    padded = np.pad(values, [(0, 0), (most, most)] + [(0, 0)] * (values.ndim - 2), constant_values=np.nan)
    return np.stack([padded[:, most + step :][:, : values.shape[1]] for step in steps])


def _with_better_link(sample: Readings, on_grid: Table, ordinary: np.ndarray) -> tuple[Link, np.ndarray, np.ndarray]:
    """For each series, the link under which weeks are more alike; its values; and how they differ from nearby weeks."""
    links, values, unusual, errors = [Link.fit(sample, True), Link.fit(sample, False)], [], [], []
    for link in links:
        values.append(on_grid(link.transformed(sample)))
        around = _around(values[-1] * ordinary.astype(np.float32))
        unusual.append(values[-1] - median(around.reshape(len(around), -1)).reshape(around.shape[1:]))
        error = np.log(average(np.abs(unusual[-1] * ordinary).reshape(len(values[-1]), -1).T))
        errors.append(error + np.bincount(sample.series, link.log_slope(sample)) / np.bincount(sample.series))
    adds = errors[1] < errors[0] - 0.15  # levels drift, which effects that multiply follow
    unit = np.where(np.pad(adds, (0, sample.series_count - len(adds))), links[1].unit, links[0].unit)
    chosen = [np.where(adds[:, None, None, None], each[1], each[0]) for each in (values, unusual)]
    return replace(links[0], unit=unit), chosen[0], chosen[1]


def _of_covariates(
    sample: Readings, schema: Schema, on_grid: Table, daily: np.ndarray, ordinary: np.ndarray
) -> np.ndarray:
    """How much of each day's difference the known covariates explain, which must not be counted twice."""
    names = tuple(name for name in schema.roles.known if name != HOLIDAY)[:6]
    columns = np.nan_to_num(encode(fit_codes(sample.columns, names), sample.columns, np.arange(len(sample)))).T
    if not len(columns):
        return np.zeros_like(daily)
    means = [average(np.moveaxis(on_grid(column), -1, 0)) for column in columns]
    table = np.nan_to_num([(each - average(_around(each))).ravel() for each in means]) * ~np.isnan(daily).ravel()
    used = table * np.broadcast_to(~np.isnan(ordinary[..., 0]), daily.shape).ravel()
    return (np.linalg.solve(used @ used.T + np.eye(len(table)), used @ np.nan_to_num(daily).ravel()) @ table).reshape(
        daily.shape
    )


def _to_quietest(values: np.ndarray) -> np.ndarray:
    """(series + 1, slot of the week), from the last year. Within days, the quietest is the one that varies least."""
    recent = np.moveaxis(values[:, -53:], 1, 0)
    recent = recent - average(recent.reshape(*recent.shape[:2], -1).T).T[..., None, None] * (len(recent) > 20)
    week = median(recent.reshape(len(recent), -1)).reshape(recent.shape[1:])
    by_slot = np.moveaxis(week, -1, 0)
    activity = average(by_slot) if len(by_slot) == 1 else average(np.abs(by_slot - average(by_slot)))
    quietest = week[np.arange(len(week)), either(activity, np.inf).argmin(1)]
    steps = np.nan_to_num(quietest[:, None] - week).reshape(len(week), -1)
    return np.vstack([steps, np.median(steps, 0)]).astype(np.float32)
