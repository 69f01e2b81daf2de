"""What a test of columns is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deap_fs.tables import Cases, Floats, Indices

MAX_TESTED_ROWS = 10_000
"""Single columns are ranked and tested on at most this many rows."""


@dataclass(frozen=True)
class Run:
    """The columns that one search chose and, in an audit, what `scramble` found for them."""

    chosen: Indices
    credits: Floats | None = None


@dataclass(frozen=True)
class Observed:
    """All the rows, and the runs of each audit fold."""

    cases: Cases
    runs_by_fold: list[list[Run]]


ColumnTest = Callable[[Observed, np.random.Generator], Floats]
"""Gives each column's p-value, corrected for the number of columns."""
