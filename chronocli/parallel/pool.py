"""The one way that commands spread work, through joblib."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from chronocli.errors import ChronoNote, ChronoWarning, DataError
from chronocli.parallel.settings import ParallelSettings
from chronocli.progress import Progress

# Seeds, thread limits and warnings belong to a whole process, so the threads of a Dask worker take turns.
_one_task_at_a_time = threading.RLock()


@dataclass(frozen=True)
class Pool:
    backend: Any
    width: int  # tasks that run at once

    def stream(self, task: Callable[[Any], Any], inputs: Iterable[Any]) -> Iterator[Any]:
        """Each input's result, in order, as it comes. The tasks' errors, warnings and notes arise here."""
        parallel = joblib.Parallel(self.width, self.backend, return_as="generator", batch_size=1, max_nbytes=None)
        for result, messages in parallel(joblib.delayed(_run)(task, each) for each in inputs):
            for message in messages:
                warnings.warn(message, stacklevel=2)
            yield result

    def map(self, task: Callable[[Any], Any], inputs: Sequence[Any], progress: Progress | None = None) -> list[Any]:
        results = []
        for result in self.stream(task, inputs):
            results.append(result)
            if progress:
                progress(len(results) / len(inputs))
        return results


@contextmanager
def open_pool(settings: ParallelSettings, most_tasks: int) -> Iterator[Pool]:
    """A task must be a module-level function, or a `partial` of one."""
    if settings.cluster is None:
        try:
            yield Pool("loky", max(min(settings.jobs or joblib.cpu_count(), most_tasks), 1))
        except TerminatedWorkerError as error:
            raise DataError("A worker process was killed, most often for lack of memory. Give fewer --jobs.") from error
        return
    from chronocli.parallel.cluster import connect

    with connect(settings.cluster) as backend:
        yield Pool(backend, max(min(settings.jobs or backend.workers, most_tasks), 2))  # joblib runs 1 job right here


def _run(task: Callable[[Any], Any], given: Any) -> tuple[Any, list[Warning | str]]:
    # Sums come out differently on more threads, and a result must not depend on where it ran.
    with _one_task_at_a_time, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = task(given)
    return result, [each.message for each in caught if issubclass(each.category, ChronoWarning | ChronoNote)]
