import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs._text import inert, printable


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
