"""Who may read some files, so that a model made from them is no more readable.

Readers are the groups that the files are limited to. There are none if everyone may read them all.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

import pandas as pd

from chronocli.reading.formats.folders import files_in
from chronocli.reading.formats.sources import Sources, as_list

OWNER_ONLY = -1


def readers_of(sources: Sources) -> tuple[int, ...]:
    found = []
    for source in as_list(sources):
        if isinstance(source, pd.DataFrame):
            continue
        with suppress(OSError):
            path = Path(source)
            files = files_in(path) if path.is_dir() else [path]
            folders = {folder for file in files for folder in file.parents if folder.is_relative_to(path)}
            found += [os.fstat(0)] if str(source) == "-" else [each.stat() for each in (*files, *folders)]
    readers = set()
    for status in found:
        others = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH if stat.S_ISREG(status.st_mode) else 0
        if others and not status.st_mode & others << 3:
            readers.add(OWNER_ONLY)
        elif others and not status.st_mode & others:
            readers.add(status.st_gid)
    return tuple(readers)


def mode_for(path: Path, readers: tuple[int, ...]) -> int:
    """The most permissions that a file written at `path` may have."""
    folder = path.resolve().parent.stat()
    group = path.stat().st_gid if path.exists() else folder.st_gid if folder.st_mode & stat.S_ISGID else os.getegid()
    return 0o777 if not readers else 0o770 if set(readers) == {group} else 0o700
