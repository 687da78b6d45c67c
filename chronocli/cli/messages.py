"""What goes to standard error: notes, warnings and progress."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from chronocli.display.text import printable
from chronocli.errors import ChronoNote, ChronoWarning
from chronocli.progress import Progress

_quiet = ContextVar("quiet", default=False)


def say(text: str) -> None:
    with suppress(OSError):  # nobody is listening, and the work still stands
        print(printable(text), file=sys.stderr)


def is_quiet() -> bool:
    return _quiet.get()


def set_manners(*, quiet: bool, strict: bool) -> None:
    """Under --strict a warning is raised where it arises, so nothing is written after it."""
    _quiet.set(quiet)
    if strict:
        warnings.simplefilter("error", ChronoWarning)


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Prints each of the library's warnings and notes once. Those of other libraries are not for users."""
    said: set[str] = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        is_note = issubclass(category, ChronoNote)
        if str(message) not in said and not (is_note and is_quiet()):
            said.add(str(message))
            say(f"{'note' if is_note else 'warning'}: {message}")

    with warnings.catch_warnings():
        if not sys.warnoptions:
            warnings.simplefilter("ignore")
        warnings.simplefilter("always", ChronoWarning)
        warnings.simplefilter("always", ChronoNote)
        warnings.showwarning = show
        yield


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Gives a function to call with the share of the work that is done. Only a terminal sees the bar."""
    if is_quiet() or not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda share: bar.update(task, total=1, completed=share)
