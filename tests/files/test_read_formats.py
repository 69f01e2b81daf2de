"""ARFF, C4.5 pairs, workbooks and Parquet, and the limits on all of them."""

import datetime
import decimal
import gzip
import io
import tracemalloc

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deap_fs._errors import InputError
from deap_fs.files import _limits
from tests.files.reading import cells, matlab, readstat, stata, workbook, zipped

ARFF = """% It's a comment
@RELATION trial
@attribute 'leg count' INTEGER [0,9]  % so is this
@attribute mark{z, '?', 'a, b', 'it\\'s', unused}
@attribute seen date "dd/MM/yyyy 'at' HH:mm"
@attribute remark string
@DATA
"""


def test_arff_keeps_declared_order_and_quoted_question_marks(read):
    rows = "4, '?', '01/02/2024 at 10:30', '5% up' % end\n?,?,?,?\n2 'it\\'s' ? 12\n0,'a, b',?,NA\n"
    reading = read(ARFF + rows)
    assert cells(reading.frame) == {
        "leg count": [4, None, 2, 0],
        "mark": ["?", None, "it's", "a, b"],
        "seen": [pd.Timestamp(2024, 2, 1, 10, 30), None, None, None],
        "remark": ["5% up", None, "12", "NA"],
    }
    assert reading.frame["mark"].cat.categories.tolist() == ["z", "?", "a, b", "it's", "unused"]
    assert reading.lines.tolist() == [8, 9, 10, 11]


def test_a_sparse_row_leaves_out_zeros_and_first_values(read):
    reading = read(ARFF + "{}\n{0 3, 1 'a, b'}, {2}\n{1 ?}\n")
    assert cells(reading.frame)["leg count"] == [0, 3, 0]
    assert cells(reading.frame)["mark"] == ["z", "a, b", None]
    assert "weights" in reading.notes[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,y,?,?\n", r"Line 8 .* 'y' in column 'mark', which is not among its declared"),
        (ARFF + "many,z,?,?\n", r"Line 8 .* 'many' in column 'leg count'"),
        (ARFF + "1,z,2024,?\n", r"Line 8 .* '2024' in column 'seen'"),
        (ARFF + "1,z,?\n", r"Line 8 .* before column 'remark'"),
        (ARFF + "1,'z,?,?\n", r"Line 8 .* quote"),
        (ARFF + "{4 1}\n", r"Line 8 .* index from 0 to 3"),
        (ARFF + "{0 1, 0 2}\n", r"Line 8 .* at most once"),
        (ARFF.replace("string", "relational"), r"Line 6 .* 'relational'"),
        (ARFF.replace("@DATA", ""), "no @data"),
        (ARFF, "no rows"),
    ],
)
def test_a_fault_in_arff_is_named_with_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


NAMES = r"""| Golf
stay, Don't go.

sky: sun,
  rain\, hail, fog.
id: ignore.
heat: continuous
wind: 1, 0.
"""
DATA = "sun, a, 1.5, 0, stay.|7\n| nothing\nrain\\, hail, b, ?, 1, Don't  go\n"


@pytest.mark.parametrize("name", ["g.names", "g.data", "g.test"])
def test_a_c45_pair_opens_from_any_of_its_files(read, tmp_path, name):
    (tmp_path / "g.names").write_text(NAMES)
    (tmp_path / "g.data").write_text(DATA)
    frame = read(NAMES if name == "g.names" else DATA, name).frame
    assert cells(frame) == {
        "sky": ["sun", "rain, hail"],
        "heat": [1.5, None],
        "wind": ["0", "1"],
        "class": ["stay", "Don't go"],
    }
    assert frame["sky"].cat.categories.tolist() == ["sun", "rain, hail", "fog"]


@pytest.mark.parametrize("prose", ["1. Title: Golf\n2. Source: a club\n", "Golf\nSource: a club\n"])
def test_a_names_file_of_prose_does_not_disturb_its_data(read, tmp_path, prose):
    (tmp_path / "g.names").write_text(prose)
    assert cells(read("1,5,a\n3,4,a\n", "g.data").frame) == {
        "1": [1, 3],
        "2": [5, 4],
        "3": ["a", "a"],
    }


def test_a_fault_in_a_c45_pair_is_named(read):
    with pytest.raises(InputError, match=r"put g.data beside it"):
        read(NAMES, "g.names")
    with pytest.raises(InputError, match=r"Line 4 of g.data has 'snow' in column 'sky'"):
        read(DATA + "snow, c, 1, 1, stay\n", "g.data")
    with pytest.raises(InputError, match=r"Line 2 of g.names has 'sky'"):
        read("a, b.\nsky\n", "g.names")


@pytest.mark.parametrize("form", ["xlsx", "xls"])
def test_a_table_is_found_among_notes_titles_and_margins(read, form):
    day = datetime.datetime(2024, 2, 1)
    rows = [["Trial"], [], [None, "x", "day", "ok"], [None, 1.234, day, True], [None, "2.5", day]]
    reading = read(workbook(form, notes=[["Read me"]], trial=rows))
    assert cells(reading.frame) == {"x": [1.234, 2.5], "day": [day, day], "ok": ["True", None]}
    assert reading.lines.tolist() == [4, 5]


@pytest.mark.parametrize("form", ["xlsx", "xls"])
def test_the_sheet_option_chooses_among_tables(read, form):
    content = workbook(form, one=[["x", "y"], [1, 2]], two=[["x", "y"], [3.125, "4,5"]])
    with pytest.raises(InputError, match=r"'one', 'two'.*--sheet"):
        read(content)
    with pytest.raises(InputError, match="no sheet 'three'"):
        read(content, sheet="three")
    for sheet in ("two", "TWO", 3):
        assert cells(read(content, sheet=sheet, decimal=",").frame) == {"x": [3.125], "y": [4.5]}


def parquet(table):
    out = io.BytesIO()
    pq.write_table(pa.table(table), out, row_group_size=max(2, len(table) // 2))
    return out.getvalue()


def test_parquet_keeps_its_types(read):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["S", "L", None], ["S", "M", "L"]),
            "grade": pd.Categorical([10, 2, 2]),
            "code": ["007", "?", "12"],
            "n": pd.array([1, None, 3], "Int64"),
            "price": [decimal.Decimal("1.234"), None, decimal.Decimal("2.000")],
            "ok": [True, False, True],
            "when": pd.to_datetime(["2024-02-01 01:00+01:00", None, None]),
            "nothing": None,
        },
        index=[5, 3, 9],
    )
    read_back = read(parquet(frame)).frame
    assert cells(read_back) == {
        "size": ["S", "L", None],
        "grade": ["10", "2", "2"],
        "code": ["007", None, "12"],
        "n": [1, None, 3],
        "price": [1.234, None, 2],
        "ok": ["True", "False", "True"],
        "when": [pd.Timestamp(2024, 2, 1), None, None],
        "nothing": [None] * 3,
    }
    assert read_back["size"].cat.categories.tolist() == ["S", "M", "L"]
    assert cells(read(parquet(frame), nominal=["n"]).frame)["n"] == ["1", None, "3"]
    assert next(iter(read(parquet(frame.set_index("code"))).frame)) == "code"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1.0, float("inf")]}, r"Row 2 .* column 'x'.* infinite"),
        ({"x": [[1], [2]]}, "'x'.*list"),
    ],
)
def test_a_fault_in_parquet_is_named(read, table, message):
    with pytest.raises(InputError, match=message):
        read(parquet(table))


SQUARE = [[f"c{column}" for column in range(20)], *[[1.5] * 20] * 20]
FRAME = pd.DataFrame(SQUARE[1:], columns=SQUARE[0])
LARGE = {
    "gzip": lambda: gzip.compress("\n".join(",".join(map(str, row)) for row in SQUARE).encode()),
    "sparse": lambda: (
        "".join(f"@attribute {name} real\n" for name in SQUARE[0]) + "@data\n" + "{}\n" * 20
    ),
    "xlsx": lambda: workbook(data=SQUARE),
    "parquet": lambda: parquet(FRAME),
    "xls": lambda: workbook("xls", data=SQUARE),
    "zip": lambda: zipped({"t.csv": FRAME.to_csv(index=False)}),
    "libsvm": lambda: "1 1:0.5 2:0.5 19:0.5\n" * 20,
    "matlab": lambda: matlab(X=FRAME.to_numpy()),
    "stata": lambda: gzip.compress(stata(FRAME)),
    "spss": lambda: readstat("sav", FRAME, compress=True),
    "xport": lambda: readstat("xport", FRAME),
}


@pytest.mark.parametrize("form", LARGE)
@pytest.mark.parametrize(
    ("limit", "most", "unit"),
    [
        ("MAX_FILE_ROWS", 15, "rows"),
        ("MAX_FILE_COLUMNS", 15, "columns"),
        ("MAX_FILE_CELLS", 300, "cells"),
        ("MAX_FILE_BYTES", 300, "bytes"),
    ],
)
def test_every_format_is_held_to_every_limit(read, monkeypatch, form, limit, most, unit):
    content = LARGE[form]()
    assert read(content).frame.shape == (20, 20)
    monkeypatch.setattr(_limits, limit, most)
    with pytest.raises(InputError, match=f"limit of {most} {unit}"):
        read(content)


@pytest.mark.parametrize(
    ("piece", "times", "message"),
    [
        (b"1" * 2**20, 500, "line longer"),
        (b"1\n" * 2**19, 500, "rows"),
        (b"1," * 999 + b"1\n", 260_000, "cells"),
    ],
    ids=["line", "rows", "cells"],
)
def test_a_file_that_unpacks_past_a_limit_is_refused_in_little_memory(read, piece, times, message):
    repeat = max(1, 2**20 // len(piece))
    content = gzip.compress(piece * repeat) * (times // repeat)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
