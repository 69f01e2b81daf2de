"""How many workers `n_jobs` asks for."""

import numbers

from deap_fs._errors import InputError
from deap_fs._machine import usable_cores


def n_workers(n_jobs: int | None, parameter: str = "n_jobs") -> int:
    """Read `n_jobs` as scikit-learn does: None is 1, -1 every usable core, -2 all but one."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(
            f"{parameter} must be a number of workers, or -1 for every core; got {n_jobs!r}."
        )
    if n_jobs > 0:
        return int(n_jobs)
    return max(1, usable_cores() + 1 + int(n_jobs))
