"""Queries about synthetic and real series, as the arrays that the network learns from."""

from collections.abc import Iterable

import numpy as np

from chronocli.features.context import Context, describe
from chronocli.features.faults import cleaned
from chronocli.features.origins import TimeScales, locate
from chronocli.features.pipeline import FeaturePipeline
from chronocli.models.neural.head import local_truth
from chronocli.series.readings import Queries, Readings
from chronocli.series.spans import SECOND, Span
from pretraining.synthetic.families import draw_family
from pretraining.synthetic.processes import Random
from pretraining.synthetic.series import FUTURES, LEADS, draw_series

Arrays = dict[str, np.ndarray]
INPUTS = ("candidates", "adjustments", "levels", "features", "center", "error")
_ORIGINS = 240  # for each family


@np.errstate(all="ignore")  # NaN stands for what the history does not say
def synthetic_examples(seed: int, number: int) -> Arrays:
    """The queries on one family of series."""
    random = Random([seed, number])
    family = draw_family(random)
    # A short series holds few independent queries, and a long one is slow to make.
    origins = 8 if family.rows < 400 else 16 if family.rows < 5000 else 30
    drawn = [one for _ in range(_ORIGINS // origins) if (one := draw_series(random, family, origins))]
    if not drawn:
        return {}
    clock, values, fitted, seen, asked, futures = (
        np.concatenate([getattr(one, name) for one in drawn])
        for name in ("clock", "values", "fitted", "seen", "asked", "futures")
    )
    offsets = np.cumsum([0] + [len(one.clock) for one in drawn])
    starts = offsets[:-1].repeat(origins * LEADS)
    cutoff, rows = starts + seen, starts + asked
    clean = cleaned(clock, values, fitted if family.has_regression else None, offsets, cutoff)
    horizon = Span(family.horizon * family.spacing / SECOND, "s")
    scales = TimeScales(horizon, family.calendar, family.spacing, family.cycle)
    # A covariate that leads by less than the horizon says nothing of the rest.
    told = random.between(0.15, 0.9) * family.horizon * family.spacing if random.chance(0.06) else np.inf
    ahead = np.where(clock[rows] - clock[cutoff - 1] <= told, fitted[rows], np.nan)
    context = describe(*locate(clean.history, scales, clean.series, clean.cutoff, clock[rows], ahead))
    return _examples(context, futures + clean.carried[:, None])


@np.errstate(all="ignore")
def examples_of(readings: Readings, queries: Queries, pipeline: FeaturePipeline) -> Arrays:
    """Real readings have one future."""
    batches = pipeline.batches(readings, queries)
    return joined(_examples(batch.context, readings.value[queries.row[batch.query], None]) for batch in batches)


def joined(parts: Iterable[Arrays]) -> Arrays:
    found = [part for part in parts if part]
    return {name: np.concatenate([part[name] for part in found]) for name in found[0]} if found else {}


def _examples(context: Context, futures: np.ndarray) -> Arrays:
    """In half precision, to save memory."""
    truth = local_truth(futures, context.loc[:, None], context.scale[:, None], context.error)
    fair = np.abs(truth).max(1) < 5000  # not a first move after a constant stretch, which nothing could foresee
    found = {name: getattr(context, name) for name in INPUTS}
    found["futures"] = np.sort(np.broadcast_to(truth, (len(truth), FUTURES)))
    return {name: array[fair].astype(np.float16) for name, array in found.items()}
