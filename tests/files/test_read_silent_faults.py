"""Indexes, stray separators, merged cells, long notes and odd dates must not change a table."""

import csv
import datetime
import decimal
import io
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deap_fs._errors import InputError
from tests.files.reading import cells, workbook

TABLE = {"dose": [2.5, 10.0, 0.5], "age": [31.5, 47, 52], "form": ["pill", "gel", "gel"]}


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


@pytest.mark.parametrize("name", [None, "__null_dask_index__", "index"])
def test_an_index_in_parquet_is_no_column(read, name):
    reading = read(pd.DataFrame(TABLE, index=pd.Index([0, 7, 3], name=name)).to_parquet())
    assert cells(reading.frame) == TABLE
    assert "is an index" in reading.notes[1]


@pytest.mark.parametrize("name", ["__index_level_0__", "__null_dask_index__", "Unnamed: 0"])
def test_an_index_that_passed_through_another_program_is_no_column(read, name):
    frame = pd.DataFrame({name: [0, 7, 3], **TABLE})
    assert cells(read(parquet(frame.to_dict("list"))).frame) == TABLE
    assert cells(read(frame.to_csv(index=False)).frame) == TABLE


@pytest.mark.parametrize(
    "text",
    [
        "dose;age;form;;,,\n2,5;31,5;pill;;\n10;47;gel;;,,\n0,5;52;gel;;,\n",
        "dose;age;form,,\n2,5;31,5;pill\n10;47;gel,,\n0,5;52;gel,\n",
        "dose,age,form;;;\n2.5,31.5,pill;;;\n10,47,gel;;;\n0.5,52,gel;;;\n",
        'dose,age,form\n2.5,31.5,"pill";\n10,47,"gel";\n0.5,52,"gel";\n',
        "dose\tage\tform,\n2.5\t31.5\tpill,\n10\t47\tgel,\n0.5\t52\tgel,\n",
        "dose age form ;\n2.5 31.5 pill ;\n10 47 gel ;\n0.5 52 gel ;\n",
        "dose,age,form,\n2.5,31.5,pill,\n10,47,gel,;\n0.5,52,gel,\n",
        "dose,age,form,Unnamed: 3\n2.5,31.5,pill,\n10,47,gel,\n0.5,52,gel,\n",
    ],
)
def test_stray_separators_are_no_columns_and_no_part_of_a_label(read, text):
    assert cells(read(text).frame) == TABLE


def test_punctuation_in_the_last_column_may_be_data(read):
    frame = read("n\tword\n1\tyes\n2\t,\n3\tno\n4\t;\n").frame
    assert cells(frame)["word"] == ["yes", ",", "no", ";"]


def test_an_empty_last_column_with_a_name_is_kept(read):
    frame = read("tags,y\na;b,\nc;d,\nc;e,\n").frame
    assert cells(frame) == {"tags": ["a;b", "c;d", "c;e"], "y": [None] * 3}


@pytest.mark.parametrize("sep", ",;\t ")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("seed", range(4))
def test_notes_of_many_lines_are_one_cell(read, sep, quoting, seed):
    rng = random.Random(seed)
    words = ["seen", "today", "a,NA,b", "rest;", '"no"', "1,2", "x|y", "\n```", "\n\n"]
    rows = [
        [age, " ".join(["Note", *rng.choices(words, k=rng.randint(1, 300)), "end"]), "pq"[age % 2]]
        for age in range(20, 50)
    ]
    out = io.StringIO()
    csv.writer(out, delimiter=sep, quoting=quoting).writerows([["age", "note", "y"], *rows])
    assert read(out.getvalue()).frame.to_numpy().tolist() == rows


def test_a_missing_quote_does_not_swallow_rows(read):
    with pytest.raises(InputError, match=r"Line 2 .* quote that is not closed"):
        read('x,y\n1,"gel\n2,gel\n3,"pill"\n4,gel\n')


def test_r_marks_a_gap_after_a_note_of_two_lines(read):
    frame = read('"note","y"\n"a\nb",NA\n"c","p"\n').frame
    assert cells(frame) == {"note": ["a\nb", "c"], "y": [None, "p"]}


@pytest.mark.parametrize("form", ["xlsx", "xls"])
def test_merged_cells_keep_their_value_and_titles_stay_titles(read, form):
    rows = [
        ["Trial"],
        ["site", "Dose", None, "y"],
        [None, "left", "right", None],
        ["A", 1.5, 2.5, "p"],
        [None, 3.5, None, "q"],
        ["B", 4.5, 5.5, None],
    ]
    merges = ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "D5:D6"]
    assert cells(read(workbook(form, merges, data=rows)).frame) == {
        "site": ["A", "A", "B"],
        "left": [1.5, 3.5, 4.5],
        "right": [2.5, 3.5, 5.5],
        "y": ["p", "q", "q"],
    }


FAR = [datetime.datetime(*day) for day in [(2020, 1, 15), (9999, 12, 31), (1604, 1, 1), (1, 1, 1)]]


@pytest.mark.parametrize(
    "layout",
    [
        "{0.year:04}-{0.month:02}-{0.day:02}",
        "{0.day}/{0.month}/{0.year:04}",
        "{0.year:04}-{0.month:02}-{0.day:02}T00:00:00.000000000Z",
    ],
)
def test_far_dates_in_text_keep_their_year(read, layout):
    text = "t,y\n" + "".join(f"{layout.format(day)},1\n" for day in FAR)
    assert read(text).frame["t"].tolist() == FAR


@pytest.mark.parametrize("int96", [True, False])
def test_far_dates_in_parquet_keep_their_year(read, int96):
    content = parquet({"t": FAR}, use_deprecated_int96_timestamps=int96, store_schema=False)
    assert read(content).frame["t"].tolist() == FAR


@pytest.mark.parametrize("layout", ["%d/%m/%y", "%d-%b-%y"])
@pytest.mark.parametrize("offsets", [(-79, -58, -44, -3), (-70, -60), (-2, 1, 25), (2, 4)])
def test_short_years_are_past_for_births_and_future_for_expiry(read, layout, offsets):
    year = datetime.date.today().year
    days = [datetime.datetime(year + offset, 3, 31) for offset in offsets]
    reading = read("t,y\n" + "".join(f"{day:{layout}},1\n" for day in days))
    assert reading.frame["t"].tolist() == days
    assert "years of two digits" in reading.notes[1]


def test_short_years_in_arff_follow_the_same_rule(read):
    frame = read("@attribute t date dd/MM/yy\n@data\n15/02/55\n30/01/82\n").frame
    assert frame["t"].dt.year.tolist() == [1955, 1982]


def test_decimals_in_parquet_are_the_nearest_numbers(read):
    prices = ["1.234", "0.000", "-1234567.891"]
    ids = [2**53 + 1, 2**53, 5]
    content = parquet(
        {"price": [*map(decimal.Decimal, prices)], "id": [*map(decimal.Decimal, ids)]}
    )
    assert cells(read(content, decimal=",").frame) == {"price": [*map(float, prices)], "id": ids}
