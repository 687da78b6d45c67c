"""The threads of training."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from chronocli.settings import ModelSettings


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
