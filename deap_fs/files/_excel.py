"""Excel workbooks: xlsx, read by openpyxl, and xls, read by xlrd."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import IO, Any

from deap_fs.files._job import Job
from deap_fs.files._libraries import import_extra, library_errors
from deap_fs.files._reading import Reading
from deap_fs.files._sheets import Merge, Sheet, read_sheets

_MILLISECONDS_A_DAY = 86_400_000
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def read_xlsx(stream: IO[bytes], job: Job) -> Reading:
    import openpyxl

    with library_errors("workbook", job):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        sheets = [
            Sheet(
                each.title,
                each.sheet_state == "visible",
                partial(_xlsx_rows, each),
                partial(_xlsx_merges, each),
            )
            for each in book.worksheets
        ]
        return read_sheets(sheets, job)


def _xlsx_rows(sheet: Any) -> Iterator[Sequence[Any]]:
    # The stored dimensions are often wrong, and openpyxl would cut the rows to them.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=True)


def _xlsx_merges(sheet: Any) -> Iterator[Merge]:
    """openpyxl lists merged cells only if it loads the whole sheet, before any limit is checked."""
    from openpyxl.utils import range_boundaries

    found, tail = set(), b""
    with sheet._get_source() as xml:
        while chunk := xml.read(1 << 20):
            found.update(_MERGE.findall(tail + chunk))
            tail = chunk[-100:]
    for block in found:
        left, top, right, bottom = range_boundaries(block.decode())
        yield Merge(top - 1, bottom, left - 1, right)


def read_xls(stream: IO[bytes], job: Job) -> Reading:
    xlrd = import_extra("xlrd", "an Excel workbook in the old format (xls)", job)
    with library_errors("Excel file", job, "save it as xlsx or CSV, without a password"):
        # Merged cells are part of the formatting. The log would go to standard output.
        book = xlrd.open_workbook(
            file_contents=stream.read(),
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
        sheets = [
            Sheet(
                each.name,
                not each.visibility,
                partial(_xls_rows, each),
                partial(map, Merge._make, each.merged_cells),
            )
            for each in book.sheets()
        ]
        return read_sheets(sheets, job)


def _xls_rows(sheet: Any) -> Iterator[Sequence[Any]]:
    import xlrd
    from openpyxl.styles.numbers import is_timedelta_format

    book = sheet.book
    durations = {
        style.xf_index
        for style in book.xf_list
        if (form := book.format_map.get(style.format_key)) and is_timedelta_format(form.format_str)
    }

    def value(cell: Any) -> Any:
        if cell.ctype in (xlrd.XL_CELL_DATE, xlrd.XL_CELL_NUMBER) and cell.xf_index in durations:
            return timedelta(milliseconds=round(cell.value * _MILLISECONDS_A_DAY))
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if 0 <= cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    return ([value(cell) for cell in row] for row in sheet.get_rows())
