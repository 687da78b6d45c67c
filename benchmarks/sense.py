"""Kinds of series on which a forecaster is easily sure and wrong: `python -m benchmarks.sense [SEEDS] [KIND ...]`.

Each kind is drawn at many shapes, spacings and scales. The table gives the share of readings inside each interval,
and the mean error of the forecast from the truth, as a share of the size of the effect that the kind is about.
"""

import sys
import warnings
from dataclasses import dataclass, field

import holidays
import numpy as np
import pandas as pd
from dateutil.easter import easter

import chronocli


@dataclass
class Case:
    times: pd.DatetimeIndex
    truth: np.ndarray
    values: np.ndarray
    ahead: int
    size: float  # of the effect
    known: dict = field(default_factory=dict)
    flags: dict = field(default_factory=dict)
    judged: np.ndarray | slice = field(default_factory=lambda: slice(None))  # among the rows ahead


def scale(rng, low, high):
    return low * (high / low) ** rng.random()


def some_times(rng, rows, *spacings):
    start = pd.Timestamp("2012-01-02") + pd.Timedelta(days=int(rng.integers(1000)))
    return pd.date_range(start, periods=int(rows), freq=str(rng.choice(spacings)))


def noisy(rng, truth, most=0.06):
    return truth * (1 + scale(rng, 0.01, most) * rng.normal(size=len(truth)))


def weekly_shape(rng, times):
    hours = 1 + 0.5 * np.sin(2 * np.pi * (times.hour.to_numpy() - 8) / 24) * times.hour.to_numpy().any()
    return hours * np.array([1, 1.05, 1.1, 1.05, 1, rng.uniform(0.5, 0.9), rng.uniform(0.15, 0.45)])[times.day_of_week]


def through_zero(rng):
    rows = int(scale(rng, 50, 300))
    ahead, times = rows // 4, some_times(rng, rows, "D", "W", "h", "6h")
    truth = rows - rng.uniform(0.4, 0.8) * ahead - np.arange(rows)
    return Case(times, truth, truth + scale(rng, 0.1, 1.2) * rng.normal(size=rows), ahead, ahead)


def recurring_peak(rng):
    spacing, period = [("h", 168), ("h", 24), ("30min", 336), ("D", 7), ("2h", 84)][rng.integers(5)]
    times = some_times(rng, period * rng.integers(7, 13), spacing)
    peak = np.arange(len(times)) % period == rng.integers(period)
    truth = np.where(peak, scale(rng, 10, 500), 1.0)
    return Case(times, truth, noisy(rng, truth), period, truth.max(), judged=peak[-period:])


def counter(rng):
    times, ahead = some_times(rng, scale(rng, 500, 1500), "5min", "30min", "h"), int(rng.integers(12, 60))
    rate = scale(rng, 20, 5000) * (1 + 0.4 * np.sin(2 * np.pi * times.hour.to_numpy() / 24))
    resets = np.cumsum(rng.permutation([0.08, 0.2, 0.55])[: rng.integers(1, 4)] * (len(times) - ahead)).astype(int)
    run = np.searchsorted(resets, np.arange(len(times)), "right")
    values = pd.Series(rng.poisson(rate)).groupby(run).cumsum().to_numpy(float)
    return Case(times, values, values, ahead, rate[-ahead:].sum())


def running_total(rng):
    times, ahead = some_times(rng, scale(rng, 80, 600), "D", "h", "W"), int(rng.integers(8, 30))
    evenness = scale(rng, 0.5, 20)
    values = scale(rng, 1, 1000) + np.cumsum(rng.gamma(evenness, 1 / evenness, len(times)))
    return Case(times, values[-ahead - 1] + np.arange(len(times)) - len(times) + ahead + 1, values, ahead, ahead)


def extrapolation(rng):
    times = some_times(rng, scale(rng, 150, 900), "D", "h", "W")
    spend = np.append(rng.uniform(1, 2, len(times) - 4), rng.uniform(2.5, 5, 4))
    truth = rng.uniform(0, 1) * rng.integers(2) + spend
    values = truth + scale(rng, 0.01, 0.06) * rng.normal(size=len(times))
    return Case(times, truth, values, 4, truth[-4:].mean(), {"spend": spend * scale(rng, 1, 1000)})


def rare_value(rng):
    times = some_times(rng, scale(rng, 300, 1200), "D", "D", "h")
    event = rng.choice([f"fair {number}" for number in range(rng.integers(12, 60))], len(times))
    event[[*rng.choice(len(times) - 10, 3, replace=False), -3]] = "strike"
    truth = np.where(event == "strike", rng.choice([0, 0.3, 3]), 1.0)
    return Case(times, truth, noisy(rng, truth), 7, abs(truth[-3] - 1), {"event": event}, judged=event[-7:] == "strike")


def opening(rng):
    zeros, opened = int(scale(rng, 12, 200)), int(rng.integers(5, 15))
    truth = np.append(np.zeros(zeros), np.ones(opened + 10))
    return Case(some_times(rng, len(truth), "MS", "W", "D"), truth, noisy(rng, truth, 0.1), 10, 1)


def stuck_last_year(rng):
    spacing, year = [("D", 364), ("W", 52)][rng.integers(2)]
    times, ahead = some_times(rng, year * rng.uniform(1.4, 1.9), spacing), year // 13
    truth = weekly_shape(rng, times) ** 0.3
    values = noisy(rng, truth)
    values[-year - ahead - 1 : -year + ahead] = rng.choice([0, 0.1, 2])
    return Case(times, truth, values, ahead, 1)


def compounding(rng):
    rows = int(scale(rng, 36, 120))
    truth = np.exp(rng.uniform(2, 5) * np.arange(rows) / rows)
    return Case(some_times(rng, rows, "MS", "W", "D", "QS"), truth, noisy(rng, truth, 0.03), rows // 5, truth[-1])


def always_zero(rng):
    times = (
        some_times(rng, 24 * rng.integers(20, 50), "h")
        if rng.integers(2)
        else some_times(rng, scale(rng, 60, 500), "D")
    )
    closed = times.hour < rng.integers(5, 9) if times.hour.to_numpy().any() else times.day_of_week == rng.integers(7)
    truth = weekly_shape(rng, times) ** 0.3 * ~closed
    return Case(times, truth, noisy(rng, truth, 0.15), 24, 0.01, judged=closed[-24:])


def holiday(rng):
    place = str(rng.choice(["DE", "US", "FR", "SE"]))
    days = pd.DatetimeIndex(sorted(holidays.country_holidays(place, years=range(2020, 2024))))
    last = rng.choice(days[(days.year == 2023) & (days.day_of_week < 5)])
    times = pd.date_range(
        last - pd.Timedelta(days=int(scale(rng, 60, 500))),
        last + pd.Timedelta(hours=23),
        freq=str(rng.choice(["D", "h"])),
    )
    week, off = weekly_shape(rng, times), times.normalize().isin(days)
    sunday = pd.Series(week[times.day_of_week == 6]).groupby(times.hour[times.day_of_week == 6]).mean()
    truth, ahead = np.where(off, sunday[times.hour], week), int((times >= last).sum())
    return Case(times, truth, noisy(rng, truth), ahead, (week - truth)[-ahead:].mean(), flags={"holidays": place})


def yearly_date(rng):
    month, day, length = rng.integers(1, 13), rng.integers(1, 20), rng.choice([1, 1, 3, 8])
    times = pd.date_range(f"{rng.integers(2016, 2020)}-01-01", pd.Timestamp(2023, month, day + length))
    special, factor = (times.month == month) & (times.day >= day) & (times.day < day + length), rng.choice([0.3, 2, 5])
    truth = weekly_shape(rng, times) ** 0.3 * np.where(special, factor, 1)
    return Case(times, truth, noisy(rng, truth), 14, abs(factor - 1), judged=special[-14:])


def easter_week(rng):
    year, ending = int(rng.integers(2020, 2026)), bool(rng.integers(2))
    times = pd.date_range(f"{year - rng.integers(5, 10)}-01-01", f"{year}-05-20", freq="W-SAT" if ending else "W-MON")
    dates = [pd.Timestamp(easter(each)) - pd.Timedelta(days=1 if ending else 6) for each in range(2005, year + 1)]
    lift, special = rng.choice([-0.3, 0.3, 0.8]), times.isin(dates)
    truth = (1 + lift * special) * (1 + 0.1 * np.sin(2 * np.pi * times.day_of_year.to_numpy() / 365))
    return Case(times, truth, noisy(rng, truth, 0.04), 13, abs(lift), flags={"holidays": "GB"}, judged=special[-13:])


def working_days(rng):
    days, weekdays = pd.date_range(f"{rng.integers(2010, 2018)}-01-01", "2024-12-31"), [range(5), [5, 6], [4], range(6)]
    counts = (
        pd.Series(days.day_of_week.isin(weekdays[rng.integers(4)]), days).resample(str(rng.choice(["MS", "ME"]))).sum()
    )
    truth = counts.to_numpy(float)
    return Case(counts.index, truth, truth + scale(rng, 0.03, 0.15) * rng.normal(size=len(truth)), 12, 1)


def rising_noise(rng):
    times = some_times(rng, 24 * rng.integers(30, 90), "h")
    truth, noisier = 2 + weekly_shape(rng, times) ** 0.3, np.arange(len(times)) >= len(times) - 24 * rng.integers(3, 7)
    return Case(
        times, truth, truth + 0.01 * np.where(noisier, scale(rng, 3, 8), 1) * rng.normal(size=len(times)), 24, 0.3
    )


KINDS = {
    kind.__name__: kind
    for kind in (
        *(through_zero, recurring_peak, counter, running_total, extrapolation, rare_value, opening, stuck_last_year),
        *(compounding, always_zero, holiday, yearly_date, easter_week, working_days, rising_noise),
    )
}


def judge(kind, seed, **flags):
    """The shares inside the 80% and 95% intervals, and the error."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    case, unit = KINDS[kind](rng), scale(rng, 1, 1e6)
    frame = pd.DataFrame({"time": case.times, **case.known, "y": case.values * unit})
    past, future = frame[: -case.ahead], frame[-case.ahead :]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", chronocli.ChronoNote)
        warnings.simplefilter("ignore", chronocli.ChronoWarning)
        model = chronocli.train(past, "y", known=list(case.known), horizon=case.ahead, **case.flags, **flags)
        rows = model.predict(at=future.drop(columns="y"))[case.judged]
    values, truth = future.y.to_numpy()[case.judged], case.truth[-case.ahead :][case.judged] * unit
    inside = [np.mean((rows[f"lo{level}"] <= values) & (values <= rows[f"hi{level}"])) for level in (80, 95)]
    return *inside, np.abs(rows.forecast - truth).mean() / case.size / unit


if __name__ == "__main__":
    seeds, *names = sys.argv[1:] or ["20"]
    print(f"{'kind':16}{'in 80%':>8}{'in 95%':>8}{'error':>8}{'worst':>8}")
    for name in names or KINDS:
        scores = np.array([judge(name, seed) for seed in range(int(seeds))])
        low, high, error = scores.mean(0)
        print(f"{name:16}{low:8.0%}{high:8.0%}{error:8.2f}{scores[:, 2].max():8.2f}", flush=True)
