"""A Dask cluster as joblib's back end.

joblib's own Dask back end parks large arguments on one worker, and loses the tasks with that worker; it also waits
for ever on a task that the scheduler gave up. This one keeps each task whole on the scheduler, which can rerun it.
"""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from joblib import ParallelBackendBase

from chronocli.errors import UsageError

CONNECT_SECONDS = 10


class DaskBackend(ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self.client, self.workers = client, len(client.nthreads())

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None] | None = None) -> Any:
        future = self.client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        return out.result()


@contextmanager
def connect(address: str) -> Iterator[DaskBackend]:
    try:
        import distributed
    except ImportError:
        raise UsageError("--cluster needs Dask: install chronocli with its extra, as in '.[cluster]'.") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its failures are raised as well

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"--cluster {address}: no Dask scheduler answers there. Is `dask scheduler` running?"
        ) from error
    with client:
        _check_workers(client, address)
        try:
            yield DaskBackend(client)
        except distributed.KilledWorker as error:
            raise UsageError(f"--cluster {address}: a task stopped several workers. Give them more memory.") from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise UsageError(f"--cluster {address}: the scheduler was lost before the work was done.") from error


def _check_workers(client: Any, address: str) -> None:
    needed = version("chronocli")
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise UsageError(f"--cluster {address} has no worker. Start one with `dask worker {address}`.") from None
    for worker, found in client.run(version, "chronocli", on_error="return").items():
        if found != needed:
            raise UsageError(f"--cluster {address}: install chronocli {needed} on the worker at {worker}.")
