"""The user's own table, cut without converting it, for a model of theirs."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs.tables._foreign import foreign, is_sparse
from deap_fs.tables._table import Indices
from deap_fs.tables._target import as_array


def untouched(X: Any) -> Any:
    """Give a table that `take` can index: a frame, a sparse matrix or an array."""
    X = indexable(X)
    X = as_array(X) if isinstance(X, list | tuple) else X
    if len(X.shape) != 2 or 0 in X.shape:
        raise InputError(f"X must have rows and columns; got shape {X.shape}.")
    return X


def indexable(data: Any) -> Any:
    """Give anything that has rows in a form from which `take` can take them."""
    if isinstance(data, pd.DataFrame | pd.Series | pd.Categorical | list | tuple):
        return data
    if (view := foreign(data)) is not None:
        return view.to_native()
    return data.tocsr() if is_sparse(data) else as_array(data)


def take(X: Any, rows: Indices | None = None, columns: Indices | None = None) -> Any:
    if isinstance(X, list | tuple):
        return X if rows is None else [X[row] for row in rows]
    is_pandas, view = isinstance(X, pd.DataFrame | pd.Series), foreign(X)
    X = X if view is None else view
    if columns is not None:
        X = X.take(columns, axis=1) if is_pandas else X[:, columns.tolist()]
    if rows is not None:
        X = X.take(rows) if is_pandas else X[rows]
    return X if view is None else X.to_native()


def with_column(X: Any, column: int, donor: Any) -> Any:
    """Give a copy of `X` that has this column from `donor`, a table of the same kind and shape."""
    if (view := foreign(X)) is not None:
        return view.with_columns(foreign(donor)[view.columns[column]]).to_native()
    if is_sparse(X):
        from scipy.sparse import hstack

        parts = X[:, :column], donor[:, np.array([column])], X[:, column + 1 :]
        return hstack(parts, format="csr")
    changed = X.copy()
    if isinstance(X, pd.DataFrame):
        changed.isetitem(column, donor.iloc[:, column].array)
    else:
        changed[:, column] = donor[:, column]
    return changed
