"""From a file's bytes to its content, within the limits on size."""

import bz2
import gzip
import io
import lzma
import posixpath
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from chronocli.errors import DataError, warn
from chronocli.reading.formats.folders import choose_files
from chronocli.series import limits
from chronocli.text import listed

CHUNK = 2**24
ZIP = b"PK\x03\x04"
OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
    b"\x04\x22\x4d\x18": lambda file: pa.CompressedInputStream(file, "lz4"),
}
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


def check_size(size: int, packed: int | None, name: str) -> None:
    most = limits.UNPACKED_BYTES
    if packed is not None:
        most = min(most, max(limits.PACKING_RATIO * packed, limits.ALWAYS_UNPACKED_BYTES))
    if size > most:
        raise DataError(f"{name} unpacks to more than the limit of {most / 2**20:,.0f} MiB: unpack it, or split it.")


def read_stream(stream: Any, name: str, packed: int | None = None) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(CHUNK):
        content.write(chunk)
        check_size(content.tell(), packed, name)
    return content.getvalue()


def unpack(data: bytes, name: str) -> dict[str, bytes]:
    """The data files of an archive, by their paths in it. Any other file is its own content, under the empty path."""
    try:
        content = _decompressed(data, name, len(data))
        members = _members(content, name, len(data))
        if members is None:
            return {"": content}
        files, size = {}, 0
        for path in list(members) if len(members) == 1 else choose_files(members, name):
            files[path] = _decompressed(members[path](), name, len(data))
            check_size(size := size + len(files[path]), len(data), name)
        return files
    except DAMAGE as error:
        raise DataError(f"{name} cannot be unpacked, and may be damaged or cut short: {error}") from None


def _decompressed(data: bytes, name: str, packed: int) -> bytes:
    opener = next((opener for magic, opener in OPENERS.items() if data.startswith(magic)), None)
    return read_stream(opener(io.BytesIO(data)), name, packed) if opener else data


def _members(data: bytes, name: str, packed: int) -> dict[str, Callable[[], bytes]] | None:
    """For each file of a zip or tar archive, a function that reads it. A workbook is no archive."""
    if data.startswith(ZIP):
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(sum(member.file_size for member in archive.infolist()), packed, name)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return None
        return {path: partial(archive.read, path) for path in archive.namelist() if not path.endswith("/")}
    if not data.startswith((b"ustar\0", b"ustar  \0"), 257):
        return None
    import tarfile

    try:
        tar: Any = tarfile.TarFile(fileobj=io.BytesIO(data))
        files = [member for member in tar if not member.isdir()]
        check_size(sum(member.size for member in files), packed, name)
        if links := [member.name for member in files if not member.isfile()]:
            warn(f"{name}: passed over the links {listed(links, 5)}.")
        contents = {posixpath.normpath(each.name): tar.extractfile(each).read() for each in files if each.isfile()}
    except tarfile.TarError as error:
        raise ValueError(error) from None
    return {path: partial(contents.pop, path) for path in contents}


def to_utf8(data: bytes) -> bytes:
    if data.isascii():
        return data  # already UTF-8, and a large file is spared two copies
    from bs4 import UnicodeDammit

    return (UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or "").encode()
