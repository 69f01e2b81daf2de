"""The user's own table, cut without converting it, for a model of theirs."""

from typing import Any

import pandas as pd

from deap_fs._errors import InputError
from deap_fs.tables._cases import as_array
from deap_fs.tables._table import Indices


def untouched(X: Any) -> Any:
    """Give something that `take` can index: a DataFrame, a sparse matrix or an array."""
    if not isinstance(X, pd.DataFrame):
        X = X.tocsr() if hasattr(X, "tocsr") else as_array(X)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X must have rows and columns; got shape {X.shape}.")
    return X


def take(X: Any, rows: Indices | None = None, columns: Indices | None = None) -> Any:
    frame = isinstance(X, pd.DataFrame)
    if columns is not None:
        X = X.take(columns, axis=1) if frame else X[:, columns]
    if rows is not None:
        X = X.take(rows) if frame else X[rows]
    return X
