"""Writes that a kill, a full disk or a second run cannot spoil."""

import fcntl
import glob
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from chronocli.errors import DataError, note

ANY_MODE = 0o7777
MOST_LINKS = 40

_held: set[tuple[int, Path]] = set()  # the (thread, folder) pairs that have their turn
_unlocked: dict[Path, tuple[int, int] | None] = {}  # where locks do not work: each file's version as its turn began


@contextmanager
def replacing(path: Path, mode: int = ANY_MODE) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on disk.

    It has the permissions of the old file, or else the usual ones, less any that `mode` lacks.
    """
    opened: AbstractContextManager[BinaryIO]
    try:
        if (descriptor := _descriptor(path)) is not None:  # opening it anew would empty a log that is appended to
            opened = open(descriptor, "wb", closefd=False)  # noqa: SIM115
        else:
            opened = path.open("wb") if is_stream(path) else _draft_of(path.resolve(), mode)
        with opened as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"{path}: cannot be written: {error.strerror or error}.") from error


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, which is written to and never replaced."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file() and not path.is_dir())


def _descriptor(path: Path) -> int | None:
    """The number that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _draft_of(path: Path, mode: int) -> Iterator[BinaryIO]:
    _remove_abandoned_drafts(path)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    old = path.stat() if path.exists() else None
    opening = 0o600 if old else 0o666 & mode  # never more open than it will end, even for a moment
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, opening)) as file:
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)  # marks it as in use
            if old:
                _inherit(draft, old, mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if path in _unlocked and _unlocked.pop(path) != _version(path):
                raise DataError(f"{path}: another run changed it meanwhile, and its folder has no locks. Run again.")
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _inherit(draft: Path, old: os.stat_result, mode: int) -> None:
    for owner in (old.st_uid, -1):  # only root may give a file away
        with suppress(OSError):
            os.chown(draft, owner, old.st_gid)
    if draft.stat().st_gid != old.st_gid:  # another group gets only what everybody had
        mode &= ~stat.S_IRWXG | (old.st_mode & stat.S_IRWXO) << 3
    draft.chmod(stat.S_IMODE(old.st_mode) & mode)


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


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
    if is_stream(path):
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
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"Waiting for another run that is writing in {folder}.")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:  # as on some network drives
            _unlocked[path.resolve()] = _version(path)
        _held.add(holder)
        yield
    finally:
        _unlocked.pop(path.resolve(), None)
        _held.discard(holder)
        os.close(descriptor)
