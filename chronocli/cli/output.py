"""Where a command's result goes: a terminal, a pipe or a file."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from chronocli.errors import DataError, UsageError
from chronocli.forecasting.atomic import check_writable, replacing

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType

Format = Literal["table", "csv", "json", "jsonl"]
SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".json": "json", ".jsonl": "jsonl"}

View = Callable[[], "RenderableType"]  # called only when it is shown, so a pipe never loads rich


@dataclass(frozen=True)
class Output:
    path: Path | None = None  # None is standard output
    format: str | None = None  # None if nothing was chosen

    @classmethod
    def chosen(cls, path: Path | None, format: str | None) -> "Output":
        if path is None or str(path) == "-":
            return cls(None, format)
        format = format or SUFFIXES.get(path.suffix.lower())
        if format is None:
            advice = "name a model with --model" if path.suffix == ".chrono" else "give --format"
            raise UsageError(f"--output {path}: end the name with {', '.join(SUFFIXES)}; or {advice}.")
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
            WRITERS[self.format or "csv"](parts, file)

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
