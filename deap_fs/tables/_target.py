"""Checking and typing the target that a user passed."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError, Option, check_choice
from deap_fs.tables._foreign import as_pandas, is_sparse
from deap_fs.tables._table import LARGEST_VALUE
from deap_fs.targets import (
    Classes,
    Quantity,
    Survival,
    Target,
    as_survival,
    is_survival_records,
    survival_columns,
)

TASKS = ("classification", "regression")

NO_SURVIVAL = (
    "Survival works only in select, ResampledSelector, WrapperSelector, LinearFitness and "
    "BoostingFitness. Weights, case bases, comparisons and the other models have no form for "
    "censored durations."
)

MAX_NUMBERED_CLASSES = 30
"""A target of whole numbers with more distinct values than this is taken for a quantity."""


def as_target(
    y: Any, task: str | None = None, positive: Any = None, survival: bool = False
) -> Target:
    """`positive` is the label of the positive class, or of an event. `survival` allows those."""
    if isinstance(y, Target):
        return y
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    y = as_pandas(y)
    if task == Survival.task or is_survival_records(y):
        if not survival:
            raise InputError(NO_SURVIVAL)
        return as_survival(*survival_columns(y), positive)
    check_choice(
        "task", TASKS[0] if task is None else task, (*TASKS, Survival.task) if survival else TASKS
    )
    target = _one_column(y, task)
    if isinstance(target, Classes):
        return target.with_positive(positive)
    if positive is not None:
        raise InputError(Option("pos_label"), " is for two classes, but the target is a quantity.")
    return target


def several_outcomes(y: Any, task: str | None) -> dict[str, pd.DataFrame]:
    """Give the cells of each outcome in `y` by its name, or nothing if there is only one."""
    y = as_pandas(y)
    shape: Any = y.shape if isinstance(y, pd.DataFrame | np.ndarray) else ()
    if len(shape) != 2 or shape[1] <= 1 + (task == Survival.task):
        return {}
    frame = (
        y.rename(columns=str) if isinstance(y, pd.DataFrame) else pd.DataFrame(y).add_prefix("y")
    )
    if frame.columns.has_duplicates:
        raise InputError("Two outcomes in y have the same name; give each its own.")
    columns = {name: [name] for name in frame}
    if task == Survival.task:
        if not {"duration", "event"} <= columns.keys():
            raise InputError("For survival, y must have the columns 'duration' and 'event'.")
        columns["duration"] += columns.pop("event")
    return {name: frame[own] for name, own in columns.items()}


def _one_column(y: Any, task: str | None) -> Target:
    if not is_plain_target(y):
        raise InputError(
            "y should be a 1d array, with one label or number for each row. For a duration and "
            "an event, set task='survival'. For several outcomes, give ResampledSelector a frame; "
            "or give WrapperSelector an estimator that takes them."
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
    guessed = task is None and not categorical
    ordered = categorical and bool(cells.cat.ordered)
    return Classes(codes, classes, tuple(declared.tolist()), ordered=ordered, guessed=guessed)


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
