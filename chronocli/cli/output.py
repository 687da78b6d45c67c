"""Where a command's result goes: a terminal, a pipe or a file."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, cast

from chronocli.display.text import PrintableBytes
from chronocli.errors import DataError, UsageError
from chronocli.forecasting.atomic import check_writable, is_stream, replacing

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType

Format = Literal["table", "csv", "json", "jsonl"]
SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".xlsx": "xlsx", ".json": "json", ".jsonl": "jsonl"}

View = Callable[[], "RenderableType"]  # called only when it is shown, so a pipe never loads rich


def check_apart(output: Path, source: Path) -> None:
    """Refuses an output that is this input by any name, or one of the data files in it."""
    if str(output) == "-":
        return
    clash = output.resolve() == source.resolve() and not is_stream(output)
    with suppress(OSError, DataError):  # an input that cannot be read is reported when it is read
        if output.is_file() and source.is_dir():
            from chronocli.reading.formats.folders import files_in

            clash = any(map(output.samefile, files_in(source)))
        elif output.is_file():
            clash = os.path.samestat(
                output.stat(), os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
            )
    if clash:
        name = "standard input" if str(source) == "-" else source
        raise UsageError(f"--output {output} would overwrite what this command reads ({name}). Name another file.")


@dataclass(frozen=True)
class Output:
    path: Path | None = None  # None is standard output
    format: str | None = None  # None if nothing was chosen

    @classmethod
    def chosen(cls, path: Path | None, format: str | None) -> "Output":
        if path is None or str(path) == "-":
            return cls(None, format)
        if path.suffix == ".chrono":
            raise UsageError(f"--output {path}: that is a model's name. Name a model with --model.")
        format = format or SUFFIXES.get(path.suffix.lower()) or ("csv" if is_stream(path) else None)
        if format is None:
            raise UsageError(f"--output {path}: end the name with {', '.join(SUFFIXES)}; or give --format.")
        check_writable(path)
        return cls(path, format)

    @property
    def is_table(self) -> bool:
        return self.format == "table" or (self.format is None and sys.stdout.isatty())

    def write(self, rows: "pd.DataFrame", view: View | None = None, document: Any = None) -> None:
        """Writes rows. A terminal gets `view` in their place, and JSON gets `document`, where they are given."""
        if self.is_table:
            from chronocli.display.tables import frame_table

            self.show(view() if view else frame_table(rows))
        elif self.format == "json" and document is not None:
            with self._opened() as file:
                file.write(json.dumps(document, indent=2).encode() + b"\n")
        else:
            self.stream([rows])

    def stream(self, parts: Iterable["pd.DataFrame"]) -> None:
        """Writes tables with the same columns as one, holding only one at a time."""
        from chronocli.display.formats import WRITERS

        with self._opened() as file:
            is_terminal = file.isatty() if self.path else sys.stdout.isatty()
            WRITERS[self.format or "csv"](parts, cast("BinaryIO", PrintableBytes(file)) if is_terminal else file)

    def show(self, view: "RenderableType") -> None:
        """Prints text and tables, even into a pipe."""
        from rich.console import Console

        console = Console(markup=False, highlight=False, emoji=False, force_terminal=False if self.path else None)
        with console.capture() as captured:
            console.print(view)
        with self._opened() as file:
            file.write(captured.get().encode(console.encoding, errors="replace"))

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        if self.path:
            with replacing(self.path) as file:
                yield file
            return
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise DataError(f"Standard output cannot be written: {error.strerror or error}.") from error
