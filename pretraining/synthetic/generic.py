"""Synthetic series that mix habits freely: cycles, drift, shocks, counts and known columns."""

import numpy as np

from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, WEEK, YEAR
from pretraining.synthetic.calendar import Drawn, Timeline
from pretraining.synthetic.processes import Random
from pretraining.synthetic.shapes import at_phase, cycle_shape, long_memory, seasons, volatility


def mixed(random: Random, timeline: Timeline) -> Drawn:
    process, clock, spacing = timeline.process, timeline.clock, timeline.spacing
    repeating, on_holidays = _habits(random, timeline) if MINUTE <= spacing <= DAY else np.zeros((2, len(process)))
    if timeline.cycle:
        turns = clock / timeline.cycle + random.scale(1e-4, 0.02) * process.walk() * (spacing / timeline.cycle) ** 0.5
        repeating += random.scale(0.4, 6) * at_phase(cycle_shape(random, random.scale(1, 8)), turns)
    slow = _trend(random, timeline)
    if MINUTE <= spacing < YEAR and random.chance(0.75):
        slow += random.scale(0.15, 6 if spacing >= DAY else 2) * seasons(random, timeline)
    explained = (
        _column_effect(random, timeline, repeating) if timeline.known_covariates or random.chance(0.1) else 0 * slow
    )
    latent = repeating + on_holidays + slow + explained + _disturbances(random, timeline, repeating)
    if spacing < DAY and random.chance(0.4):  # a storm or a closure scales the whole pattern for some hours
        upsets = process.events(random.scale(0.01, 0.15) / timeline.day, random.scale(2, 20) * HOUR / spacing)
        latent -= random.sign(0.7) * np.tanh(upsets * random.between(0.1, 0.5)) * (repeating - repeating.min())
    expected = (
        _expected(random, timeline, repeating, on_holidays, explained) if timeline.known_covariates else 0 * latent
    )
    return _bent(random, latent, expected + latent.mean() - expected.mean())


def _habits(random: Random, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """What the days and weeks do to a series read daily or more often, and the part that holidays account for."""
    days, day = timeline.days, timeline.days.of_point
    pattern, on_holidays = np.zeros((2, len(day)))
    if timeline.spacing < DAY and random.chance(0.85):
        pattern, on_holidays = _daily_habits(random, timeline)
    elif random.chance(0.75 if timeline.spacing == DAY else 0.3):
        off = random.rng.normal(1, 1)
        week = random.between(0, 1) * random.noise(7)[timeline.weekday] - off * days.weekend[day]
        if random.chance(0.35):
            changing = days.terms()[day] if random.chance(0.5) else timeline.daily.ar1(random.scale(20, 300))
            week += random.between(0.2, 1.2) * changing * random.noise(7)[timeline.weekday]
        size = random.scale(0.05, 1.5)
        pattern, on_holidays = size * week, -size * off * (days.holiday & ~days.weekend)[day]
    if random.chance(0.3):
        breaks = days.terms()[day] * random.between(-0.7, 0.7)
        pattern = pattern * (1 + breaks) + breaks * random.scale(0.1, 2)
    if random.chance(0.2 if timeline.spacing == DAY else 0.1):
        pattern += days.paydays()[day] * random.scale(0.3, 6) * random.sign(0.75)
    for _ in random.times(1, 5) if random.chance(0.2) else ():
        pattern += (days.yearly_day() if random.chance(0.6) else days.yearly_peak())[day] * random.rng.normal(0.5, 1.5)
    return pattern, on_holidays


def _daily_habits(random: Random, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    process, days, day = timeline.process, timeline.days, timeline.days.of_point
    detail = min(random.scale(1.5, 16), timeline.day / 2)
    turns = timeline.time_of_day + random.scale(0.001, 0.015) * timeline.daily.ar1(random.scale(0.3, 60))
    shape = cycle_shape(random, detail)
    pattern, on_holidays = at_phase(shape, turns) - shape.min() * random.chance(0.7), np.zeros(len(day))
    if random.chance(0.65):
        other = np.roll(shape, int(random.between(0, 60))) + random.between(0, 0.9) * cycle_shape(
            random, min(detail, 4)
        )
        other = (other - other.min()) / other.std() * random.between(0.1, 1.1) + pattern.min()
        change = at_phase(other, turns) - pattern
        on_holidays = change * (days.holiday & ~days.weekend)[day] * random.between(0.3, 1)
        pattern = (pattern + change * days.weekend[day]) * (
            1 + random.scale(0.01, 0.2) * random.noise(7)[timeline.weekday]
        )
        own = random.scale(0.02, 0.3)
        for weekday in range(7):  # a Friday evening is not a Monday's
            its = timeline.weekday == weekday
            pattern[its] += own * random.scale(0.4, 2) * at_phase(cycle_shape(random, min(detail, 5)), turns[its])
    # The shape itself drifts, over days or with the seasons, or is swapped for another.
    steady = random.scale(0.2, 1)
    for _ in random.times(0, 3):
        memory = random.scale(0.5, 100) * timeline.day
        drift = process.ar1(memory) if random.chance(0.7) else 2 * random.noise(3)[process.regimes(2 * memory, 3)]
        pattern += steady * random.scale(0.05, 0.5) * drift * at_phase(cycle_shape(random, detail), turns)
    strength = steady * random.scale(0.04, 0.5) * process.ar1(random.scale(0.2, 30) * timeline.day)
    strength = np.exp(strength + random.scale(0.005, 0.2) * timeline.daily.ar1(0, heavy=True)) * random.scale(0.15, 4)
    return pattern * strength, on_holidays * strength


def _trend(random: Random, timeline: Timeline) -> np.ndarray:
    process, coarse = timeline.process, timeline.spacing >= DAY
    count, trend = process.rows, np.zeros(len(process))
    if random.chance(0.8 if timeline.spacing == YEAR else 0.4 if coarse else 0.2):
        size = random.scale(0.3, 100 if coarse or random.chance(0.3) else 4) * random.sign(0.67)
        progress = process.step / count
        slope = 1 + random.scale(0.02, 2) * process.drift(count * random.scale(0.05, 1))
        bent = np.cumsum((slope * np.exp(progress * random.between(-0.5, 1.2)))[:count]) / count
        trend += size * (progress if random.chance(0.35) else bent[process.step])
    if random.chance(0.28):
        trend += random.scale(0.01, 3 if random.chance(0.3) else 0.3 if coarse else 0.1) * process.walk(
            random.chance(0.5)
        )
    if random.chance(0.25):
        trend += random.scale(0.3, 4) * process.walk(rate=random.scale(1, 15) / count)
    if random.chance(0.1):
        trend += random.scale(0.3, 3) * random.noise(3)[process.regimes(count / random.scale(3, 200) + 3, 3)]
    if random.chance(0.02):  # fills up, and is emptied
        resets = np.maximum.accumulate(np.arange(count) * (random.rng.random(count) < random.scale(1, 10) / count))
        trend += (process.step - resets[process.step]) / count * random.scale(10, 300)
    return trend


def _disturbances(random: Random, timeline: Timeline, repeating: np.ndarray) -> np.ndarray:
    process, spacing = timeline.process, timeline.spacing
    total, longest = np.zeros(len(process)), 1500 if spacing < DAY else 200 if spacing < MONTH else 30
    for _ in random.times(1, 3) if random.chance(0.9 if spacing < MONTH else 0.7) else ():
        total += random.scale(0.04, 0.8) * process.ar1(
            random.scale(0.5, longest), random.chance(0.4), random.chance(0.3)
        )
    if random.chance(0.35):
        total += random.scale(0.15, 1.2) * long_memory(random, process, 1, longest / 2, random.between(-0.2, 0.35))
    if random.chance(0.08):
        period = random.scale(4, longest / 4 + 8)
        total += random.scale(0.2, 2) * process.stochastic_cycle(period, period * random.scale(0.2, 3))
    lag = round((DAY if spacing < DAY / 2 else WEEK if spacing <= DAY else YEAR) / spacing)
    if random.chance(0.15):  # a rhythm that is no look-back's
        lag = lag * 2 if random.chance(0.3) else int(random.scale(2, 60))
    if 1 < lag < process.rows / 3 and random.chance(0.35):
        total += random.scale(0.08, 0.6) * process.seasonal_ar(random.scale(0.3, lag / 4 + 0.4), lag)
    busy = np.exp((repeating - repeating.mean()) / (repeating.std() + 1e-9) * random.between(0, 1.2)).clip(max=10)
    if random.chance(0.4):
        shocks = process.events(random.scale(0.002, 0.05), random.scale(0.3, 6 if spacing >= DAY else 30))
        total += random.sign(0.75) * random.scale(0.3, 4) * shocks * busy**0.5
    total += random.scale(0.01, 1) * process.noise(random.chance(0.35))
    if random.chance(0.55):
        total *= volatility(random, process, 2, longest)
    if random.chance(0.4):
        total *= busy ** random.between(0.2, 0.7)
    return total * (random.scale(0.08, 1) if random.chance(0.45) else 1)


def _column_effect(random: Random, timeline: Timeline, repeating: np.ndarray) -> np.ndarray:
    effect = np.zeros(len(repeating))
    for _ in random.times(1, 2):
        column = timeline.known.ar1(random.scale(0.3, max(4 * timeline.day, 12)), smooth=random.chance(0.5))
        kind = random.between(0, 1)
        column = 2.0 * (column > random.between(0, 1.5)) if kind < 0.35 else np.abs(column) if kind < 0.55 else column
        busy = (repeating - repeating.min()) / (repeating.std() + 0.1) / 2 + 0.2 if random.chance(0.5) else 1
        effect += random.scale(0.03, 1.2) * random.sign() * column * busy
    return effect


def _expected(
    random: Random, timeline: Timeline, repeating: np.ndarray, on_holidays: np.ndarray, explained: np.ndarray
) -> np.ndarray:
    """What a regression would make of the known columns. It knows the usual week, not this month's."""
    slot = (timeline.clock + timeline.spacing // 2) % WEEK // max(timeline.spacing, MINUTE)
    usual = np.bincount(slot, repeating)[slot] / np.bincount(slot)[slot]
    expected = usual * random.between(0.8, 1) + on_holidays * random.chance(0.5) + explained * random.between(0.5, 1.2)
    expected += random.scale(0.03, 0.4) * expected.std() * timeline.known.ar1(random.scale(0.5, 200))
    if timeline.spacing < DAY:
        expected += random.scale(0.02, 0.3) * repeating.std() * at_phase(cycle_shape(random, 6), timeline.time_of_day)
    return expected


def _bent(random: Random, latent: np.ndarray, expected: np.ndarray) -> Drawn:
    """Bends the series into counts, positive amounts, flags or capped values."""
    both = (np.stack([latent, expected]) - latent.mean()) / latent.std()
    kind = random.between(0, 1)
    if kind < 0.44:
        both = np.exp(np.clip(both * random.scale(0.1, 1.1), -6, 5))
    elif kind < 0.56:
        both = np.maximum(both - np.quantile(both[0], random.scale(0.005, 0.5)), 0)
    elif kind < 0.59:
        both = both.clip(*np.quantile(both[0], [random.scale(0.001, 0.3), random.between(0.6, 0.98)])) + 3
    elif kind < 0.64:
        both = 1 / (1 + np.exp(-both * random.scale(1, 10 if kind < 0.605 else 3) + random.between(-1, 3)))
        both[0] = random.rng.random(len(latent)) < both[0] if kind < 0.605 else both[0]
    else:
        both = both + random.scale(2, 60) * random.chance(0.8)
    values, fitted = both
    if kind < 0.2:
        size, evenness = random.scale(0.15, 200), random.scale(0.7, 200)
        values = random.rng.poisson(size * values * random.rng.gamma(evenness, 1 / evenness, len(values))) / size
    return values, fitted
