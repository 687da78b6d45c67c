"""Questions about made-up series, with their answers."""

from functools import partial

import numpy as np

from chronocli.data.spans import Span
from chronocli.data.units import SECOND
from chronocli.features.context import describe
from chronocli.features.locating import locate
from chronocli.features.scales import Scales
from chronocli.features.store import Store
from chronocli.features.summaries import quantiles
from chronocli.training.prior.dice import Dice
from chronocli.training.prior.made_up import draw_family, draw_series
from chronocli.training.prior.trades import draw_trade

_SERIES = 12
_ORIGINS = 24  # for each series
_LEADS = 4  # for each origin
MOST_QUESTIONS = _SERIES * _ORIGINS * _LEADS


def lessons(seed: int, family_number: int, of_trade: bool) -> dict[str, np.ndarray]:
    """About a thousand questions on one family, in half precision to save memory."""
    dice = Dice([seed, family_number, 1] if of_trade else [seed, family_number])
    if of_trade:
        family, draw = draw_trade(dice)
    else:
        family = draw_family(dice)
        draw = partial(draw_series, dice, family)
    # Short series hold few independent questions, so there are more of them.
    repeat = 3 if family.rows < 400 else 1
    drawn = [one for _ in range(_SERIES * repeat) if len((one := draw())[0]) > 4]
    if not drawn:
        return {}
    clock, values, guide = (np.concatenate(part) for part in zip(*drawn, strict=True))
    offsets = np.cumsum([0] + [len(one[0]) for one in drawn])
    horizon = family.horizon * family.spacing

    series = np.repeat(np.arange(len(drawn)), _ORIGINS // repeat)
    start, stop = offsets[series], offsets[series + 1]
    young = dice.rng.random(len(series)) < 0.04
    share = np.where(young, (stop - start) ** -dice.rng.random(len(series)), dice.rng.random(len(series)) ** 0.4)
    cap = start + 1 + (share * (stop - start - 2)).astype(int)
    for number in range(len(drawn)):
        if offsets[number + 1] - offsets[number] > 40 and dice.chance(0.15) and not of_trade:
            _shift_late(
                dice, values[: offsets[number + 1]], offsets[number], cap[number * _ORIGINS // repeat :][: 6 // repeat]
            )
    store = Store(clock, values, guide if family.guided else None, offsets)
    cap = np.repeat(cap, _LEADS)
    series, stop = np.repeat(series, _LEADS), np.repeat(stop, _LEADS)
    stretch = np.where(dice.rng.random(len(cap)) < 0.1, 1.5, 1)
    furthest = store.row_after(
        store.key[cap - 1] + (stretch * (horizon + family.spacing / 2)).astype(int), cap + 1, stop
    )
    rows = cap + (dice.rng.random(len(cap)) ** 1.2 * (furthest - cap)).astype(int)

    scales = Scales(Span(horizon / SECOND, "s"), family.calendar, family.spacing, family.cycle)
    context = describe(*locate(store, scales, series, cap, clock[rows], guide[rows]), scales)
    truth = (store.tamed[rows] - context.loc) / context.scale
    # Each series counts alike, however easy: its errors are measured against those of its candidates.
    misses = np.abs(truth[:, None] - context.candidates).clip(max=20) * context.scale[:, None]
    usual_miss = np.bincount(series, quantiles(misses.T, 0.3)[0]) / np.bincount(series)
    weight = (context.scale / (usual_miss[series] + 1e-300)).clip(0.1, 25)
    fair = np.abs(truth) < 1000  # not a first move after a constant stretch, which nothing could foresee
    found = {"inputs": context.inputs, "candidates": context.candidates, "adjustments": context.adjustments}
    found |= {"truth": truth.clip(-50, 50), "weight": weight}
    return {name: array[fair].astype(np.float16) for name, array in found.items()}


def _shift_late(dice: Dice, values: np.ndarray, start: int, caps: np.ndarray) -> None:
    """Moves the end of a series to a new level, and some origins to soon after, where chance would seldom put them."""
    row = int(start + (len(values) - start) * dice.between(0.6, 0.9))
    before, size = values[max(row - 200, start) : row], dice.scale(0.4, 8) * dice.rng.choice([1, -1])
    if before.min() >= 0 and (dice.chance(0.5) or before.min() + size * before.std() < 0):
        values[row:] *= (1 + abs(size) * min(before.std() / (before.mean() + 1e-9), 0.5)) ** np.sign(size)
    else:
        values[row:] += size * before.std()
    caps[:] = [min(row + int(dice.scale(2, 40)), len(values) - 1) for _ in caps]
