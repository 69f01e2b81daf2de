"""The frames and series of other libraries, such as Polars and Arrow, and sparse matrices."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs._machine import free_memory

_DENSE_COPIES = 3
"""Typing and checking a table holds about this many copies of it at once."""


def foreign(data: Any) -> Any:
    """Give the narwhals view of a frame or series that is not pandas's own, or else None."""
    library = type(data).__module__.partition(".")[0]
    if library in ("builtins", "numpy", "scipy") or isinstance(data, pd.DataFrame | pd.Series):
        return None
    import narwhals as nw

    if library == "pyarrow":
        data = _as_plain_arrow(data)
    view: Any = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(view, nw.LazyFrame):
        raise InputError(
            f"A lazy {type(data).__name__} of {library} holds no rows yet; collect it first."
        )
    return view if isinstance(view, nw.DataFrame | nw.Series) else None


def as_pandas(data: Any) -> Any:
    """Give any frame or series as pandas's, on NumPy's types. Anything else stays as it is."""
    if (view := foreign(data)) is not None:
        data = _without_wide_integers(view).to_pandas()
    if isinstance(data, pd.DataFrame):
        backed = [k for k, dtype in enumerate(data.dtypes) if isinstance(dtype, pd.ArrowDtype)]
        data = data.copy(deep=False) if backed else data
        for column in backed:
            data.isetitem(column, as_pandas(data.iloc[:, column]))
    elif isinstance(getattr(data, "dtype", None), pd.ArrowDtype):
        import pyarrow as pa

        cells = pd.Series(data)
        plain = pa.array(cells.array).to_pandas(date_as_object=False)
        return plain.set_axis(cells.index).rename(cells.name)
    return data


def in_kind(frame: pd.DataFrame, like: Any) -> Any:
    """Give the frame in the library of `like`, a view from `foreign`."""
    import narwhals as nw
    import pyarrow as pa

    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    return nw.from_arrow(table, backend=like.implementation).to_native()


def column_labels(X: Any) -> list[Any] | None:
    """Give the labels of any frame's columns, or None for an array."""
    labels = getattr(X if (view := foreign(X)) is None else view, "columns", None)
    return None if labels is None else list(labels)


def is_sparse(data: Any) -> bool:
    # A sparse matrix can exist only if its module is imported.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def as_dense(matrix: Any) -> NDArray[Any]:
    needed, free = _DENSE_COPIES * 8 * np.prod(matrix.shape, dtype=float), free_memory()
    if needed > free:
        raise InputError(
            f"The built-in models need a dense copy of this sparse matrix, which takes about "
            f"{needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free; use fewer columns, "
            "or give an estimator to WrapperSelector, which keeps the matrix sparse."
        )
    return matrix.toarray()


def _as_plain_arrow(data: Any) -> Any:
    import pyarrow as pa

    if isinstance(data, pa.Array):
        return pa.chunked_array([data])
    if isinstance(data, pa.RecordBatch | pa.Table):
        if len(set(data.column_names)) < data.num_columns:
            raise InputError("Several columns have one name; give each its own.")
        # By its metadata, pandas would move some of the columns into an index.
        return pa.table(data).replace_schema_metadata()
    return data


def _without_wide_integers(view: Any) -> Any:
    """Neither Arrow nor NumPy has integers of 128 bits."""
    import narwhals as nw

    if isinstance(view, nw.Series):
        return view.cast(nw.Int64) if view.dtype in (nw.Int128, nw.UInt128) else view
    wide = [name for name, dtype in view.schema.items() if dtype in (nw.Int128, nw.UInt128)]
    return view.with_columns(*(view[name].cast(nw.Float64) for name in wide)) if wide else view
