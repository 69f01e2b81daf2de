"""Read the records of a text file or a sheet as a table, without totals, margins or index."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._cells import GUESS, NOMINAL
from deap_fs.files._frame import typed_table
from deap_fs.files._grid import JOINT, Grid, Record
from deap_fs.files._header import weigh
from deap_fs.files._job import Job
from deap_fs.files._limits import check_shape
from deap_fs.files._numbers import TWO_WAYS, TWO_WAYS_ADVICE, marks_shown
from deap_fs.files._orange import orange_header, read_orange
from deap_fs.files._reading import Reading
from deap_fs.files._roles import STORED_INDEX, note_index
from deap_fs.files._samples import is_transposed, transposed, with_row_names
from deap_fs.files._shape import Shape, count_cells, filled_cells, find_shape, fitted_rows, quoted
from deap_fs.files._summaries import drop_summaries
from deap_fs.files._top import Top, column_names, first_records, without_units
from deap_fs.files._usual import settle_dialect

_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1")
_STRAY_NAME = re.compile(r"[,;|\s]*|Unnamed: \d+")
"""No name, or the one that pandas gives to the column after a trailing separator."""


def read_records(records: Iterable[Record], job: Job, sep: str | None, n_lines: int = 0) -> Reading:
    """Build a table from raw records. `sep` is None for a sheet, whose rows may be shorter."""
    rest = _without_empty(records, job)
    head = first_records(rest, job)
    if orange := orange_header(head, job):
        return read_orange(orange, chain(head[orange.n_records :], rest), sep is None, job)
    shape = find_shape([text for _, text in head], padded=sep is None)
    check_shape(n_lines - 1, shape.width, job.source)
    if is_transposed(head, job):
        return _read_transposed(head, rest, shape, sep, job)
    start, has_header = Top(head, shape, job).find_table()
    for line, text in head[:start]:
        job.warn(
            "lines above the table",
            f"Line {line} is above the table, and is skipped: {quoted(text)}.",
        )
    header, body = (head[start], head[start + 1 :]) if has_header else (None, head[start:])
    names = [""] * shape.width
    if header:
        names, shape = column_names(header, body, shape, job)
        names = with_row_names(names, job)
        body = without_units(header, body, shape, job)
    rows: Iterable[Record] = chain(body, rest)
    if header:
        rows = _without_repeats(rows, header[1], body, shape, job)
    settle_dialect(body, shape, sep, job)
    decimal = job.options.decimal or _decimal(body, shape, names, sep, job)
    if decimal == ",":
        job.form.append("decimal commas")
    job.form.append(f"names on line {header[0]}" if header else "no header")
    grid = Grid(fitted_rows(rows, shape, names, job), shape.width, job, decimal)
    drop_summaries(grid, job)
    kept = _kept(grid, names, bool(header), sep is None, job)
    if not header and job.options.name_columns:
        named = job.options.name_columns(len(kept), shape.width - kept[0])
        kept, names = list(range(kept[0], kept[0] + len(named))), [""] * kept[0] + named
    return typed_table(grid, kept, names, [GUESS] * len(names), job)


def _without_empty(records: Iterable[Record], job: Job) -> Iterator[Record]:
    """In a later file, a row of empty cells between others may be meant as a case: tell of it."""
    empty, has_begun = list[int](), False
    for line, text in records:
        if text.strip():
            for skipped in empty:
                job.warn(
                    "rows of empty cells",
                    f"Line {skipped} has only empty cells, and is skipped; a ? would keep it.",
                )
            empty, has_begun = [], True
            yield line, text
        elif has_begun and JOINT in text and job.options.expect:
            empty.append(line)


def _read_transposed(
    head: list[Record], rest: Iterator[Record], shape: Shape, sep: str | None, job: Job
) -> Reading:
    """The header names the samples, and the first column names the variables."""
    if job.options.header is False:
        raise InputError(
            "--transpose takes the samples' names from the header; leave --header out."
        )
    job.options = replace(job.options, header=job.options.header or True)
    start, _ = Top(head, shape, job).find_table()
    for line, text in head[:start]:
        job.warn("titles", f"Line {line} is above the table, and is skipped: {quoted(text)}.")
    header, body = head[start], head[start + 1 :]
    if not body:
        raise InputError(f"{job.source} has no rows of data; check that it was saved whole.")
    if count_cells(header[1]) == shape.least - 1 and not shape.padded:  # R leaves out the corner.
        header = header[0], JOINT + header[1]
    samples, shape = column_names(header, body, shape, job)
    settle_dialect(body, shape, sep, job)
    decimal = job.options.decimal or _decimal(body, shape, samples, sep, job)
    rows = (row for row in chain(body, rest) if row[1] != header[1])
    names, records = transposed(samples, fitted_rows(rows, shape, samples, job), job)
    grid = Grid(records, len(names), job, decimal)
    kinds = [NOMINAL, *[GUESS] * (len(names) - 1)]
    return typed_table(grid, range(len(names)), names, kinds, job)


def _without_repeats(
    rows: Iterable[Record], header: str, body: list[Record], shape: Shape, job: Job
) -> Iterator[Record]:
    """Tables that were pasted together repeat their header, sometimes under a title."""
    header = header.rstrip()
    others = [shape.sample(text) for _, text in body if text.rstrip() != header]
    seen = weigh(shape.sample(header), others)
    is_unlike_a_row = seen.new_labels and not (seen.old_labels or seen.numbers)
    if not (seen.words or (is_unlike_a_row and len(body) - len(others) < 2)):
        yield from rows
        return
    for (line, text), (_, following) in pairwise(chain(rows, [(0, "")])):
        if text.startswith(header) and text.rstrip() == header:
            job.warn("repeats of the header", f"Line {line} repeats the header, and is skipped.")
        elif (
            following.startswith(header)
            and following.rstrip() == header
            and len(filled_cells(text)) == 1 < shape.width
        ):
            job.warn("titles", f"Line {line} is a title, and is skipped: {quoted(text)}.")
        else:
            yield line, text


def _decimal(body: list[Record], shape: Shape, names: list[str], sep: str | None, job: Job) -> str:
    """Guess the decimal mark from the first rows. A column may still turn out to use the other."""
    rows = [shape.sample(text) for _, text in body]
    marks = marks_shown(chain.from_iterable(rows))
    if marks == {","} and sep not in (None, ","):
        return ","
    if marks == {","} or (sep == ";" and not marks):
        # Semicolons and decimal commas come from countries where 1.234 is above a thousand.
        columns = shape.sample(
            JOINT.join(name or str(place) for place, name in enumerate(names, 1))
        )
        for (line, _), row in zip(body, rows, strict=True):
            for name, cell in zip(columns, row, strict=True):
                if "." in cell and TWO_WAYS.fullmatch(cell):
                    raise job.fault(
                        line, f"has {shown(cell)} in column {shown(name)}, {TWO_WAYS_ADVICE}"
                    )
    return "."


def _kept(grid: Grid, names: list[str], has_header: bool, is_sheet: bool, job: Job) -> list[int]:
    """The columns without the empty margins and the index of pandas or R."""
    used = np.flatnonzero(grid.filled | np.array([bool(name) for name in names]))
    if not len(used):
        raise InputError(f"{job.source} is empty; check that it was saved whole.")
    first, last = int(used[0]) if has_header or is_sheet else 0, int(used[-1])
    while last > first and _STRAY_NAME.fullmatch(names[last]) and _is_blank(grid, last):
        last -= 1
    if last < len(names) - 1:
        job.form.append("trailing separators")
    while (
        has_header
        and first < last
        and _INDEX_NAME.fullmatch(names[first])
        and _is_index(grid, first)
    ):
        job.warn(
            "index columns",
            "The first column is an index without a name, and is left out; positions count from "
            "the next one.",
        )
        first += 1
    stored = [place for place in range(first, last + 1) if STORED_INDEX.fullmatch(names[place])]
    for place in stored:
        note_index(names[place], job)
    return [place for place in range(first, last + 1) if place not in stored] or stored


def _is_blank(grid: Grid, column: int) -> bool:
    """Whether a column holds nothing but separators."""
    if not grid.worded[column]:
        return not grid.filled[column]
    (words,) = grid.words([column])
    return not any(word.strip(",;|\t ") for word in words.distinct)


def _is_index(grid: Grid, column: int) -> bool:
    numbers = grid.numbers[:, column]
    if grid.worded[column]:
        (words,) = grid.words([column])
        return len(words.distinct) == len(numbers)
    if not (np.isfinite(numbers) & (numbers == np.rint(numbers)) & (numbers >= 0)).all():
        return False
    return len(np.unique(numbers)) == len(numbers) or bool(np.mean(np.diff(numbers) == 1) > 0.7)
