"""Reading a file in the dialect of an earlier one, unless it shows that it has another."""

from collections.abc import Sequence
from dataclasses import replace

from deap_fs._text import folded, shown
from deap_fs.files._grid import Record
from deap_fs.files._job import Job
from deap_fs.files._numbers import TWO_WAYS, marks_shown
from deap_fs.files._shape import Shape

_LINES_SEEN = 20


def usual_separator(lines: Sequence[str], job: Job) -> str | None:
    """Give the earlier separator if it cuts out the expected names, or else even rows."""
    sep = job.options.usual.sep
    if sep is None:
        return None
    rows = [line.rstrip("\n").split(sep) for line in lines[:_LINES_SEEN] if line.strip()]
    names = {folded(name) for name in job.options.expect or () if not name.isdecimal()}
    # A space or a comma may stand inside the cells of any file, so even rows prove nothing.
    if not names or job.options.usual.transposed:
        is_even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
        return sep if is_even and sep not in ", " else None
    for row in rows:
        if len(row) > 1 and names <= {folded(cell.strip().strip('"')) for cell in row}:
            return sep
    return None


def settle_dialect(body: list[Record], shape: Shape, sep: str | None, job: Job) -> None:
    """Record the separator and the decimal mark, and take the earlier mark where none is shown.

    A mark is recorded only if it was given or shown: a guess must not decide a later file.
    """
    usual, mark = job.options.usual, job.options.decimal
    rows = [(line, shape.sample(text)) for line, text in body]
    marks = marks_shown(cell for _, row in rows for cell in row)
    if not mark and usual.decimal and sep and sep == usual.sep and marks <= {usual.decimal}:
        mark = usual.decimal
        job.options = replace(job.options, decimal=mark)
        grouped = (
            (line, cell)
            for line, row in rows
            for cell in row
            if mark not in cell and TWO_WAYS.fullmatch(cell)
        )
        if not marks and (first := next(grouped, None)):
            job.warn(
                "numbers of thousands",
                f"Line {first[0]} has {shown(first[1])}, which is read as thousands, since the "
                f"earlier file's decimal mark was {mark!r}; --decimal names another.",
            )
    proven = next(iter(marks)) if len(marks) == 1 else None
    job.dialect = replace(job.dialect, sep=sep, decimal=mark or proven)
