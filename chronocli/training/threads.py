"""Keeping to `--threads`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from chronocli.settings import ModelSettings


@contextmanager
def limited_threads(settings: ModelSettings) -> Iterator[None]:
    with ExitStack() as undo:
        if settings.threads is not None:
            from threadpoolctl import threadpool_limits

            if settings.steps != 0:
                import torch

                undo.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(settings.threads)
            undo.enter_context(threadpool_limits(settings.threads))
        yield
