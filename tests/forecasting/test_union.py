"""What `update` stores, checked below the network: a history is read, and then updated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning, DataError
from chronocli.forecasting.history import from_tables, to_tables
from chronocli.forecasting.update import updated_history
from chronocli.series import limits
from tests.reading.reading import hours, loads, read

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote", "error::RuntimeWarning")
START, DAY = pd.Timestamp("2023-03-06"), pd.Timedelta(days=1)
DAILY = {"combine": "sum", "per": "1d"}


class Stored:
    def __init__(self, frame, **flags):
        self.history, self.schema = read(frame, **flags)

    def update(self, frame, *, keep=None, replace=False, force=False):
        history = from_tables(to_tables(self.history))
        self.history, self.schema = updated_history(
            history, self.schema, frame, keep=keep, replace_span=replace, force=force
        )
        return self

    def without_events(self):
        """As a file of format 4 holds it."""
        self.history = replace(self.history, events=None)
        return self

    def table(self):
        rows = self.history.keys.take(self.history.series).reset_index(drop=True)
        rows = rows.assign(time=pd.to_datetime(self.history.time, unit="us"), load=self.history.value)
        return rows.join(self.history.columns).sort_values([*self.history.keys, "time"], ignore_index=True)

    def values(self, **key):
        rows = self.table()
        for name, value in key.items():
            rows = rows[rows[name] == value]
        return dict(zip(rows.time, rows.load, strict=True))


def orders(first, days, per_day=60, seed=0, **columns):
    rng = np.random.default_rng(seed)
    seconds = np.sort(rng.choice(days * 86400, int(per_day * days), replace=False))
    time = START + first * DAY + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"time": time, **columns, "load": rng.integers(1, 90, len(time)) * 1.0})


def totals(*frames):
    frame = pd.concat(frames)
    return frame.groupby(frame.time.dt.floor("D")).load.sum().to_dict()


def cuttings(frame, rng):
    """A training file and updates: cut at any times, overlapping, split by series, and with some rows held back."""
    share = (frame.time - frame.time.min()) / (frame.time.max() - frame.time.min())
    cuts = [0, *np.sort(rng.uniform(0.6, 1, 3)), 2]
    delay = (rng.random(len(frame)) < 0.03) * rng.integers(1, 3, len(frame))
    turn = np.minimum(np.searchsorted(cuts, share, "right") - 1 + delay, 3)
    files = []
    for at in range(4):
        repeated = (turn < at) & (share >= cuts[at] - rng.choice([0, 0.01, 0.2]))
        mended = (turn == at) & (at < 3) & (rng.random(len(frame)) < 0.02)
        turn = turn + mended  # sent now with a wrong value, and again with the next file
        file = frame.assign(load=frame.load + 3 * mended)[(turn == at) | repeated | mended]
        files += [part for _, part in file.groupby("shop")] if at and rng.random() < 0.5 else [file]
    return files


@pytest.mark.filterwarnings("ignore:.*unfinished last period")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "flags",
    [{}, DAILY, {"combine": "count", "per": "2h"}, {"combine": "mean", "per": "1d"}, {"combine": "sum", "per": "1w"}],
    ids=lambda flags: " ".join(flags.values()) or "readings",
)
def test_any_cutting_stores_what_one_training_does(flags, seed):
    rng = np.random.default_rng(seed)
    frame = pd.concat([orders(0, 49, rate, seed + rate, shop=f"s{rate}") for rate in (9, 100, 160)], ignore_index=True)
    frame["price"] = rng.integers(1, 9, len(frame)) * 1.0
    if seed % 2:  # across a clock change
        frame["time"] = frame.time.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin") - pd.Timedelta(hours=2)
    first, *updates = cuttings(frame, rng)
    stored = Stored(first, id="shop", **flags)
    for update in updates:
        stored.update(update)
    found, expected = stored.table(), Stored(frame, id="shop", **flags).table()
    uncovered = expected.time > expected.shop.map(found.groupby("shop").time.max())  # other shops' files went further
    assert not expected.load[uncovered].any()
    pd.testing.assert_frame_equal(found, expected[~uncovered].reset_index(drop=True))


def test_an_unfinished_day_waits_for_its_rest():
    frame = orders(0, 31)
    noon = START + 30.5 * DAY
    with pytest.warns(ChronoWarning, match="unfinished last period"):
        stored = Stored(frame[frame.time < noon], **DAILY)
    assert stored.values() == totals(frame[frame.time < noon.floor("D")])
    assert stored.update(frame[frame.time >= noon]).values() == totals(frame)


def test_days_between_files_are_unknown_even_beside_a_late_row_and_when_sent_twice():
    old, new, late = orders(0, 30), orders(34, 2, seed=1), orders(9, 1, 1, seed=2)
    stored = Stored(old, **DAILY).update(pd.concat([late, new])).update(pd.concat([late, new]))
    assert stored.values() == totals(old, late, new)
    assert Stored([old, new], **DAILY).values() == totals(old, new)


def test_a_day_without_events_inside_an_update_is_zero():
    old, new = orders(0, 30), pd.concat([orders(30, 1, seed=1), orders(32, 1, seed=2)])
    assert Stored(old, **DAILY).update(new).values() == totals(old, new) | {START + 31 * DAY: 0}


def test_a_usual_silence_between_files_is_zero_and_a_missed_day_is_not():
    frame = orders(0, 39, 400)
    frame = frame[frame.time.dt.hour.between(9, 17) & (frame.time.dt.day_of_week < 5)]
    day = (frame.time - START).dt.days
    stored = Stored(frame[day < 33], combine="sum", per="1h").update(frame[day == 35])
    assert stored.values() == Stored(frame[day <= 35], combine="sum", per="1h").values()
    assert START + 36.5 * DAY not in stored.update(frame[day == 37]).values()


def test_a_series_that_an_update_lacks_is_untouched():
    a, b, more = orders(0, 30, shop="a"), orders(0, 30, seed=1, shop="b"), orders(30, 3, seed=2, shop="a")
    stored = Stored(pd.concat([a, b]), id="shop", **DAILY).update(more, replace=True)
    assert (stored.values(shop="a"), stored.values(shop="b")) == (totals(a, more), totals(b))


@pytest.mark.parametrize("flags", [DAILY, {"combine": "sum"}])
def test_order_lines_that_hold_only_a_date(flags):
    frame = orders(0, 30, 20).assign(time=lambda rows: rows.time.dt.floor("D"))
    late = frame.tail(1).assign(time=START + 20 * DAY, load=500.0)
    assert Stored(frame, **flags).update(late).update(late).values() == totals(frame, late)
    mended = frame.assign(load=frame.load.mask(frame.index % 9 == 0, 91.0))
    assert Stored(frame, **flags).update(mended[mended.time > START + 9 * DAY]).values() == totals(
        frame[frame.time <= START + 9 * DAY], mended[mended.time > START + 9 * DAY]
    )


def test_ids_tell_equal_orders_apart_unless_they_start_again_in_each_file():
    frame = orders(0, 30, 20).assign(time=lambda rows: rows.time.dt.floor("D"), load=1.0)
    frame["order_id"] = frame.index + 1
    late = frame.tail(1).assign(order_id=9000)
    assert Stored(frame, **DAILY).update(late).values() == totals(frame, late)
    again = frame[frame.time > START + 26 * DAY].assign(order_id=lambda rows: np.arange(len(rows)) + 1)
    assert Stored(frame, **DAILY).update(again).values() == totals(frame)


@pytest.mark.parametrize("flags", [{}, DAILY])
def test_replace_drops_cancelled_rows_and_a_union_keeps_them(flags):
    frame = orders(0, 30)
    resent = frame[frame.time >= START + 27 * DAY]
    cancelled = resent.index[[5, 70]]
    assert Stored(frame, **flags).update(resent.drop(cancelled)).values() == Stored(frame, **flags).values()
    replaced = Stored(frame, **flags).update(resent.drop(cancelled), replace=True)
    assert replaced.values() == Stored(frame.drop(cancelled), **flags).values()


@pytest.mark.parametrize("how", ["sum", "mean"])
def test_whole_periods_replace_totals_that_have_no_events_and_parts_do_not(how):
    frame, flags = orders(0, 32), {"combine": how, "per": "1d"}
    day = (frame.time - START).dt.days
    mended = frame.assign(load=frame.load.where(day < 27, frame.load / 4))
    stored = Stored(frame[day < 30], **flags).without_events().update(mended[day >= 27])
    assert stored.values() == Stored(mended, **flags).values()
    with pytest.warns(ChronoWarning, match="left out 2 rows.*only the totals"):
        stored.update(pd.concat([orders(3, 1, 1), orders(5, 1, 1)]))
    assert stored.values() == Stored(mended, **flags).values()


def test_only_the_latest_events_are_kept(monkeypatch):
    monkeypatch.setattr(limits, "EVENT_CELLS", 900)
    frame = orders(0, 40)
    stored = Stored(frame[frame.time < START + 30 * DAY], **DAILY).update(frame[frame.time >= START + 28 * DAY])
    assert stored.values() == totals(frame) and 200 < len(stored.history.events) <= 300


@pytest.mark.parametrize("options", [{}, {"replace": True}, {"keep": "1y"}])
@pytest.mark.parametrize("slip", [pd.DateOffset(years=1), pd.DateOffset(months=2), pd.DateOffset(years=-1)])
def test_a_mistyped_time_is_left_out(slip, options):
    frame = loads(pd.date_range("2021-01-01", periods=810))
    new = frame[800:].copy()
    new.loc[804, "time"] += slip
    with pytest.warns(ChronoWarning, match=f"left out 1 row.*{new.time[804]:%Y-%m-%d}"):
        stored = Stored(frame[:800]).update(new, **options)
    assert stored.values() == Stored(frame.drop(804)).values()


def test_neither_an_old_outage_nor_a_blank_value_lets_a_mistyped_year_in():
    old, new = pd.concat([orders(-300, 20), orders(0, 30)]), orders(30, 1)
    stored = Stored([old[:1200], old[1200:]], **DAILY)
    with pytest.warns(ChronoWarning, match="left out 1 row"):
        stored.update(pd.concat([new, orders(395, 1, 1).assign(load=np.nan)]))
    assert stored.values() == totals(old, new)


def test_an_old_reading_can_be_mended_beside_new_rows():
    frame = loads(pd.date_range("2021-01-01", periods=810))
    mended = frame.assign(load=frame.load.mask(frame.index == 439, 7))
    assert Stored(frame[:800]).update(mended.iloc[[439, *range(800, 810)]]).values() == Stored(mended).values()


def test_a_whole_file_far_off_is_refused_unless_forced():
    old, new = loads(hours(500)), loads(hours(24, "2025-02-05"))
    with pytest.raises(DataError, match=r"goes on at 2025-02-05.*--force"):
        Stored(old).update(new)
    with pytest.raises(DataError, match="goes on at 2024-04-05"):
        Stored(old).update(loads(hours(24, "2024-04-05")), keep="1mo")
    assert len(Stored(old).update(new, force=True).history) == 524


@pytest.mark.parametrize("days", [1, 4])
def test_the_other_date_order_is_refused(days):
    frame = loads(pd.date_range("2023-01-01", "2023-09-10"))
    old, new = frame[:-8], frame[-8:][:days]
    stored = Stored(old.assign(time=old.time.dt.strftime("%m/%d/%Y")))
    with pytest.raises(DataError, match="put the day first"):
        stored.update(new.assign(time=new.time.dt.strftime("%d/%m/%Y")))
    assert len(stored.update(new.assign(time=new.time.dt.strftime("%m/%d/%Y"))).history) == len(old) + days


@pytest.mark.parametrize(("column", "first", "flags"), [("meter", 30, {}), ("clinic", 25, {}), ("clinic", 25, DAILY)])
def test_rows_of_another_site_are_refused(column, first, flags):
    stored = Stored(orders(0, 30, **{column: "ash"}), **flags)
    new = orders(first, 5, seed=1) if flags or first == 30 else orders(0, 30)[-99:].assign(load=lambda x: x.load + 1)
    with pytest.raises(DataError, match=f"has {column} elm, but the stored series has ash"):
        stored.update(new.assign(**{column: "elm"}))


def test_a_label_may_change_as_a_series_goes_on():
    old, new = orders(0, 30, firmware="v1a"), orders(30, 2, seed=1, firmware="v2a")
    assert len(Stored(old).update(new).history) == len(old) + len(new)


def test_a_sentinel_first_seen_in_an_update_is_left_out_and_remembered():
    frame = loads(hours(200), heat=np.arange(200) * 7 % 17 + 0.5)
    new = frame[198:].assign(load=[-9999, 104], heat=[3, 65535])
    with pytest.warns(ChronoWarning, match="-9999 is taken as no reading in load"):
        stored = Stored(frame[:198]).update(new)
    np.testing.assert_array_equal(stored.table()[["load", "heat"]][-2:], [[np.nan, 3], [104, np.nan]])
    assert stored.schema.sentinels == {"load": -9999, "heat": 65535}
