"""Quantiles for rows that have no reading."""

import numpy as np

from chronocli.analysis.impute.joining import Blend, Rule, learn_rule
from chronocli.analysis.impute.sides import Gaps, Looker, gaps_around, mirrored
from chronocli.models.fit import fit_forecaster
from chronocli.progress import Progress
from chronocli.scoring.quantiles import LEVELS
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import usual_spacing
from chronocli.settings import ModelSettings

BLOCKS = 1500  # hidden to learn from
ASKED = 6  # rows of each
FEWEST_AT_ONCE = 100_000
MOST_PARTS = 40  # each part lays out its series' history anew, so their number must not grow with the rows


def fill(
    readings: Readings, rows: np.ndarray, schema: Schema, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(row, level), NaN in a series with no reading; and which rows lie at a reading's time, and so get its value."""
    report = progress or (lambda share: None)
    gaps, quantiles = gaps_around(readings, rows), np.full((len(rows), len(LEVELS)), np.nan)
    is_read = (gaps.before >= 0) & (readings.time[gaps.before] == readings.time[rows])
    quantiles[is_read] = readings.value[gaps.before[is_read], None]
    two_sided = np.flatnonzero(~is_read & (gaps.before >= 0) & (gaps.after >= 0))
    if is_read.all():
        return quantiles, is_read

    forward, backward = _looker(readings, schema, backward=False), _looker(mirrored(readings), schema, backward=True)
    for looker, alone in ((forward, ~is_read & (gaps.after < 0)), (backward, gaps.before < 0)):
        if alone.any():
            quantiles[alone] = looker.look(gaps.take(alone)).quantiles
    if not len(two_sided):
        return quantiles, is_read
    report(0.2)
    hidden, cases = _hidden_blocks(readings, gaps.take(two_sided))
    rule = Rule()
    if cases:
        rule = learn_rule(Blend(forward.look(hidden), backward.look(hidden)), readings.value[hidden.row], cases)
    in_order = two_sided[np.argsort(rows[two_sided], kind="stable")]
    parts = np.array_split(in_order, min(len(in_order) // FEWEST_AT_ONCE + 1, MOST_PARTS))
    for done, part in enumerate(parts):
        report(0.4 + 0.6 * done / len(parts))
        quantiles[part] = rule.quantiles(Blend(forward.look(gaps.take(part)), backward.look(gaps.take(part))))
    return quantiles, is_read


def _looker(readings: Readings, schema: Schema, backward: bool) -> Looker:
    """The prior alone: trained weights would have seen the hidden blocks."""
    forecaster = fit_forecaster(readings, schema.roles, schema.calendar, ModelSettings(steps=0)).forecaster
    return Looker(forecaster, readings, usual_spacing(readings), backward)


def _hidden_blocks(readings: Readings, real: Gaps) -> tuple[Gaps, float]:
    """Readings posed as gaps like the real ones, in the same series; and how many independent blocks they are worth."""
    rng = np.random.default_rng(0)
    known = np.flatnonzero(~np.isnan(readings.value))
    read = readings.take(known)
    like = real.take(rng.integers(len(real.row), size=BLOCKS))
    series = readings.series[like.row]
    first, end = read.offsets[series], read.offsets[series + 1]
    length = (readings.time[like.after] - readings.time[like.before]) * rng.uniform(0.6, 1.4, BLOCKS)
    length = np.minimum(length, (read.time[end - 1] - read.time[first]) / 3).astype(np.int64)
    before = rng.integers(first, end)
    after = np.maximum(read.row_after(series, read.time[before] + length - 1), before + 2)
    before, after = np.unique(np.stack([before, after])[:, after < end], axis=1).repeat(ASKED, axis=1)
    row = rng.integers(before + 1, after)
    inside = (read.time[before] < read.time[row]) & (read.time[row] < read.time[after])
    hidden = Gaps(known[row], known[before], known[after]).take(inside)
    room = (
        np.diff(read.offsets)[np.unique(series)].sum() / np.median((after - before)[inside] - 1) if inside.any() else 0
    )
    return hidden, min(len(hidden.row) / ASKED, room)
