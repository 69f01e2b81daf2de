"""The files of Stata, SAS and SPSS, read by pandas or pyreadstat."""

import codecs
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from deap_fs._text import folded, shown
from deap_fs.files._job import Job
from deap_fs.files._libraries import import_extra, library_errors
from deap_fs.files._limits import check_shape, check_size, max_rows
from deap_fs.files._reading import Reading
from deap_fs.files._roles import note_index
from deap_fs.files._typed import cell_text, read_typed

ValueLabels = Mapping[Any, str]
"""The words that a column's codes stand for, such as 1 for 'male'."""


def read_stata(stream: IO[bytes], job: Job) -> Reading:
    if job.options.encoding:  # pandas takes none, but it alone reads weeks and months as dates.
        return _read_with_readstat("read_dta", "Stata", stream, job)
    job.form.append("Stata")
    # pandas' own conversion fails if two codes share a label, and mixes labels with numbers.
    with (
        library_errors("Stata file", job),
        pd.read_stata(stream, iterator=True, convert_categoricals=False) as reader,
    ):
        names = list(reader.variable_labels())
        # pandas has no public way to count the rows unread, or to find a column's set of labels.
        check_shape(reader._nobs, len(names), job.source)
        frame, sets = reader.read(), reader.value_labels()
        labels = {name: sets.get(key, {}) for name, key in zip(names, reader._lbllist, strict=True)}
        return _read_frame(_without_index(frame, job), labels, job)


def _without_index(frame: pd.DataFrame, job: Job) -> pd.DataFrame:
    """pandas writes its index to a Stata file as the first column."""
    first = frame.iloc[:, 0]
    if first.name == "index" and first.dtype.kind == "i" and first.is_unique:
        note_index("index", job)
        return frame.iloc[:, 1:]
    return frame


def read_sas(stream: IO[bytes], job: Job) -> Reading:
    # pandas also returns the rows that SAS has deleted.
    return _read_with_readstat("read_sas7bdat", "SAS", stream, job)


def read_sas_transport(stream: IO[bytes], job: Job) -> Reading:
    # pandas reads only version 5, takes 0 for 5.4e-79, and leaves dates as numbers.
    return _read_with_readstat("read_xport", "SAS transport", stream, job)


def read_spss(stream: IO[bytes], job: Job) -> Reading:
    return _read_with_readstat("read_sav", "SPSS", stream, job)


def read_spss_portable(stream: IO[bytes], job: Job) -> Reading:
    return _read_with_readstat("read_por", "SPSS portable", stream, job)


def _read_with_readstat(function: str, form: str, stream: IO[bytes], job: Job) -> Reading:
    read = getattr(import_extra("pyreadstat", f"in {form} format", job), function)
    job.form.append(form)
    encoding = job.options.encoding
    # Python's spellings, such as latin-1, are not all known to iconv. Its canonical names are.
    takes_encoding = encoding and function != "read_por"
    options = {"encoding": codecs.lookup(str(encoding)).name} if takes_encoding else {}
    with library_errors(f"{form} file", job, "save it again, or name its encoding with --encoding"):
        _, about = read(stream, metadataonly=True, **options)
        rows, columns = about.number_rows or 0, about.number_columns
        check_shape(rows, columns, job.source)
        check_size(rows * sum(about.variable_storage_width.values()), job.source)
        stream.seek(0)
        # Some files do not state their number of rows.
        read = partial(read, stream, row_limit=max_rows(columns) + 1, **options)
        frame, about = read()
        check_shape(len(frame), columns, job.source)
        if times := [name for name, cells in frame.items() if infer_dtype(cells) == "time"]:
            stream.seek(0)  # As times of day, durations would wrap at 24 hours. They are seconds.
            frame[times] = read(usecols=times, disable_datetime_conversion=True)[0][times]
            job.durations.update(map(cell_text, frame[times].to_numpy(float).ravel().tolist()))
        frame = _without_index(frame, job) if form == "Stata" else frame
        return _read_frame(frame, about.variable_value_labels, job)


def _read_frame(frame: pd.DataFrame, labels: Mapping[str, ValueLabels], job: Job) -> Reading:
    expect = {folded(name): nominal for name, nominal in (job.options.expect or {}).items()}
    columns, categories = [], {}
    for name, cells in frame.items():
        if labels.get(name) and expect.get(folded(name)) is not False:
            cells = _with_labels(cells, labels[name], folded(name) in expect, job)
        if cells.dtype == "category":
            categories[name] = list(cells.cat.categories)
        column = pa.array(cells, from_pandas=True)
        columns.append(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
    return read_typed(columns, list(frame), job, categories)


def _with_labels(cells: pd.Series, labels: ValueLabels, is_nominal: bool, job: Job) -> pd.Series:
    """Replace codes by their labels, unless only some have one, as with 99 for 'refused'."""
    absent = {"", *job.options.na}
    seen = {code for code in cells.dropna().unique().tolist() if cell_text(code) not in absent}
    if not is_nominal and cells.dtype.kind in "fiu" and not seen <= labels.keys():
        if labelled := sorted(seen & labels.keys()):
            job.warn(
                "columns with labels for only some values",
                f"Column {shown(cells.name)} is read as numbers, since only some have a label, "
                "such "
                f"as {shown(labels[labelled[-1]])} for {cell_text(labelled[-1])}; if that means a "
                "missing value, give the number to --na.",
            )
        return cells
    words = {code: labels.get(code, "").strip() or cell_text(code) for code in sorted(seen)}
    counts = Counter(label.strip() for label in labels.values())
    # Codes that share a label are still different values.
    words = {
        code: word if counts[word] < 2 else f"{word} ({cell_text(code)})"
        for code, word in words.items()
    }
    return cells.map(words).astype(pd.CategoricalDtype(list(words.values())))
