"""What spreadsheets, surveys and statistics programs add to a table."""

import gc
import warnings

import pandas as pd
import pytest

from deap_fs._errors import InputError
from deap_fs.files import _grid
from tests.files.reading import cells

TABLE = {
    "shop": list("abcdefgh"),
    "sales": [1100, 1900, 1300, 1700, 1500, 1200, 1800, 1500],
    "staff": [3, 9, 4, 8, 6, 5, 7, 7],
}
HEADER, *ROWS = pd.DataFrame(TABLE).to_csv(index=False, lineterminator="\n").splitlines(True)
CLEAN = HEADER + "".join(ROWS)


def column(words):
    return "x,y\n" + "".join(f"{word},{row}.5\n" for row, word in enumerate(words))


@pytest.mark.parametrize("block", [1, 40, 1000])
@pytest.mark.parametrize(
    "below",
    [
        "Total,12000,49\nAverage,1500,6.1\n",
        "Mean,1500,6.125\nSD,287.8,2.0\nn,8,8\n",
        ",12000,49\n",
        'Total,"12,000.00",\n',
    ],
)
def test_totals_and_statistics_below_the_rows_are_skipped(read, monkeypatch, below, block):
    monkeypatch.setattr(_grid, "_BLOCK_CHARACTERS", block)
    reading = read(CLEAN + below)
    assert cells(reading.frame) == TABLE
    assert reading.notes[1] == "Line 10 holds totals or statistics, and is skipped."


def test_a_total_of_money_is_skipped(read):
    rows = 'shop,sales\na,"$1,100.50"\nb,$900.00\nc,$20.25\nTotal,"$2,020.75"\n'
    assert cells(read(rows).frame) == {"shop": ["a", "b", "c"], "sales": [1100.5, 900, 20.25]}


@pytest.mark.parametrize(
    ("below", "kept"), [("Total,1400,5\n", "Total"), ("Max,1000,1\nTotal,13000,50\n", "Max")]
)
def test_a_row_that_is_only_named_like_a_summary_is_kept_and_told(read, below, kept):
    reading = read(CLEAN + below)
    assert cells(reading.frame)["shop"] == [*TABLE["shop"], kept]
    assert f"Line 10 is called '{kept}', but is kept as data" in reading.notes[1]


@pytest.mark.parametrize("last", ["Average,2,20", "SD,2,20", "Good,900,900"])
def test_a_rating_a_state_or_an_outlier_in_the_last_row_is_data(read, last):
    reading = read("grade,a,b\n" + "Poor,1,10\nAverage,2,20\nGood,3,30\n" * 2 + last)
    assert (len(reading.frame), reading.notes[1:]) == (7, [])


def test_a_survey_may_describe_its_columns_on_several_lines(read):
    text = HEADER + "Which shop?,How much?,How many?\nQID1,QID2,QID3\n" + "".join(ROWS)
    assert cells(read(text, header=1).frame) == TABLE


@pytest.mark.parametrize(
    "layout", ["9:{:02}", "1:{:02}:30 PM", "2024-{:02}", "Jan-{:02}", "1.{}D+02", "'{}.5"]
)
def test_times_and_numbers_that_become_labels_are_told(read, layout):
    reading = read(column(map(layout.format, range(1, 13))))
    assert "Column 'x' is read as labels, without an order" in reading.notes[1]


def test_an_error_of_excel_among_labels_is_told(read):
    text = column(["yes", "no", "#REF!", "yes"])
    assert "keeps '#REF!' as a label" in read(text).notes[1]
    assert cells(read(text, na=["#REF!"]).frame)["x"] == ["yes", "no", None, "yes"]


def test_a_short_year_that_may_come_first_is_not_taken_for_the_day(read):
    with pytest.raises(InputError, match=r"Line 2 .*'24-02-01'.* the year first or last"):
        read(column(["24-02-01", "24-02-15", "24-03-28"]))
    dates = read(column(["01-02-24", "15-02-24", "28-03-24"])).frame["x"]
    assert dates.astype(str).tolist() == ["2024-02-01", "2024-02-15", "2024-03-28"]
    dates = read(column(["31/12/19", "31/12/20"])).frame["x"]
    assert dates.astype(str).tolist() == ["2019-12-31", "2020-12-31"]


def test_reading_raises_no_warning_of_an_unclosed_file(read):
    gc.collect()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        read(CLEAN)
    assert caught == []
