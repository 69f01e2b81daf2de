import errno
import os
import stat
import subprocess
import sys

import pytest

from deap_fs._errors import InputError
from deap_fs.files._atomic import write_together


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def fail_on_call(monkeypatch, name, number, error):
    real, calls = getattr(os, name), []

    def failing(*args):
        calls.append(args)
        if len(calls) == number:
            raise error
        return real(*args)

    monkeypatch.setattr(os, name, failing)


def test_a_new_file_has_the_permissions_of_an_ordinary_one(tmp_path):
    (tmp_path / "plain").write_bytes(b"")
    write_together(str(tmp_path), {"ours": b"\0data"})
    assert contents(tmp_path) == {"plain": b"", "ours": b"\0data"}
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_replacing_keeps_a_files_permissions_and_a_link_to_it(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(0o600)
    link.symlink_to(file)
    write_together(tmp_path, {"link": b"new"})
    assert link.is_symlink()
    assert file.read_bytes() == b"new"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failure_keeps_the_old_file_and_names_the_cause(tmp_path, monkeypatch, step):
    (tmp_path / "result").write_bytes(b"old")
    fail_on_call(monkeypatch, step, 1, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(InputError, match=r"result \(No space left"):
        write_together(tmp_path, {"result": b"new"})
    assert contents(tmp_path) == {"result": b"old"}


@pytest.mark.parametrize("error", [OSError(errno.EIO, "I/O error"), KeyboardInterrupt()])
def test_no_file_is_replaced_until_all_are_staged(tmp_path, monkeypatch, error):
    (tmp_path / "a").write_bytes(b"old")
    fail_on_call(monkeypatch, "fsync", 2, error)
    with pytest.raises(InputError if isinstance(error, OSError) else KeyboardInterrupt):
        write_together(tmp_path, {"a": b"new", "b": b"new"})
    assert contents(tmp_path) == {"a": b"old"}


def test_a_folder_in_the_way_stops_every_file(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match=r"b \(it is not an ordinary file"):
        write_together(tmp_path, {"a": b"1", "b": b"2"})
    assert contents(tmp_path) == {}


def test_writing_together_creates_the_folder(tmp_path):
    write_together(tmp_path / "x" / "y", {"a": b"1", "b": b"2"})
    assert contents(tmp_path / "x" / "y") == {"a": b"1", "b": b"2"}


def test_the_draft_of_a_writer_that_is_gone_is_cleared_and_that_of_a_live_one_stays(tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as gone:
        pass
    live, reused = f".{os.getpid():08x}00000000.part", f".{os.getpid():08x}11111111.part"
    for name in (f".{gone.pid:08x}00000000.part", ".ffffffff00000000.part", live, reused, "a.part"):
        (tmp_path / name).touch()
    os.utime(tmp_path / reused, (0, 0))
    write_together(tmp_path, {"new": b""})
    assert set(contents(tmp_path)) == {"new", live, "a.part"}
