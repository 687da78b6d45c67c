"""`chrono impute`."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")
BANDS = ["lo80", "hi80", "lo95", "hi95"]


def hourly(days=10, seed=0, walk=0.0):
    time, rng = pd.date_range("2024-01-01", periods=24 * days, freq="h"), np.random.default_rng(seed)
    noise = rng.normal(size=len(time)) + walk * rng.normal(size=len(time)).cumsum()
    return pd.DataFrame({"time": time, "load": (500 + 20 * np.sin(2 * np.pi * time.hour / 24) + noise).round(2)})


def blanked(rows, which, name="load"):
    return rows.assign(**{name: rows[name].mask(rows.index.isin(which))})


def test_blocks_are_filled_better_than_by_a_line_with_true_intervals():
    rows = hourly(200, walk=1.0)
    starts = np.arange(0, 4700, 50) + np.random.default_rng(0).integers(1, 38, 94)
    hidden = (starts[:, None] + np.arange(12)).ravel()
    holed = blanked(rows, hidden)
    filled, truth = chronocli.impute(holed, "load").loc[hidden], rows.load[hidden]
    assert (filled.load - truth).abs().mean() < 0.3 * (holed.load.interpolate()[hidden] - truth).abs().mean()
    assert 0.74 < truth.between(filled.lo80, filled.hi80).mean() < 0.86
    assert (np.diff(filled[["lo95", "lo80", "load", "hi80", "hi95"]], axis=1) > 0).all()


def test_a_fill_meets_the_readings_on_both_sides():
    rows = hourly(40).assign(load=500 + np.random.default_rng(0).normal(size=960).cumsum())
    rows.loc[510:, "load"] += 15
    filled = chronocli.impute(blanked(rows, range(500, 520)), "load")
    assert abs(filled.load[500] - rows.load[499]) < 3 and abs(filled.load[519] - rows.load[520]) < 3
    width = filled.hi80 - filled.lo80
    assert width[510] > 1.3 * max(width[500], width[519])


def test_the_table_keeps_its_order_and_its_cells(chrono):
    rows = pd.concat([hourly(seed=seed).assign(site=site) for seed, site in enumerate(["007", "7"])], ignore_index=True)
    rows = rows.assign(load=rows.load.map("{:.3f}".format), remark="NA", code="'=1+1").astype(str)
    rows.loc[[0, 100, 479], "load"] = ["", "n/a", ""]
    rows = pd.concat([rows, rows.loc[[100]], rows.loc[[5]].assign(load="")]).sample(frac=1, random_state=0)
    rows.to_csv("a.csv", index=False)
    out = chrono("impute a.csv --target load --id site").rows(dtype=str, keep_default_na=False).set_axis(rows.index)
    blank = rows.load.isin(["", "n/a"]).to_numpy()
    assert list(out) == [*rows, *BANDS, "imputed"] and (out.imputed == "true").tolist() == blank.tolist()
    assert out[["time", "site", "remark", "code"]].equals(rows.drop(columns="load"))
    assert out.load[~blank].equals(rows.load[~blank]) and (out.lo80[~blank] == "").all()
    filled = out.load.astype(float)
    assert filled[100].nunique() == filled[5].nunique() == 1
    assert abs(filled[0] - 500) < 4 and abs(filled[479] - 494.8) < 4


def test_decimal_commas_and_sentinels(chrono):
    rows = hourly()
    rows.loc[[50, 51, 90], "load"] = -200
    rows.to_csv("a.csv", index=False, sep=";", decimal=",")
    out = chrono("impute a.csv --target load").rows(decimal=",")
    assert out.index[out.imputed].tolist() == [50, 51, 90] and (out.load - hourly().load).abs().max() < 4
    assert out.lo80.dtype == float


def test_typed_files_keep_their_types(chrono):
    rows = blanked(hourly(), [50]).assign(serial=pd.array([None] + [2**60 + 1] * 239, "Int64"))
    rows.to_parquet("a.parquet")
    assert chrono("impute a.parquet --target load --output b.parquet").status == 0
    out = pd.read_parquet("b.parquet")
    assert out.time.equals(rows.time) and out.serial[1] == 2**60 + 1 and out.load.notna().all()
    blanked(hourly(), [50]).to_csv("a.csv", index=False)
    assert pd.read_json(
        io.StringIO(chrono("impute a.csv --target load --format json").stdout), dtype=False
    ).load.equals(out.load)


def test_a_frame_keeps_its_index_and_is_not_changed():
    rows = blanked(hourly(), [50]).set_axis(range(1000, 1240))
    out = chronocli.impute(rows, "LOAD", level=50)
    assert list(out) == ["time", "load", "lo50", "hi50", "imputed"] and out.index[out.imputed].tolist() == [1050]
    assert np.isnan(rows.load[1050]) and out.load.drop(1050).equals(rows.load.drop(1050))


def test_each_of_several_targets_has_its_own_columns():
    rows = hourly().assign(other=hourly(seed=1).load / 100, imputed="mine")
    out = chronocli.impute(blanked(blanked(rows, [50]), [60], "other"), ["load", "other"], level=80)
    marked = {name: out.index[out[name]].tolist() for name in ("load_imputed", "other_imputed", "imputed_")}
    assert marked == {"load_imputed": [50], "other_imputed": [60], "imputed_": [50, 60]}
    assert (
        abs(out.other[60] - rows.other[60]) < 0.04 and out.other_lo80[60] < out.other[60] and out.imputed[0] == "mine"
    )


def test_at_fills_times_that_have_no_row(chrono):
    rows = hourly()
    rows.drop(range(100, 110)).to_csv("a.csv", index=False)
    Path("at.csv").write_text("time\n2024-01-05 06:30\n2024-01-02 00:00\n2023-12-31 18:00\n2024-01-11 06:00\n")
    out = chrono("impute a.csv --target load --at at.csv").rows()
    assert list(out) == ["time", "load", *BANDS, "imputed"] and out.imputed.tolist() == [True, False, True, True]
    assert out.load[1] == rows.load[24] and np.abs(out.load - [519.8, 500, 480, 520]).max() < 3


def test_known_columns_are_used():
    rows = hourly(40).assign(sale=np.random.default_rng(0).random(960) < 0.2)
    rows["load"] += 60 * rows.sale
    hidden = rows.index[rows.index % 48 == 30]
    assert (chronocli.impute(blanked(rows, hidden), "load", known="sale").load - rows.load)[hidden].abs().mean() < 5


def test_neighbours_fill_a_gap_unless_they_are_kept_apart():
    rng = np.random.default_rng(0)
    weather = 10 * np.convolve(rng.normal(size=723), np.ones(4) / 2, "valid")
    slopes = {"a": 1, "b": 2, "c": -1, "unrelated": 0}
    parts = [hourly(30, seed).assign(site=site) for seed, site in enumerate(slopes)]
    for late, (part, slope) in enumerate(zip(parts, slopes.values(), strict=True)):
        part["load"] += slope * weather
        part["time"] += pd.Timedelta(minutes=late)
    rows = pd.concat(parts, ignore_index=True)
    gap, outage = np.arange(300, 340), (np.arange(500, 510) + 720 * np.arange(4)[:, None]).ravel()
    holed = blanked(rows, [*gap, *(gap[:20] + 720), *outage])
    together, apart = (chronocli.impute(holed, "load", id="site", independent=flag) for flag in (False, True))
    assert (together.load - rows.load)[gap].abs().mean() < 2 < 5 < (apart.load - rows.load)[gap].abs().mean()
    assert rows.load.between(together.lo95, together.hi95)[gap].mean() > 0.85
    pd.testing.assert_frame_equal(together.loc[outage], apart.loc[outage])


@pytest.mark.filterwarnings("ignore::chronocli.ChronoWarning")
def test_text_that_may_be_a_reading_is_not_overwritten(chrono):
    rows = hourly().astype(str)
    rows.loc[[40, 50, 60, 70, 80], "load"] = ["<480", "512 (est.)", "fault", "-9999", "-32768"]
    rows.to_csv("a.csv", index=False)
    out = chrono("impute a.csv --target load").rows(dtype={"load": str})
    assert out.index[out.imputed].tolist() == [60, 70, 80] and out.load[[40, 50]].tolist() == ["<480", "512 (est.)"]
    named = chronocli.impute(rows, "load", missing="<480")
    assert named.imputed[40] and named.load[50] == "512 (est.)"


def test_bounds_hold():
    rows = hourly(20).assign(load=lambda rows: (rows.load - 500).clip(0, 15))
    out = chronocli.impute(blanked(rows, range(300, 330)), "load")[300:330]
    assert out.lo95.min() == 0 and out.hi95.max() == 15
    assert chronocli.impute(blanked(hourly(), range(100, 124)), "load", max=510).hi95.max() == 510


@pytest.mark.parametrize("values", [[1, None, 3], [None, 4], [5, 5, 5, None, 5, 5, 5, 5], [0, 0, None, 0, 0, 0]])
def test_a_few_readings_are_enough(values):
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=len(values)), "y": np.array(values, float)})
    out = chronocli.impute(rows, "y")
    assert abs(out.y[out.imputed].item() - rows.y.mean()) < 0.5 and out.loc[out.imputed, BANDS].notna().all(axis=None)


def test_what_cannot_be_filled_is_named(chrono):
    pd.concat([hourly().assign(site="a"), hourly().assign(site="dead", load=np.nan)]).to_csv("a.csv", index=False)
    run = chrono("impute a.csv --target load --id site")
    assert not run.rows().imputed.any() and "240 blanks unfilled" in run.stderr and "dead" in run.stderr
    hourly().to_csv("b.csv", index=False)
    assert "--at" in chrono("impute b.csv --target load", terminal=True).stderr
    assert chrono("impute b.csv --target load --combine sum").status == 2


def test_a_terminal_gets_a_plot_and_a_summary(chrono):
    rows = pd.concat([blanked(hourly(seed=seed), range(99, 105)).assign(site=f"[red]{seed}") for seed in range(20)])
    rows.to_csv("a.csv", index=False)
    run = chrono("impute a.csv --target load", terminal=True, encoding="ascii")
    assert "Filled 120 of 4,800 rows" in run.stdout and "[red]0" in run.stdout and "XX filled" in run.stdout
    assert len(run.stdout.splitlines()) < 60 and max(map(len, run.stdout.splitlines())) <= 80
