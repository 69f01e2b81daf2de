"""Zip archives: a workbook, or one table that was packed."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._bytes import unpacked
from deap_fs.files._formats import NPZ
from deap_fs.files._job import Job
from deap_fs.files._libraries import library_errors
from deap_fs.files._limits import check_size

_REFUSED = {
    r"xl/workbook\.bin": "a binary Excel workbook (xlsb); save it as xlsx or CSV",
    r"word/document\.xml|ppt/presentation\.xml": "a Word or PowerPoint file; save the table as CSV",
    r"content\.xml": "an OpenDocument file (ods); save it as xlsx or CSV",
    r"Index/Document\.iwa": "an Apple Numbers file; export it as xlsx or CSV",
    r"[^/]*\.npy": NPZ,
}
_HIDDEN = re.compile(r"__MACOSX/.*|(?:.*/)?(?:\.[^/]*|Thumbs\.db|desktop\.ini|)")
_NOTES = re.compile(
    r"(?:.*/)?(?:(?:read_?me|licen[cs]e)[^/]*|index)|.*\.(?:md|pdf|names|info|docx?|html?)", re.I
)


def is_workbook(stream: IO[bytes], job: Job) -> bool:
    """Check an archive's size and kind, and return whether it is an xlsx workbook."""
    with library_errors("zip archive or workbook", job):
        members = zipfile.ZipFile(stream).infolist()
    check_size(sum(member.file_size for member in members), job.source)
    for pattern, what in _REFUSED.items():
        if any(re.fullmatch(pattern, member.filename) for member in members):
            raise InputError(f"{job.source} is {what}.")
    return any(member.filename == "[Content_Types].xml" for member in members)


@contextmanager
def open_only_table(stream: IO[bytes], job: Job) -> Iterator[IO[bytes]]:
    """Open the one file of an archive that is not documentation. `job` is named after it."""
    archive = zipfile.ZipFile(stream)
    files = [member for member in archive.infolist() if not _HIDDEN.fullmatch(member.filename)]
    tables = [member for member in files if not _NOTES.fullmatch(member.filename)] or files
    if not tables:
        raise InputError(f"{job.source} is an empty zip archive; pack the table again.")
    if len(tables) > 1:
        listed = ", ".join(shown(member.filename) for member in tables[:8])
        raise InputError(
            f"{job.source} is a zip archive of {len(tables):,} files ({listed}); unpack it and "
            "name one."
        )
    (table,) = tables
    # zipfile cannot bound the memory that the other methods take.
    if table.flag_bits & 1 or table.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{job.source} has a password or an unusual compression; unpack it.")
    for member in files:
        if member is not table:
            job.warn(
                "files that are not read", f"{shown(member.filename)} in the archive is not read."
            )
    with library_errors("zip archive", job):
        member_stream = archive.open(table)
    job.source = f"{shown(PurePosixPath(table.filename).name)} in {job.source}"
    with member_stream:
        yield unpacked(member_stream)
