import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs._text import inert, percent, printable, rounded, score_text, unmarked


@given(st.text(st.characters()))
def test_printable_text_is_one_line_without_control_characters(text):
    spelled = printable(text)
    assert len(spelled.splitlines()) <= 1
    assert not any(unicodedata.category(character) in ("Cc", "Cs") for character in spelled)


def test_ordinary_text_of_any_script_is_left_alone():
    assert printable("größe\u00a0温度 \\n") == "größe\u00a0温度 \\n"


@pytest.mark.parametrize("cell", ["=A1", "+A1", "-1+A1", "@A1", " =A1", "\t1", "\u00a0=A1", "＝A1"])
def test_a_formula_gets_an_apostrophe(cell):
    assert inert(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "+.5", "-1e-5", "a=b", " a", "", -1, None])
def test_numbers_and_plain_text_stay(cell):
    assert inert(cell) == cell


def test_every_half_rounds_away_from_zero():
    assert [percent(runs / 40) for runs in range(1, 40, 2)] == [f"{p}%" for p in range(3, 100, 5)]
    assert [rounded(x, 2) for x in (0.125, 0.285, -0.125, -0.001)] == [
        "0.13",
        "0.29",
        "-0.13",
        "0.00",
    ]


@pytest.mark.parametrize(
    ("value", "metric", "text"),
    [
        (0.8125, "accuracy", "0.813"),
        (-1e-9, "r2", "0.000"),
        (-0.012345, "neg_log_loss", "0.01235"),
        (-31552.4, "neg_mean_absolute_error", "31,552"),
        (-995_537_628.0, "neg_mean_squared_error", "995,500,000"),
        (-2e100, "neg_mean_squared_error", "2e+100"),
    ],
)
def test_a_score_has_the_digits_that_its_unit_needs(value, metric, text):
    assert score_text(value, metric) == text


@given(st.text("'=+-1 a,", max_size=5).filter(lambda text: not text.endswith("'")))
def test_the_apostrophe_comes_off_again(text):
    assert unmarked(inert(text)) == text
