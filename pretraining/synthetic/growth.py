"""Synthetic series that a trend rules: compound growth, slow indicators, balances, running totals and epidemics."""

import numpy as np
from scipy.signal import lfilter

from chronocli.series.spans import DAY, YEAR
from pretraining.synthetic.calendar import Drawn, Timeline
from pretraining.synthetic.processes import Random, plain_process
from pretraining.synthetic.shapes import at_phase, cycle_shape, seasons


def compounding(random: Random, timeline: Timeline) -> Drawn:
    """Growth or decay by a percentage, which may hold, drift or level off."""
    process, rows = timeline.process, timeline.process.rows
    rate = np.full(rows, min(random.scale(0.4, 7) / rows, 0.2) * random.sign(0.8))
    if random.chance(0.6):
        rate *= 1 + random.scale(0.05, 1) * plain_process(random, rows).ar1(rows * random.scale(0.05, 0.5))
    if random.chance(0.3):
        rate /= 1 + np.exp((np.arange(rows) / rows - random.between(0.3, 1.2)) * random.scale(3, 15))
    moves = random.scale(0.004, 0.12) * (process.noise() + random.scale(0.03, 1) * process.walk() * random.chance(0.6))
    moves += random.scale(0.02, 0.3) * seasons(random, timeline) * (timeline.spacing < YEAR) * random.chance(0.4)
    values = np.exp(np.clip(np.cumsum(rate)[process.step] + moves, -12, 12))
    return values, 0 * values


def indicator(random: Random, timeline: Timeline) -> Drawn:
    """Population, prices or life expectancy: steps that keep their pace, and setbacks that pass or stay."""
    process, rows, year = timeline.process, timeline.process.rows, timeline.year
    pace = plain_process(random, rows)
    steps = random.between(0, 2.5) * random.sign(0.85) * np.exp(-random.between(0, 1.2) * np.arange(rows) / rows)
    steps = steps + random.scale(0.1, 1) * pace.ar1(random.scale(2, 30) * year, True, random.chance(0.5))
    steps += random.scale(0.1, 1.2) * pace.ar1(random.scale(0.2, 2) * year, True) * random.chance(0.7)
    values = np.cumsum(steps)[process.step] + random.scale(0.03, 1.5) * process.walk(heavy=True)
    values += random.scale(0.03, 1.2) * process.noise(True) * random.chance(0.6)
    if random.chance(0.55):
        setbacks = process.events(random.scale(0.02, 0.12) / year, random.scale(0.2, 3) * year)
        values -= random.scale(1, 12) * year**0.7 * setbacks * random.sign(0.85)
    values = (values - values.mean()) / values.std()
    values = np.exp(values * random.scale(0.1, 1.3)) if random.chance(0.5) else values + random.scale(3, 30)
    return values, 0 * values


def steady(random: Random, timeline: Timeline) -> Drawn:
    """Scatter about a straight line."""
    process = timeline.process
    values = process.rows * random.scale(1.2, 20) + random.sign(0.7) * process.step
    values = values + random.scale(0.1, process.rows / 8) * process.noise(random.chance(0.3))
    return values, 0 * values


def ledger(random: Random, timeline: Timeline) -> Drawn:
    """A balance or a stock that is drawn down steadily, and passes 0 as it would any other level."""
    process = timeline.process
    noise = random.scale(0.05, 5) * process.noise() + random.scale(0.05, 2) * process.walk() * random.chance(0.6)
    values = process.rows * random.between(0.4, 1.3) - process.step + noise
    return values * random.sign(0.85), 0 * values


def running_total(random: Random, timeline: Timeline) -> Drawn:
    """A meter or a counter: the sum of amounts that have habits of their own. It has one future."""
    process, rows = timeline.process, timeline.process.rows
    own = plain_process(random, rows)
    rate = random.scale(0.01, 0.8) * own.ar1(random.scale(2, 200), True, random.chance(0.5))
    if timeline.spacing < DAY:
        rate += random.scale(0.05, 1) * at_phase(cycle_shape(random, 4), timeline.time_of_day[:rows])
    elif random.chance(0.5):
        rate += random.scale(0.05, 0.6) * seasons(random, timeline)[:rows]
    resting = timeline.days.weekend[timeline.days.of_point[:rows]] * (timeline.spacing <= DAY) * random.chance(0.4)
    evenness = random.scale(0.3, 3000)
    amounts = np.exp(rate.clip(-5, 5)) * random.rng.gamma(evenness, 1 / evenness, rows)
    values = np.cumsum(amounts * (1 - resting * min(random.between(0.3, 2), 1)))[process.step]
    return values + rows * random.scale(0.01, 10) * random.chance(0.5), 0 * values


def epidemic(random: Random, timeline: Timeline) -> Drawn:
    """Waves that grow until few are left to catch it, each winter or at any time; or their running total."""
    process, rows, day = timeline.process, timeline.process.rows, timeline.day
    days, yearly = np.arange(rows) / day, random.chance(0.7)
    gap, lasts, unevenness = 365.25 if yearly else random.scale(100, 300), random.scale(10, 40), random.scale(0.2, 1)
    waves = np.full(rows, random.scale(0.003, 0.3))
    for peak in np.arange(-1, days[-1] / gap + 2) * gap + random.between(0, gap):
        for height in (1, random.scale(0.05, 0.8) * random.chance(0.5)):
            apart = days - peak - random.rng.normal(0, 28 if yearly else gap / 3) * (2 - height)
            width = lasts * random.scale(0.6, 1.6) * np.where(apart > 0, random.scale(1, 2.2), 1)
            waves += height * np.exp(unevenness * random.rng.normal()) / np.cosh((apart / width).clip(-30, 30))
    moves = random.scale(0.03, 0.3) * (process.noise() * random.scale(0.2, 1) + process.ar1(random.scale(7, 60) * day))
    if day == 1:
        moves += random.scale(0.01, 0.3) * random.noise(7)[timeline.weekday]
    values = waves[process.step] * np.exp(moves)
    if random.chance(0.4):
        values = random.rng.poisson(random.scale(5, 3000) * values).astype(float)
    if random.chance(0.6 if day == 1 else 0.05):
        values = lfilter([1], [1, -1], values[:rows])[process.step]
    return values, 0 * values
