"""What a file says its columns are for: the target, an index, or nothing."""

import re
from collections.abc import Collection, Sequence

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._job import Job

STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
"""The names under which pandas and Dask store an index that has no name."""


def note_index(name: str, job: Job) -> None:
    job.warn(
        "index columns", f"Column {shown(name)} is an index of pandas or Dask, and is left out."
    )


def target_last(
    names: Sequence[str], targets: Sequence[int], ignored: Collection[int], job: Job
) -> list[int]:
    """Return the columns to keep. The targets come last, where the commands look for one."""
    for place in sorted(ignored):
        job.warn(
            "ignored columns",
            f"Column {shown(names[place])} is left out, since it is declared as unused.",
        )
    in_order = [place for place in range(len(names)) if place not in ignored]
    if not in_order:
        raise InputError(f"Every column of {job.source} is declared as unused; declare one to use.")
    kept = sorted(in_order, key=set(targets).__contains__)
    if len(targets) > 1:
        listed = ", ".join(shown(names[place]) for place in targets[:8])
        job.warn(
            "targets",
            f"{job.source} has {len(targets)} targets ({listed}), which are its last columns; "
            "choose one, and leave the others out.",
        )
    elif kept != in_order:
        job.form.append(f"the target {shown(names[kept[-1]])} moved to the end")
    return kept
