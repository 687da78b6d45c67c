"""What follows a number in a cell: a unit, a letter for thousands or millions, or a status flag."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LETTER = r"a-zA-Z°\x{b5}\x{370}-\x{52f}"  # not all of Unicode's, which is slow to compile
SUFFIXED = (
    r"^\s*(?P<number>[-+\x{2212}$€£]* ?\d[\d.,' \x{a0}\x{202f}]*?)"
    r"(?P<suffix>[ \x{a0}\x{202f}]?"
    rf"(?:[{LETTER}][{LETTER}/²³]{{0,7}}(?:m[23])?|m[23](?:/[a-z]+)?|[*#]+|[(\[][a-zA-Z]{{1,2}}[)\]]))\s*$"
)
STATUS = re.compile(r" [bcdefinprsuvz]{1,3}|[epr]| ?([EPR]|[*#]+|[(\[].*)")  # estimated, provisional, revised, ...
NO_UNITS = {"am", "pm", "st", "nd", "rd", "th"}
COUNTS = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "mn": 1e6, "Mil": 1e6, "Mio": 1e6, "million": 1e6}
COUNTS |= {"b": 1e9, "B": 1e9, "G": 1e9, "bn": 1e9, "Bil": 1e9, "billion": 1e9, "T": 1e12}
PREFIXES = {"n": 1e-9, "u": 1e-6, "\u00b5": 1e-6, "\u03bc": 1e-6, "m": 1e-3, "c": 1e-2, "h": 1e2, "k": 1e3, "K": 1e3}
PREFIXES |= {"M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "": 1.0}
PREFIXES |= {f"{letter}i": 1024.0**power for power, letter in enumerate("KMGTP", 1)}
BASES = ("B", "B/s", "b/s", "bit/s", "bps", "W", "Wh", "J", "V", "A", "Hz", "Pa", "g", "t", "l", "L", "m", "s")
SCALES = {prefix + base: (base, size) for prefix, size in PREFIXES.items() for base in BASES}  # unit -> base, size
SCALES |= dict.fromkeys(("min", "mins"), ("s", 60.0)) | dict.fromkeys(("h", "hour", "hours"), ("s", 3600.0))
SCALES |= dict.fromkeys(("day", "days"), ("s", 86400.0)) | {"bytes": ("B", 1.0)}


def split_units(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each text without its suffix, and the suffix with the space before it, if any."""
    parts = pc.extract_regex(texts, SUFFIXED)
    suffixes = pc.replace_substring_regex(pc.struct_field(parts, "suffix"), r"^[\x{a0}\x{202f}]", " ")
    return pc.coalesce(pc.struct_field(parts, "number"), texts), suffixes.fill_null("")


def usual_unit(suffixes: pa.Array) -> str:
    """The unit of most cells. Where they differ in its prefix, as MiB and GiB do, it is the unit without one."""
    counts = Counter(suffixes.to_pylist())
    given = [suffix for suffix, _ in counts.most_common() if suffix]
    if given in (["m"], [" m"]) or list(counts) in ([" K"], [" B"]):  # on their own, metres, kelvins and bytes
        return given[0].strip()
    names = [suffix.strip() for suffix in given if suffix.strip() in SCALES or not STATUS.fullmatch(suffix)]
    unit = next((name for name in names if name not in COUNTS and name.lower() not in NO_UNITS), "")
    family = {name for name in names if _scale(name)[0] == _scale(unit)[0]}
    if 2 * sum(count for suffix, count in counts.items() if suffix.strip() in family) <= len(suffixes):
        return ""
    return unit if len(family) == 1 else _scale(unit)[0]


def unit_factors(suffixes: list[str], unit: str) -> np.ndarray:
    """What a number with each suffix is multiplied by to be in this unit. NaN if it cannot be."""

    def factor(suffix: str) -> float:
        (base, size), (wanted, wanted_size) = _scale(suffix.strip()), _scale(unit)
        if base == wanted:
            return size / wanted_size
        if not suffix or STATUS.fullmatch(suffix):
            return 1.0
        return np.nan if unit else COUNTS.get(suffix.strip(), np.nan)

    return np.array([*map(factor, suffixes)], float)


def _scale(unit: str) -> tuple[str, float]:
    return SCALES.get(unit, (unit, 1.0))
