"""Solved cases: a table with its target and, if rows belong together, their groups."""

from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError, check_choice
from deap_fs.tables._foreign import as_pandas, is_sparse
from deap_fs.tables._row_weights import as_row_weights
from deap_fs.tables._table import LARGEST_VALUE, Indices, Table, as_table
from deap_fs.tables._time import as_times
from deap_fs.targets import Classes, Quantity, Target

TASKS = ("classification", "regression")

MAX_NUMBERED_CLASSES = 30
"""A target of whole numbers with more distinct values than this is taken for a quantity."""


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
    if sample_weight is None:
        return cases
    weights = as_row_weights(sample_weight, cases.n_rows)
    return replace(cases, target=cases.target.weighted(weights))


def as_target(y: Any, task: str | None = None) -> Target:
    check_choice("task", TASKS[0] if task is None else task, TASKS)
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if not is_plain_target(y := as_pandas(y)):
        raise InputError(
            "y should be a 1d array, with one label or number for each row. For several columns "
            "or survival records, give WrapperSelector an estimator that takes them."
        )
    if isinstance(y, pd.Series | pd.Categorical):
        cells = pd.Series(y)
    else:
        array = as_array(y)
        if array.ndim != 1 or array.dtype.kind == "c":
            from sklearn.utils import column_or_1d

            array = column_or_1d(array, warn=True)
        cells = pd.Series(array).infer_objects()
    if (missing := pd.isna(cells.array)).any():
        row = np.argmax(missing) + 1
        raise InputError(f"The target is missing (NaN) in row {row}; drop such rows first.")
    labels = np.asarray(cells.tolist()) if cells.dtype.kind != "O" else _labels(cells)
    if labels.dtype.kind == "f" and (np.abs(labels) > LARGEST_VALUE).any():
        row = np.argmax(np.abs(labels)) + 1
        raise InputError(f"The target has an infinite or too large value in row {row}.")
    categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    if (task or _guess_task(labels, categorical)) == "regression":
        numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(dtype=float)
        if not np.isfinite(numbers).all():
            row = np.argmin(np.isfinite(numbers))
            raise InputError(
                f"Regression needs a numeric target, but row {row + 1} has {cells.iloc[row]!r}."
            )
        return Quantity(numbers)
    classes, codes = np.unique(labels, return_inverse=True)
    declared = cells.cat.categories if categorical else classes
    ordered = categorical and bool(cells.cat.ordered)
    return Classes(codes, classes, tuple(declared.tolist()), ordered=ordered)


def is_plain_target(y: Any) -> bool:
    """Is there one label or number for each row, and not none, several or a record?"""
    if y is None or is_sparse(y):
        return False
    y = as_pandas(y)
    try:
        cells = np.asarray(y)
    except ValueError:  # Its rows differ in length.
        return False
    if cells.dtype.names or cells.shape[1:] not in ((), (1,)):
        return False
    return not isinstance(next(cells.flat, None), list | tuple | dict | set | np.ndarray)


def check_learnable(target: Target) -> None:
    """Refuse a target that no column could say anything about."""
    n_rows = len(target.values)
    if n_rows < 4:
        raise InputError(f"Too few rows: {n_rows} sample(s), where at least 4 are needed.")
    target.check_varies()


def as_array(cells: Any) -> NDArray[Any]:
    """In a list with some text, NumPy alone would spell out the other cells too, even NaN."""
    array = np.asarray(cells)
    spelled = array.dtype.kind in "SU" and not isinstance(cells, np.ndarray)
    return np.array(cells, dtype=object) if spelled else array


def _labels(cells: pd.Series) -> NDArray[Any]:
    values = cells.tolist()
    text = [isinstance(value, str) for value in values]
    if any(text) and not all(text):
        raise InputError("The target mixes text with other values; make it all one or the other.")
    labels = np.array(values, dtype=object if all(text) else None)
    # NumPy holds a Decimal or a Fraction as an object, which would pass for a class.
    exact = labels.dtype == cells.dtype == object and all(
        isinstance(value, Decimal | Real) for value in values
    )
    return labels.astype(float) if exact else labels


def _guess_task(labels: NDArray[Any], categorical: bool) -> str:
    if categorical or labels.dtype.kind not in "fiu":
        return "classification"
    distinct = np.unique(labels)
    few = len(distinct) <= min(MAX_NUMBERED_CLASSES, len(labels) // 2)
    whole = bool((distinct == np.round(distinct)).all())
    return "classification" if len(distinct) <= 2 or (few and whole) else "regression"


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
