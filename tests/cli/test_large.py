"""Parquet that is too large for memory, with the limits set so low that a small folder is."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli.reading.load import read_batches
from chronocli.series import limits
from tests.cluster import dask_cluster
from tests.sites import DAY, NEXT_DAY, PAST, readings, write

SITES = [f"site {number}" for number in range(6)]


@pytest.fixture
def folder(trained):
    """The last site, which makes a batch of its own, fell silent early."""
    frame = pd.concat([readings(level=100 * (number + 1), site=site) for number, site in enumerate(SITES)])
    frame = frame[(frame.site != SITES[-1]) | (frame.time < PAST[-1] - 2 * DAY)]
    Path("big").mkdir()
    for week, rows in frame.groupby(frame.time.dt.isocalendar().week.to_numpy()):
        rows.to_parquet(f"big/{week}.parquet", index=False)
    write("at.csv", pd.DataFrame({"site": [SITES[at] for at in (4, 0, 5, 0)], "time": NEXT_DAY[[5, 3, 0, 1]]}))
    write("times.csv", pd.DataFrame({"time": NEXT_DAY[[5, 3]]}))
    return trained


def shrink_limits(monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_CELLS", 1000)
    monkeypatch.setattr(limits, "BATCH_CELLS", 3 * 2600)


@pytest.mark.parametrize(
    "flags", ["", "--at at.csv", "--at times.csv", "--total 1d", "--series *5", "--above 350 --fail-if-chance 0.5"]
)
def test_batches_give_the_forecast_of_the_whole(folder, monkeypatch, flags):
    whole = folder(f"predict big {flags}")
    shrink_limits(monkeypatch)
    batched = folder(f"predict big --jobs 1 {flags}")
    assert (batched.status, batched.stdout) == (whole.status, whole.stdout) and whole.stdout
    assert f"wider intervals: {SITES[-1]}" in batched.stderr


def test_two_jobs_write_the_same_file(folder, monkeypatch):
    folder("predict big --output whole.parquet")
    shrink_limits(monkeypatch)
    assert folder("predict big --jobs 2 --output parts.parquet").status == 0
    pd.testing.assert_frame_equal(pd.read_parquet("parts.parquet"), pd.read_parquet("whole.parquet"))


def test_a_cluster_writes_the_same_file(folder, monkeypatch, tmp_path_factory):
    whole = folder("predict big")
    shrink_limits(monkeypatch)
    with dask_cluster(tmp_path_factory.mktemp("elsewhere"), workers=2) as (address, _):
        spread = folder(f"predict big --cluster {address}")
    assert (spread.status, spread.stdout) == (0, whole.stdout) and whole.stdout
    assert f"wider intervals: {SITES[-1]}" in spread.stderr


def test_what_batches_cannot_answer_is_refused(folder, monkeypatch):
    shrink_limits(monkeypatch)
    assert "all series at once" in folder("predict big --sum-by all").stderr
    run = folder("predict big --series nowhere --series 'site 1' --jobs 1 --output a.csv")
    assert run.status == 2 and "nowhere" in run.stderr and not Path("a.csv").exists()


def test_a_series_that_no_batch_has_stops_no_other(folder, monkeypatch):
    shrink_limits(monkeypatch)
    write("at.csv", pd.DataFrame({"site": [SITES[4], "nowhere", SITES[0]], "time": NEXT_DAY[:3]}))
    run = folder("predict big --at at.csv --jobs 1")
    assert "nowhere" in run.stderr and list(run.rows().site[lambda site: site != "nowhere"]) == [SITES[4], SITES[0]]


def test_training_on_a_sample_stores_no_history(folder, monkeypatch):
    shrink_limits(monkeypatch)
    assert "will need DATA" in folder("train big --target load --steps 0").stderr
    assert chronocli.load().history is None and folder("predict").status == 3
    assert sorted(set(folder("predict big --jobs 1").rows().site)) == SITES


@pytest.mark.parametrize("kind", ["late", "young"])
def test_a_series_is_informed_by_those_of_other_batches(chrono, monkeypatch, kind):
    """The last site has a batch to itself. It has missed its latest hours, or has had only those."""
    rng, odd = np.random.default_rng(0), SITES[-1]
    shared = 3 * rng.normal(size=len(PAST)).cumsum() * (kind == "late")
    frame = pd.concat([readings(level=200 + number, site=site) for number, site in enumerate(SITES)])
    frame["load"] += np.tile(shared, len(SITES))
    frame = frame[(frame.site != odd) | ((frame.time > PAST[-7]) == (kind == "young"))]
    frame.to_parquet("all.parquet", index=False)
    frame[frame.site == odd].to_parquet("alone.parquet", index=False)
    write("at.csv", pd.DataFrame({"site": odd, "time": NEXT_DAY[:12]}))
    assert chrono("train all.parquet --target load --horizon 12h --steps 0").status == 0
    whole, alone = (chrono(f"predict {name}.parquet --at at.csv").rows() for name in ("all", "alone"))
    assert (whole.forecast - alone.forecast).abs().mean() > 1

    monkeypatch.setattr(limits, "WHOLE_CELLS", 1000)
    monkeypatch.setattr(limits, "BATCH_CELLS", 3 * len(PAST))
    batches = read_batches("all.parquet", chronocli.load().schema)
    assert list(batches[-1].load().keys.site) == [odd]
    pd.testing.assert_frame_equal(chrono("predict all.parquet --at at.csv --jobs 1").rows(), whole)
