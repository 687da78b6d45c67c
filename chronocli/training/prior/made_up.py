"""Made-up series with the habits of real ones: cycles, drift, shocks, counts, gaps and known columns."""

from dataclasses import dataclass

import numpy as np

from chronocli.data.units import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, YEAR
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.shapes import Days, at_phase, cycle_shape, habits, seasons

# spacing: (how often it is drawn, fewest rows, most rows, longest horizon in steps)
_KINDS = {
    SECOND: (2, 60, 3000, 200),
    MINUTE: (2, 300, 16000, 400),
    5 * MINUTE: (4, 600, 14000, 300),
    10 * MINUTE: (4, 600, 12000, 300),
    15 * MINUTE: (3, 400, 12000, 200),
    30 * MINUTE: (7, 300, 30000, 200),
    HOUR: (20, 300, 30000, 200),
    3 * HOUR: (2, 100, 8000, 100),
    12 * HOUR: (1, 40, 3000, 60),
    DAY: (27, 60, 5000, 130),
    WEEK: (7, 30, 700, 52),
    2 * WEEK: (1, 20, 300, 26),
    MONTH: (10, 20, 300, 24),
    3 * MONTH: (6, 16, 140, 12),
    YEAR: (5, 10, 70, 8),
}


@dataclass(frozen=True)
class Family:
    """What a batch of made-up series share, as the series of one file do."""

    spacing: int
    rows: int
    horizon: int  # in steps
    calendar: bool
    cycle: int
    guided: bool


def draw_family(dice: Dice) -> Family:
    shares = np.array([kind[0] for kind in _KINDS.values()])
    spacing = int(dice.rng.choice(list(_KINDS), p=shares / shares.sum()))
    _, fewest, most, longest = _KINDS[spacing]
    rows = int(max(dice.scale(fewest, most), dice.scale(fewest / 3, most)))
    horizon = int(np.clip(dice.scale(3 if spacing >= DAY else 6, longest), 2, max(rows * dice.scale(0.1, 1), 2)))
    if dice.chance(0.06):  # a lead far past the usual horizon
        horizon = max(int(rows * dice.scale(0.05, 0.6)), horizon)
    cyclic = rows > 60 and dice.chance(0.6 if spacing == SECOND else 0.07)
    cycle = int(spacing * dice.scale(2.5, min(rows / 5, 300))) if cyclic else 0
    guided = rows > 80 and dice.chance(0.27)
    return Family(spacing, rows, horizon, spacing > SECOND or dice.chance(0.5), cycle, guided)


def draw_series(dice: Dice, family: Family) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Local times, values, and a guide: what a regression on known columns would expect, or NaN without one."""
    count, spacing = family.rows, family.spacing
    steps = np.arange(count)
    clock = (int(dice.between(4e8, 1.7e9)) * SECOND // spacing + steps) * spacing
    if dice.chance(0.25):
        clock = np.sort(clock + (dice.rng.uniform(-1, 1, count) * dice.scale(0.02, 1.2) * spacing).astype(np.int64))
    repeating, on_holidays = np.zeros(count), np.zeros(count)
    if MINUTE <= spacing <= DAY:
        repeating, on_holidays = habits(dice, clock, spacing, Days(dice, clock))
    if family.cycle:
        turns = (
            clock / family.cycle
            + dice.scale(1e-4, 0.02) * np.cumsum(dice.noise(count)) * (spacing / family.cycle) ** 0.5
        )
        repeating += dice.scale(0.4, 6) * at_phase(cycle_shape(dice, dice.scale(1, 8)), turns)
    slow = _trend(dice, count, spacing)
    if MINUTE <= spacing < YEAR and dice.chance(0.75):
        slow += dice.scale(0.15, 6 if spacing >= DAY else 2) * seasons(dice, clock, spacing)
    explained = _column_effect(dice, count, spacing, repeating) if family.guided or dice.chance(0.1) else 0 * slow
    latent = repeating + on_holidays + slow + explained + _disturbances(dice, count, spacing, repeating)
    if spacing < DAY and dice.chance(0.4):  # a storm or a closure scales the whole pattern for some hours
        upsets = dice.events(count, dice.scale(0.01, 0.15) * spacing / DAY, dice.scale(2, 20) * HOUR / spacing)
        latent += (
            dice.rng.choice([-1, -1, 0.7]) * np.tanh(upsets * dice.between(0.1, 0.5)) * (repeating - repeating.min())
        )
    slot = np.unique((clock + spacing // 2) % WEEK // spacing, return_inverse=True)[1]
    usual = (np.bincount(slot, repeating) / np.bincount(slot))[slot] if dice.chance(0.75) else repeating
    expected = usual * dice.between(0.8, 1) + on_holidays * dice.chance(0.5) + explained * dice.between(0.5, 1.2)
    expected += dice.scale(0.03, 0.4) * expected.std() * dice.wander(count, dice.scale(0.5, 200))
    if spacing < DAY:  # a regression knows the usual day, not this month's
        expected += dice.scale(0.02, 0.3) * repeating.std() * at_phase(cycle_shape(dice, 6), clock / DAY)
    values, guide = _observe(dice, latent, expected + latent.mean() - expected.mean())
    return as_read(dice, family, clock, values, guide)


def as_read(
    dice: Dice, family: Family, clock: np.ndarray, values: np.ndarray, guide: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Leaves gaps, and puts the guide in units of the series' local spread, as a fitted guide is."""
    blocks = np.array_split(values, min(10, len(values) // 10 + 1))
    spread = 1.25 * np.mean([np.abs(block - block.mean()).mean() for block in blocks])
    guide = (guide - guide.mean()) / (spread + 1e-9) if family.guided else np.full(len(clock), np.nan)
    kept = _kept(dice, clock, family.spacing)
    return clock[kept], values[kept], guide[kept]


def _trend(dice: Dice, count: int, spacing: int) -> np.ndarray:
    trend, progress = np.zeros(count), np.linspace(0, 1, count)
    coarse = spacing >= DAY
    if dice.chance(0.8 if spacing == YEAR else 0.4 if coarse else 0.2):
        size = dice.scale(0.3, 100 if coarse or dice.chance(0.3) else 4) * dice.rng.choice([1, 1, -1])
        slope = 1 + dice.scale(0.02, 2) * dice.drift(np.arange(count), count * dice.scale(0.05, 1))
        bent = np.cumsum(slope * np.exp(progress * dice.between(-0.5, 1.2))) / count
        trend += size * (progress if dice.chance(0.35) else bent)
    if dice.chance(0.28):
        trend += dice.scale(0.01, 3 if dice.chance(0.3) else 0.3 if coarse else 0.1) * np.cumsum(
            dice.noise(count, dice.chance(0.5))
        )
    if dice.chance(0.25):
        trend += np.cumsum((dice.rng.random(count) < dice.scale(1, 15) / count) * dice.noise(count)) * dice.scale(
            0.3, 4
        )
    if dice.chance(0.02):  # fills up, and is emptied
        resets = np.maximum.accumulate(np.arange(count) * (dice.rng.random(count) < dice.scale(1, 10) / count))
        trend += (np.arange(count) - resets) / count * dice.scale(10, 300)
    return trend


def _disturbances(dice: Dice, count: int, spacing: int, repeating: np.ndarray) -> np.ndarray:
    total, longest = np.zeros(count), 1500 if spacing < DAY else 200 if spacing < MONTH else 30
    for _ in range(dice.rng.integers(1, 4) * dice.chance(0.93 if spacing < MONTH else 0.7)):
        total += dice.scale(0.04, 0.8) * dice.wander(
            count, dice.scale(0.5, longest), dice.chance(0.4), dice.chance(0.25)
        )
    if dice.chance(0.3):  # long memory: about as much wandering at every time scale
        size, tilt = dice.scale(0.08, 0.5), dice.between(-0.2, 0.25)
        total += sum(size * step**tilt * dice.wander(count, step) for step in (1, 5, 25, 125, 625) if step < longest)
    lag = round((DAY if spacing < DAY / 2 else WEEK if spacing <= DAY else YEAR) / spacing)
    if 1 < lag < count / 3 and dice.chance(0.3):  # each cycle takes after the one before
        total += dice.scale(0.08, 0.6) * dice.echo(dice.wander(count, dice.scale(0.3, lag / 4 + 0.4)), lag)
    busy = np.exp((repeating - repeating.mean()) / (repeating.std() + 1e-9) * dice.between(0, 1.2)).clip(max=10)
    if dice.chance(0.4):
        shocks = dice.events(count, dice.scale(0.002, 0.05) * busy, dice.scale(0.3, 6 if spacing >= DAY else 30))
        total += dice.rng.choice([1, 1, 1, -1]) * dice.scale(0.3, 4) * shocks
    total += dice.scale(0.02, 1) * dice.noise(count, dice.chance(0.35))
    if dice.chance(0.55):
        total *= np.exp(dice.between(0.1, 0.8) * dice.drift(np.arange(count), dice.scale(2, longest)))
    if dice.chance(0.4):
        total *= busy ** dice.between(0.2, 0.7)
    return total * (dice.scale(0.08, 1) if dice.chance(0.45) else 1)


def _column_effect(dice: Dice, count: int, spacing: int, repeating: np.ndarray) -> np.ndarray:
    effect = np.zeros(count)
    for _ in range(dice.rng.integers(1, 3)):
        column = dice.wander(count, dice.scale(0.3, max(4 * DAY / spacing, 12)), smooth=dice.chance(0.5))
        kind = dice.between(0, 1)
        column = 2.0 * (column > dice.between(0, 1.5)) if kind < 0.35 else np.abs(column) if kind < 0.55 else column
        busy = (repeating - repeating.min()) / (repeating.std() + 0.1) / 2 + 0.2 if dice.chance(0.5) else 1
        effect += dice.scale(0.03, 1.2) * dice.rng.choice([1, -1]) * column * busy
    return effect


def _observe(dice: Dice, latent: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bends the series into counts, positive amounts, flags or capped values."""
    both = (np.stack([latent, expected]) - latent.mean()) / latent.std()
    kind = dice.between(0, 1)
    if kind < 0.44:
        both = np.exp(np.clip(both * dice.scale(0.1, 1.1), -6, 5))
    elif kind < 0.58:
        both = np.maximum(both - np.quantile(both[0], dice.scale(0.005, 0.5)), 0)
    elif kind < 0.615:
        both = both.clip(*np.quantile(both[0], [dice.scale(0.001, 0.3), dice.between(0.6, 0.98)])) + 3
    elif kind < 0.63:
        both = 1 / (1 + np.exp(-both * dice.scale(1, 10) + dice.between(-1, 3)))
        both[0] = dice.rng.random(len(latent)) < both[0]
    else:
        both = both + dice.scale(2, 60) * dice.chance(0.8)
    values, guide = both
    if kind < 0.2:
        size, evenness = dice.scale(0.15, 200), dice.scale(0.7, 200)
        values = dice.rng.poisson(size * values * dice.rng.gamma(evenness, 1 / evenness, len(values))) / size
    if dice.chance(0.08):  # a sensor that drops out, or sticks
        faulty = dice.wander(len(values), dice.scale(0.3, 50)) > dice.between(2, 3)
        values = (
            values * ~faulty if dice.chance(0.5) else values[np.maximum.accumulate(np.arange(len(values)) * ~faulty)]
        )
    return values, guide


def _kept(dice: Dice, clock: np.ndarray, spacing: int) -> np.ndarray:
    kept = np.ones(len(clock), bool)
    if dice.chance(0.3):
        kept &= dice.rng.random(len(clock)) > dice.scale(0.02, 0.75)
    if dice.chance(0.3):
        kept &= dice.wander(len(clock), dice.scale(1, 300 if spacing < DAY else 20), smooth=True) < dice.between(
            0.6, 2.3
        )
    if MINUTE <= spacing < 3 * HOUR and dice.chance(0.2):
        kept &= (clock % DAY > dice.between(5, 9) * HOUR) & (clock % DAY < dice.between(16, 24) * HOUR)
    if MINUTE <= spacing <= DAY and dice.chance(0.12):
        kept &= (clock // DAY + 3) % 7 < dice.rng.integers(5, 7)
    return kept
