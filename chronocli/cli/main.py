"""The list of commands, and the one place where errors become text and exit statuses."""

import os
import signal
import sys
from importlib import import_module

import rich_click as click
from click.exceptions import Exit, NoArgsIsHelpError

from chronocli.cli.messages import say, showing_warnings
from chronocli.errors import ChronoError, ChronoWarning, DataError, UsageError

# Each command is the object of that name in that module of `chronocli.cli`, which loads only when it is needed.
COMMANDS = {
    "train": "train",
    "predict": "predict",
    "update": "train",
}
HELP_STYLE = {"options_table_column_types": ["opt_long_metavar", "opt_short", "help"], "max_width": 120}
BUG, INTERRUPTED, CLOSED_PIPE = 1, 130, 141


class Commands(click.RichGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in COMMANDS:
            return getattr(import_module(f"chronocli.cli.{COMMANDS[name]}"), name)
        if ctx.resilient_parsing:  # the shell is completing a word
            return None
        from difflib import get_close_matches

        hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, COMMANDS, 1))
        raise click.UsageError(f"there is no command {name!r}.{hint}", ctx)


@click.group(
    "chrono",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "rich_help_config": HELP_STYLE},
    epilog="Example: chrono train data.csv --target occupancy && chrono predict",
)
@click.version_option(package_name="chronocli", message="chrono %(version)s")
def app() -> None:
    """Forecast from files as they are: irregular times, gaps, opening hours and many series."""


def run(arguments: list[str]) -> int:
    """Runs one command line, and gives its exit status."""
    try:
        with showing_warnings():
            _dispatch(arguments)
        sys.stdout.flush()
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "chrono"
        say(f"error: {error.format_message()} See `{command} --help`.")
        return UsageError.status
    except ChronoError as error:
        say(f"error: {error}")
        return error.status
    except ChronoWarning as warning:
        say(f"error (--strict): {warning}")
        return DataError.status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except MemoryError:
        say("error: out of memory. Use fewer rows (--since), fewer columns (--ignore) or a shorter --horizon.")
        return DataError.status
    except Exception as error:
        if os.environ.get("CHRONO_DEBUG"):
            raise
        say(f"bug in chrono: {type(error).__name__}: {error}\nSet CHRONO_DEBUG=1 to see where.")
        return BUG
    return 0


def _dispatch(arguments: list[str]) -> None:
    """Parses and runs. Click's own `main` would turn a closed pipe and an interrupt into status 1."""
    if instruction := os.environ.get("_CHRONO_COMPLETE"):
        from click.shell_completion import shell_complete

        shell_complete(app, {}, "chrono", "_CHRONO_COMPLETE", instruction)
        return
    try:
        with app.make_context("chrono", arguments) as context:
            app.invoke(context)
    except NoArgsIsHelpError as error:
        click.echo(error.message)
    except Exit:  # after --help or --version
        return


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, so that drafts are removed
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    # Whatever a closed pipe or a full disk did not take must not be tried again at exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
