"""A table of numeric and nominal columns, held as one matrix of floats."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.tables._foreign import as_dense, as_pandas, is_sparse

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

UNSEEN = -1.0
"""The code of a category that the schema does not list."""

LARGEST_VALUE = 1e150
"""Beyond this, the square of a value would overflow."""

BLANK = None
"""The first category of a tick box, which its empty cells take. No cell's own label is None."""

_ISO_DATE = re.compile(r"\d{4}-[01]\d(-[0-3]\d([ T][\d:.]+(Z|[+-][\d:]+)?)?)?")


class _CellTypeError(InputError, TypeError):
    """A cell that is no number, text or date. scikit-learn expects a TypeError for it."""


@dataclass(frozen=True)
class Schema:
    """Column names and, for each nominal column, its categories in declared order.

    `dates` names the columns that held dates or durations, whose values are in order of time.
    """

    names: tuple[str, ...]
    categories: tuple[tuple[Any, ...] | None, ...]
    dates: frozenset[str] = field(default=frozenset(), compare=False)

    @cached_property
    def n_categories(self) -> Indices:
        """The number of declared categories of each column: 0 for a numeric one."""
        return np.array([len(known or ()) for known in self.categories], dtype=np.intp)

    def take(self, columns: Indices) -> "Schema":
        names = tuple(self.names[column] for column in columns)
        categories = tuple(self.categories[column] for column in columns)
        return Schema(names, categories, self.dates.intersection(names))

    def read(self, X: Any) -> "Table":
        """Code new rows, whose columns stand in this schema's order."""
        return self._code(as_frame(X))

    def _code(self, frame: pd.DataFrame) -> "Table":
        plain = np.array([dtype.kind in "fiub" for dtype in frame.dtypes], dtype=bool)
        plain &= self.n_categories == 0
        if plain.all():
            return self.checked(frame.to_numpy(dtype=float, na_value=np.nan).copy())
        values = np.empty(frame.shape)
        values[:, plain] = frame.iloc[:, plain].to_numpy(dtype=float, na_value=np.nan)
        for column in np.flatnonzero(~plain):
            cells, known = frame.iloc[:, column], self.categories[column]
            values[:, column] = (
                _numbers(cells, self.names[column]) if known is None else _codes(cells, known)
            )
        return self.checked(values)

    def checked(self, values: Floats) -> "Table":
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

    @property
    def is_unread(self) -> bool:
        """Does it only stand in for a table, as one value repeated without memory?"""
        return self.values.size > 1 and not any(self.values.strides)

    def to_frame(self) -> pd.DataFrame:
        """Give a copy with the nominal columns as categories. A tick box's blank is empty text."""
        frame = pd.DataFrame(self.values, columns=list(self.schema.names), copy=True)
        for column, known in enumerate(self.schema.categories):
            if known:
                codes = np.nan_to_num(self.values[:, column], nan=-1).astype(int)
                labels = np.array(["" if one is BLANK else one for one in known], object)
                cells = pd.Categorical(
                    np.array([*labels, None], object)[codes], list(dict.fromkeys(labels))
                )
                frame.isetitem(column, cells)
        return frame

    def take(self, rows: Indices | None = None, columns: Indices | None = None) -> "Table":
        if columns is None or np.array_equal(columns, np.arange(self.values.shape[1])):
            return self if rows is None else Table(self.schema, self.values[rows])
        values = self.values[:, columns] if rows is None else self.values[np.ix_(rows, columns)]
        return Table(self.schema.take(columns), np.ascontiguousarray(values))


def as_table(X: Any) -> Table:
    """Type a frame or a matrix: categories and text are nominal, and dates count in days.

    A column with one value and blanks is a tick box: nominal, with `BLANK` as a category.
    """
    if isinstance(X, Table):
        return X
    X = as_dense(X) if is_sparse(X) else X
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        # On a small table, a detour through pandas would cost more than a filter's whole work.
        names = tuple(f"x{column}" for column in range(X.shape[1]))
        schema = Schema(names, (None,) * len(names))
        return _with_tick_boxes(schema.checked(X.astype(float, order="C")))
    frame = as_frame(X)
    names = tuple(map(str, frame.columns))
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"Several columns are called {repeated[0]!r}; give each its own name.")
    categories = tuple(
        None if dtype.kind in "fiubmM" else _categories(frame.iloc[:, column])
        for column, dtype in enumerate(frame.dtypes)
    )
    dates = frozenset(
        names[column]
        for column, dtype in enumerate(frame.dtypes)
        if dtype.kind not in "fiub" and _holds_dates(frame, column, categories[column])
    )
    return _with_tick_boxes(Schema(names, categories, dates)._code(frame))


def as_frame(X: Any) -> pd.DataFrame:
    X = as_dense(X) if is_sparse(X) else as_pandas(X)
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


def _with_tick_boxes(table: Table) -> Table:
    """Recode in place. Taken as missing, the blanks would be filled in with the one value."""
    schema, values = table.schema, table.values
    gaps = np.isnan(values.min(axis=0))
    if not gaps.any():
        return table
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    categories = list(schema.categories)
    for column in np.flatnonzero(gaps & (low == high)):
        if schema.names[column] in schema.dates:
            continue
        known, value = categories[column], float(low[column])
        categories[column] = (BLANK, *(known or [int(value) if value.is_integer() else value]))
        values[:, column] = np.where(np.isnan(values[:, column]), 0, value + 1 if known else 1)
    return Table(replace(schema, categories=tuple(categories)), values)


def _holds_dates(frame: pd.DataFrame, column: int, known: tuple[Any, ...] | None) -> bool:
    if known is None:
        kind = pd.api.types.infer_dtype(frame.iloc[:, column])
        return kind.startswith(("date", "timedelta"))
    as_text = all(isinstance(label, str) and _ISO_DATE.fullmatch(label) for label in known)
    return as_text and len(known) > 1 and list(known) == sorted(known)


def _categories(cells: pd.Series) -> tuple[Any, ...] | None:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return tuple(cells.cat.categories.tolist()) or None
    if not any(isinstance(cell, str | bytes) for cell in cells):
        return None
    return tuple(sorted(cells.dropna().unique().tolist(), key=str))


def _codes(cells: pd.Series, known: tuple[Any, ...]) -> Floats:
    codes, seen = pd.factorize(cells)
    position = {category: float(code) for code, category in enumerate(known)}
    blank = position.get(BLANK, np.nan)
    if BLANK in position:
        # New rows may spell out that a box is not ticked. False equals 0.
        position = {"": blank, 0: blank} | position
    # factorize gives -1 for a missing cell, which picks the last entry.
    return np.array([*(position.get(category, UNSEEN) for category in seen), blank])[codes]


def _numbers(cells: pd.Series, name: str) -> Floats:
    if cells.dtype == object:
        kind = pd.api.types.infer_dtype(cells)
        if kind == "time":
            cells = pd.to_timedelta(cells.map("{:%H:%M:%S.%f}".format, na_action="ignore"))
        if kind == "date" and not any(isinstance(cell, datetime) for cell in cells):
            cells = cells.astype("datetime64[us]")  # In pandas 2's nanoseconds, dates end in 2262.
        dates = kind in ("date", "datetime")
        cells = pd.to_datetime(cells, utc=True) if dates else cells.infer_objects()
    if cells.dtype.kind == "M":
        cells = cells - pd.Timestamp(0, tz=cells.dt.tz).as_unit(cells.dt.unit)
    if cells.dtype.kind == "m":
        return (cells / pd.Timedelta(days=1).as_unit(cells.dt.unit)).to_numpy(
            dtype=float, na_value=np.nan
        )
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
