"""Users' text and numbers, made fit to show."""

import math
import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROL.sub("?", str(text))


def figure(number: float | None, digits: int = 4) -> str:
    """A number to about `digits` significant digits. One that is missing is a dash."""
    if number is None or not math.isfinite(number):
        return "-"
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:.{digits}g}"
