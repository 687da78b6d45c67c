"""T-Rep's anomaly score: how much a reading tells the encoder that the readings before it did not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.progress import Progress
from chronocli.represent.fit import fit_encoder
from chronocli.represent.settings import EncoderSettings
from chronocli.series.readings import Readings

USUAL_OVER = 21  # earlier readings whose mean distance is the usual one


def masking_score(
    readings: Readings,
    learn_from: np.ndarray,
    calendar: bool,
    settings: EncoderSettings | None = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """(row,) for `readings.value`: (e - m) / m, where e is the masking distance and m its mean over the last readings.

    Weights and scales come from the rows of the mask `learn_from` alone, and a score uses no later row. It is NaN for a
    blank value, for a series' first readings, and for a series with no row to learn from.
    """
    learns = np.bincount(readings.series[learn_from & np.isfinite(readings.value)], minlength=readings.series_count) > 0
    scored = np.isfinite(readings.value) & learns[readings.series]
    seen, learn_from = readings.take(scored), learn_from[scored]
    seen = replace(seen, columns=_level_and_change(seen, learn_from))
    settings = replace(settings or EncoderSettings(), causal=True)
    encoder, _ = fit_encoder(seen.take(learn_from), list(seen.columns), calendar, settings, progress)

    distance = pd.Series(encoder.masking_distance(seen))
    earlier = distance.groupby(seen.series).shift()
    usual = earlier.groupby(seen.series).rolling(USUAL_OVER, min_periods=USUAL_OVER // 3).mean().to_numpy()
    score = np.full(len(readings), np.nan)
    score[scored] = distance.to_numpy() / usual - 1
    return score


def _level_and_change(readings: Readings, learn_from: np.ndarray) -> pd.DataFrame:
    """Each series on its own scale. The change stays stationary where the level wanders."""
    level = pd.Series(readings.value)
    channels = pd.DataFrame({"level": level, "change": level.groupby(readings.series).diff()})
    learned = channels[learn_from].reindex(channels.index).groupby(readings.series)
    spread = learned.transform("std")
    return (channels - learned.transform("mean")) / spread.where(spread > 0, 1.0)
