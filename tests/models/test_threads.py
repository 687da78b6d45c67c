import threading

import numpy  # noqa: F401 (it loads the BLAS whose limit is read)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from chronocli.models.threads import in_threads


def makers(count):
    return (lambda number=number: (number, threading.get_ident()) for number in range(count))


@pytest.mark.parametrize("count", [0, 1, 2, 30])
def test_results_keep_their_order(count):
    with threadpool_limits(2):
        assert [number for number, _ in in_threads(makers(count))] == list(range(count))


@pytest.mark.skipif(not any(pool["user_api"] == "blas" for pool in threadpool_info()), reason="no BLAS to limit")
@pytest.mark.parametrize("limit", [1, 2])
def test_a_limit_on_threads_is_kept(limit):
    with threadpool_limits(limit):
        used = {thread for _, thread in in_threads(makers(30))}
    assert len(used) <= limit
