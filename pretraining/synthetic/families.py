"""Which kinds of synthetic series the network learns from, how often, and at what spacings."""

from dataclasses import dataclass, replace

import numpy as np

from chronocli.series.spans import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, YEAR
from pretraining.synthetic import business, growth, sensors, systems
from pretraining.synthetic.calendar import Family, Maker
from pretraining.synthetic.generic import mixed
from pretraining.synthetic.processes import Random

_MIXED_SHARE = 0.3
_FITTED_SHARE = 0.5  # of the families that could have a regression fitted
# spacing: (how often it is drawn, fewest rows, most rows, longest horizon in steps)
_MIXED_SPACINGS = {
    SECOND: (2, 60, 3000, 200),
    10 * SECOND: (2, 600, 12000, 900),
    MINUTE: (2, 300, 16000, 400),
    5 * MINUTE: (4, 600, 12000, 300),
    10 * MINUTE: (4, 600, 12000, 300),
    15 * MINUTE: (3, 400, 10000, 200),
    30 * MINUTE: (6, 300, 22000, 200),
    HOUR: (19, 300, 22000, 200),
    3 * HOUR: (2, 100, 8000, 100),
    12 * HOUR: (1, 40, 3000, 60),
    DAY: (27, 60, 4000, 130),
    WEEK: (7, 30, 700, 52),
    2 * WEEK: (1, 20, 300, 26),
    MONTH: (10, 20, 300, 24),
    3 * MONTH: (6, 16, 140, 12),
    YEAR: (5, 10, 70, 8),
}


@dataclass(frozen=True)
class _Kind:
    make: Maker
    share: float
    spacings: tuple[int, ...]
    shortest: int  # history
    longest: int
    known_covariates: float = 0.0  # the share of its families that have known columns
    cyclic: float = 0.0
    jittered: float = 0.15


_WITHIN_DAYS = (5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, 30 * MINUTE, HOUR, HOUR, HOUR, HOUR, HOUR)
_KINDS = (
    _Kind(business.demand, 34, _WITHIN_DAYS, 3 * WEEK, 6 * YEAR, known_covariates=0.55),
    _Kind(business.sales, 6, (DAY,), 20 * WEEK, 6 * YEAR, known_covariates=0.55),
    _Kind(business.business, 6, (DAY,), 20 * WEEK, 8 * YEAR, known_covariates=0.3),
    _Kind(business.payments, 2, (DAY,), 20 * WEEK, 7 * YEAR),
    _Kind(business.attention, 7, (DAY,), YEAR, 10 * YEAR),
    _Kind(business.economy, 11, (WEEK, MONTH, MONTH, 3 * MONTH, 3 * MONTH, YEAR), 3 * YEAR, 30 * YEAR),
    _Kind(business.price, 5, (HOUR, DAY, DAY, WEEK, MONTH, 3 * MONTH, YEAR), YEAR // 2, 20 * YEAR),
    _Kind(sensors.climate, 11, (DAY, DAY, WEEK, 2 * WEEK, MONTH, MONTH), 2 * YEAR, 14 * YEAR, jittered=0.5),
    _Kind(sensors.survey, 4, (WEEK, 2 * WEEK, MONTH, MONTH, MONTH), 2 * YEAR, 12 * YEAR, jittered=0.85),
    _Kind(sensors.weather, 14, (*_WITHIN_DAYS, 3 * HOUR), 2 * WEEK, 3 * YEAR, known_covariates=0.15),
    _Kind(sensors.air, 7, _WITHIN_DAYS[2:], 4 * WEEK, 3 * YEAR, known_covariates=0.15),
    _Kind(sensors.meter, 11, _WITHIN_DAYS, 3 * WEEK, 3 * YEAR, known_covariates=0.15),
    _Kind(sensors.machine, 7, (MINUTE, 5 * MINUTE, 5 * MINUTE, 10 * MINUTE, HOUR), WEEK, YEAR // 2, cyclic=0.25),
    _Kind(growth.compounding, 4, (DAY, WEEK, MONTH, MONTH, 3 * MONTH, YEAR), YEAR // 3, 8 * YEAR, jittered=0.05),
    _Kind(growth.indicator, 7, (MONTH, MONTH, 3 * MONTH, YEAR, YEAR, YEAR), 10 * YEAR, 80 * YEAR, jittered=0.02),
    _Kind(growth.steady, 3, (WEEK, MONTH, 3 * MONTH, YEAR, YEAR), YEAR, 40 * YEAR, jittered=0.05),
    _Kind(growth.ledger, 3, (HOUR, DAY, DAY, DAY, WEEK, MONTH), 4 * WEEK, 2 * YEAR),
    _Kind(growth.running_total, 4, (5 * MINUTE, 30 * MINUTE, HOUR, DAY, DAY, DAY, WEEK, MONTH), WEEK, 3 * YEAR),
    _Kind(growth.epidemic, 5, (DAY, WEEK, WEEK), YEAR // 2, 12 * YEAR, jittered=0.02),
    _Kind(systems.scheduled, 3, (10 * MINUTE, 30 * MINUTE, HOUR, HOUR, DAY, DAY, MONTH), 3 * WEEK, 2 * YEAR),
    _Kind(systems.workstation, 4, (MINUTE, 5 * MINUTE, *_WITHIN_DAYS, DAY), WEEK, YEAR),
    _Kind(systems.service, 4, (MINUTE, 5 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE), WEEK, YEAR // 3, cyclic=0.6),
    _Kind(systems.road, 4, (5 * MINUTE, *_WITHIN_DAYS[:-3]), WEEK, YEAR, jittered=0.4),
)


def draw_family(random: Random) -> Family:
    family = _mixed_family(random) if random.chance(_MIXED_SHARE) else _family_of_a_kind(random)
    dated = family.calendar and MINUTE <= family.spacing <= DAY and family.rows * family.spacing > 4 * WEEK
    fitted = (
        dated
        and not family.known_covariates
        and random.chance(_FITTED_SHARE if family.spacing < DAY else _FITTED_SHARE / 4)
    )
    return replace(family, fitted=fitted)


def _family_of_a_kind(random: Random) -> Family:
    kind = _KINDS[_pick(random, [each.share for each in _KINDS])]
    spacing = int(random.rng.choice(kind.spacings))
    most = 6000 + 20_000 * min(spacing / HOUR, 1)
    rows = int(np.clip(random.scale(kind.shortest, kind.longest) / spacing, random.between(12, 40), most))
    if spacing < DAY:
        horizon = min(random.scale(2 * HOUR, 5 * DAY), 300 * random.scale(0.2, 1) * spacing)
        horizon = min(random.scale(100, 800), rows / 5) * spacing if random.chance(0.12) else horizon
    else:
        horizon = random.scale(7, 100) * DAY * (spacing / DAY) ** 0.6 * min(random.scale(1, 3), 1 + spacing / YEAR)
    turn = random.scale(4, min(rows / 8, 150)) if random.chance(kind.cyclic) else 0
    cycle = int(spacing * (round(turn) if random.chance(0.6) else turn))
    known_covariates, jittered = random.chance(kind.known_covariates), kind.jittered * (spacing != DAY)
    return Family(
        kind.make, spacing, rows, max(round(horizon / spacing), 2), True, cycle, known_covariates, jittered, 0.04
    )


def _mixed_family(random: Random) -> Family:
    spacing = list(_MIXED_SPACINGS)[_pick(random, [share for share, *_ in _MIXED_SPACINGS.values()])]
    _, fewest, most, longest = _MIXED_SPACINGS[spacing]
    rows = int(max(random.scale(fewest, most), random.scale(fewest / 3, most)))
    horizon = int(np.clip(random.scale(3 if spacing >= DAY else 6, longest), 2, max(rows * random.scale(0.1, 1), 2)))
    if random.chance(0.06):  # a lead far past the usual horizon
        horizon = max(int(min(rows, 4000) * random.scale(0.05, 0.6)), horizon)
    cyclic = rows > 60 and random.chance(0.6 if spacing < MINUTE else 0.1)
    cycle = int(spacing * random.scale(2.5, min(rows / 5, 500))) if cyclic else 0
    calendar, known_covariates = spacing > SECOND or random.chance(0.5), rows > 80 and random.chance(0.27)
    return Family(mixed, spacing, rows, horizon, calendar, cycle, known_covariates)


def _pick(random: Random, shares: list[float]) -> int:
    return int(random.rng.choice(len(shares), p=np.divide(shares, sum(shares))))
