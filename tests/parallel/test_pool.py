import math
import os
import socket
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import ChronoWarning, DataError, UsageError, warn
from chronocli.parallel.pool import open_pool
from chronocli.parallel.settings import ParallelSettings
from chronocli.settings import ModelSettings
from tests.cluster import dask_cluster


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_errors_and_warnings_come_back(jobs):
    shares = []
    with open_pool(ParallelSettings(jobs=jobs), 4) as pool:
        assert pool.map(math.isqrt, [16, 9, 4, 1], shares.append) == [4, 3, 2, 1]
        with pytest.warns(ChronoWarning, match="look"):
            pool.map(warn, ["look"])
        with pytest.raises(UsageError, match="--hidden"):
            pool.map(ModelSettings.from_values, [{"hidden": -1}])
    assert shares == [0.25, 0.5, 0.75, 1]


def test_a_killed_worker_is_named():
    with pytest.raises(DataError, match="--jobs"), open_pool(ParallelSettings(jobs=2), 2) as pool:
        pool.map(os._exit, [9, 9])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"\[cluster\]"), open_pool(ParallelSettings(cluster="127.0.0.1:1"), 2):
        pass


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("chronocli.parallel.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound but not listening, so the port is ours and refuses
        ours.bind(("127.0.0.1", 0))
        settings = ParallelSettings(cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
        with pytest.raises(UsageError, match="no Dask scheduler answers"), open_pool(settings, 2):
            pass


def test_a_real_cluster(chrono, tmp_path):
    """It gives the local result, survives the loss of a worker, and names the loss of its scheduler."""

    def slowly(payload, number):
        time.sleep(0.3)
        return number + payload.sum(), os.getpid()

    walk = np.random.default_rng(0).normal(size=300).cumsum()
    pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300), "y": walk}).to_csv("a.csv", index=False)
    line, task = "backtest a.csv --target y --folds 3 --steps 0", partial(slowly, np.ones(10_000))
    local = chrono(f"{line} --jobs 1")
    assert local.rows()["cutoff"].nunique() == 3
    with dask_cluster(tmp_path, workers=2) as (address, (scheduler, lost, kept)):
        assert chrono(f"{line} --cluster {address}").stdout == local.stdout

        with open_pool(ParallelSettings(cluster=address), 8) as pool:
            results = pool.map(task, range(8), lambda share: lost.kill())
        assert [value for value, _ in results] == list(range(10_000, 10_008))
        assert results[-1][1] == kept.pid

        with (
            pytest.raises(UsageError, match="scheduler was lost"),
            open_pool(ParallelSettings(cluster=address), 8) as pool,
        ):
            pool.map(task, range(8), lambda share: scheduler.kill())
