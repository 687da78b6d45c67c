"""Writes that a kill, a full disk or a second run cannot spoil."""

import fcntl
import glob
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from chronocli.errors import DataError

_held: set[tuple[int, Path]] = set()  # the (thread, folder) pairs that have their turn


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on disk."""
    try:
        if path.exists() and not path.is_file():  # /dev/null or a named pipe must not be renamed over
            with path.open("wb") as file:
                yield file
        else:
            with _draft_of(path.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"{path}: cannot be written: {error.strerror or error}.") from error


@contextmanager
def _draft_of(path: Path) -> Iterator[BinaryIO]:
    _remove_abandoned_drafts(path)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        with draft.open("xb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # marks it as in use
            if path.exists():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(path: Path) -> None:
    """A run that was killed outright leaves its draft, but not its lock on it."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.????????.draft"):
        try:
            with draft.open("rb") as file:
                if draft.stat().st_size:  # an empty one may be about to be locked
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    draft.unlink()
        except OSError:
            continue


def check_writable(path: Path) -> None:
    """Refuses a hopeless place before any long work."""
    folder = path.resolve().parent
    if path.is_dir():
        raise DataError(f"{path}: cannot be written: it is a folder.")
    if path.exists() and not path.is_file():
        return
    if not folder.is_dir():
        raise DataError(f"{path}: cannot be written: its folder does not exist.")
    if not os.access(folder, os.W_OK):
        raise DataError(f"{path}: cannot be written: its folder is read-only.")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for its turn at `path`. The lock is on the folder, since a rename would defeat one on the file."""
    folder = path.resolve().parent
    holder = (threading.get_ident(), folder)
    if holder in _held:
        yield
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise DataError(f"{path}: its folder cannot be opened: {error.strerror}.") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        os.close(descriptor)
