"""Queries about synthetic series, as the arrays that the prior learns from."""

import numpy as np

from chronocli.features.context import describe
from chronocli.features.locating import locate
from chronocli.features.scales import TimeScales
from chronocli.features.store import Store
from chronocli.series.spans import SECOND, Span
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.families import draw_family
from chronocli.training.prior.series import LEADS, draw_series

_ORIGINS = 240  # for each family


@np.errstate(all="ignore")  # NaN stands for what the history does not say
def lessons(seed: int, family_number: int) -> dict[str, np.ndarray]:
    """The queries on one family, in half precision to save memory."""
    dice = Dice([seed, family_number])
    family = draw_family(dice)
    # A short series holds few independent queries, and a long one is slow to make.
    origins = 8 if family.rows < 400 else 16 if family.rows < 5000 else 30
    drawn = [one for _ in range(_ORIGINS // origins) if (one := draw_series(dice, family, origins))]
    if not drawn:
        return {}
    clock, values, guide, seen, asked, futures = (
        np.concatenate([getattr(one, name) for one in drawn])
        for name in ("clock", "values", "guide", "seen", "asked", "futures")
    )
    offsets = np.cumsum([0] + [len(one.clock) for one in drawn])
    series = np.arange(len(drawn)).repeat(origins * LEADS)
    cap, rows = offsets[series] + seen, offsets[series] + asked
    store = Store(clock, values, guide if family.has_guide else None, offsets)
    scales = TimeScales(
        Span(family.horizon * family.spacing / SECOND, "s"), family.calendar, family.spacing, family.cycle
    )
    # A column that leads by less than the horizon says nothing of the rest.
    told = dice.between(0.15, 0.9) * family.horizon * family.spacing if dice.chance(0.06) else np.inf
    ahead = np.where(clock[rows] - clock[cap - 1] <= told, guide[rows], np.nan)
    context = describe(*locate(store, scales, series, cap, clock[rows], ahead), scales)
    truth = (futures - context.loc[:, None]) / context.scale[:, None]
    fair = np.abs(truth).max(1) < 1000  # not a first move after a constant stretch, which nothing could foresee
    found = {"inputs": context.inputs, "candidates": context.candidates, "adjustments": context.adjustments}
    return {name: array[fair].astype(np.float16) for name, array in (found | {"futures": truth.clip(-50, 50)}).items()}
