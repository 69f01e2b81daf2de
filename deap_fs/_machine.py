"""The memory and the cores that this process may use, under the limits of cgroup v1 or v2."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def free_memory() -> int:
    """Give the number of bytes that this process can still take."""
    import psutil

    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    for folder in _groups("memory"):
        limits = _numbers(folder, "memory.max", "memory.limit_in_bytes")
        free += [limit - used.rss for limit in limits]
    if hasattr(process, "rlimit") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(most - used.vms)
    return max(0, min(free))


def usable_cores() -> int:
    # joblib honours the affinity and a container's quota, but not the quota of a nested group.
    from joblib import cpu_count

    cores = [cpu_count()]
    for folder in _groups("cpu"):
        match _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores.append(math.ceil(quota / period))
    return min(cores)


def _groups(controller: str) -> Iterator[Path]:
    """Give the folder of each group whose limit holds: the process's own, and those above it."""
    yield from (_CGROUPS, _CGROUPS / controller)
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        # v2 names no controller, and has one tree for all.
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            yield from (_CGROUPS / controllers / group for group in (own, *own.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """No limit is written as "max" or -1, which are left out."""
    return [int(word) for file in files for word in _text(folder / file).split() if word.isdigit()]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""
