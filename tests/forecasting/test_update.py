import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli import ChronoNote, DataError
from chronocli.forecasting import history
from chronocli.models.forecaster import Forecaster
from tests.sites import DAY, NEXT_DAY, PAST, miss, readings, two_sites

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")


@pytest.fixture(scope="module")
def model(two_site_model):
    return chronocli.load(two_site_model)


def test_updating_gives_the_forecast_of_the_whole_file(model):
    whole = two_sites(PAST.append(NEXT_DAY))
    updated = model.update(whole[whole.time > PAST[-6]])
    pd.testing.assert_frame_equal(updated.predict(), model.predict(whole))
    assert "1,008 rows of 2 series" in repr(model)


def test_new_rows_replace_stored_ones(model):
    frame = two_sites()
    latest = frame[frame.time > PAST[-48]]
    mended = model.update(latest.assign(load=latest.load + 500)).update(latest)
    pd.testing.assert_frame_equal(mended.predict(), model.predict())


def test_no_new_rows_change_nothing(model):
    with pytest.warns(ChronoNote, match="No new rows"):
        assert model.update(two_sites().head(0)) is model


@pytest.mark.parametrize(("keep", "rows"), [("7d", 7 * 24), (30, 30)])
def test_keep_drops_older_rows(model, keep, rows):
    kept = model.update(two_sites(NEXT_DAY), keep=keep).history
    assert list(np.diff(kept.offsets)) == [rows, rows] and kept.time.max() == NEXT_DAY[-1].value // 1000


def test_keep_drops_a_series_with_no_recent_row(model):
    kept = model.update(readings(PAST + 21 * DAY, site="mill"), keep="2w").history
    assert list(kept.keys.site) == ["mill"]


def test_a_refit_learns_from_the_new_rows(model):
    refitted = chronocli.refit(model.update(two_sites(NEXT_DAY)))
    assert refitted.seen.last.max() == NEXT_DAY[-1].value // 1000 and miss(refitted.predict()) < 0.15


def test_years_of_updates_stay_bounded_and_forecast_alike(model, monkeypatch):
    monkeypatch.setattr(history, "REFIT_ROWS", 1000)
    memory = int(model.forecaster.memory(np.array([3600 * 10**6]))[0]) // (3600 * 10**6)  # hours
    hours = pd.date_range(NEXT_DAY[0], periods=3 * memory, freq="h")
    whole, updated = two_sites(hours), model
    for part in np.array_split(hours, 6):
        updated = updated.update(whole[whole.time.between(part[0], part[-1])])
        assert len(updated.history) <= 2 * (memory + history.STRAY_ROWS)
    kept, full = updated.predict(), model.predict(whole)
    assert (kept.forecast - full.forecast).abs().max() < 0.05 * (full.hi80 - full.lo80).min()


@pytest.fixture
def short_memory(monkeypatch):
    monkeypatch.setattr(history, "REFIT_ROWS", 100)
    monkeypatch.setattr(Forecaster, "memory", lambda self, spacing: spacing * 200)


def test_a_far_off_time_that_is_forced_in_does_not_push_the_history_out(model, short_memory):
    kept = model.update(two_sites(pd.DatetimeIndex(["2093-09-25"])), force=True).history
    assert np.diff(kept.offsets).min() > 200


def test_series_that_come_and_go_do_not_pile_up(model, short_memory):
    for turn in range(1, 12):
        model = model.update(readings(PAST + turn * 21 * DAY, site=f"job {turn}"))
    assert list(model.history.keys.site)[-1] == "job 11" and model.history.series_count <= 3


def test_past_the_size_limit_history_is_left_out_and_an_update_is_refused(model, monkeypatch):
    monkeypatch.setattr(history, "MOST_STORED_CELLS", 600)
    with pytest.raises(DataError, match="--keep"):
        model.update(two_sites(NEXT_DAY))
    with pytest.warns(ChronoNote, match="will need DATA"):
        bare = chronocli.train(readings(), "load", steps=0)
    with pytest.raises(DataError, match="predict DATA"):
        bare.predict()
    with pytest.raises(DataError, match="train again"):
        bare.update(readings(NEXT_DAY))
    assert miss(bare.predict(readings()), 50) < 0.2
