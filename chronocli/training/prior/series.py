"""One synthetic series as a file would hold it, with queries about it and the futures that answer them."""

from dataclasses import dataclass

import numpy as np

from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND
from chronocli.training.prior.course import Course, plain_course
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.guides import with_fitted_guide
from chronocli.training.prior.scene import Family, Scene

LEADS = 6  # for each origin
FUTURES = 16  # for each question


@dataclass(frozen=True, eq=False)
class Series:
    clock: np.ndarray
    values: np.ndarray
    guide: np.ndarray  # in units of the series' local spread, as a fitted guide is
    seen: np.ndarray  # for each question, how many readings it may see
    asked: np.ndarray  # the reading that it asks about
    futures: np.ndarray  # (query, future): what that reading could have been


def draw_series(dice: Dice, family: Family, origins: int) -> Series | None:
    """None if its gaps leave too few readings."""
    count, spacing = family.rows, family.spacing
    clock = (int(dice.between(4e8, 1.7e9)) * SECOND // spacing + np.arange(count)) * spacing
    if dice.chance(family.jittered):
        clock = np.sort(clock + (dice.rng.uniform(-1, 1, count) * dice.scale(0.02, 0.9) * spacing).astype(np.int64))
    kept = np.flatnonzero(_kept(dice, clock, spacing))
    if len(kept) < 5:
        return None
    shifted = int(len(kept) * dice.between(0.6, 0.9)) if len(kept) > 40 and dice.chance(family.late_shifts) else 0
    learned = int(len(kept) * dice.between(0.4, 0.6)) * family.fitted
    seen, asked = _queries(dice, clock[kept], family, origins, learned, shifted)
    course = Course(dice, np.append(np.arange(count), kept[asked].repeat(FUTURES)), kept[seen - 1].repeat(FUTURES))
    scene = Scene(course, clock[course.step], spacing, family.cycle, family.guided)
    values, guide = family.make(dice, scene)
    if not family.guided and dice.chance(0.12):
        values = _blended(dice, course, values, family.make(dice, scene)[0])
    if family.fitted:
        values, guide = with_fitted_guide(dice, scene, values, kept[:learned])
    if shifted:
        values = _shift(dice, values, course.step, kept[shifted])
    values = _as_measured(dice, values, course)
    blocks = np.array_split(values[:count], min(10, count // 10 + 1))
    spread = 1.25 * np.mean([np.abs(block - block.mean()).mean() for block in blocks])
    guide = (guide[kept] - guide[kept].mean()) / (spread + 1e-9) if family.has_guide else np.full(len(kept), np.nan)
    return Series(clock[kept], values[kept], guide, seen, asked, values[count:].reshape(-1, FUTURES))


def _queries(
    dice: Dice, clock: np.ndarray, family: Family, origins: int, learned: int, shifted: int
) -> tuple[np.ndarray, np.ndarray]:
    rng, count = dice.rng, len(clock)
    share = np.where(rng.random(origins) < 0.04, count ** -rng.random(origins), rng.random(origins) ** 0.4)
    seen = 1 + learned + ((share**2 if learned else share) * (count - learned - 2)).astype(int)
    if shifted:  # chance would seldom put an origin soon after
        seen[: origins // 4] = [min(shifted + int(dice.scale(2, 40)), count - 1) for _ in range(origins // 4)]
    seen = seen.repeat(LEADS)
    reach = np.where(rng.random(len(seen)) < 0.1, 1.5, 1) * (family.horizon + 0.5) * family.spacing
    furthest = np.maximum(np.searchsorted(clock, clock[seen - 1] + reach, "right"), seen + 1)
    share = (np.arange(len(seen)) % LEADS + rng.random(len(seen))) / LEADS
    return seen, seen + (share**1.2 * (furthest - seen)).astype(int)


def _blended(dice: Dice, course: Course, values: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Another source joins in, by a share that holds, drifts or jumps. So habits change, as real ones do."""
    other = (other - other.min()) * values.std() / (other.std() + 1e-9) + values.min()
    span = course.rows / dice.scale(2, 30)
    tilt = course.drift(span) if dice.chance(0.5) else dice.noise(3)[course.regimes(span, 3)]
    return values + (other - values) / (1 + np.exp(dice.scale(0.3, 4) * tilt))


def _shift(dice: Dice, values: np.ndarray, row_of: np.ndarray, row: int) -> np.ndarray:
    before, size = values[max(row - 200, 0) : row], dice.scale(0.4, 8) * dice.sign()
    if before.min() >= 0 and (dice.chance(0.5) or before.min() + size * before.std() < 0):
        factor = (1 + abs(size) * min(before.std() / (before.mean() + 1e-9), 0.5)) ** np.sign(size)
        return np.where(row_of >= row, values * factor, values)
    return values + (row_of >= row) * size * before.std()


def _as_measured(dice: Dice, values: np.ndarray, course: Course) -> np.ndarray:
    """An instrument may round, drop to zero, or stick."""
    if dice.chance(0.08) and (unit := values.std() * dice.scale(0.02, 0.4)):
        values = np.round(values / unit) * unit
    if dice.chance(0.06):
        faulty = course.fixed.wander(dice.scale(0.3, 50)) > dice.between(2, 3)
        last_sound = np.maximum.accumulate((course.step * ~faulty)[: course.rows])[course.step]
        values = np.where(faulty, 0 if dice.chance(0.5) else values[last_sound], values)
    return values


def _kept(dice: Dice, clock: np.ndarray, spacing: int) -> np.ndarray:
    kept = np.ones(len(clock), bool)
    if dice.chance(0.25):
        kept &= dice.rng.random(len(clock)) > dice.scale(0.02, 0.75)
    if dice.chance(0.25):
        outages = plain_course(dice, len(clock)).wander(dice.scale(1, 300 if spacing < DAY else 20), smooth=True)
        kept &= outages < dice.between(0.6, 2.3)
    if MINUTE <= spacing < 3 * HOUR and dice.chance(0.15):
        kept &= (clock % DAY > dice.between(5, 9) * HOUR) & (clock % DAY < dice.between(16, 24) * HOUR)
    if MINUTE <= spacing <= DAY and dice.chance(0.1):
        kept &= (clock // DAY + 3) % 7 < dice.rng.integers(5, 7)
    return kept
