"""Users' text and numbers, made fit to show."""

import io
import math
import re
from typing import Any, BinaryIO

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROL.sub("?", str(text))


class PrintableBytes(io.RawIOBase):
    """A terminal as a binary file that passes on only printable text."""

    def __init__(self, terminal: BinaryIO) -> None:
        self.terminal = terminal

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.terminal.write(printable(bytes(content).decode(errors="replace")).encode())
        return len(content)


def figure(number: float | None, digits: int = 4) -> str:
    """A number to about `digits` significant digits. One that is missing is a dash."""
    if number is None or not math.isfinite(number):
        return "-"
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:.{digits}g}"
