"""Decorators that make a command and give it the flags that commands share.

Typer reads a function's signature, so each decorator swaps a parameter for the flags that it is made from.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from chronocli.cli.messages import set_manners
from chronocli.cli.output import Format, Output, check_apart
from chronocli.errors import UsageError
from chronocli.settings import Settings, flag_name, read_config, value_type

Function = Callable[..., None]
Decorator = Callable[[Function], Function]

PATHS = ("FILE", "PATH", "DATA", "DATA...", "FORECAST", "ACTUALS...")  # the metavars of what names a file


def command(example: str, name: str | None = None) -> Callable[[Function], typer.Typer]:
    """The outermost decorator. It adds --quiet and --strict. The docstring is the help."""

    def decorate(function: Function) -> typer.Typer:
        def mannered(quiet: bool, strict: bool, **values: Any) -> None:
            set_manners(quiet=quiet, strict=strict)
            _check_files(function, values)
            function(**values)

        flags = [
            _option("quiet", bool, False, "--quiet", "-q", help="Leaves only data, warnings and errors."),
            _option("strict", bool, False, "--strict", help="Turns a warning into exit status 3."),
        ]
        app = typer.Typer(add_completion=False)
        app.command(name, epilog=f"Example: {example}")(_swapped(function, mannered, (), flags))
        return app

    return decorate


def _check_files(function: Function, values: dict[str, Any]) -> None:
    """Before any work, in every command: --output is none of the files to read, and standard input is read once."""
    sources: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        is_path = any(getattr(each, "metavar", None) in PATHS for each in get_args(parameter.annotation))
        if is_path and name != "output" and (given := values.get(name)):
            sources += map(str, given if isinstance(given, list | tuple) else [given])
    if sources.count("-") > 1:
        raise UsageError("Only one of the files can be standard input.")
    for source in sources if values.get("output") else ():
        check_apart(values["output"], Path(source))


def command_group(name: str, help: str, *commands: typer.Typer) -> typer.Typer:
    example = commands[0].registered_commands[0].epilog
    group = typer.Typer(name=name, help=help, epilog=example, add_completion=False, no_args_is_help=True)
    for each in commands:
        group.add_typer(each)
    return group


def data_argument(*, required: bool = True) -> Decorator:
    """Passes `data`: a tuple of files, folders or `-`, as text."""
    text = "CSV, Parquet, .xlsx or JSON Lines files, folders of them, or - for standard input."
    argument = typer.Argument(metavar="DATA...", help=text, show_default=False)
    parameter = _parameter("data", Annotated[list[str] | None, argument], inspect.Parameter.empty if required else None)

    def decorate(function: Function) -> Function:
        def with_data(data: list[str] | None, **values: Any) -> None:
            function(data=tuple(data or ()), **values)

        return _swapped(function, with_data, ["data"], [parameter])

    return decorate


def model_flag(default: str = "model.chrono") -> Decorator:
    """Passes `model_path`. $CHRONO_MODEL names the forecaster only."""
    details = {"metavar": "PATH", "help": "The model file.", "readable": False}  # a closed file is a DataError
    variable = "CHRONO_MODEL" if default == "model.chrono" else None
    flag = _option("model_path", Path, Path(default), "--model", envvar=variable, **details)
    return lambda function: _swapped(function, lambda **values: function(**values), ["model_path"], [flag])


def output_flags(function: Function) -> Function:
    """Passes `output`, an `Output`."""

    def with_output(output: Path | None, format: Format | None, **values: Any) -> None:
        function(output=Output.chosen(output, format), **values)

    files = "A .csv, .parquet, .xlsx, .json or .jsonl file to write."
    formats = f"One of {', '.join(get_args(Format))}. By default a table on a terminal, and CSV in a pipe."
    flags = [
        _option("output", Path | None, None, "--output", "-o", metavar="FILE", help=files, readable=False),
        _option("format", Format | None, None, "--format", metavar="NAME", help=formats),
    ]
    return _swapped(function, with_output, ["output"], flags)


def settings_flags(*, config: bool = True, without: tuple[str, ...] = (), **kinds: type[Settings]) -> Decorator:
    """A flag for each field, and --config. `settings_flags(read=ReadSettings)` passes `read`, a `ReadSettings`."""
    settings = [(each, kind.title) for kind in kinds.values() for each in fields(kind) if each.name not in without]
    settings = list({pair[0].name: pair for pair in reversed(settings)}.values())[::-1]  # the first kind has a name
    settings.sort(key=lambda pair: bool(pair[0].metadata.get("panel")))  # what few users need comes last
    flags = [_flag(*pair) for pair in settings]
    others = [_parameter("context", typer.Context, inspect.Parameter.empty)]
    if config:
        text = "Settings from a TOML file. Flags win."
        others.append(_option("config_path", Path | None, None, "--config", metavar="FILE", help=text))

    def decorate(function: Function) -> Function:
        def with_settings(context: typer.Context, config_path: Path | None = None, **values: Any) -> None:
            chosen = read_config(config_path, kinds.values()) if config_path else {}
            for flag in flags:
                value, source = values.pop(flag.name), context.get_parameter_source(flag.name)
                if source is not None and source.name == "COMMANDLINE":
                    chosen[flag.name] = value
            _check_files(decorated, chosen | {"output": values.get("output")})  # --config may name files too
            function(**values, **{name: kind.from_values(chosen) for name, kind in kinds.items()})

        decorated = _swapped(function, with_settings, kinds, flags + others)
        return decorated

    return decorate


def _flag(setting: Field, title: str) -> inspect.Parameter:
    panel = setting.metadata.get("panel") or title
    name, kind, default = flag_name(setting.name), value_type(setting), setting.default
    text, metavar = setting.metadata["help"], setting.metadata["metavar"]
    if kind is bool and default:
        name += f"/--no-{name[2:]}"
    item = get_args(kind)[0] if get_origin(kind) is tuple else kind
    if get_origin(item) is Literal:  # listed in the text, since a long metavar would squeeze the whole panel
        text, metavar = f"{text} One of {', '.join(get_args(item))}.", "NAME"
    if item is not kind:
        kind, default = list[item], default or None  # type: ignore[valid-type]
    details = {"help": text, "metavar": metavar, "rich_help_panel": panel, "show_default": kind is not bool}
    return _option(setting.name, kind, default, name, **details)


def _option(name: str, kind: Any, default: Any, *spellings: str, **details: Any) -> inspect.Parameter:
    return _parameter(name, Annotated[kind, typer.Option(*spellings, **details)], default)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _swapped(function: Function, wrapper: Function, made: Iterable[str], flags: list[inspect.Parameter]) -> Function:
    """`wrapper`, with the signature of `function` but for `flags` in the place of the parameters that it makes."""
    own = [each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(function).parameters.values()]
    place = next((place for place, each in enumerate(own) if each.name in made), len(own))
    parameters = own[:place] + flags + [each for each in own[place:] if each.name not in made]
    wrapper = wraps(function)(wrapper)
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper
