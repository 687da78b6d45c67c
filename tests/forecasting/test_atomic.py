import os
import threading

import pytest

from chronocli.errors import DataError
from chronocli.forecasting.atomic import check_writable, locked, replacing


def write(path, content):
    with replacing(path) as file:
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

    with locked(tmp_path / "a"), locked(tmp_path / "a"):
        thread = threading.Thread(target=second)
        thread.start()
        thread.join(0.2)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
