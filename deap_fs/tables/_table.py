"""A table of numeric and nominal columns, held as one matrix of floats."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

UNSEEN = -1.0
"""The code of a category that the schema does not list."""

LARGEST_VALUE = 1e150
"""Beyond this, the square of a value would overflow."""


class _CellTypeError(InputError, TypeError):
    """A cell that is no number, text or date. scikit-learn expects a TypeError for it."""


@dataclass(frozen=True)
class Schema:
    """Column names and, for each nominal column, its categories in declared order."""

    names: tuple[str, ...]
    categories: tuple[tuple[Any, ...] | None, ...]

    @cached_property
    def n_categories(self) -> Indices:
        """The number of declared categories of each column: 0 for a numeric one."""
        return np.array([len(known or ()) for known in self.categories], dtype=np.intp)

    def take(self, columns: Indices) -> "Schema":
        return Schema(
            tuple(self.names[column] for column in columns),
            tuple(self.categories[column] for column in columns),
        )

    def read(self, X: Any) -> "Table":
        """Code new rows, whose columns stand in this schema's order."""
        return self._code(as_frame(X))

    def _code(self, frame: pd.DataFrame) -> "Table":
        plain = np.array([dtype.kind in "fiub" for dtype in frame.dtypes], dtype=bool)
        plain &= self.n_categories == 0
        if plain.all():
            return self._checked(frame.to_numpy(dtype=float, na_value=np.nan).copy())
        values = np.empty(frame.shape)
        values[:, plain] = frame.iloc[:, plain].to_numpy(dtype=float, na_value=np.nan)
        for column in np.flatnonzero(~plain):
            cells, known = frame.iloc[:, column], self.categories[column]
            values[:, column] = (
                _numbers(cells, self.names[column]) if known is None else _codes(cells, known)
            )
        return self._checked(values)

    def _checked(self, values: Floats) -> "Table":
        wild = (values > LARGEST_VALUE) | (values < -LARGEST_VALUE)
        if wild.any():
            row, column = np.argwhere(wild)[0]
            value = values[row, column]
            fault = "an infinite value" if np.isinf(value) else f"a value too large ({value:g})"
            raise InputError(
                f"Column {self.names[column]!r} has {fault} in row {row + 1}; "
                "correct it or leave the cell empty."
            )
        return Table(self, values)


@dataclass(frozen=True)
class Table:
    """`values[row, column]` is a number, a category's position or `UNSEEN`; NaN is missing."""

    schema: Schema
    values: Floats

    def take(self, rows: Indices | None = None, columns: Indices | None = None) -> "Table":
        if columns is None or np.array_equal(columns, np.arange(self.values.shape[1])):
            return self if rows is None else Table(self.schema, self.values[rows])
        values = self.values[:, columns] if rows is None else self.values[np.ix_(rows, columns)]
        return Table(self.schema.take(columns), np.ascontiguousarray(values))


def as_table(X: Any) -> Table:
    """Type a DataFrame or an array: categories and text are nominal, and dates count in days."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        # On a small table, a detour through pandas would cost more than a filter's whole work.
        names = tuple(f"x{column}" for column in range(X.shape[1]))
        return Schema(names, (None,) * len(names))._checked(X.astype(float, order="C"))
    frame = as_frame(X)
    names = tuple(map(str, frame.columns))
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"Several columns are called {repeated[0]!r}; give each its own name.")
    categories = tuple(
        None if dtype.kind in "fiubmM" else _categories(frame.iloc[:, column])
        for column, dtype in enumerate(frame.dtypes)
    )
    return Schema(names, categories)._code(frame)


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame) and X.size:
        if any(dtype.kind == "c" for dtype in X.dtypes):
            raise InputError("Complex data not supported.")
        return X
    from sklearn.utils import check_array

    # NumPy would turn the numbers of a list to text if one cell were text.
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    array = check_array(cells, dtype=None, ensure_all_finite=False)
    names = getattr(X, "columns", [f"x{column}" for column in range(array.shape[1])])
    return pd.DataFrame(array, columns=list(names), copy=False)


def _categories(cells: pd.Series) -> tuple[Any, ...] | None:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return tuple(cells.cat.categories.tolist()) or None
    if not any(isinstance(cell, str | bytes) for cell in cells):
        return None
    return tuple(sorted(cells.dropna().unique().tolist(), key=str))


def _codes(cells: pd.Series, known: tuple[Any, ...]) -> Floats:
    codes, seen = pd.factorize(cells)
    position = {category: float(code) for code, category in enumerate(known)}
    # factorize gives -1 for a missing cell, which picks the last entry.
    return np.array([*(position.get(category, UNSEEN) for category in seen), np.nan])[codes]


def _numbers(cells: pd.Series, name: str) -> Floats:
    if cells.dtype == object:
        dates = pd.api.types.infer_dtype(cells) in ("date", "datetime")
        cells = pd.to_datetime(cells, utc=True) if dates else cells.infer_objects()
    if cells.dtype.kind == "M":
        cells = cells - pd.Timestamp(0, tz=cells.dt.tz)
    if cells.dtype.kind == "m":
        return (cells / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)
    try:
        return cells.astype(object).where(cells.notna(), np.nan).to_numpy().astype(float)
    except ValueError:
        row = np.argmax(cells.notna() & pd.to_numeric(cells.astype(object), errors="coerce").isna())
        raise InputError(
            f"Column {name!r} holds numbers, but row {row + 1} has {cells.iloc[row]!r}."
        ) from None
    except TypeError as error:
        raise _CellTypeError(
            f"Column {name!r} holds something other than numbers, text or dates ({error}); "
            "convert it or leave it out."
        ) from None
