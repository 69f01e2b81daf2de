"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from deap_fs._errors import InputError
from deap_fs._text import folded, shown
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._layout import read_records
from deap_fs.files._limits import check_shape, check_size
from deap_fs.files._reading import Job, Reading


def read_xlsx(stream: IO[bytes], job: Job) -> Reading:
    import openpyxl

    # openpyxl warns of styles and extensions, which do not touch the values.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        with _damage(job):
            members = zipfile.ZipFile(stream).infolist()
            check_size(sum(member.file_size for member in members), job.source)
            if not any(member.filename == "[Content_Types].xml" for member in members):
                raise InputError(
                    f"{job.source} is a zip archive but not an xlsx workbook; unpack it, "
                    "or save the table as xlsx or CSV."
                )
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        sheet = _choose(book.worksheets, job)
        job.form.append(f"sheet {shown(sheet.title)} of a workbook")
        return read_records(_records(sheet, job), job, None)


@contextmanager
def _damage(job: Job) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Damage surfaces as any error of zipfile, zlib or the XML parser.
        raise InputError(
            f"{job.source} is a damaged workbook ({shown(str(error))}); save it again."
        ) from None


def _choose(sheets: list[Any], job: Job) -> Any:
    wanted = job.options.sheet
    if wanted is not None:
        matches = (
            [sheet for sheet in sheets if sheet.title == wanted]
            or [sheet for place, sheet in enumerate(sheets, 1) if str(place) == str(wanted)]
            or [sheet for sheet in sheets if folded(sheet.title) == folded(str(wanted))]
        )
        if not matches:
            raise InputError(
                f"{job.source} has no sheet {wanted!r}; give --sheet one of {_titles(sheets)}."
            )
        return matches[0]
    ranks = [_table_score(sheet, job) for sheet in sheets]
    if not any(ranks):
        raise InputError(f"{job.source} is empty; check that it was saved whole.")
    best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1:
        raise InputError(
            f"{job.source} has several sheets with data ({_titles(best)}); choose one with --sheet."
        )
    if others := [
        sheet for sheet, rank in zip(sheets, ranks, strict=True) if 0 < rank < max(ranks)
    ]:
        job.warn(
            "sheets",
            f"Only sheet {shown(best[0].title)} is read, not {_titles(others)}; "
            "--sheet chooses another.",
        )
    return best[0]


def _titles(sheets: list[Any]) -> str:
    return ", ".join(shown(sheet.title) for sheet in sheets[:20])


def _table_score(sheet: Any, job: Job) -> int:
    """Rate a sheet: 0 if empty, 1 if hidden, 2 for notes, 3 for a small table, 4 for a table."""
    filled = (text.strip() for _, text in _records(sheet, job))
    rows = list(islice(filter(None, filled), 50))
    if not rows or sheet.sheet_state != "visible":
        return int(bool(rows))
    wide = sum(JOINT in row for row in rows)
    return 2 + (wide > 1) + (wide > 5)


def _records(sheet: Any, job: Job) -> Iterator[Record]:
    mark = job.options.decimal or "."
    # The stored dimensions are often wrong, and openpyxl would cut the rows to them.
    sheet.reset_dimensions()
    widest = 0
    with _damage(job):
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            text = JOINT.join([_text(value, mark) for value in row]).rstrip()
            widest = max(widest, text.count(JOINT) + 1)
            check_shape(number, widest, job.source)
            yield number, text


def _text(value: Any, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    return "" if value is None else str(value).replace(JOINT, " ")
