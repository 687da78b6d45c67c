import errno
import os
import threading

import pytest

from chronocli.errors import ChronoNote, DataError
from chronocli.forecasting.atomic import check_writable, locked, replacing


def write(path, content, **options):
    with replacing(path, **options) as file:
        file.write(content)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    write(tmp_path / "a", b"old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    write(tmp_path / "a", b"old")
    (tmp_path / "a").chmod(0o600)
    (tmp_path / "link").symlink_to("a")
    write(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "a").read_bytes() == b"new"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_killed_run_s_draft_is_removed_and_a_live_one_is_not(tmp_path):
    (tmp_path / ".a.0123abcd.draft").write_bytes(b"half")
    with replacing(tmp_path / "a") as slow:
        slow.write(b"slow")
        slow.flush()
        write(tmp_path / "a", b"quick")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"slow"}


def test_a_named_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe", b"rows")
    assert os.read(reader, 10) == b"rows" and (tmp_path / "pipe").is_fifo()
    os.close(reader)


@pytest.mark.parametrize(("name", "cause"), [(".", "it is a folder"), ("nowhere/a", "does not exist")])
def test_a_hopeless_place_is_refused(tmp_path, name, cause):
    with pytest.raises(DataError, match=cause):
        check_writable(tmp_path / name)


def test_runs_take_turns_and_one_may_lock_twice(tmp_path):
    order = []

    def second():
        with locked(tmp_path / "a"):
            order.append("second")

    with pytest.warns(ChronoNote, match="Waiting for another run"):
        with locked(tmp_path / "a"), locked(tmp_path / "a"):
            thread = threading.Thread(target=second)
            thread.start()
            thread.join(0.5)
            order.append("first")
        thread.join()
    assert order == ["first", "second"]


@pytest.mark.parametrize(("old", "mode", "new"), [(None, 0o600, 0o600), (0o644, 0o640, 0o640), (0o600, 0o666, 0o600)])
def test_a_file_is_never_more_open_than_its_mode_even_as_a_draft(tmp_path, old, mode, new):
    if old:
        (tmp_path / "a").touch()
        (tmp_path / "a").chmod(old)
    with replacing(tmp_path / "a", mode) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == new
    assert (tmp_path / "a").stat().st_mode & 0o777 == new


def test_an_open_descriptor_is_appended_to(tmp_path):
    (tmp_path / "log").write_bytes(b"old ")
    with (tmp_path / "log").open("ab") as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        write(tmp_path / "link", b"new ")
        log.write(b"last")
    assert (tmp_path / "log").read_bytes() == b"old new last"


def test_without_locks_a_run_still_writes_but_never_over_another_s_work(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    with locked(tmp_path / "a"):
        write(tmp_path / "a", b"first")
    assert (tmp_path / "a").read_bytes() == b"first"
    with pytest.raises(DataError, match="another run changed it"), locked(tmp_path / "a"):
        (tmp_path / "other").write_bytes(b"other")
        (tmp_path / "other").replace(tmp_path / "a")
        write(tmp_path / "a", b"late")
    assert (tmp_path / "a").read_bytes() == b"other"
