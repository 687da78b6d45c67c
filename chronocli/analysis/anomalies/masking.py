"""T-Rep's masking score, from encoders that have seen nothing of the row that they judge."""

import numpy as np

from chronocli.represent.masking import masking_score
from chronocli.represent.settings import EncoderSettings
from chronocli.series.readings import Readings

FIRST_STAGE = 64  # distinct times


def masking_scores(readings: Readings, start: int, calendar: bool) -> np.ndarray:
    """For the rows from `start` on, at least. An encoder is trained whenever the history has grown fourfold."""
    times, counts = np.unique(readings.time), FIRST_STAGE * 4 ** np.arange(16)
    starts, scores = times[counts[counts < len(times)]], np.full(len(readings), np.nan)
    stage = np.searchsorted(starts, readings.time, "right") - 1
    for each in np.unique(stage[(readings.time >= start) & (stage >= 0)]):
        so_far = readings.take(stage <= each)
        earlier = so_far.time < starts[each]
        if (np.diff(so_far.value[earlier])[np.diff(so_far.series[earlier]) == 0] != 0).any():
            found = masking_score(so_far, earlier, calendar, EncoderSettings(steps=60, batch_size=8))
            scores[stage == each] = found[~earlier]
    return scores
