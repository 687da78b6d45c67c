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

A flag that several commands share is described under the first.
Every command takes `--quiet` (only data, warnings and errors), `--strict` (a warning exits with 3) and `--help`.
`chrono --version` shows the version, and `chrono --install-completion` sets up the shell's completion.
A `--config` file has the flags of "Reading data", "The model" and "The network" as keys:
`target = "load"`, `batch-size = 64`.
"""


def commands(group, path):
    for name in group.list_commands(None):
        found = group.get_command(None, name)
        yield from commands(found, f"{path} {name}") if isinstance(found, TyperGroup) else [(f"{path} {name}", found)]


def spelling(parameter):
    is_option = parameter.param_type_name == "option"
    names = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else ""
    return f"{names} {parameter.metavar or ('' if is_option else parameter.name.upper())}".strip()


def row(parameter):
    text = parameter.help or ""
    if parameter.default is not None and not isinstance(parameter.default, bool):
        text += f" Default: `{parameter.default}`."
    if parameter.envvar:
        text += f" Also set by `${parameter.envvar}`."
    return f"| `{spelling(parameter)}` | " + text.replace("|", r"\|").replace("*", r"\*") + " |"


def render():
    lines, homes, panel_homes = [OPENING], {}, {}  # the first command to have each row, and each whole panel
    for path, command in commands(get_command(app), "chrono"):
        example = command.epilog.removeprefix("Example: ")
        lines += [f"## {path}", "", inspect.cleandoc(command.help), "", "```sh", example, "```", ""]
        panels, shared = {None: {}}, {}
        for parameter in command.params:
            if parameter.name not in EVERYWHERE:
                name = parameter.opts[0] if parameter.param_type_name == "option" else spelling(parameter)
                panels.setdefault(parameter.rich_help_panel, {})[row(parameter)] = f"`{name}`"
        for title, rows in panels.items():
            home = panel_homes.setdefault(tuple(rows), path)
            if title and home != path and all(homes[each] == home for each in rows):
                shared.setdefault(home, []).append(f'all of "{title}"')
                continue
            if new := [each for each in rows if homes.setdefault(each, path) == path]:
                lines += [f"| {title or 'Argument or flag'} | |", "|---|---|", *new, ""]
            for each in rows:
                if homes[each] != path:
                    shared.setdefault(homes[each], []).append(rows[each])
        for home, names in shared.items():
            lines += [f"As in [`{home.removeprefix('chrono ')}`](#{home.replace(' ', '-')}): {', '.join(names)}.", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
