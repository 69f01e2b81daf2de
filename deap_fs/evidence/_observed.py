"""What a test of columns is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.screening import Relatedness
from deap_fs.tables import Cases, Floats, Indices

MAX_TESTED_ROWS, MAX_RELATED_ROWS = 10_000, 100_000
"""The most rows of the test by ranks, and of the general test of single columns."""


@dataclass(frozen=True)
class Run:
    """The columns that one search chose and, in an audit, what `scramble` found for them."""

    chosen: Indices
    credits: Floats | None = None


@dataclass(frozen=True)
class Observed:
    """All the rows, the runs of each audit fold, and how each column goes with the target alone."""

    cases: Cases
    covariates: Sequence[int]
    runs_by_fold: list[list[Run]]
    related: Relatedness


ColumnTest = Callable[[Observed, np.random.Generator], Floats]
"""Gives each column's p-value, corrected for the number of columns."""
