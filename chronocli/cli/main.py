"""The list of commands, and the one place where errors become text and exit statuses."""

import atexit
import gc
import locale
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from chronocli.cli.messages import say, showing_warnings
from chronocli.errors import ChronoError, ChronoWarning, DataError, UsageError

# Each command is the object of that name in that module of `chronocli.cli`, which loads only when it is needed.
PANELS = {
    "Everyday": {
        "inspect": "inspect",
        "train": "train",
        "predict": "predict",
        "update": "train",
        "report": "report",
        "anomalies": "anomalies",
        "impute": "impute",
    },
    "Checking": {"backtest": "backtest", "score": "score", "explain": "explain", "tune": "tune"},
    "Research": {
        "pretrain": "represent",
        "embed": "represent",
        "classify": "represent",
        "encode": "encode",
        "compare": "compare",
    },
}
COMMANDS = {name: (panel, module) for panel, modules in PANELS.items() for name, module in modules.items()}
BUG, INTERRUPTED, CLOSED_PIPE, TERMINATED = 1, 130, 141, 143


class Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, name: str) -> Any:
        if name not in COMMANDS:
            self.commands = dict.fromkeys(COMMANDS)  # type: ignore[assignment]  # the names that typer may suggest
            return None
        panel, module = COMMANDS[name]
        command: Any = get_command(getattr(import_module(f"chronocli.cli.{module}"), name))
        command.rich_help_panel = panel
        return command


app = typer.Typer(
    name="chrono",
    cls=Commands,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: chrono train data.csv --target occupancy && chrono predict",
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("chrono", version("chronocli"))
        raise typer.Exit


@app.callback()
def chrono(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Forecast from files as they are: irregular times, gaps, opening hours and many series."""


def run(arguments: list[str]) -> int:
    """Runs one command line, and gives its exit status."""
    try:
        with showing_warnings():
            _dispatch(arguments)
        sys.stdout.flush()
    except typer.TyperException as error:
        if message := error.format_message():  # with none, typer has shown the help
            command = getattr(getattr(error, "ctx", None), "command_path", "chrono")
            say(f"error: {message}\nSee `{command} --help`.")
        return UsageError.status
    except ChronoError as error:
        say(f"error: {error}")
        return error.status
    except ChronoWarning as warning:
        say(f"error (--strict): {warning}")
        return DataError.status
    except SystemExit as ending:
        # Rich ends with 1 when the pipe closes on the help.
        return CLOSED_PIPE if isinstance(ending.__context__, BrokenPipeError) else int(ending.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except MemoryError:
        say("error: Out of memory. Use fewer rows (--since), fewer columns (--ignore) or a shorter --horizon.")
        return DataError.status
    except Exception as error:
        if os.environ.get("CHRONO_DEBUG"):
            raise
        say(f"bug in chrono: {type(error).__name__}: {error}\nSet CHRONO_DEBUG=1 to see where.")
        return BUG
    return 0


def _dispatch(arguments: list[str]) -> None:
    """Parses and runs. Typer's own `main` would turn a closed pipe into status 1, and print errors in a box."""
    group = get_command(app)
    if os.environ.get("_CHRONO_COMPLETE"):
        group.main(arguments, "chrono")
    with suppress(typer.Exit), group.make_context("chrono", arguments) as context:  # --help ends by Exit
        group.invoke(context)


def _ready(stream: Any) -> Any:
    """Python writes UTF-8 even in the C locale, which its terminal may not show. A script may have closed a stream."""
    if stream is None:
        return Path(os.devnull).open("w")
    stream.reconfigure(encoding=locale.getencoding() if stream.isatty() else None, errors="replace")
    return stream


def _let_idle_threads_sleep() -> None:
    """By default they spin for milliseconds, which starves other runs. NumPy and torch read these as they load."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # 2 ** 18 cycles
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # just enough to bridge two operations of one step


def main() -> None:
    status = BUG
    # Registered first, so it runs last. It skips the slow teardown of modules, and a second try at a closed pipe.
    atexit.register(lambda: os._exit(status))
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    _let_idle_threads_sleep()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))  # unwinds, so that drafts are removed
    sys.stdout, sys.stderr = _ready(sys.stdout), _ready(sys.stderr)
    status = run(sys.argv[1:])
