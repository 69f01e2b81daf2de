"""A file holds what its own program would show, and ours holds what we wrote."""

import io
import struct

import numpy as np
import openpyxl
import pandas as pd
import pytest

from deap_fs import read_table
from deap_fs.report import as_csv
from tests.files.reading import cells, matlab, readstat, stata

SECONDS = [6 * 3600, 30 * 3600 + 60, 100 * 3600, 90]


@pytest.mark.parametrize(
    ("form", "layout"), [("sav", "DTIME11"), ("sav", "TIME8"), ("por", "TIME8"), ("xport", "TIME8")]
)
def test_times_of_sas_and_spss_are_seconds_that_do_not_wrap(read, form, layout):
    frame = pd.DataFrame({"Y": np.arange(6.0), "STAY": [np.nan, -60, *SECONDS]})
    found = read(readstat(form, frame, variable_format={"STAY": layout})).frame
    assert cells(found) == cells(frame)


@pytest.mark.parametrize("layout", ["[h]:mm", "[hh]:mm:ss", "[mm]:ss"])
@pytest.mark.parametrize("form", ["xlsx", "xls"])
def test_durations_in_a_workbook_are_seconds(read, form, layout):
    out, rows = io.BytesIO(), [["stay", "y"], *([one / 86_400, 1] for one in SECONDS)]
    if form == "xlsx":
        book = openpyxl.Workbook()
        for number, row in enumerate(rows, 1):
            book.active.append(row)
            book.active.cell(number, 1).number_format = layout
    else:
        xlwt = pytest.importorskip("xlwt")
        sheet = (book := xlwt.Workbook()).add_sheet("data")
        for number, (stay, y) in enumerate(rows):
            sheet.write(number, 0, stay, xlwt.easyxf(num_format_str=layout))
            sheet.write(number, 1, y)
    book.save(out)
    assert read(out.getvalue()).frame["stay"].tolist() == SECONDS


@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_rows_deleted_in_sas_stay_deleted(data, encoding):
    assert len(read_table(data / "formats/with_deleted_rows.sas7bdat", encoding=encoding)) == 32


def test_stata_is_read_in_the_encoding_that_is_given(read):
    words = ["да", "нет"]
    stored = [word.encode("cp1251").decode("latin-1") for word in words]
    frame = pd.DataFrame({"text": stored, "label": pd.Categorical(stored), "x": [1.5, 2]})
    found = read(stata(frame, version=114, write_index=True), encoding="cp1251").frame
    assert cells(found) == {"text": words, "label": words, "x": [1.5, 2]}


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def test_a_matlab_file_that_also_holds_a_string_is_read(read):
    head = matlab()
    names = b"".join(element(1, word) for word in (b"title", b"MCOS", b"string"))
    reference = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 1, 1))
    reference += element(1, b"") + element(6, bytes(4))
    string = element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, reference))
    rest = matlab(X=np.eye(3), Y=[[1], [2], [1]], note="plain characters")[len(head) :]
    reading = read(head + string + rest)
    assert cells(reading.frame)["Y"] == [1, 2, 1]
    assert "A string" in " ".join(reading.notes)


@pytest.mark.parametrize(
    "header",
    ["kind\tx\ncategorical\tnumeric\n\tclass\n", "kind\tx\nd\tn\n\tclass\n", "D#kind\tcN#x\n"],
)
def test_oranges_other_words_for_types_and_gaps(read, header):
    frame = read(header + "1\t0.5\nNA\t.\n.\tNA\n2\t3\n", "t.tab").frame
    assert cells(frame) == {"kind": ["1", None, None, "2"], "x": [0.5, None, None, 3]}


@pytest.mark.parametrize(
    "line", ['{0}.5   {0}  ?\t"boat no {0}"', '{0}.5 {0}\t?\t"boat no {0}"', "{0}.5\t{0}   7 b{0}"]
)
def test_spaces_and_tabs_in_one_row_part_cells_alike(read, line):
    frame = read("\n".join(map(line.format, range(9))), header=False).frame
    assert frame.shape == (9, 4)
    assert frame["2"].tolist() == list(range(9))


def test_numbers_and_spaces_within_a_cell_between_tabs(read):
    grouped = read("x\ty\n" + "".join(f"{row} 000,5\tk{row % 2}\n" for row in range(1, 9)))
    assert grouped.frame["x"][0] == 1000.5
    uneven = read("".join(f"{row}.5  {row}\tboat{' x' * row}\n" for row in range(9)), header=False)
    assert "--sep space" in " ".join(uneven.notes)


def test_what_we_write_is_read_back_the_same(read):
    labels = ["+", "-", "+ve", "-ve", "=A1", "@home", "'+", "''=A1", "'a", "'-1'", "a,\n=b", "-5%"]
    frame = pd.DataFrame({"=x": np.arange(-6, 6), "-y": pd.Categorical(labels)})
    assert cells(read(as_csv(frame)).frame) == cells(frame)


def test_a_sign_that_an_earlier_release_marked_is_read_without_the_mark(read):
    assert cells(read("x,y\n1,'+\n2,'-\n").frame)["y"] == ["+", "-"]
