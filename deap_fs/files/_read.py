"""Open a file of any supported format as a typed table."""

import gzip
import numbers
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa

from deap_fs._errors import InputError, check_choice, suggestion
from deap_fs._text import counted
from deap_fs.files._arff import is_arff, read_arff
from deap_fs.files._bytes import Text, as_text, first_bytes, open_bytes, random_access
from deap_fs.files._c45_files import Names, read_c45, read_names
from deap_fs.files._delimited import read_delimited
from deap_fs.files._excel import read_xls, read_xlsx
from deap_fs.files._formats import binary_reader, refuse_markup
from deap_fs.files._job import Job, ReadOptions
from deap_fs.files._libsvm import is_libsvm, read_libsvm
from deap_fs.files._reading import Reading
from deap_fs.files._zip import is_workbook, open_only_table

_SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "\\s+": " ",
    "comma": ",",
    "semicolon": ";",
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# Text in quotes comes from the file.
_FLAG = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|(?<![\w/-])--(?P<name>sep|decimal|encoding|header|na|sheet|nominal)"""
    r"(?![.-]?\w)(?: (?P<value>yes|no|\d+|'[.,]')(?!\w))?"
)


def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | int | None = None,
    na: Sequence[str] = (),
    sheet: str | int | None = None,
    nominal: Sequence[str | int] = (),
) -> pd.DataFrame:
    """Read a table from a file.

    The file may be CSV or other delimited text, Excel, Parquet, ARFF, KEEL, Orange, C4.5, LIBSVM,
    MATLAB, Stata, SAS or SPSS. If it declares its target, that becomes the last column.

    Options that you leave out are detected from the file. If the file could be read in two ways,
    the error names the line, the value and the option to set. If anything is skipped, a warning
    says so.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed with gzip or zip, or ``"-"`` for standard input.
    sep : str, default=None
        The character between cells. ``" "`` means any sequence of spaces and tabs.
    decimal : {".", ","}, default=None
        The decimal mark. The other of the two may then separate thousands.
    encoding : str, default=None
        The text encoding. It is needed only if it is not UTF-8, UTF-16 or Windows-1252.
    header : bool or int, default=None
        Whether the table starts with a line of column names, or the number of that line, from 1.
    na : sequence of str, default=()
        Values to read as missing, in addition to an empty cell and ``?``.
    sheet : str or int, default=None
        The sheet of a workbook, by name or by position from 1.
    nominal : sequence of str or int, default=()
        Columns to read as categories even if they hold numbers, by name or by position from 1.

    Returns
    -------
    table : pandas.DataFrame
        Numbers are ``int64`` or ``float64``, and dates are ``datetime64``. Text is ``category``,
        in the order that the file declares, or else sorted. Without a header, the columns are
        called ``"1"``, ``"2"`` and so on.

    Raises
    ------
    ValueError
        If the file is missing, damaged, ambiguous or too large.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pills.csv")
    ...     _ = path.write_text("dose;form\\n2,5;tablet\\n10;capsule\\n")
    ...     table = read_table(path)
    >>> table["dose"].tolist(), table["form"].cat.categories.tolist()
    ([2.5, 10.0], ['capsule', 'tablet'])
    """
    try:
        reading = read_file(path, ReadOptions(sep, decimal, encoding, header, na, sheet, nominal))
    except InputError as error:
        raise InputError(_FLAG.sub(_as_parameter, str(error))) from None
    for note in reading.notes[1:]:
        warnings.warn(_FLAG.sub(_as_parameter, note), stacklevel=2)
    return reading.frame


def _as_parameter(flag: re.Match[str]) -> str:
    """Convert a command-line option in a message to the name of the Python parameter."""
    name, value = flag["name"], flag["value"]
    if name is None:
        return flag[0]
    value = {"yes": "True", "no": "False"}.get(value, value)
    return f"`{name}`" if value is None else f"`{name}={value}`"


def read_file(path: str | os.PathLike[str], options: ReadOptions) -> Reading:
    """Read a table. The first note says how it was read; the other notes are warnings."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file; got {type(path).__name__}.")
    name = os.path.expanduser(path)
    job = Job("standard input" if name == "-" else Path(name).name or name, _checked(options))
    try:
        reading = _read(name, job)
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error):
        raise InputError(
            f"{job.source} is a damaged or cut-off gzip or zip file; fetch or pack it again."
        ) from None
    except FileNotFoundError as error:
        raise InputError(
            f"There is no such file as {error.filename}.{_similar(Path(error.filename))}"
        ) from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder; name a file in it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
    if options.transpose and not reading.dialect.transposed:
        raise InputError(
            f"--transpose is for delimited text and workbooks, but {job.source} declares its "
            "columns; leave it out."
        )
    rows, columns = len(reading.frame), len(reading.cells.columns)
    size = f"{counted(rows, 'row')} and {counted(columns, 'column')}"
    if not (options.untyped or options.row_names or options.transpose):
        reading = replace(reading, untyped=None)
    pa.default_memory_pool().release_unused()
    return replace(
        reading,
        notes=[f"Read {size} from {job.source}: {', '.join(job.form)}.", *job.all_warnings()],
    )


def _read(name: str, job: Job) -> Reading:
    path = Path(name)
    if path.suffix.lower() == ".names":
        columns = _read_names(path, job)
        data = _beside(path, ".data") or _beside(path, ".data.gz")
        if data is None:
            raise InputError(
                f"{job.source} only describes columns; put {path.stem}.data beside it."
            )
        job.source = data.name
        with open_bytes(str(data), job.source) as stream:
            return read_c45(columns, as_text(stream, job), job)
    with open_bytes(name, job.source) as stream:
        return _read_stream(stream, path, job)


def _read_stream(stream: IO[bytes], path: Path | None, job: Job) -> Reading:
    """`path` is None for a file inside an archive."""
    start = first_bytes(stream)
    if start.startswith(_ZIP):
        stream = random_access(stream, job.source)
        if is_workbook(stream, job):
            return read_xlsx(stream, job)
        if path is None:
            raise InputError(f"{job.source} is an archive inside an archive; unpack it.")
        with open_only_table(stream, job) as table:
            return _read_stream(table, None, job)
    read = binary_reader(start, job)
    if job.options.sheet is not None and read is not read_xls:
        raise InputError(f"{job.source} is not a workbook, so it has no sheets; leave --sheet out.")
    if read:
        return read(random_access(stream, job.source), job)
    text = as_text(stream, job)
    if is_arff(text):
        return read_arff(text, job)
    if not (job.options.sep or job.options.header):
        if is_libsvm(text):
            return read_libsvm(text, job)
        if path and (columns := _described(path, text, job)):
            return read_c45(columns, text, job)
    if type(job.options.header) is not int:
        refuse_markup(text)
    return read_delimited(text, job)


def _read_names(path: Path, job: Job) -> Names:
    own = Job(path.name, job.options)
    with open_bytes(str(path), own.source) as stream:
        return read_names(as_text(stream, own), own)


def _beside(path: Path, suffix: str) -> Path | None:
    variants = (path.with_suffix(suffix), path.with_suffix(suffix.upper()))
    return next((other for other in variants if other.is_file()), None)


def _described(path: Path, text: Text, job: Job) -> Names | None:
    """Return the columns listed in the data's .names file, unless it is free text, as at UCI."""
    path = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    if path.suffix.lower() not in (".data", ".test"):
        return None
    if (names := _beside(path, ".names")) is None:
        return None
    try:
        columns = _read_names(names, job)
    except InputError:
        job.form.append(f"{names.name} taken for prose")
        return None
    if columns.fit(text):
        return columns
    job.warn(
        "names files",
        f"{names.name} is not used, since the rows do not have its {len(columns.names)} columns.",
    )
    return None


def _similar(path: Path) -> str:
    try:
        return suggestion(path.name, os.listdir(path.parent))
    except OSError:
        return ""


def _checked(options: ReadOptions) -> ReadOptions:
    sep, header = options.sep, options.header
    if sep is not None:
        sep = _SEPARATOR_NAMES.get(str(sep).lower(), str(sep))
        if len(sep) != 1 or sep in '"\r\n':
            raise InputError(f"--sep must be one character, 'tab' or 'space'; got {options.sep!r}.")
    if options.decimal is not None:
        check_choice("--decimal", options.decimal, ".,")
    if options.encoding is not None:
        try:
            b"a".decode(options.encoding, "replace")
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding must be a name such as utf-8, utf-16 or latin-1; "
                f"got {options.encoding!r}."
            ) from None
    if header is not None and not isinstance(header, bool):
        word = str(header).strip().lower()
        if word in ("yes", "true", "no", "false"):
            header = word in ("yes", "true")
        elif word.isdecimal() and len(word) < 10 and int(word) > 0:
            header = int(word)
        else:
            raise InputError(f"--header must be yes, no or a line number from 1; got {header!r}.")
    na = [str(word).strip() for word in _listed(options.na)]
    return replace(options, sep=sep, header=header, na=na, nominal=_listed(options.nominal))


def _listed(words: Sequence[str | int] | None) -> list[str | int]:
    if words is None:
        return []
    return [words] if isinstance(words, str | numbers.Real) else list(words)  # type: ignore[list-item]
