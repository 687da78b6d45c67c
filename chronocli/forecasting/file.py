"""The file of every kind of model: a plain zip of JSON, safetensors and Parquet. Opening it runs no code."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy

from chronocli.errors import DataError
from chronocli.forecasting.atomic import check_writable, locked, replacing
from chronocli.forecasting.migrate import upgraded
from chronocli.reading.access import mode_for, readers_of

FORMAT = 5
MOST_STORED_CELLS = 50_000_000
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
OUT_OF_MEMORY = re.compile(r"(?i)allocat|out of memory|bad_alloc|failed to map segment|launch worker|start new thread")

Kind = Literal["forecaster", "encoder", "classifier"]
MADE_BY = {"forecaster": "chrono train", "encoder": "chrono pretrain", "classifier": "chrono classify train"}


@dataclass(frozen=True, eq=False)
class Archive:
    kind: Kind
    contents: dict[str, Any]  # anything that JSON can hold
    arrays: dict[str, np.ndarray]
    tables: dict[str, pa.Table] = field(default_factory=dict)
    readers: tuple[int, ...] = ()  # of the files that it was made from


def write_archive(path: Path, archive: Archive) -> None:
    members = {
        WEIGHTS: safetensors.numpy.save({name: np.array(array, order="C") for name, array in archive.arrays.items()}),
    }
    for name, table in archive.tables.items():
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd")
        members[f"{name}.parquet"] = sink.getvalue().to_pybytes()
    checksum = _checksum(archive.contents, {name: zlib.crc32(content) for name, content in members.items()})
    manifest = {"format": FORMAT, "kind": archive.kind, "checksum": checksum, "contents": archive.contents}
    members = {MANIFEST: json.dumps(manifest, indent=1).encode(), **members}
    with locked(path):
        check_replaceable(path, archive.kind)
        with replacing(path, mode_for(path, archive.readers)) as file, zipfile.ZipFile(file, "w") as container:
            for name, content in members.items():
                container.writestr(zipfile.ZipInfo(name), content)  # with no date, equal models are equal files


@contextmanager
def open_archive(path: Path, kind: Kind, *, tables: tuple[str, ...] = ()) -> Iterator[Archive]:
    """Build the model inside the `with` block: whatever fails there is reported as damage to the file."""
    if not path.exists():
        raise DataError(f"{path}: no such model. Make it with `{MADE_BY[kind]}`, or name another with --model.")
    with _blaming(path), zipfile.ZipFile(path) as container:
        manifest = json.loads(_member(container, MANIFEST))
        if manifest["format"] > FORMAT:
            raise DataError(f"written by a newer chrono (format {manifest['format']}). Upgrade chrono.")
        if manifest["kind"] != kind:
            raise DataError(f"was made by `{MADE_BY[manifest['kind']]}`, not by `{MADE_BY[kind]}`.")
        others = {member.filename: member.CRC for member in container.infolist() if member.filename != MANIFEST}
        if manifest["checksum"] != _checksum(manifest["contents"], others):
            raise ValueError("the members were changed after they were written")
        arrays = safetensors.numpy.load(_member(container, WEIGHTS))
        stored = {name: _table(_member(container, file)) for name in tables if (file := f"{name}.parquet") in others}
        yield Archive(
            kind, upgraded(manifest["contents"], manifest["format"], arrays), arrays, stored, readers_of(path)
        )


def kind_of(path: Path) -> str | None:
    """The kind of model in a file, or None if it holds none that can be read."""
    if not path.is_file():
        return None
    try:
        with _blaming(path), zipfile.ZipFile(path) as container:
            return str(json.loads(_member(container, MANIFEST))["kind"])
    except DataError:
        return None


def check_replaceable(path: Path, kind: Kind) -> None:
    """A model may take the place of one of its own kind, or of a damaged one. Call this before long training too."""
    check_writable(path)
    found = kind_of(path)
    if found not in (None, kind):
        raise DataError(f"{path}: holds another kind of model ({found}), which stays. Name a new file with --model.")
    if found is None and path.suffix != ".chrono" and path.is_file() and path.stat().st_size:
        raise DataError(f"{path}: exists and is not a model, so it stays. Name a new file with --model.")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except DataError as error:  # the file is whole, but not one that this command can use
        raise DataError(f"{path}: {error}") from error
    except (PermissionError, IsADirectoryError) as error:
        raise DataError(f"{path}: cannot be read: {error.strerror}.") from error
    except Exception as error:  # four parsers and the model's own builders each fail in their own ways
        if isinstance(error, MemoryError) or OUT_OF_MEMORY.search(str(error)):
            raise MemoryError(str(error)) from error
        raise DataError(f"{path}: is damaged, or is not a chrono model. Restore it, or train again.") from error


def _checksum(contents: dict[str, Any], members: dict[str, int]) -> int:
    """The zip checks each member alone. This ties them together, so an edited or mixed-up model is noticed too."""
    return zlib.crc32(json.dumps([contents, sorted(members.items())]).encode())


def _member(container: zipfile.ZipFile, name: str) -> bytes:
    if container.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError("a compressed member could unpack to any size")
    return container.read(name)


def _table(content: bytes) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    if file.metadata.num_rows * file.metadata.num_columns > MOST_STORED_CELLS:
        raise ValueError("more history than a model may hold")
    return file.read(use_threads=False)
