"""Delimited text as people save it."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from deap_fs._errors import InputError
from deap_fs.files._job import ReadOptions, find_column
from deap_fs.files._read import read_file, read_table
from tests.files.reading import cells

CLEAN = "dose,age,form\n2.5,31,dry pill\n10.25,47,gel\n0.5,52,gel\n7.0,18,dry pill\n"
TABLE = {
    "dose": [2.5, 10.25, 0.5, 7.0],
    "age": [31, 47, 52, 18],
    "form": ["dry pill", "gel", "gel", "dry pill"],
}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SEMICOLONS = CLEAN.replace(",", ";")


def column(*words, sep=","):
    """A file whose column 'x' has these cells."""
    return f"x{sep}y\n" + "".join(f"{word}{sep}{row}.5\n" for row, word in enumerate(words))


def test_columns_are_floats_integers_and_sorted_categories(read):
    reading = read(CLEAN)
    assert list(map(str, reading.frame.dtypes)) == ["float64", "int64", "category"]
    assert reading.frame["form"].cat.categories.tolist() == ["dry pill", "gel"]
    assert reading.notes == [
        "Read 4 rows and 3 columns from t.csv: utf-8 text, commas between cells, names on line 1."
    ]


SAVED = {
    "decimal commas": SEMICOLONS.replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "aligned spaces": " " + CLEAN.replace("dry pill", '"dry pill"').replace(",", "   "),
    "padding": CLEAN.replace(",", " ,\xa0"),
    "excel hint": "sep=;\r\n" + SEMICOLONS,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 big-endian": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("gel\n", "gel\n,,\n \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in rows": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "trailing separator in header": HEADER.replace("\n", ",\n") + "".join(ROWS),
    "title": "Trial of 2024\n\n" + CLEAN,
    "padded title": "Trial,,\n,,\n" + CLEAN,
    "export details": "Author,Lab\nExported,2024-01-31\n" + CLEAN,
    "comments": "# one, two, three, four\n# five\n" + CLEAN,
    "group names": "Given,,\n" + CLEAN,
    "code fence": "```csv\n" + CLEAN + "```\n",
    "pasted twice": HEADER + "".join(ROWS[:2]) + "\nSecond site\n" + HEADER + "".join(ROWS[2:]),
    "pandas index": pd.DataFrame(TABLE, index=[9, 2, 5, 0]).to_csv(),
    "pandas index twice": pd.read_csv(io.StringIO(pd.DataFrame(TABLE).to_csv())).to_csv(),
    "R row names": HEADER + "".join(f'"r{n}",{row}' for n, row in enumerate(ROWS)),
    "totals": CLEAN + "20.25,148,Total\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(read, content):
    assert cells(read(content).frame) == TABLE


@pytest.mark.parametrize(
    ("way", "told"),
    [
        ("title", "Line 1 is above the table"),
        ("pasted twice", "Line 6 repeats the header"),
        ("pandas index", "index"),
        ("R row names", "index"),
        ("totals", "Line 6 holds totals"),
    ],
)
def test_whatever_is_skipped_is_told(read, tmp_path, way, told):
    assert any(told in note for note in read(SAVED[way]).notes[1:])
    with pytest.warns(UserWarning, match=".") as caught:
        read_table(tmp_path / "t.csv")
    assert any(told in str(warning.message) for warning in caught)


def test_each_row_knows_its_line(read):
    reading = read('Title\na,b,c\n1,2,"x\ny"\n\n3,4,z\n')
    assert reading.lines.tolist() == [3, 6]
    assert cells(reading.frame)["c"] == ["x\ny", "z"]


def test_standard_input_may_be_packed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert cells(read_table("-")) == TABLE


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_sets_the_encoding(read, encoding):
    content = "x,y\n" + ("1," + "a" * 200 + "\n") * 6000 + "2,café\n"
    assert cells(read(content.encode(encoding)).frame)["y"][-1] == "café"


def test_a_character_across_two_chunks_is_still_utf8(read):
    start = "x,y\n" + ("1," + "a" * 1021 + "\n") * 1023 + "2,"
    label = "b" * (2**20 - len(start) - 1) + "€"
    assert cells(read(start + label + "\n").frame)["y"][-1] == label


def test_another_encoding_can_be_named(read):
    content = column("да", "нет").encode("cp1251")
    assert cells(read(content, encoding="cp1251").frame)["x"] == ["да", "нет"]


def measured(header, width):
    values = np.random.default_rng(0).normal(size=(12, width)).round(4)
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in values)


@pytest.mark.parametrize(
    "header", ["0,1,2", "0,1", "2019,2020,2021", "400.5,402.1,403.8,405.2,407,409", "400,410,fat"]
)
def test_a_header_may_be_made_of_numbers(read, header):
    frame = read(measured(header, header.count(",") + 1)).frame
    assert list(frame) == header.split(",")
    assert len(frame) == 12


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("sky,wind\nsun,no\nrain,no\nsun,yes\n", ["sky", "wind"], 3),
        ("sun,no\nrain,no\nsun,yes\n", ["1", "2"], 3),
        ("1,2,a\n3,1,b\n2,2,b\n", ["1", "2", "3"], 3),
        ("1,5;2,5\n3,25;4\n", ["1", "2"], 2),
        ("1,\t2\n3,\t4\n", ["1", "2"], 2),
        ("1, 2, 7\n3, 4, 1\n", ["1", "2", "3"], 2),
        ("room,n\nRoom 1,5\nRoom 2,7\n", ["room", "n"], 2),
        ("a,,\nb,1,2\nc,3,4\n", ["1", "2", "3"], 3),
        ("Title\n1,5,2\n7,3,4\n", ["1", "2", "3"], 2),
        ("# a b\n1 2\n3 4\n", ["a", "b"], 2),
        ("x\n1\n2\n", ["x"], 2),
        ("0,1,2\n5,a,1\n0,a,2\n", ["0", "1", "2"], 2),
        ("a,a,,a.1\n1,2,3,4\n", ["a", "a.2", "3", "a.1"], 1),
        ("a,b,c\n1,2,\n3,4,\n", ["a", "b", "c"], 2),
        (",b\nx,1\nx,2\ny,3\n", ["1", "b"], 3),
        ("land,2019,2020\nPeru,5,9\nChad,7,2\nFiji,6,4\n", ["land", "2019", "2020"], 3),
    ],
)
def test_names_are_told_from_data(read, content, names, n_rows):
    frame = read(content).frame
    assert (list(frame), len(frame)) == (names, n_rows)


def test_the_header_option_settles_a_doubt(read):
    content = "0,1,2\n1,1,0\n2,0,2\n1,2,1\n"
    with pytest.raises(InputError, match=r"Line 1 .* --header yes or --header no"):
        read(content)
    assert read(content, header="yes").frame.shape == (3, 3)
    assert read(content, header="no").frame.shape == (4, 3)


def test_the_header_line_settles_a_second_line_of_words(read):
    content = HEADER + "mg,years,\n" + "".join(ROWS)
    with pytest.raises(InputError, match=r"Line 2 .* --header 1 .* --header 2"):
        read(content)
    assert cells(read(content, header=1).frame) == TABLE
    assert list(read(content, header="2").frame) == ["mg", "years", "3"]


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        (["1", "NA", "?", "", "n/a", "None", "2"], {}, [1, None, None, None, None, None, 2]),
        (["EU", "NA", "None", "?", "", "inf"], {}, ["EU", "NA", "None", None, None, "inf"]),
        (["EU", "NA"], {"na": ["NA"]}, ["EU", None]),
        (["1", "-999.0", "-", "2"], {"na": ["-999", "-"]}, [1, None, None, 2]),
        (["007", "12", "?"], {"nominal": ["X"]}, ["007", "12", None]),
        (["1", "2"], {"nominal": 1}, ["1", "2"]),
        (["1", "2", "U", "1", "U"], {}, ["1", "2", "U", "1", "U"]),
        (["1.", "+.5", "\u22122", "\uff13", "1E3"], {}, [1, 0.5, -2, 3, 1000]),
        (['"1,234.5"', '"2,000"', "7"], {}, [1234.5, 2000, 7]),
        (['"1.234,5"', "2.000", '"0,5"'], {}, [1234.5, 2000, 0.5]),
        (["1 234", "12"], {}, [1234, 12]),
        (['"1,234"', "5"], {"decimal": "."}, [1234, 5]),
        (["12%", "7.5 %"], {}, [12, 7.5]),
        (["$5", "-$2.50"], {}, [5, -2.5]),
        (["9007199254740993", "9007199254740992"], {}, [2**53 + 1, 2**53]),
        (["1" * 22, "1" * 21 + "2"], {}, ["1" * 22, "1" * 21 + "2"]),
        (["e\u0301", "\xe9"], {}, ["\xe9", "\xe9"]),
    ],
)
def test_cells_mean_what_they_say(read, words, options, expected):
    assert cells(read(column(*words), **options).frame)["x"] == expected


def test_bare_na_is_missing_where_r_quoted_the_labels(read):
    frame = read('"x","y"\n"NA",1\nNA,2\n"a,NA,b",NA\n').frame
    assert cells(frame) == {"x": ["NA", None, "a,NA,b"], "y": [1, 2, None]}


@pytest.mark.parametrize(
    "words",
    [
        ["2024-02-01", "2024-03-15"],
        ["01/02/2024", "15/03/2024"],
        ["2/1/24", "3/15/24"],
        ["01.02.2024", "15.03.2024"],
        ["1 Feb 2024", '"March 15, 2024"'],
        ["2024-02-01T01:00:00+01:00", "2024-03-15 12:00 AM"],
    ],
)
def test_dates_are_read_in_their_usual_spellings(read, words):
    dates = read(column(*words, "")).frame["x"]
    assert dates.tolist() == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 3, 15), pd.NaT]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["hid", "hId", "hid"], "'hId' and 'hid'"),
        (["1", "2", "U", "1", "U"], "'U' among its numbers"),
        (["EU", "NA"], "keeps 'NA' as a label"),
        ([f"{weight} kg" for weight in range(20)], "take the unit out"),
    ],
)
def test_doubtful_labels_are_told(read, words, told):
    assert told in read(column(*words)).notes[1]


def test_a_wide_table_gives_few_notes(read):
    content = ",".join(f"c{n}" for n in range(50)) + "\n" + "a," * 49 + "a\n" + "A," * 49 + "A\n"
    assert read(content).notes[4:] == [
        "There are 47 more columns with labels that are nearly the same."
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column(1, 2, "oops", 3), r"Line 4 of t.csv has 'oops' in column 'x'.*--na.*--nominal"),
        (column(1.5, 2.5, "lost", "lost", "lost"), r"Line 4 .* 'lost'"),
        (column(1.5, "(2.5)", "(3.5)"), r"Line 3 .* '\(2.5\)'"),
        (column(1, "\x1b[31m", 2), r"'\\x1b\[31m'"),
        (column(5, '"1,234"'), r"Line 3 .* '1,234' .*--decimal"),
        ("x;y\n5;1\n1.234;2\n", r"Line 3 .* '1.234' in column 'x'.*--decimal"),
        ("x\ty\n5\t1,5\n1.234\t2\n", r"Line 3 .* '1.234' in column 'x'.*--decimal"),
        (column(1.5, 2.5, '"3,5"'), r"Line 4 .* '3,5' .*--decimal"),
        (column("5%", "6%", 0.5), r"Line 4 .* '0.5' .* unit"),
        (column("01/01/2024", "01/02/2024"), r"Line 3 .* '01/02/2024' .* day or the month"),
        (column("2024-01-05", "2024-01-06", "2024-13-01"), r"Line 4 .* '2024-13-01'"),
        (column("2024-01-05", "2024-01-06", "soon"), r"Line 4 .* 'soon'"),
        (column(1, "-Infinity"), r"Line 3 .* column 'x', which is an infinite value"),
        (column(1, "1e999"), r"Line 3 .* infinite"),
        (CLEAN + "1,2\n", r"Line 6 .* 2 cells where 3 .* before column 'form'"),
        (CLEAN + "1,2,a,b\n", r"Line 6 .* 4 cells where 3 .* past column 'form'"),
        (CLEAN + "1.5 20,gel\n", r"'1.5 20' in column 'dose' looks like two values"),
        ("dose,age\n" + "".join(ROWS), r"Line 1 .* 2 names"),
        ("a,b,c,d\n" + "".join(ROWS), r"Line 1 .* 4 cells"),
        ("x\n1,5\n2,5\n3,5\n", r"Line 1 .*--sep"),
        (CLEAN + '1,2,"gel\n3,4,gel\n', r"Line 6 .* quote that is not closed"),
        ("", "is empty"),
        (HEADER, "no rows"),
        (SAVED["gzip"][:-12], "gzip"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 9 + b"x", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options",
    [
        {"sep": "ab"},
        {"decimal": ";"},
        {"encoding": "hex"},
        {"encoding": "ascii"},
        {"header": 0},
        {"header": 99},
        {"sheet": 1},
    ],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        read(column("é", "è"), **options)


def test_a_missing_file_gets_a_suggestion(read, tmp_path):
    read(CLEAN, "pills.csv")
    with pytest.raises(InputError, match=r"no such file .* Did you mean 'pills.csv'"):
        read_file(tmp_path / "pill.csv", ReadOptions())
    with pytest.raises(InputError, match="folder"):
        read_file(tmp_path, ReadOptions())


@pytest.mark.parametrize(
    ("content", "expect", "expected"),
    [
        (" Code ,DOSE\n007,2\n", {"code": True, "dose": False}, {"Code": ["007"], "DOSE": [2]}),
        ("a,b\nNA,NA\n", {"a": True, "b": False}, {"a": ["NA"], "b": [None]}),
        ("a,b\n,?\n", {"a": True, "b": False}, {"a": [None], "b": [None]}),
        ("a,b\na,b\n", {"a": True, "b": True}, {"a": ["a"], "b": ["b"]}),
        ("a b\nc d\n", {"a b": True}, {"a b": ["c d"]}),
        ("sun,hot\n", {"1": True, "2": True}, {"1": ["sun"], "2": ["hot"]}),
        ("2,1\n", {"1": True, "2": False}, {"1": ["2"], "2": [1]}),
        ("400,410\n3,1\n", {"400": False, "410": False}, {"400": [3], "410": [1]}),
    ],
)
def test_a_query_of_one_row_is_typed_as_told(read, content, expect, expected):
    assert cells(read(content, expect=expect).frame) == expected


def test_text_in_a_numeric_column_of_a_query_is_an_error(read):
    with pytest.raises(InputError, match=r"Line 2 .* 'tall' in column 'a', where a number"):
        read("a,b\ntall,x\n", expect={"a": False, "b": True})


@pytest.mark.parametrize(
    ("wanted", "found"), [("3", "3"), ("2", "Class"), (2, "Class"), (" class", "Class"), ("A", "A")]
)
def test_a_column_is_found_by_name_then_position_then_loosely(wanted, found):
    assert find_column(["3", "Class", "a", "A"], wanted, "target", "t.csv") == found


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("Clas", r"^Target 'Clas' is not a column of t.csv. Did you mean 'Class'\?$"),
        ("4", "columns 1 to 3"),
        ("AB", "could be 'ab' or 'Ab'"),
    ],
)
def test_an_unknown_column_is_an_error(wanted, message):
    with pytest.raises(InputError, match=message):
        find_column(["Class", "ab", "Ab"], wanted, "target", "t.csv")


def test_reading_imports_neither_numba_nor_scikit_learn():
    code = (
        "import sys; from deap_fs import read_table; print({'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
