import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning
from tests.reading.reading import read


def sales(times, seed=0):
    shape = np.where(times.day_of_week == 6, 0.3, 1) if times.freqstr == "D" else np.linspace(1, 2, len(times))
    return pd.DataFrame({"time": times, "load": np.random.default_rng(seed).poisson(4000 * shape) * 1.0})


@pytest.mark.parametrize("step", ["D", "W-MON", "MS", "QS", "h"])
def test_a_last_period_that_looks_unfinished_is_named(step):
    frame = sales(pd.date_range(end="2024-01-01", periods=200 if step == "h" else 60, freq=step))
    assert len(read(frame)[0]) == len(frame)
    frame.loc[len(frame) - 1, "load"] //= 2
    with pytest.warns(ChronoWarning, match="last period, 2024-01-01.*--last-period drop"):
        read(frame)
    assert [len(read(frame, last_period=how)[0]) for how in ("keep", "drop")] == [len(frame), len(frame) - 1]


def test_a_usual_low_day_is_not_unfinished():
    assert read(sales(pd.date_range(end="2024-03-10", periods=60)))[0].value[-1] < 1500


@pytest.mark.parametrize(("step", "per"), [("D", "1d"), ("W-MON", "1w"), ("MS", "1mo"), ("B", "1d")])
def test_periods_without_a_row_that_may_be_zero_are_named(step, per):
    times = pd.date_range("2010-01-04", periods=150, freq=step)
    frame = pd.DataFrame({"time": times, "load": np.random.default_rng(0).poisson(1.2, 150) * 4.5})
    with pytest.warns(ChronoWarning, match=f"--combine sum --per {per};"):
        read(frame[frame.load > 0])
    for clear in (frame, frame.assign(load=frame.load + 4.5), frame[frame.load > 0].assign(load=lambda x: x.load + 70)):
        assert len(read(clear)[0]) == len(clear)
    assert len(read(frame[frame.load > 0], combine="mean")[0]) == (frame.load > 0).sum()
