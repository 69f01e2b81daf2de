"""Write small files, and compare frames by their cells."""

import datetime
import io
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pytest
from scipy.io import savemat


def cells(frame):
    """Each column as a list, with None for a missing cell."""
    return {
        name: column.astype(object).where(column.notna(), None).tolist()
        for name, column in frame.items()
    }


def workbook(form="xlsx", merges=(), **sheets):
    out = io.BytesIO()
    (_xlsx if form == "xlsx" else _xls)(sheets, merges).save(out)
    return out.getvalue()


def _xlsx(sheets, merges):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for block in merges:
            sheet.merge_cells(block)
    return book


def _xls(sheets, merges):
    pytest.importorskip("xlrd")
    xlwt = pytest.importorskip("xlwt")
    book = xlwt.Workbook()
    book.add_sheet("Sheet")
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        for number, row in enumerate(rows):
            for place, value in enumerate(row):
                layout = "yyyy-mm-dd" if isinstance(value, datetime.date) else "General"
                if value is not None:
                    sheet.write(number, place, value, xlwt.easyxf(num_format_str=layout))
        for left, top, right, bottom in map(openpyxl.utils.range_boundaries, merges):
            sheet.merged_ranges.append((top - 1, bottom - 1, left - 1, right - 1))
    return book


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def matlab(version="5", **variables):
    out = io.BytesIO()
    savemat(out, variables, format=version, do_compression=True)
    return out.getvalue()


def stata(frame, **options):
    out = io.BytesIO()
    frame.to_stata(out, **{"write_index": False, **options})
    return out.getvalue()


def readstat(form, frame, **options):
    """`form` is "sav", "por", "dta" or "xport"."""
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{form}")
    with tempfile.TemporaryDirectory() as folder:
        write(frame, Path(folder, "t"), **options)
        return Path(folder, "t").read_bytes()
