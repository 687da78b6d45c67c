"""Decorators that make a command and give it the flags that commands share."""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import rich_click as click
from click.core import ParameterSource

from chronocli.cli.messages import set_manners
from chronocli.cli.output import FORMATS, Output
from chronocli.config import read_config
from chronocli.settings import Settings, flag_name, value_type

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
FILE = click.Path(path_type=Path, readable=False)  # the readers report a missing or closed file, with status 3


def command(example: str, name: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    """The outermost decorator. It adds --quiet and --strict. The docstring is the help."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def mannered(quiet: bool, strict: bool, **values: Any) -> None:
            set_manners(quiet=quiet, strict=strict)
            function(**values)

        made = click.command(name, epilog=f"Example: {example}")(mannered)
        click.option("--quiet", "-q", is_flag=True, help="Leaves only data, warnings and errors.")(made)
        click.option("--strict", is_flag=True, help="Turns a warning into exit status 3.")(made)
        return made

    return decorate


def data_argument(*, required: bool = True) -> Decorator:
    """Passes `data`: a tuple of files, folders or `-`, as text."""
    return click.argument("data", nargs=-1, required=required, type=click.Path(readable=False, allow_dash=True))


def model_flag(default: str = "model.chrono") -> Decorator:
    """Passes `model_path`. $CHRONO_MODEL names the forecaster only."""
    variable = "CHRONO_MODEL" if default == "model.chrono" else None
    text = f"The model file. By default {f'${variable}, or else ' if variable else ''}{default}."
    return click.option("--model", "model_path", type=FILE, metavar="PATH", default=default, envvar=variable, help=text)


def output_flags(function: Callable[..., None]) -> Callable[..., None]:
    """Passes `output`, an `Output`."""
    formats = f"One of {', '.join(FORMATS)}. By default a table on a terminal, and CSV in a pipe."

    @click.option("--output", "-o", type=FILE, metavar="FILE", help="A .csv, .parquet, .json or .jsonl file to write.")
    @click.option("--format", type=click.Choice(FORMATS), metavar="NAME", help=formats)
    @wraps(function)
    def with_output(output: Path | None, format: str | None, **values: Any) -> None:
        function(output=Output.chosen(output, format), **values)

    return with_output


def settings_flags(*, config: bool = True, without: tuple[str, ...] = (), **kinds: type[Settings]) -> Decorator:
    """A flag for each field, and --config. `settings_flags(read=ReadSettings)` passes `read`, a `ReadSettings`."""
    flagged = [(kind, each) for kind in kinds.values() for each in fields(kind) if each.name not in without]

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def with_settings(config_path: Path | None = None, **values: Any) -> None:
            context = click.get_current_context()
            chosen = read_config(config_path, kinds.values()) if config_path else {}
            for _, setting in flagged:
                value = values.pop(setting.name)
                if context.get_parameter_source(setting.name) is not ParameterSource.DEFAULT:
                    chosen[setting.name] = value
            function(**values, **{name: kind.from_values(chosen) for name, kind in kinds.items()})

        if config:
            text = "Settings from a TOML file. Flags win."
            click.option("--config", "config_path", type=FILE, metavar="FILE", help=text)(with_settings)
        for kind, setting in reversed(flagged):
            _flag(setting, kind.title)(with_settings)
        return with_settings

    return decorate


def _flag(setting: Field, panel: str) -> Decorator:
    name, kind = flag_name(setting.name), value_type(setting)
    shared = {"help": setting.metadata["help"], "default": setting.default, "panel": panel}
    if kind is bool:
        names = f"{name}/--no-{name[2:]}" if setting.default else name
        return click.option(names, setting.name, is_flag=True, **shared)
    repeats = get_origin(kind) is tuple
    kind = get_args(kind)[0] if repeats else kind
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    if choices:  # listed in the help text, since a long metavar would squeeze the whole panel
        shared["help"] += f" One of {', '.join(choices)}."
    return click.option(
        name,
        setting.name,
        type=click.Choice(choices) if choices else kind,
        multiple=repeats,
        metavar="NAME" if choices else setting.metadata["metavar"],
        show_default=setting.default not in (None, ()),
        **shared,
    )
