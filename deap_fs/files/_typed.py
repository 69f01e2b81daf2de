"""Make a table of columns that already have types, as in Parquet, MATLAB or SPSS files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from deap_fs._errors import InputError
from deap_fs.files._cells import GUESS, NOMINAL, NUMERIC, Kind
from deap_fs.files._frame import typed_table
from deap_fs.files._grid import Words
from deap_fs.files._job import Job
from deap_fs.files._numbers import PADDING
from deap_fs.files._reading import Reading


def read_typed(
    columns: Sequence[pa.Array],
    names: Sequence[str],
    job: Job,
    categories: Mapping[str, Sequence[Any]] | None = None,
) -> Reading:
    """`categories` lists, in order, the labels of each column for which the file declares them."""
    if not columns or not len(columns[0]):
        raise InputError(f"{job.source} has no rows of data; check that it was saved whole.")
    # The file's numbers have no decimal mark, and their text is made with a full stop.
    job.options = replace(job.options, decimal=None)
    kinds = [
        Kind(nominal=True, categories=tuple(map(cell_text, categories[name])))
        if categories and name in categories
        else _kind(column.type)
        for name, column in zip(names, columns, strict=True)
    ]
    for column in columns:
        if pa.types.is_duration(column.type):
            job.durations.update(map(cell_text, column.unique().to_pylist()))
    return typed_table(_Columns(columns), range(len(names)), names, kinds, job)


def cell_text(value: Any) -> str:
    if hasattr(value, "total_seconds"):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value).strip(PADDING)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _kind(kind: pa.DataType) -> Kind:
    if _is_number(kind) or pa.types.is_duration(kind):
        return NUMERIC
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return Kind(nominal=False, date_layout="ISO8601")
    return GUESS if pa.types.is_null(kind) else NOMINAL


class _Columns:
    """Arrow arrays with the interface of a `Grid`."""

    decimal = "."
    lines = None

    def __init__(self, columns: Sequence[pa.Array]) -> None:
        self._columns = columns
        self.worded = np.array([not _is_number(column.type) for column in columns], dtype=bool)
        self.numbers = np.full((len(columns[0]), len(columns)), np.nan, order="F")
        for place in np.flatnonzero(~self.worded).tolist():
            column = columns[place]
            if pa.types.is_decimal(column.type):
                # The direct cast does not always give the nearest float.
                column = column.cast(pa.string()).cast(pa.float64())
            self.numbers[:, place] = column.to_numpy(zero_copy_only=False)

    def words(self, columns: Sequence[int]) -> Iterator[Words]:
        for place in columns:
            column = self._columns[place]
            kind = column.type
            if pa.types.is_float16(kind) or pa.types.is_null(kind):
                column = pa.array(self.numbers[:, place])
            if pa.types.is_timestamp(kind):
                column = column.cast(
                    pa.timestamp("ms" if kind.unit in ("s", "ms") else "us"), safe=False
                )
            if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_decimal(kind):
                column = column.cast(pa.string())
            coded = column.dictionary_encode()
            texts = [*map(cell_text, coded.dictionary.to_pylist()), ""]
            indices = coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
            used, codes = np.unique(indices, return_inverse=True)
            yield Words([texts[index] for index in used.tolist()], codes)
