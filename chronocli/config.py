"""Settings by name: from a TOML file or from keyword arguments, and back to TOML."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from chronocli.errors import UsageError
from chronocli.settings import ModelSettings, ReadSettings, Settings


def read_config(path: Path, kinds: Iterable[type[Settings]] = ()) -> dict[str, Any]:
    """The file's values by field name. One file serves all commands, so reading and model keys are always allowed."""
    import tomllib

    every_kind = (ReadSettings, ModelSettings, *kinds)
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        values = {key.replace("-", "_"): value for key, value in table.items()}
        split_settings(values, *every_kind)
    except OSError as error:
        raise UsageError(f"--config {path}: {error.strerror}.") from error
    except (ValueError, UsageError) as error:
        raise UsageError(f"--config {path}: {error}") from error
    return values


def split_settings(values: dict[str, Any], *kinds: type[Settings]) -> list[Any]:
    """One settings object of each kind. A name that none of them has is refused."""
    names = [setting.name for kind in kinds for setting in fields(kind)]
    for name in values:
        if name not in names:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, names, 1))
            raise UsageError(f"There is no setting {name!r}.{hint}")
    return [kind.from_values(values) for kind in kinds]


def config_text(*settings: Settings) -> str:
    """What differs from the defaults, as TOML for `--config`."""
    import tomli_w

    return tomli_w.dumps({name: value for each in settings for name, value in each.changes().items()})
