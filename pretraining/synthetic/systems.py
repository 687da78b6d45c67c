"""Synthetic series of things that change state: idle or busy, free or jammed."""

import numpy as np

from chronocli.series.spans import DAY, WEEK
from pretraining.synthetic.calendar import Drawn, Timeline
from pretraining.synthetic.processes import Random
from pretraining.synthetic.shapes import at_phase, cycle_shape, long_memory, volatility, window


def workstation(random: Random, timeline: Timeline) -> Drawn:
    """Idle, often at exactly 0, and then in use for a spell: at a steady level, or in bursts."""
    process, pace = timeline.process, random.scale(1.5, 100)
    urge = long_memory(random, process, pace / random.scale(1, 10), pace * random.scale(1, 10), random.between(0, 0.4))
    if random.chance(0.4):
        urge = 0.3 * urge + random.noise(6)[process.regimes(pace, 6)]
    urge += random.scale(0.05, 1) * process.noise()
    if random.chance(0.6):
        hours = at_phase(cycle_shape(random, 6), timeline.time_of_day)
        urge += random.scale(0.2, 2) * (hours - random.between(0, 3) * timeline.days.weekend[timeline.days.of_point])
    over = (urge - np.quantile(urge, random.between(0.1, 0.9))) / urge.std()
    unevenness = random.scale(0.02, 1.2) * (
        process.noise(random.chance(0.5)) + random.scale(0.1, 2) * process.ar1(3 * pace)
    )
    busy = (
        (over > 0)
        * np.exp(unevenness.clip(-5, 4))
        * (np.abs(over) ** random.between(0, 1) if random.chance(0.3) else 1)
    )
    busy *= 1 + random.scale(1, 20) * process.events(random.scale(0.002, 0.05), random.scale(0.1, 1)) * random.chance(
        0.6
    )
    idle = random.scale(0.03, 3) * np.exp(random.scale(0.005, 0.2) * process.ar1(random.scale(0.2, 50)))
    return busy + idle * random.chance(0.35), 0 * busy


def service(random: Random, timeline: Timeline) -> Drawn:
    """A server's load or delay: a quiet base, jobs on a timer, bursts, and releases that move the base."""
    process, hour, day = timeline.process, timeline.hour, timeline.day
    values = 1 + random.scale(0.01, 0.3) * at_phase(cycle_shape(random, 5), timeline.time_of_day) * random.chance(0.6)
    if timeline.cycle:
        slots = round(timeline.cycle / timeline.spacing)
        slot = (timeline.clock + timeline.spacing // 2) % timeline.cycle * slots // timeline.cycle
        for _ in random.times(1, 3):
            job = np.roll(np.arange(slots) < random.scale(0.5, slots / 3), random.rng.integers(slots))
            runs = process.ar1(random.scale(0.2, 20 * slots)) > random.between(-4, 0.5)
            size = np.exp(random.scale(0.02, 0.5) * process.ar1(random.scale(0.3, 50 * slots)))
            values += random.scale(0.03, 2) * (job * np.exp(0.4 * random.noise(slots)))[slot] * runs * size
    for _ in random.times(0, 2):
        late = random.scale(0.001, 0.02) * timeline.daily.ar1(random.scale(0.3, 10))
        nightly = at_phase(window(random.between(0, 1), random.scale(0.01, 0.2), 300), timeline.time_of_day + late)
        values += random.scale(0.05, 2) * nightly * np.exp(random.scale(0.03, 0.5) * timeline.daily.ar1(1))
    values += random.scale(0.05, 2) * process.events(random.scale(0.1, 20) / day, random.scale(0.02, 1) * hour)
    moves = long_memory(random, process, 0.2, day, random.between(-0.4, 0.2)) * volatility(
        random, process, hour, 3 * day
    )
    releases = (
        random.scale(0.02, 0.4) * random.noise(5)[process.regimes(random.scale(0.5, 20) * day, 5)] * random.chance(0.5)
    )
    values = values * np.exp(np.clip(random.scale(0.01, 0.25) * moves + releases, -4, 4))
    return np.minimum(values, np.quantile(values, random.between(0.9, 1)) if random.chance(0.2) else np.inf), 0 * values


def scheduled(random: Random, timeline: Timeline) -> Drawn:
    """A steady level, with times of the week or year at which it is always closed, or towers as a backup does."""
    process, clock, spacing = timeline.process, timeline.clock + timeline.spacing // 2, timeline.spacing
    slots = 12 if spacing > WEEK else (WEEK if spacing == DAY or random.chance(0.6) else DAY) // spacing
    slot = timeline.days.month[timeline.days.of_point] if spacing > WEEK else clock // spacing % slots
    moves = random.scale(0.01, 0.3) * (process.noise() + random.scale(0.1, 3) * process.ar1(random.scale(2, 200)))
    values = np.exp(
        moves + random.scale(0.01, 0.4) * at_phase(cycle_shape(random, 4), slot / slots) * random.chance(0.6)
    )
    closed = random.chance(0.5)
    length = random.scale(1, slots / 2) if closed else random.scale(0.5, 3 if slots > 12 else 1)
    special = np.roll(np.arange(slots) < length, random.rng.integers(slots))[slot]
    return values * np.where(special, 0 if closed else random.scale(3, 400), 1), 0 * values


def road(random: Random, timeline: Timeline) -> Drawn:
    """Speed, travel time or occupancy: free until the load passes what the road can take, and noisy when few pass."""
    process, hour, days = timeline.process, timeline.hour, timeline.days
    shape, rest = cycle_shape(random, random.scale(4, 12)), (days.weekend | days.holiday)[days.of_point]
    load = at_phase((shape - shape.min()) / np.ptp(shape), timeline.time_of_day) * (1 - random.between(0, 0.6) * rest)
    load = (load + random.scale(0.02, 0.4)) * np.exp(
        random.scale(0.03, 0.2) * long_memory(random, process, 1, 72 * hour, 0)
    )
    strain = load / np.quantile(load, random.between(0.75, 1)) - 1
    strain += random.scale(0.05, 0.4) * process.ar1(random.scale(0.3, 3) * hour, True)
    strain += random.scale(0.2, 1.5) * process.events(random.scale(0.1, 2) / timeline.day, random.scale(0.2, 2) * hour)
    jam = random.scale(0.3, 4) * np.logaddexp(0, 15 * strain) / 15
    noise = random.scale(0.3, 2) * process.ar1(random.scale(0.1, 2), random.chance(0.5)) * (load + 0.1) ** -0.4
    kind = random.between(0, 1)
    if kind < 0.35:
        return (1 - random.between(0, 0.2) * load) / (1 + jam) + 0.04 * noise, load
    return ((1 + 2 * jam) if kind < 0.65 else load + jam) * np.exp(0.2 * noise.clip(-12, 12)), load
