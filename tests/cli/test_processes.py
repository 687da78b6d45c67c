"""What only a whole process shows: signals, full disks, closed pipes, overlapping runs and imports."""

import os
import pty
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.sites import NEXT_DAY, readings, two_sites, write

CHRONO = str(Path(sys.executable).with_name("chrono"))
MODEL = Path("model.chrono")


def start(line, program=(CHRONO,), **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*program, *line.split()], text=True, **streams | options)


def finish(process):
    stderr = process.communicate(timeout=300)[1]
    return process.returncode, stderr


def imported_by(line):
    status, log = finish(start(line, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}))
    assert status == 0, log[-300:]
    return {row.rpartition("|")[2].strip().partition(".")[0] for row in log.splitlines()}


def test_help_imports_nothing_heavy(chrono):
    imported = imported_by("--help")
    assert "typer" in imported and not imported & {"numpy", "pandas", "pyarrow", "torch"}


@pytest.mark.parametrize("line", ["predict --total 1d", "update new.csv"])
def test_forecasts_and_updates_import_nothing_heavy(trained, line):
    write("new.csv", two_sites(NEXT_DAY))
    imported = imported_by(line)
    assert "pandas" in imported and not imported & {"torch", "scipy", "sklearn", "joblib", "rich", "uniplot"}


@pytest.mark.parametrize("line", ["predict", "--help"])
def test_a_closed_pipe_ends_silently(trained, line):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(line, stdout=writer)
    os.close(writer)
    assert finish(process) == (141, "")


@pytest.mark.parametrize(
    ("line", "named"), [("update new.csv", "model.chrono"), ("predict -o new.csv", "new.csv"), ("predict", "output")]
)
def test_a_full_disk_is_status_3_and_loses_nothing(trained, line, named):
    write("new.csv", two_sites(NEXT_DAY))
    with Path("piped").open("w") as piped:
        before = {path: path.read_bytes() for path in Path().iterdir()}
        process = start(
            line,
            stdout=piped,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        )
    status, stderr = finish(process)
    assert status == 3 and named in stderr and len(stderr.splitlines()) == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_in_the_middle_of_saving_leaves_the_old_model(trained, name, status):
    write("new.csv", two_sites(NEXT_DAY))
    before = MODEL.read_bytes()
    script = (
        "import os, signal; from chronocli.cli.main import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"  # a background job ignores it
        f"os.fsync = lambda _: signal.raise_signal(signal.{name}); main()"
    )
    assert finish(start("update new.csv", (sys.executable, "-c", script))) == (status, "")
    assert MODEL.read_bytes() == before
    if name == "SIGKILL":  # the next run is not locked out, and clears the draft
        assert trained("update new.csv").status == 0
    assert sorted(path.name for path in Path().iterdir()) == ["model.chrono", "new.csv"]


def test_a_terminal_in_the_c_locale_gets_ascii(trained):
    screen, terminal = pty.openpty()
    process = start("predict --horizon 2", stdout=terminal, env={**os.environ, "LC_ALL": "C", "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux tells that the other end is closed
        while part := os.read(screen, 4096):
            shown += part
    os.close(screen)
    assert finish(process) == (0, "") and shown.isascii() and b"80% interval" in shown


def test_overlapping_updates_lose_nothing(trained):
    write("quick.csv", readings(NEXT_DAY, 200, site="pier"))
    slow = start("update - --quiet", stdin=subprocess.PIPE)
    slow.stdin.write(readings(NEXT_DAY, site="mill").to_csv(index=False) + "\n" * 200_000)  # more than a pipe holds
    slow.stdin.flush()  # so it has loaded the model by now
    quick = start("update quick.csv --quiet")
    with pytest.raises(subprocess.TimeoutExpired):
        quick.wait(2)
    assert [finish(slow), finish(quick)] == [(0, "")] * 2
    assert set(trained("predict --cutoff").rows().cutoff) == {NEXT_DAY[-1].isoformat()}
