"""Which rows and columns a forecast has, through the Python API."""

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli import ChronoNote, ChronoWarning, DataError, UsageError
from tests.sites import DAY, NEXT_DAY, PAST, miss, readings, two_sites

pytestmark = [pytest.mark.filterwarnings("error::chronocli.ChronoWarning", "ignore::chronocli.ChronoNote")]


@pytest.fixture(scope="module")
def model(two_site_model):
    return chronocli.load(two_site_model)


def mill_at(times):
    return pd.DataFrame({"site": "mill", "time": times})


def test_by_default_each_series_gets_its_next_horizon(model):
    rows = model.predict()
    assert list(rows) == ["site", "time", "forecast", "lo80", "hi80", "lo95", "hi95"]
    assert list(rows.site) == ["mill"] * 24 + ["pier"] * 24 and list(rows.time) == [*NEXT_DAY] * 2
    assert miss(rows) < 0.15
    assert (np.diff(rows[["lo95", "lo80", "forecast", "hi80", "hi95"]]) > 0).all()


def test_fresh_data_gives_what_the_same_stored_history_does(model):
    pd.testing.assert_frame_equal(model.predict(two_sites()), model.predict())


@pytest.mark.parametrize(
    ("flags", "times"),
    [
        ({"horizon": "3h"}, NEXT_DAY[:3]),
        ({"horizon": 5}, NEXT_DAY[:5]),
        ({"until": NEXT_DAY[6]}, NEXT_DAY[:7]),
        ({"from_": NEXT_DAY[20], "until": NEXT_DAY[0].date()}, NEXT_DAY[20:]),
        ({"every": "20min", "from_": NEXT_DAY[1], "until": NEXT_DAY[2]}, pd.date_range(*NEXT_DAY[1:3], freq="20min")),
    ],
)
def test_flags_choose_the_times(model, flags, times):
    rows = model.predict(**flags)
    assert list(rows.time) == [*times] * 2 and miss(rows) < 0.2


def test_asked_rows_keep_their_order_and_their_repeats(model):
    asked = pd.DataFrame({"site": ["pier", "mill", "pier", "pier"], "time": NEXT_DAY[[9, 2, 0, 9]]})
    rows = model.predict(at=asked)
    assert rows[["site", "time"]].to_numpy().tolist() == asked.to_numpy().tolist()
    assert rows.forecast[0] == rows.forecast[3] and miss(rows) < 0.2


def test_asked_times_with_no_id_go_to_every_series(model):
    rows = model.predict(at=pd.DataFrame({"time": NEXT_DAY[:2]}))
    assert sorted(zip(rows.site, rows.time, strict=True)) == [(s, t) for s in ("mill", "pier") for t in NEXT_DAY[:2]]


def test_a_stretch_with_no_usual_time_gives_an_empty_table_and_a_warning(model):
    with pytest.warns(ChronoWarning, match="--every"):
        rows = model.predict(horizon="10min")
    assert rows.empty and list(rows) == list(model.predict())


def test_blank_targets_after_the_last_reading_are_the_rows(model):
    frame = two_sites(PAST.append(NEXT_DAY[:3]))
    frame.loc[(frame.time > PAST[-1]) | (frame.time == PAST[100]), "load"] = np.nan
    with pytest.warns(ChronoNote, match="blank target"):
        assert list(model.predict(frame).time) == [*NEXT_DAY[:3]] * 2
    assert len(model.predict(frame, horizon=10)) == 20


def test_levels_quantiles_and_cutoff_name_their_columns(model):
    assert list(model.predict(level=[99, 50]))[2:] == ["forecast", "lo50", "hi50", "lo99", "hi99"]
    rows = model.predict(quantiles="0.1,0.5,0.975", cutoff=True)
    assert list(rows)[2:] == ["forecast", "q10", "q50", "q97.5", "cutoff"]
    assert list(rows.q10) == list(model.predict().lo80) and set(rows.cutoff) == {PAST[-1]}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"level": 0.8}, "--level takes percentages"),
        ({"quantiles": "10,90"}, "--quantiles takes shares"),
        ({"quantiles": "nan"}, "--quantiles takes shares"),
        ({"level": 80, "quantiles": 0.5}, "not both"),
        ({"until": PAST[-5]}, "add --from"),
        ({"at": mill_at(NEXT_DAY), "every": "1h"}, "--at gives the rows"),
        ({"every": "1s", "horizon": "10y"}, "rows"),
        ({"horizn": "1d"}, "horizon"),
    ],
)
def test_a_wrong_call_says_what_to_do(model, flags, words):
    with pytest.raises(UsageError, match=words):
        model.predict(**flags)


def test_data_with_no_reading_points_to_at(model):
    with pytest.raises(DataError, match="--at"):
        model.predict(mill_at(NEXT_DAY).assign(load=np.nan))


def test_a_time_inside_the_history_sees_only_earlier_readings(model):
    frame, moment = two_sites(), PAST[-30]
    jumped = frame.assign(load=frame.load + 900 * (frame.time >= moment))
    with pytest.warns(ChronoWarning, match="weights may have seen"):
        plain, other = (model.predict(data, at=mill_at([moment]), cutoff=True) for data in (frame, jumped))
    pd.testing.assert_frame_equal(plain, other)
    assert plain.cutoff[0] == PAST[-31]


def test_a_time_before_any_reading_is_left_blank(model):
    with pytest.warns(ChronoWarning) as caught:
        rows = model.predict(at=mill_at([PAST[0] - DAY, NEXT_DAY[0]]))
    assert list(rows.forecast.isna()) == [True, False] and "1 row left blank" in str(caught[-1].message)


def test_an_independent_series_does_not_depend_on_a_later_one():
    model = chronocli.train(two_sites(), "load", independent=True, steps=0)
    later = pd.concat([readings(site="mill"), readings(PAST + pd.Timedelta(hours=2), 200, site="pier")])
    asked = mill_at(NEXT_DAY[3:])
    pd.testing.assert_frame_equal(model.predict(later, at=asked), model.predict(readings(site="mill"), at=asked))


def test_a_far_time_gets_a_warning(model):
    with pytest.warns(ChronoWarning, match="far past the trained horizon of 1d"):
        model.predict(at=mill_at(NEXT_DAY + 30 * DAY))


def test_an_unused_asked_column_is_named(model):
    with pytest.warns(ChronoWarning, match=r"rain.*--known"):
        model.predict(at=mill_at(NEXT_DAY).assign(rain=1.5))


def test_short_data_points_to_update(model):
    with pytest.warns(ChronoWarning, match="chrono update"):
        model.predict(two_sites(NEXT_DAY))


def test_a_new_series_is_forecast_from_its_own_history(model):
    with pytest.warns(ChronoNote, match=r"New since training.*dock"):
        rows = model.predict(readings(level=800, site="dock"))
    assert miss(rows, 800) < 0.25


def test_a_stale_series_is_named_and_widened(model):
    frame = two_sites()
    with pytest.warns(ChronoWarning, match=r"Stale.*: pier\. Silent for up to 5d"):
        rows = model.predict(frame[(frame.site == "mill") | (frame.time <= PAST[-1] - 5 * DAY)])
    usual = model.predict()
    assert list(rows.time) == list(usual.time)
    assert (rows.hi95 - rows.lo95)[24:].mean() > (usual.hi95 - usual.lo95)[24:].mean()


def test_a_series_that_is_shut_at_weekends_is_not_stale_on_sunday(model):
    frame = two_sites()
    assert PAST[-1].day_name() == "Sunday"
    rows = model.predict(frame[(frame.site == "mill") | (frame.time.dt.day_of_week < 5)])
    assert set(rows.site) == {"mill", "pier"}


def test_known_columns_come_from_a_file_and_a_missing_one_warns():
    offer = np.random.default_rng(0).integers(0, 2, len(PAST))
    frame = readings(offer=offer).assign(load=lambda rows: rows.load + 40 * rows.offer)
    model = chronocli.train(frame, "load", known="offer", steps=60)
    planned = pd.DataFrame({"time": NEXT_DAY, "offer": [0, 1] * 12})
    rows = model.predict(known_from=planned)
    assert miss(rows, 50 + 40 * planned.offer.to_numpy()) < 0.3
    pd.testing.assert_frame_equal(model.predict(pd.concat([frame, planned])), rows)
    with pytest.warns(ChronoWarning, match=r"24 rows with no value of offer.*--known-from"):
        blind = model.predict()
    assert (blind.hi80 - blind.lo80 > rows.hi80 - rows.lo80).all()


def test_bounds_hold_as_a_number_and_as_a_column():
    model = chronocli.train(readings(room=60.0004), "load", min=40.0006, max="room", steps=0)
    values = model.predict(level=[80, 99.9], mean=True).drop(columns="time").to_numpy()
    assert (values.min(), values.max()) == (40.0006, 60.0004)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1, 5e9), (1e12, 0)])
def test_numbers_keep_the_digits_that_their_interval_warrants(scale, shift):
    frame = readings().assign(load=lambda rows: rows.load * scale + shift)
    rows = chronocli.train(frame, "load", steps=0).predict()
    assert miss(rows.assign(forecast=(rows.forecast - shift) / scale), 50) < 0.2
    assert (rows.lo80 < rows.forecast).all() and (rows.forecast < rows.hi80).all()
    assert max(len(np.format_float_positional(value).replace(".", "").strip("0")) for value in rows.forecast) <= 15


def test_several_targets_get_a_column_and_a_clashing_name_stays_the_user_s():
    frame = two_sites().rename(columns={"site": "forecast"}).assign(heat=lambda rows: rows.load * 2)
    rows = chronocli.train(frame, ["load", "heat"], id="forecast", steps=0).predict()
    assert list(rows)[:4] == ["forecast", "time", "target", "forecast_"] and set(rows.target) == {"load", "heat"}


def test_joint_questions_have_their_columns(model):
    total = model.predict(total="1d", sum_by="all", mean=True)
    assert list(total.time) == [NEXT_DAY[0]] and total["mean"][0] == pytest.approx(24 * 250, rel=0.02)
    when = model.predict(above=100, when=True).set_index("site")
    assert list(when) == ["chance", "early", "median", "late"] and list(when.chance) == [0, 1]
    assert pd.isna(when.loc["mill", "median"]) and when.loc["pier", "median"] == NEXT_DAY[0]
