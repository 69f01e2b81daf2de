"""The table of doubts: signs that the rows or columns are not what a study takes them for."""

from collections.abc import Callable

import numpy as np

from deap_fs.doubts._drift import drift_doubts
from deap_fs.doubts._groups import group_doubts
from deap_fs.doubts._leaks import leak_doubts
from deap_fs.doubts._markers import marker_doubts
from deap_fs.tables import Cases, find_copies

DOUBTS: dict[str, Callable[[Cases], list[str]]] = {
    "time": drift_doubts,
    "group": group_doubts,
    "leak": leak_doubts,
    "marker": marker_doubts,
}

_MIN_ROWS = 8


def find_doubts(cases: Cases) -> list[str]:
    """Give a warning for each doubt. `cases` should still hold the date columns that are skipped.

    Copied rows count once, since they would pass for groups, or for a series if side by side.
    """
    if (first := find_copies(cases)) is not None:
        cases = cases.take(np.flatnonzero(first == np.arange(cases.n_rows)))
    if cases.n_rows < _MIN_ROWS or np.ptp(cases.target.values) == 0:
        return []
    return [warning for check in DOUBTS.values() for warning in check(cases)]
