"""Solved cases: a table with its target and, if rows belong together, their groups."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs.tables._foreign import as_pandas
from deap_fs.tables._row_weights import as_row_weights
from deap_fs.tables._table import Indices, Table, as_table
from deap_fs.tables._target import as_array, as_target
from deap_fs.tables._time import as_times
from deap_fs.targets import Classes, Target


@dataclass(frozen=True)
class Cases:
    """`groups` numbers the groups in their labels' order; a part may skip numbers.

    `time` numbers the distinct times from the earliest, in the same way.
    """

    table: Table
    target: Target
    groups: Indices | None = None
    time: Indices | None = None

    @property
    def n_rows(self) -> int:
        return self.table.values.shape[0]

    @property
    def n_features(self) -> int:
        return self.table.values.shape[1]

    def take(self, rows: Indices | None = None, columns: Indices | None = None) -> "Cases":
        table = self.table.take(rows, columns)
        if rows is None:
            return replace(self, table=table)
        groups = None if self.groups is None else self.groups[rows]
        time = None if self.time is None else self.time[rows]
        return Cases(table, self.target.take(rows), groups, time)


def as_cases(
    X: Any,
    y: Any,
    groups: Any = None,
    task: str | None = None,
    sample_weight: Any = None,
    time: Any = None,
) -> Cases:
    """Check and type what a user passed. `task` overrules the guess from `y`."""
    groups, sample_weight, time = map(as_pandas, (groups, sample_weight, time))
    cases = Cases(
        as_table(X),
        as_target(y, task),
        None if groups is None else _as_groups(groups),
        None if time is None else as_times(time),
    )
    for name, column in (
        ("y", cases.target.values),
        ("groups", cases.groups),
        ("time", cases.time),
    ):
        if column is not None and len(column) != cases.n_rows:
            raise InputError(
                f"Found inconsistent numbers of samples: X has {cases.n_rows} rows, "
                f"but {name} has {len(column)}."
            )
    if isinstance(cases.target, Classes):
        units = np.arange(cases.n_rows) if cases.groups is None else cases.groups
        cases = replace(cases, target=cases.target.with_units(units))
    if sample_weight is None:
        return cases
    weights = as_row_weights(sample_weight, cases.n_rows)
    return replace(cases, target=cases.target.weighted(weights))


def _as_groups(groups: Any) -> Indices:
    cells = as_array(groups)
    if cells.ndim != 1:
        raise InputError(f"groups must hold one label for each row; got shape {cells.shape}.")
    # In the labels' order, so that a scikit-learn splitter makes the folds that it would elsewhere.
    codes, _ = pd.factorize(cells, sort=True)
    if (codes < 0).any():
        raise InputError(
            f"The group is missing in row {np.argmin(codes) + 1}; every row needs one."
        )
    return codes
