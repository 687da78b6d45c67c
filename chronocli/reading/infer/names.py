"""Matching column names, and what a name hints at."""

import re

from chronocli.text import folded

TIME_WORDS = (
    "time timestamp datetime date ds ts dt day week month quarter year period epoch unix when updated created "
    "datum zeit fecha jahr"
)
ID_WORDS = (
    "id series station site sensor device meter machine host server store shop branch item product sku location "
    "region city country zone symbol ticker subject patient node plant room building metric"
)
SUMMARY_WORDS = "total totals sum summary average avg mean ytd annual gesamt summe"
PART_WORDS = {
    "year": ["year", "yr", "yy", "yyyy", "jahr", "año"],
    "quarter": ["quarter", "qtr"],
    "month": ["month", "mnth", "mon", "mo", "monat", "mes"],
    "week": ["week", "wk", "weekofyear", "isoweek"],
    "day": ["day", "dd", "dy", "dayofmonth", "tag"],
    "day of year": ["doy", "dayofyear", "jday", "julianday"],
    "hour": ["hour", "hr", "hh", "hourofday", "hourending", "stunde", "hora"],
    "minute": ["minute", "mi"],
    "second": ["second", "sec", "ss"],
}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def has_word(name: str, words: str) -> bool:
    """Whether the name holds one of these words, which are given with spaces between them."""
    return not set(words.split()).isdisjoint(words_of(name))


def is_time_name(name: str) -> bool:
    return has_word(name, TIME_WORDS)


def is_id_name(name: str) -> bool:
    """True of `store`, `store_name` and `id_x`, but not of `store_sales`."""
    words = words_of(name)
    if words[:1] == ["id"] or words in (["name"], ["key"]):
        return True
    words = words[:-1] if words and words[-1] in ("number", "no", "nbr", "code", "name", "key") else words
    return bool(words) and words[-1] in ID_WORDS.split()


def part_named(name: str) -> str | None:
    """The part of a time that this name stands for, such as `hour` for `hr`."""
    word = "".join(words_of(name))
    return next((part for part, words in PART_WORDS.items() if word in words), None)


def starred(pattern: str, name: str) -> tuple[str, ...] | None:
    """The text that each `*` of the pattern stands for in this name, or None if it does not match."""
    first, *pieces = folded(pattern).split("*")
    rest = folded(name)
    if not pieces:
        return () if first == rest else None
    if not rest.startswith(first) or not rest[len(first) :].endswith(pieces[-1]):
        return None
    rest, stars = rest[len(first) : len(rest) - len(pieces[-1])], []
    for piece in pieces[:-1]:
        if (at := rest.find(piece)) < 0:
            return None
        stars.append(rest[:at])
        rest = rest[at + len(piece) :]
    return (*stars, rest)


def matches(pattern: str, name: str) -> bool:
    return starred(pattern, name) is not None
