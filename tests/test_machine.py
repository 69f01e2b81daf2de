import joblib
import psutil
import pytest

from deap_fs import _machine
from deap_fs.parallel import n_workers

V1 = "5:memory:/jobs/7\n3:cpu,cpuacct:/jobs/7\n0::/"
V2 = "0::/jobs/7"
ROOM = 50_000_000


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Lay out the files of some control groups, on a machine of 16 cores."""

    def lay_out(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(_machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(_machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 16)
    return lay_out


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        (V1, "memory/memory.limit_in_bytes"),
        (V1, "memory/jobs/memory.limit_in_bytes"),
        (V1, "memory/jobs/7/memory.limit_in_bytes"),
        (V2, "memory.max"),
        (V2, "jobs/7/memory.max"),
    ],
)
def test_the_memory_limit_of_the_own_group_or_one_above_is_seen(machine, membership, file):
    machine(membership, {file: psutil.Process().memory_info().rss + ROOM})
    assert _machine.free_memory() == pytest.approx(ROOM, rel=0.2)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (V1, {"cpu/cpu.cfs_quota_us": 250_000, "cpu/cpu.cfs_period_us": 100_000}),
        (V1, {"cpu,cpuacct/jobs/cpu.cfs_quota_us": 300, "cpu,cpuacct/jobs/cpu.cfs_period_us": 100}),
        (V2, {"jobs/7/cpu.max": "300000 100000", "jobs/cpu.max": "800000 100000"}),
    ],
)
def test_a_quota_of_cores_is_seen(machine, membership, files):
    machine(membership, files)
    assert (n_workers(-1), n_workers(-2)) == (3, 2)


def test_no_limit_and_the_limits_of_other_groups_do_not_count(machine):
    files = {
        "memory/memory.limit_in_bytes": 9223372036854771712,
        "memory/jobs/8/memory.limit_in_bytes": 1,
        "memory.max": "max",
        "cpu.max": "max 100000",
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100_000,
    }
    machine(V1, files)
    assert n_workers(-1) == 16
    assert _machine.free_memory() > ROOM
