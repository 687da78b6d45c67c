"""The threads of training and forecasting."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from itertools import chain, islice
from typing import TypeVar

from chronocli.settings import ModelSettings

Made = TypeVar("Made")
_MOST_THREADS = 4  # more would only wait for the GIL


@contextmanager
def limited_threads(settings: ModelSettings) -> Iterator[None]:
    """Keeps to --threads."""
    with ExitStack() as undo:
        if settings.threads is not None:
            from threadpoolctl import threadpool_limits

            if settings.steps != 0:
                import torch

                undo.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(settings.threads)
            undo.enter_context(threadpool_limits(settings.threads))
        yield


def import_torch_meanwhile(settings: ModelSettings) -> None:
    """Loads torch in a thread while Arrow and NumPy, which let go of the GIL, read and prepare."""

    def load() -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(2e-4)  # or every NumPy call would wait 5 ms to get the GIL back
        with suppress(Exception):  # the import that training waits for reports it
            import_module("torch")
        sys.setswitchinterval(usual)

    if settings.steps != 0 and "torch" not in sys.modules:
        threading.Thread(target=load, daemon=True).start()


def in_threads(jobs: Iterator[Callable[[], Made]]) -> Iterator[Made]:
    """Each job's result, in order. NumPy lets go of the GIL. Only a few are made ahead, which bounds the memory."""
    opening = list(islice(jobs, 2))
    if len(opening) < 2:
        yield from (job() for job in opening)
        return
    from threadpoolctl import ThreadpoolController

    # BLAS may use as many threads as `--threads` and the workers of a pool allow. Here the jobs take them over.
    blas = ThreadpoolController().select(user_api="blas")
    threads = min([_MOST_THREADS, *(each["num_threads"] for each in blas.info())])
    with ThreadPoolExecutor(threads) as pool, blas.limit(limits=1):
        waiting: deque[Future[Made]] = deque()
        for job in chain(opening, jobs):
            waiting.append(pool.submit(job))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
