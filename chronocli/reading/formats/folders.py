"""Which files of a folder or an archive hold data."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from chronocli.errors import DataError, warn
from chronocli.text import listed

PACKED = r"(\.(gz|bz2|xz|zst|zstd|lz4|zip))?$"
KINDS = [  # the surest first: only one kind is read
    re.compile(rf"\.(csv|tsv|parquet|pq|xlsx|jsonl|ndjson)(\.\d+)?{PACKED}"),
    re.compile(rf"\.(txt|json|dat|tab|xls[mb]?|ods|zip|tar|tgz|gz|bz2|xz|zst|lz4){PACKED}"),
]
OTHER_DATA = re.compile(r"\.(feather|arrow|orc|avro|h5|nc|xml|7z|rar|db|sqlite|numbers)$")
NO_DATA = re.compile(
    r"(^|/)(\.|~\$|__macosx/)|(^|/)(read_?me|licen[cs]e|changelog|requirements|checksums?|(md5|sha\d+)(sums?)?)\b[^/]*$"
)
COPY = re.compile(r"[ ._-]+(bak|backup|copy|old|orig)(?=\.[^/]*$)")


def files_in(folder: Path, quiet: bool = True) -> list[Path]:
    """The data files of a folder and its subfolders. Links are followed, and a file with two paths counts once."""
    found: dict[str, str] = {}  # real path -> path within the folder
    seen, ahead, lost = set(), [str(folder)], []
    while ahead:
        for root, folders, files in os.walk(ahead.pop(0), onerror=lambda error: lost.append(error.filename)):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            if (real := os.path.realpath(root)) in seen:
                folders.clear()
                continue
            seen.add(real)
            ahead += [str(path) for name in folders if (path := Path(root, name)).is_symlink()]
            for path in sorted((Path(root, name) for name in files if not name.startswith(".")), key=Path.is_symlink):
                if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where it may not look
                    found.setdefault(os.path.realpath(path), path.relative_to(folder).as_posix())
                else:
                    lost.append(str(path))
    if lost and not quiet:
        warn(f"Passed over {listed(lost, 5)}, which cannot be opened.")
    return [folder / path for path in choose_files(found.values(), str(folder), quiet)]


def choose_files(paths: Iterable[str], folder: str, quiet: bool = False) -> list[str]:
    """Those of the surest kind. Any other that looks like data is named."""
    lowered = {path: path.lower() for path in sorted(paths, key=lambda path: path.split("/"))}
    visible = {path: name for path, name in lowered.items() if not NO_DATA.search(name)}
    names = set(visible.values())
    usable = {
        path: name
        for path, name in visible.items()
        if not re.search("(^|/)_", name) and not (COPY.search(name) and COPY.sub("", name) in names)
    }
    chosen = next(filter(None, ([path for path, name in usable.items() if kind.search(name)] for kind in KINDS)), [])
    if not chosen:
        raise DataError(
            f"{folder} holds no CSV, Parquet, xlsx or JSON file" + f", only {listed(visible, 5)}" * bool(visible) + "."
        )
    rest = visible.keys() - chosen
    others = [path for path in sorted(rest) if any(kind.search(visible[path]) for kind in (*KINDS, OTHER_DATA))]
    if others and not quiet:
        warn(f"Passed over {listed((f'{folder}/{path}' for path in others), 5)}; to read such a file, name it as DATA.")
    return chosen
