"""Parquet files, read by pyarrow."""

import re
from typing import IO

import pyarrow as pa

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._job import Job
from deap_fs.files._libraries import library_errors
from deap_fs.files._limits import check_shape, check_size
from deap_fs.files._reading import Reading
from deap_fs.files._roles import STORED_INDEX, note_index
from deap_fs.files._typed import read_typed

_DEFAULT_INDEX_NAME = re.compile(r"index|level_\d+")
"""What fastparquet calls an index without a name."""


def read_parquet(stream: IO[bytes], job: Job) -> Reading:
    job.form.append("Parquet")
    with library_errors("Parquet file", job):
        table, schema = _load(stream, job)
        pandas = schema.pandas_metadata or {}
        described = {each.get("field_name"): each for each in pandas.get("columns", ())}
        index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
        kept, categories = [], {}
        for field, chunks in zip(schema, table.columns, strict=True):
            name, column = field.name, chunks.combine_chunks()
            if (
                STORED_INDEX.fullmatch(name)
                or (name in index and _DEFAULT_INDEX_NAME.fullmatch(name))
                or (name == "Unnamed: 0" and len(column.unique()) == len(column))
            ):
                note_index(name, job)
                continue
            kept.append((name, column))
            if pa.types.is_dictionary(field.type) and pa.types.is_dictionary(column.type):
                categories[name] = column.dictionary.to_pylist()
            elif described.get(name, {}).get("pandas_type") == "categorical":
                categories[name] = sorted(column.unique().drop_null().to_pylist())
        # pandas stores a named index last, where it would look like the target.
        kept.sort(key=lambda named: named[0] not in index)
        return read_typed(
            [column for _, column in kept], [name for name, _ in kept], job, categories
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
    # Spark's INT96 times would be read as nanoseconds, which wrap around after the year 2262.
    file = pq.ParquetFile(
        stream, metadata=about, read_dictionary=texts, coerce_int96_timestamp_unit="us"
    )
    table = file.read(use_threads=False).unify_dictionaries()
    table.validate(full=True)
    return table, schema
