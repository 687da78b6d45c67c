"""Writes docs/reference.md from the commands' own help: `python -m tests.cli.reference`."""

import inspect
from pathlib import Path

from typer.core import TyperGroup
from typer.main import get_command

from chronocli.cli.main import app

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
EVERYWHERE = ("quiet", "strict")
OPENING = """# Command reference

Generated from `chrono --help` by `python -m tests.cli.reference`.

Every command takes `--quiet` (only data, warnings and errors), `--strict` (a warning exits with 3) and `--help`.
`chrono --version` shows the version, and `chrono --install-completion` sets up the shell's completion.
A `--config` file has the flags of "Reading data" and "The model" as keys: `target = "load"`, `batch-size = 64`.
"""


def commands(group, path):
    for name in group.list_commands(None):
        found = group.get_command(None, name)
        yield from commands(found, f"{path} {name}") if isinstance(found, TyperGroup) else [(f"{path} {name}", found)]


def row(parameter):
    is_option = parameter.param_type_name == "option"
    spelling = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else ""
    spelling = f"{spelling} {parameter.metavar or ('' if is_option else parameter.name.upper())}".strip()
    text = parameter.help or ""
    if parameter.default is not None and not isinstance(parameter.default, bool):
        text += f" Default: `{parameter.default}`."
    if parameter.envvar:
        text += f" Also set by `${parameter.envvar}`."
    return f"| `{spelling}` | " + text.replace("|", r"\|").replace("*", r"\*") + " |"


def render():
    lines, shown = [OPENING], {}  # each flag's row -> the command that it is listed under
    for path, command in commands(get_command(app), "chrono"):
        example = command.epilog.removeprefix("Example: ")
        lines += [f"## {path}", "", inspect.cleandoc(command.help), "", "```sh", example, "```", ""]
        panels = {None: []}
        for parameter in command.params:
            if parameter.name not in EVERYWHERE:
                panels.setdefault(parameter.rich_help_panel, []).append(row(parameter))
        for title, rows in panels.items():
            first = shown.setdefault(tuple(rows), path) if title else path
            if first == path:
                lines += [f"| {title or 'Argument or flag'} | |", "|---|---|", *rows, ""]
            else:
                lines += [f"{title}: the flags of [`{first}`](#{first.replace(' ', '-')}).", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
