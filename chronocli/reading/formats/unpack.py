"""From a file's bytes to its content, within the limits on size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from chronocli.errors import DataError
from chronocli.series import limits

CHUNK = 2**24
ZIP = b"PK\x03\x04"
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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


def unpack(data: bytes, name: str) -> list[tuple[str, bytes]]:
    """The name and bytes of each file inside. A workbook, or what is not compressed, stays as it is."""
    try:
        for magic, opener in OPENERS.items():
            if data.startswith(magic):
                return [(name, read_stream(opener(io.BytesIO(data)), name, len(data)))]
        if not data.startswith(ZIP):
            return [(name, data)]
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(sum(member.file_size for member in archive.infolist()), len(data), name)
        members = archive.namelist()
        if {"[Content_Types].xml", "mimetype"} & set(members):
            return [(name, data)]
        files = [each for each in members if not each.endswith("/") and not each.startswith(("__MACOSX", "."))]
        return [(f"{name}/{each}", archive.read(each)) for each in files]
    except DAMAGE as error:
        raise DataError(f"{name} cannot be unpacked, and may be damaged or cut short: {error}") from None


def to_utf8(data: bytes, name: str) -> bytes:
    if data.isascii() and b"\0" not in data[:4]:
        return data  # already UTF-8, and a large file is spared two copies
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise DataError(f"{name} is not CSV, Parquet, xlsx or JSON Lines in UTF-8, UTF-16 or cp1252.")
    return str(match).lstrip("\ufeff").encode()
