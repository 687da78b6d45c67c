"""Names and counts as messages write them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=100_000)
def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def listed(names: Iterable[str], most: int = 30) -> str:
    """Names for a one-line message."""
    names = list(names)
    shown = (re.sub(r"[\x00-\x1f\x7f]+", " ", name)[:200] for name in names[:most])
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def most_like(given: str, names: Iterable[str]) -> list[str]:
    """The name that a mistyped one may stand for, if there is one."""
    from difflib import get_close_matches

    spelling = {folded(name): name for name in names}
    return [listed([spelling[close]]) for close in get_close_matches(folded(given), spelling, 1)]


def suggestion(given: str, names: Iterable[str]) -> str:
    """A sentence to end a message with, or nothing."""
    return "".join(f" Did you mean {close}?" for close in most_like(given, names))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
