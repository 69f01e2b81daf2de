import io
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from deap_fs.evidence._estimate import Estimate
from deap_fs.report import print_selection, print_weighting
from deap_fs.report._terminal import say, say_estimate
from tests.plots.invented import GOOD, numbered, selection, weighting, with_roles


@pytest.fixture(scope="module")
def result():
    return selection(("noise 0", "noise 1", "noise 2", "colour", "signal"))


def shown(show, *args, width=80, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    show(Console(file=file, width=width, force_terminal=True, color_system=None), *args)
    file.seek(0)
    return file.read()


def test_a_row_gives_the_frequency_as_a_number_and_a_bar(result):
    masks = np.tile([[False, False, False, True, True], [False, False, False, False, True]], (2, 1))
    lines = shown(print_selection, replace(result, masks=masks), "Heading").splitlines()
    first, second = [line for line in lines if "█" in line]
    assert first.split()[:3] == ["signal", "100%", "█" * 20]
    assert second.split()[:3] == ["colour", "50%", "█" * 10]


@pytest.mark.parametrize("width", [60, 80])
def test_long_names_fold_but_numbers_and_bars_do_not(result, width):
    long = replace(result, names=tuple(name * 2000 for name in result.names))
    lines = shown(print_selection, long, "Heading", width=width).splitlines()
    assert max(map(len, lines)) <= width
    assert len(lines) < 150
    assert all("%" in line for line in lines if "█" in line)
    assert any("100%" in line and "useful" in line for line in lines)


def test_a_narrow_terminal_keeps_a_verdict_whole(result):
    names = tuple(name * 9 for name in result.names)
    long = replace(result, names=names, verdicts=("ambiguous",) * 5)
    table = shown(print_selection, long, "Heading", width=50)
    assert table.count("ambiguous") == 5


def test_a_terminal_without_unicode_gets_ascii(result):
    assert "#" * 10 in shown(print_selection, result, "Heading", encoding="ascii")


def test_a_wide_table_shows_its_selected_columns_and_counts_the_hidden():
    last = np.arange(200) == 199
    wide = selection(
        numbered(200),
        masks=np.array([~last]),
        p_values=np.ones(200),
        verdicts=("ambiguous",) * 200,
        selected=last,
    )
    text = shown(print_selection, wide, "Heading")
    rows = [line for line in text.splitlines() if "1.000  ambiguous" in line]
    assert rows[0].startswith("c199")
    assert f"{200 - len(rows)} more columns: --json" in text
    assert "columns.csv" in text


def test_markup_and_control_characters_are_spelled_out():
    assert shown(say, "[/b] :smile: \x1b[2J\r\u202e") == "[/b] :smile: \\x1b[2J\\r\\u202e\n"


def test_a_tiny_score_keeps_its_digits():
    tiny = Estimate("neg_mean_squared_error", -2.5e-6, (-3e-6, -2e-6), -4e-6, -9e-6)
    assert "-2.5e-06" in shown(say_estimate, tiny, "all columns")


def test_the_warnings_and_the_advice_come_before_the_table():
    text = shown(print_selection, with_roles(warnings=["Odd."]), "Heading", width=200)
    lines = [line.strip() for line in text.splitlines() if line]
    assert lines[:3] == [
        "Heading",
        "Warning: Odd.",
        "The search chose 3 of 6 columns; use the choice with care.",
    ]
    assert [(line.split()[0], line[-2]) for line in lines[3:6]] == [
        ("Needed", "f"),
        ("Replaceable", "e"),
        ("Unproven", "c"),
    ]
    assert lines[7] == "e for d. With none of them, accuracy falls by 0.050."
    assert lines[8].startswith("3 columns can go. Held-out accuracy is then 0.900")


def test_a_clear_loss_is_called_a_price():
    result = with_roles(estimate=replace(GOOD, all_features=0.9904))
    text = shown(print_selection, result, "Heading", width=200)
    assert "but at a price. Held-out accuracy is then 0.900, against 0.990" in text
    assert "a loss of 0.090." in text


def test_a_column_or_set_that_is_needed_but_not_selected_is_never_said_to_go():
    result = with_roles(selected=np.arange(6) == 2)
    text = shown(print_selection, result, "Heading", width=200)
    assert "it is needed): f." in text
    assert "Consider adding one of d, e." in text
    assert "2 columns can go" in text


@pytest.mark.parametrize("width", [45, 60, 80, 120])
def test_with_roles_no_word_or_number_is_cut_at_any_width(width):
    result = with_roles(estimate=replace(GOOD, scores={"accuracy": GOOD}))
    text = shown(print_selection, result, "Heading", width=width)
    assert "…" not in text
    assert any(line.split()[:3] == ["e", "replaceable", "0.050"] for line in text.splitlines())


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "R²"), ("ascii", "R^2")])
def test_r2_is_spelled_as_the_terminal_can(encoding, name):
    result = weighting("ab", estimate=replace(GOOD, metric="r2"))
    assert f"Held-out {name} 0.900" in shown(print_weighting, result, "Heading", encoding=encoding)
