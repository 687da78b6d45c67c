"""The columns that flags name."""

import math
from contextlib import suppress

from chronocli.data.names import folded, listed, starred
from chronocli.data.table import Table
from chronocli.errors import UsageError, warn
from chronocli.settings import ReadSettings

ALWAYS_KNOWN = ("time", "id")


def named_columns(table: Table, settings: ReadSettings, label: str | None) -> dict[str, list[str]]:
    """For each flag. A glob gives way to a flag that names the column itself."""
    patterns = {flag: getattr(settings, flag) for flag in ("time", "id", "ignore", "target", "known")}
    patterns["label"] = (label,) if label else ()
    named = {flag: table.select(given, f"--{flag}") for flag, given in patterns.items()}
    owner: dict[str, str] = {}
    for flag, given in patterns.items():
        for name in filter(None, map(table.find, given)):
            first = owner.setdefault(name, flag)
            if first != flag and not (flag == "known" and first in ALWAYS_KNOWN):
                raise UsageError(f"{name} is named by both --{first} and --{flag}.")
    named = {flag: [name for name in names if owner.setdefault(name, flag) == flag] for flag, names in named.items()}
    if settings.target and not named["target"]:
        raise UsageError(f"--target {listed(settings.target)}: other flags take every column that it matches.")
    return named


def bound_column(table: Table, text: str | None, flag: str) -> str | None:
    """The column that --min or --max names, if it is no number."""
    if text is None:
        return None
    with suppress(ValueError):
        if math.isfinite(float(text)):
            return None
    name = table.select([text], flag)[0]
    if table[name].holds_words:
        raise UsageError(f"{flag} {name}: that column holds text, not numbers.")
    return name


def pair_columns(targets: tuple[str, ...], settings: ReadSettings, others: list[str]) -> dict[str, tuple[str, ...]]:
    """For a glob such as `PROMO_*`, its column for each target: the one whose `*` matches the same text, or ""."""
    stars = [next(filter(None, (starred(glob, target) for glob in settings.target)), None) for target in targets]
    globs = [pattern for pattern in settings.known if "*" in pattern]
    if len(stars) > 1 and stars[0] and (ending := stars[0][-1]):  # families that no flag names pair too
        globs += [name[: -len(ending)] + "*" for name in others if folded(name)[1:].endswith(ending)]
    paired: dict[str, tuple[str, ...]] = {}
    for glob in globs if any(stars) else ():
        by_star = {starred(glob, name): name for name in others}
        names = tuple(by_star.get(star, "") if star else "" for star in stars)
        unpaired = [target for target, name in zip(targets, names, strict=True) if not name]
        if len(unpaired) >= len(targets) / (1 if glob in settings.known else 2):
            continue
        paired[glob], taken = names, set(names)
        others = [name for name in others if name not in taken]
        if unpaired and glob in settings.known:
            warn(f"--known {glob} has no column for {listed(unpaired, 5)}.")
    return paired
