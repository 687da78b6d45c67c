"""The `chrono` command as a fixture."""

import io
import shlex
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

import pandas as pd
import pytest

from chronocli.cli.main import run
from tests.sites import two_sites


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str

    def rows(self, **options):
        """The CSV that a successful run wrote."""
        assert self.status == 0, self.stderr
        return pd.read_csv(io.StringIO(self.stdout), **options)


class Stream(io.TextIOWrapper):
    def __init__(self, content=b"", terminal=False, encoding="utf-8"):
        super().__init__(io.BytesIO(content), encoding=encoding, write_through=True)
        self.terminal = terminal

    def isatty(self):
        return self.terminal

    def text(self):
        return self.buffer.getvalue().decode(self.encoding)


def run_chrono(*words, stdin=b"", terminal=False, encoding="utf-8"):
    """`run_chrono("train a.csv --target x")`, or word by word. A terminal is 80 columns wide and has no colour."""
    arguments = shlex.split(words[0]) if len(words) == 1 else [str(word) for word in words]
    stdout, stderr = Stream(terminal=terminal, encoding=encoding), Stream()
    environment = {"CHRONO_DEBUG": "1", "COLUMNS": "80", "TERM": "dumb"}
    with (
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        mock.patch.object(sys, "stdin", Stream(stdin)),
        mock.patch.dict("os.environ", environment),
    ):
        status = run(arguments)
    return Run(status, stdout.text(), stderr.text())


@pytest.fixture
def chrono(tmp_path, monkeypatch):
    """Runs command lines in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("CHRONO_MODEL", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return run_chrono


@pytest.fixture(scope="session")
def chrono_anywhere():
    """The same without a folder of its own, for fixtures that train once: give it whole paths."""
    return run_chrono


@pytest.fixture(scope="session")
def two_site_model(tmp_path_factory):
    """The path of a model of `sites.two_sites()`, with a horizon of a day."""
    folder = tmp_path_factory.mktemp("two_sites")
    two_sites().to_csv(folder / "sites.csv", index=False)
    path = folder / "model.chrono"
    done = run_chrono("train", folder / "sites.csv", "--target", "load", "--steps", 30, "--model", path)
    assert done.status == 0, done.stderr
    return path


@pytest.fixture
def trained(chrono, two_site_model, tmp_path):
    """`chrono`, beside its own copy of that model."""
    shutil.copy(two_site_model, tmp_path / "model.chrono")
    return chrono
