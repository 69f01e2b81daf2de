import errno
import os
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from deap_fs._errors import InputError
from deap_fs.tasks import _checkpoint
from deap_fs.tasks._checkpoint import CHECKPOINT_FILE, Checkpoint

RUN = {"data": "abc", "seed": 0}
WORK = {"a": [1, 2.5], "b": {"x": "text"}, "c": b"\x00\n"}


def save(folder, work=WORK, identity=RUN):
    with Checkpoint(folder, identity) as checkpoint:
        for key, value in work.items():
            checkpoint.put(key, value)


def load(folder, keys=WORK, identity=RUN):
    with Checkpoint(folder, identity) as checkpoint:
        return {key: checkpoint.get(key) for key in keys}


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.iterdir()]
    }


def exact(value):
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.shape, value.tobytes(), "array"
    if isinstance(value, dict):
        return {key: exact(element) for key, element in value.items()}
    return [exact(element) for element in value] if isinstance(value, list) else repr(value)


@pytest.fixture
def no_fsync(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "fsync", calls.append)
    return calls


values = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.floats(),
        st.text(),
        st.binary(),
        arrays.arrays(
            st.sampled_from(["float64", "int64", "bool", "uint8"]),
            arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
        ).map(np.transpose),
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["dict", "bytes", "array", "\t\n", 7]), inner)
    ),
    max_leaves=8,
)


@given(st.text(), values)
def test_values_come_back_bit_for_bit(key, value):
    with tempfile.TemporaryDirectory() as folder:
        save(folder, {key: value})
        assert exact(load(folder, [key])[key]) == exact(value)


def test_the_last_value_wins_and_each_reader_gets_its_own_copy(tmp_path):
    with Checkpoint(tmp_path / "new" / "folder", RUN) as checkpoint:
        assert checkpoint.get("a") is None
        checkpoint.put("a", np.int64(1))
        checkpoint.put("a", np.zeros(2))
        checkpoint.get("a")[0] = 5
        assert checkpoint.get("a").tolist() == [0, 0]
    assert load(tmp_path / "new" / "folder")["a"].tolist() == [0, 0]


@pytest.mark.parametrize("value", [object(), np.array([None]), {(1, 2): 3}])
def test_what_would_not_come_back_is_refused(tmp_path, value):
    with pytest.raises(TypeError):
        save(tmp_path, {"a": value})


def test_a_stored_sample_of_format_1_opens(tmp_path):
    sample = Path(__file__).parents[1] / "stored" / "checkpoint_1.log"
    (tmp_path / CHECKPOINT_FILE).write_bytes(sample.read_bytes())
    expected = {
        "mask": np.array([True, False]),
        "errors": np.array([[0.25], [0.5]]),
        "key": b"\x05",
    }
    assert exact(load(tmp_path, ["run 0"])["run 0"]) == exact(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": "xyz"}, r"\(other data\)"),
        ({"seed": 1}, r"\(seed 0, not 1\)"),
        ({"seed": None}, "seed 0, not None"),
        ({"data": "xyz", "search": "ga"}, "other data; search None, not 'ga'"),
    ],
)
def test_another_run_is_refused_and_nothing_is_touched(tmp_path, change, message):
    save(tmp_path)
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    os.utime(tmp_path, (0, 0))
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=message):
        load(tmp_path, identity=RUN | change)
    assert snapshot(tmp_path) == before


def test_a_new_unset_setting_or_another_spelling_is_no_difference(tmp_path):
    save(tmp_path, identity={"data": "abc", "penalty": 0, "fixed": [1, 2]})
    later = {"fixed": (np.int64(1), 2), "penalty": 0.0, "added": None, "data": "abc"}
    assert load(tmp_path, identity=later) == WORK


def test_a_newer_format_is_refused(tmp_path):
    header = b'{"format": 2}'
    (tmp_path / CHECKPOINT_FILE).write_bytes(b"%08x\t%b\n" % (zlib.crc32(header), header))
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=r"newer format \(2\)"):
        load(tmp_path)
    assert snapshot(tmp_path) == before


def test_damage_at_any_byte_loses_only_that_record(tmp_path, no_fsync):
    path, owner = tmp_path / CHECKPOINT_FILE, []
    with Checkpoint(tmp_path, RUN) as checkpoint:
        owner += ["header"] * path.stat().st_size
        for key, value in WORK.items():
            checkpoint.put(key, value)
            owner += [key] * (path.stat().st_size - len(owner))
    whole = path.read_bytes()
    for at in range(len(whole)):
        cut = whole[:at], set(owner[at:])
        changed = whole[:at] + bytes([whole[at] ^ 3]) + whole[at + 1 :], {owner[at]}
        for damaged, affected in (cut, changed):
            path.write_bytes(damaged)
            with Checkpoint(tmp_path, RUN) as checkpoint:
                lost = {key for key in WORK if checkpoint.get(key) is None}
                assert lost <= affected
                for key in lost:
                    checkpoint.put(key, WORK[key])
            assert load(tmp_path) == WORK


def test_records_without_a_header_are_not_given_to_another_run(tmp_path):
    save(tmp_path)
    path = tmp_path / CHECKPOINT_FILE
    path.write_bytes(path.read_bytes().replace(b"identity", b"????????"))
    with pytest.raises(InputError, match="other data or settings"):
        load(tmp_path, identity=RUN | {"seed": 1})


def test_a_live_run_holds_the_folder_and_a_killed_one_keeps_its_work(tmp_path):
    script = f"""
from deap_fs.tasks._checkpoint import Checkpoint
with Checkpoint({str(tmp_path)!r}, {RUN!r}) as checkpoint:
    checkpoint.put("a", 1)
    input("saved\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as first:
        assert first.stdout.readline() == b"saved\n"
        with pytest.raises(InputError, match="Another run is using"):
            load(tmp_path)
        first.kill()
    assert load(tmp_path, "a") == {"a": 1}


def test_a_folder_is_held_within_one_process_too(tmp_path):
    with Checkpoint(tmp_path, RUN), pytest.raises(InputError, match="Another run is using"):
        load(tmp_path)


def test_a_full_disk_keeps_finished_work(tmp_path):
    class FillingDisk:
        def __init__(self, file):
            self.file, self.room, self.fileno = file, 20, file.fileno

        def write(self, data):
            if not self.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = self.file.write(data[: self.room])
            self.room -= written
            return written

    with Checkpoint(tmp_path, RUN) as checkpoint:
        checkpoint.put("a", 1)
        checkpoint._file = FillingDisk(checkpoint._file)
        with pytest.raises(InputError, match=r"No space left.*finished work is kept"):
            checkpoint.put("b", 2)
    save(tmp_path, {"c": 3})
    assert load(tmp_path) == {"a": 1, "b": None, "c": 3}


def test_a_folder_that_cannot_be_used_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file, not a folder"):
        load(tmp_path / "file")
    with pytest.raises(InputError, match="Cannot write"):
        load(tmp_path / "file" / "below")
    (tmp_path / CHECKPOINT_FILE).mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        load(tmp_path)


def test_the_disk_is_synced_once_a_second_and_on_close(tmp_path, monkeypatch, no_fsync):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    clock = Clock()
    monkeypatch.setattr(_checkpoint, "time", clock)
    with Checkpoint(tmp_path, RUN) as checkpoint:
        for step in range(20):
            clock.now = step / 8
            checkpoint.put(str(step), step)
        assert len(no_fsync) == 2
    assert len(no_fsync) == 3


def test_threads_can_save_at_once(tmp_path):
    work = {str(number): [number] * 500 for number in range(100)}
    with Checkpoint(tmp_path, RUN) as checkpoint, ThreadPoolExecutor(4) as threads:
        list(threads.map(checkpoint.put, work, work.values()))
    assert load(tmp_path, work) == work
