"""One synthetic series as a file would hold it, with queries about it and the futures that answer them."""

from dataclasses import dataclass

import numpy as np

from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND
from pretraining.synthetic.calendar import Family, Timeline
from pretraining.synthetic.processes import Process, Random, plain_process
from pretraining.synthetic.regression import with_fitted_regression

LEADS = 6  # for each origin
FUTURES = 16  # for each query


@dataclass(frozen=True, eq=False)
class Series:
    clock: np.ndarray
    values: np.ndarray
    fitted: np.ndarray  # in units of the series' local spread, as a fitted regression is
    seen: np.ndarray  # for each query, how many readings it may see
    asked: np.ndarray  # the reading that it asks about
    futures: np.ndarray  # (query, future): what that reading could have been


def draw_series(random: Random, family: Family, origins: int) -> Series | None:
    """None if its gaps leave too few readings."""
    count, spacing = family.rows, family.spacing
    clock = (int(random.between(4e8, 1.7e9)) * SECOND // spacing + np.arange(count)) * spacing
    if random.chance(family.jittered):
        clock = np.sort(clock + (random.rng.uniform(-1, 1, count) * random.scale(0.02, 0.9) * spacing).astype(np.int64))
    kept = np.flatnonzero(_kept(random, clock, spacing))
    if len(kept) < 5:
        return None
    shifted = int(len(kept) * random.between(0.6, 0.9)) if len(kept) > 40 and random.chance(family.late_shifts) else 0
    learned = int(len(kept) * random.between(0.4, 0.6)) * family.fitted
    seen, asked = _queries(random, clock[kept], family, origins, learned, shifted)
    process = Process(random, np.append(np.arange(count), kept[asked].repeat(FUTURES)), kept[seen - 1].repeat(FUTURES))
    timeline = Timeline(process, clock[process.step], spacing, family.cycle, family.known_covariates)
    values, fitted = family.make(random, timeline)
    if not family.known_covariates and random.chance(0.12):
        values = _blended(random, process, values, family.make(random, timeline)[0])
    if family.fitted:
        values, fitted = with_fitted_regression(random, timeline, values, kept[:learned])
    if shifted:
        values = (_noisier if random.chance(0.25) else _shift)(random, values, process.step, kept[shifted])
    if random.chance(0.06):
        values = _with_upsets(random, values, process)
    values = _as_measured(random, values, process)
    blocks = np.array_split(values[:count], min(10, count // 10 + 1))
    spread = 1.25 * np.mean([np.abs(block - block.mean()).mean() for block in blocks])
    fitted = (
        (fitted[kept] - fitted[kept].mean()) / (spread + 1e-9) if family.has_regression else np.full(len(kept), np.nan)
    )
    return Series(clock[kept], values[kept], fitted, seen, asked, values[count:].reshape(-1, FUTURES))


def _queries(
    random: Random, clock: np.ndarray, family: Family, origins: int, learned: int, shifted: int
) -> tuple[np.ndarray, np.ndarray]:
    rng, count = random.rng, len(clock)
    share = np.where(rng.random(origins) < 0.04, count ** -rng.random(origins), rng.random(origins) ** 0.4)
    seen = 1 + learned + ((share**2 if learned else share) * (count - learned - 2)).astype(int)
    if shifted:  # chance would seldom put an origin soon after
        seen[: origins // 4] = [min(shifted + int(random.scale(2, 80)), count - 1) for _ in range(origins // 4)]
    seen = seen.repeat(LEADS)
    reach = np.where(rng.random(len(seen)) < 0.1, 1.5, 1) * (family.horizon + 0.5) * family.spacing
    furthest = np.maximum(np.searchsorted(clock, clock[seen - 1] + reach, "right"), seen + 1)
    share = (np.arange(len(seen)) % LEADS + rng.random(len(seen))) / LEADS
    return seen, seen + (share**1.2 * (furthest - seen)).astype(int)


def _blended(random: Random, process: Process, values: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Another source joins in, by a share that holds, drifts or jumps. So habits change, as real ones do."""
    other = (other - other.min()) * values.std() / (other.std() + 1e-9) + values.min()
    span = process.rows / random.scale(2, 30)
    tilt = process.drift(span) if random.chance(0.5) else random.noise(3)[process.regimes(span, 3)]
    return values + (other - values) / (1 + np.exp(random.scale(0.3, 4) * tilt))


def _shift(random: Random, values: np.ndarray, row_of: np.ndarray, row: int) -> np.ndarray:
    before, size = values[max(row - 200, 0) : row], random.scale(0.4, 8) * random.sign()
    if before.min() >= 0 and (random.chance(0.5) or before.min() + size * before.std() < 0):
        factor = (1 + abs(size) * min(before.std() / (before.mean() + 1e-9), 0.5)) ** np.sign(size)
        return np.where(row_of >= row, values * factor, values)
    return values + (row_of >= row) * size * before.std()


def _noisier(random: Random, values: np.ndarray, row_of: np.ndarray, row: int) -> np.ndarray:
    before = values[max(row - 200, 0) : row]
    noisy = values + (row_of >= row) * random.scale(0.5, 5) * np.abs(np.diff(before)).mean() * random.noise(len(values))
    return noisy.clip(0) if values.min() >= 0 else noisy


def _with_upsets(random: Random, values: np.ndarray, process: Process) -> np.ndarray:
    """A few lasting changes of level, which may be large beside the noise and yet small beside the pattern."""
    levels = random.noise(4)[process.regimes(process.rows / random.scale(2, 25), 4)] * random.scale(0.1, 1.5)
    if values.min() < 0:
        return values + levels * values.std()
    return values * np.exp(levels * min(values.std() / (values.mean() + 1e-9), 0.4))


def _as_measured(random: Random, values: np.ndarray, process: Process) -> np.ndarray:
    """An instrument may round, drop to zero, or stick."""
    if random.chance(0.08) and (unit := values.std() * random.scale(0.02, 0.4)):
        values = np.round(values / unit) * unit
    if random.chance(0.06):
        faulty = process.fixed.ar1(random.scale(0.3, 50)) > random.between(2, 3)
        last_sound = np.maximum.accumulate((process.step * ~faulty)[: process.rows])[process.step]
        values = np.where(faulty, 0 if random.chance(0.5) else values[last_sound], values)
    return values


def _kept(random: Random, clock: np.ndarray, spacing: int) -> np.ndarray:
    kept = np.ones(len(clock), bool)
    if random.chance(0.25):
        kept &= random.rng.random(len(clock)) > random.scale(0.02, 0.75)
    if random.chance(0.25):
        outages = plain_process(random, len(clock)).ar1(random.scale(1, 300 if spacing < DAY else 20), smooth=True)
        kept &= outages < random.between(0.6, 2.3)
    if MINUTE <= spacing < 3 * HOUR and random.chance(0.15):
        kept &= (clock % DAY > random.between(5, 9) * HOUR) & (clock % DAY < random.between(16, 24) * HOUR)
    if MINUTE <= spacing <= DAY and random.chance(0.1):
        kept &= (clock // DAY + 3) % 7 < random.rng.integers(5, 7)
    return kept
