"""Quantiles for rows that have no reading."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.analysis.impute.joining import Blend, Rule, learn_rule, width
from chronocli.analysis.impute.neighbours import neighbours_effect
from chronocli.analysis.impute.sides import Gaps, Looker, gaps_around, mirrored
from chronocli.models.fit import fit_forecaster
from chronocli.progress import Progress
from chronocli.scoring.quantiles import LEVELS
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.side_tables import without_closures, zero_if_closed
from chronocli.series.spacing import usual_spacing
from chronocli.settings import ModelSettings

BLOCKS = 1500  # hidden to learn from
ASKED = 6  # rows of each
FEWEST_AT_ONCE = 100_000
MOST_PARTS = 40  # each part lays out its series' history anew, so their number must not grow with the rows


def fill(
    readings: Readings, rows: np.ndarray, schema: Schema, independent: bool, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(row, level), NaN in a series with no reading; and which rows lie at a reading's time, and so get its value."""
    report, before = progress or (lambda share: None), gaps_around(readings, rows).before
    is_read = (before >= 0) & (readings.time[before] == readings.time[rows])
    quantiles = np.repeat(readings.value[before, None], len(LEVELS), axis=1)
    if is_read.all():
        return quantiles, is_read

    readings, rows = without_closures(readings), rows[~is_read]
    effect = np.full(len(readings), np.nan)
    if not independent:
        effect = neighbours_effect(readings, readings.series[rows], schema.calendar)
    helped = ~np.isnan(effect[rows])
    passes = 1 + helped.any()
    found = _from_both_sides(readings, rows, schema, lambda share: report(share / passes))
    if helped.any():
        rest = replace(readings, value=readings.value - effect)
        beside = _from_both_sides(rest, rows[helped], schema, lambda share: report((1 + share) / 2))
        found[helped] = _by_precision(found[helped], beside + effect[rows[helped], None], readings, rows[helped])
    quantiles[~is_read] = zero_if_closed(found, readings, rows)
    return quantiles, is_read


def _by_precision(alone: np.ndarray, beside: np.ndarray, readings: Readings, rows: np.ndarray) -> np.ndarray:
    """The narrower answer counts for more. It stays within the series' range, or else that of its own answer."""
    widths = np.stack([width(alone), width(beside)]) + 1e-300
    precision = (widths.min(axis=0) / widths) ** 4
    joined = alone + np.nan_to_num((precision[1] / precision.sum(axis=0))[:, None] * (beside - alone))
    least, most = (
        pd.Series(readings.value).groupby(readings.series).agg(["min", "max"]).loc[readings.series[rows]].T.values
    )
    return joined.clip(np.minimum(least, alone[:, 0])[:, None], np.maximum(most, alone[:, -1])[:, None])


def _from_both_sides(readings: Readings, rows: np.ndarray, schema: Schema, report: Progress) -> np.ndarray:
    gaps, quantiles = gaps_around(readings, rows), np.full((len(rows), len(LEVELS)), np.nan)
    two_sided = np.flatnonzero((gaps.before >= 0) & (gaps.after >= 0))
    forward, backward = _looker(readings, schema, backward=False), _looker(mirrored(readings), schema, backward=True)
    for looker, alone in ((forward, gaps.after < 0), (backward, gaps.before < 0)):
        if alone.any():
            quantiles[alone] = looker.look(gaps.take(alone)).quantiles
    if not len(two_sided):
        return quantiles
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
    return quantiles


def _looker(readings: Readings, schema: Schema, backward: bool) -> Looker:
    """The pretrained network, on each series alone: trained weights would have seen the hidden blocks."""
    settings = ModelSettings(steps=0, independent=True)
    forecaster = fit_forecaster(readings, schema, settings).forecaster
    return Looker(forecaster, readings, usual_spacing(readings), backward)


def _hidden_blocks(readings: Readings, real: Gaps) -> tuple[Gaps, float]:
    """Readings posed as gaps like the real ones, in the same series; and the effective number of independent blocks."""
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
