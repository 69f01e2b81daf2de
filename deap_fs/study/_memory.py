"""Refusing a run that the machine cannot hold, before it starts."""

from pathlib import Path

import numpy as np
import psutil

from deap_fs._errors import InputError
from deap_fs.tables import MAX_HELD_OUT_ROWS, MAX_ROBUST_CATEGORIES, MAX_TRAINING_ROWS, Cases

_COPIES = 6
"""Encoding some rows and laying them out for the kernel holds about this many copies at once."""

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_memory(cases: Cases, n_workers: int, max_model_rows: int | None = None) -> None:
    """With `max_model_rows`, the models pool rare categories and copy that many rows twice."""
    rows = min(cases.n_rows, MAX_TRAINING_ROWS + MAX_HELD_OUT_ROWS)
    widest = rows if max_model_rows is None else MAX_ROBUST_CATEGORIES
    cells = _COPIES * rows * int(np.clip(cases.table.schema.n_categories, 1, widest).sum())
    cells = max(cells, 2 * min(cases.n_rows, max_model_rows or 0) * cases.n_features)
    needed, free = 8 * cells * n_workers, free_memory()
    if needed > free:
        fewer = "fewer jobs, " if n_workers > 1 else ""
        raise InputError(
            f"This run needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is "
            f"free; use {fewer}fewer rows or fewer columns, above all those with many categories."
        )


def free_memory() -> int:
    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        free.append(int(limit) - used.rss)
    if hasattr(process, "rlimit") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(most - used.vms)
    return min(free)
