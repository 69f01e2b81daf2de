"""Parquet files, whose columns come typed."""

import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._cells import GUESS, NOMINAL, NUMERIC, Kind
from deap_fs.files._frame import typed_table
from deap_fs.files._grid import Words
from deap_fs.files._limits import check_shape, check_size
from deap_fs.files._numbers import PADDING
from deap_fs.files._reading import Job, Reading


def read_parquet(stream: IO[bytes], job: Job) -> Reading:
    job.form.append("Parquet")
    try:
        table, schema = _load(stream, job)
        pandas = schema.pandas_metadata or {}
        coded = {
            each["field_name"]
            for each in pandas.get("columns", ())
            if each["pandas_type"] == "categorical"
        }
        index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
        kinds = [
            _kind(field, column, field.name in coded, job)
            for field, column in zip(schema, table.columns, strict=True)
        ]
        columns = _Columns(table)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{job.source} is a damaged Parquet file ({shown(str(error))}); save it again."
        ) from None
    names = schema.names
    kept = [
        place for place, name in enumerate(names) if not re.fullmatch(r"__index_level_\d+__", name)
    ]
    if not kept or not table.num_rows:
        raise InputError(f"{job.source} has no rows of data; check that it was saved whole.")
    if len(kept) < len(names):
        job.warn("index columns", "The index of pandas has no name, and is left out.")
    # pandas stores a named index last, where it would look like the target.
    kept.sort(key=lambda place: names[place] not in index)
    return typed_table(
        columns, kept, [names[place] for place in kept], [kinds[place] for place in kept], job
    )


def _load(stream: IO[bytes], job: Job) -> tuple[pa.Table, pa.Schema]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(stream)
    about, schema = file.metadata, file.schema_arrow
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    check_shape(sum(group.num_rows for group in groups), about.num_columns, job.source)
    check_size(sum(group.total_byte_size for group in groups), job.source)
    for field in schema:
        if (
            pa.types.is_nested(field.type)
            or "binary" in str(field.type)
            or "extension" in str(field.type)
        ):
            raise InputError(
                f"Column {shown(field.name)} of {job.source} holds {shown(str(field.type))}, "
                "not numbers, labels or dates; save the table without it."
            )
    # Read as dictionaries, since one long text in every row would unpack without bound.
    texts = [field.name for field in schema if "string" in str(field.type)]
    file = pq.ParquetFile(stream, metadata=about, read_dictionary=texts)
    table = file.read(use_threads=False).unify_dictionaries()
    table.validate(full=True)
    return table, schema


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _kind(field: pa.Field, column: pa.ChunkedArray, coded: bool, job: Job) -> Kind:
    if pa.types.is_dictionary(field.type) and pa.types.is_dictionary(column.type):
        return Kind(
            nominal=True,
            categories=tuple(map(_text, column.combine_chunks().dictionary.to_pylist())),
        )
    if coded:
        values = sorted(column.unique().drop_null().to_pylist())
        return Kind(nominal=True, categories=tuple(map(_text, values)))
    if pa.types.is_timestamp(field.type) or pa.types.is_date(field.type):
        return Kind(nominal=False, date_layout="ISO8601")
    if (
        _is_number(field.type)
        or pa.types.is_decimal(field.type)
        or pa.types.is_duration(field.type)
    ):
        return NUMERIC
    return GUESS if pa.types.is_null(field.type) else NOMINAL


def _text(value: Any) -> str:
    if hasattr(value, "total_seconds"):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip(PADDING)


class _Columns:
    """An Arrow table with the interface of a `Grid`."""

    decimal = "."
    lines = None

    def __init__(self, table: pa.Table) -> None:
        self._columns = table.columns
        self.worded = np.array(
            [not _is_number(column.type) for column in self._columns], dtype=bool
        )
        self.numbers = np.full(table.shape, np.nan, order="F")
        for place in np.flatnonzero(~self.worded):
            self.numbers[:, place] = self._columns[place].to_numpy()

    def words(self, columns: Sequence[int]) -> Iterator[Words]:
        for place in columns:
            column = self._columns[place].combine_chunks()
            if pa.types.is_float16(column.type) or pa.types.is_null(column.type):
                column = pa.array(self.numbers[:, place])
            if pa.types.is_timestamp(column.type):
                column = column.cast(pa.timestamp("us"), safe=False)
            if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
                column = column.cast(pa.string())
            coded = column.dictionary_encode()
            texts = [*map(_text, coded.dictionary.to_pylist()), ""]
            indices = coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
            used, codes = np.unique(indices, return_inverse=True)
            yield Words([texts[index] for index in used.tolist()], codes)
