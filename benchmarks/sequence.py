"""Do the GRU and the Transformer do real work? `python -m benchmarks.sequence`

In the seeded series, a rise then a dip is followed later by a run of high values, and a dip then a rise by a low one.
Both pairs have the same mean, so only their order tells. Each series is too short to hold an analog,
so the rule must be learned from the others.
"""

from unittest import mock

import numpy as np
import pandas as pd

from chronocli.models.fit import fit_forecaster
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.sequence import ENCODERS
from chronocli.scoring.quantiles import MEDIAN
from chronocli.series.merge import readings_of
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema, TimeLayout
from chronocli.series.spans import SECOND
from chronocli.settings import ModelSettings

ROWS, TRAIN_ROWS, SERIES_ROWS, HORIZON, DELAY = 21_600, 19_200, 48, 6, 18


def ordered_pairs() -> Readings:
    rng = np.random.default_rng(0)
    values, offsets = 0.1 * rng.normal(size=ROWS), np.arange(0, ROWS + 1, SERIES_ROWS)
    for start in offsets[:-1] + rng.integers(6, 24, len(offsets) - 1):
        sign = rng.choice([-1, 1])
        values[start : start + 2] += 2 * sign, -2 * sign
        values[start + DELAY : start + DELAY + 6] += sign
    keys, time = pd.DataFrame({"id": offsets[:-1].astype(str)}), SECOND * np.arange(ROWS)
    return Readings(keys, offsets, time, time, values, pd.DataFrame(index=range(ROWS)))


def trained(readings: Readings, arch: str) -> Forecaster:
    settings = ModelSettings(horizon=str(HORIZON), arch=arch, independent=True)
    return fit_forecaster(
        readings_of(readings, np.arange(TRAIN_ROWS // SERIES_ROWS)),
        Schema(time=TimeLayout(spelling="number")),
        settings,
    ).forecaster


def deviation(forecaster: Forecaster, readings: Readings) -> float:
    rows = np.arange(TRAIN_ROWS, ROWS)
    rows = rows[rows % SERIES_ROWS >= SERIES_ROWS // 2]
    answers = forecaster.predict(readings, Queries(rows, readings.time[rows // HORIZON * HORIZON - 1]))
    return float(np.abs(answers[:, MEDIAN] - readings.value[rows]).mean())


def zeroed(arch: str) -> mock._patch:
    encoder = ENCODERS[arch]
    forward = encoder.forward
    return mock.patch.object(encoder, "forward", lambda *arguments: 0 * forward(*arguments))


if __name__ == "__main__":
    series = ordered_pairs()
    for name in ("gru", "patch"):
        model = trained(series, name)
        whole = deviation(model, series)
        with zeroed(name):
            after, throughout = deviation(model, series), deviation(trained(series, name), series)
        print(f"{name}: {whole:.3f} whole, {after:.3f} zeroed after training, {throughout:.3f} zeroed throughout")
