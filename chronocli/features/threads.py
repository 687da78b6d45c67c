"""Batches made on several threads. NumPy lets go of the GIL, so they run side by side."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Made = TypeVar("Made")
_MOST_THREADS = 4  # more would only wait for the GIL


def made_in_order(makers: Iterator[Callable[[], Made]]) -> Iterator[Made]:
    """Each maker's result. Only a few are made ahead, which bounds the memory."""
    opening = list(islice(makers, 2))
    threads = _allowed_threads() if len(opening) > 1 else 1
    if threads == 1:
        yield from (make() for make in chain(opening, makers))
        return
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Made]] = deque()
        for make in chain(opening, makers):
            waiting.append(pool.submit(make))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _allowed_threads() -> int:
    """As many as BLAS may use, which `--threads` and the workers of a pool hold down."""
    from threadpoolctl import threadpool_info

    allowed = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    return min([_MOST_THREADS, *allowed]) if allowed else 1
