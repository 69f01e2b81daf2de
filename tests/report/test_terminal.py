import io
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from deap_fs import ResampledSelector
from deap_fs.evidence._estimate import Estimate
from deap_fs.report._terminal import print_selection, say, say_estimate
from tests.study.tables import planted


@pytest.fixture(scope="module")
def result():
    return ResampledSelector(n_runs=5, random_state=0).fit(*planted())._result


def shown(show, *args, width=80, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    show(Console(file=file, width=width, force_terminal=True, color_system=None), *args)
    file.seek(0)
    return file.read()


def test_a_row_gives_the_frequency_as_a_number_and_a_bar(result):
    masks = np.tile([[False, True, True, False, False], [False, True, False, False, False]], (2, 1))
    lines = shown(print_selection, replace(result, masks=masks), "Heading").splitlines()
    first, second = [line for line in lines if "█" in line]
    assert first.split()[:3] == ["signal", "100%", "█" * 20]
    assert second.split()[:4] == ["noise", "1", "50%", "█" * 10]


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
    table = shown(print_selection, long, "Heading", width=50).partition("Verdicts")[0]
    assert table.count("ambiguous") == 5


def test_a_terminal_without_unicode_gets_ascii(result):
    assert "#" * 10 in shown(print_selection, result, "Heading", encoding="ascii")


def test_a_wide_table_shows_its_selected_columns_and_counts_the_hidden(result):
    last = np.arange(200) == 199
    wide = replace(
        result,
        names=tuple(f"c{column}" for column in range(200)),
        masks=np.array([~last]),
        p_values=np.ones(200),
        verdicts=("ambiguous",) * 200,
        selected=last,
    )
    text = shown(print_selection, wide, "Heading")
    rows = [line for line in text.splitlines() if "1.000  ambiguous" in line]
    assert rows[-1].startswith("c199")
    assert f"{200 - len(rows)} more columns" in text


def test_markup_and_control_characters_are_spelled_out():
    assert shown(say, "[/b] :smile: \x1b[2J\r\u202e") == "[/b] :smile: \\x1b[2J\\r\\u202e\n"


def test_a_tiny_score_keeps_its_digits():
    tiny = Estimate("neg_mean_squared_error", -2.5e-6, (-3e-6, -2e-6), -4e-6, -9e-6)
    assert "-2.5e-06" in shown(say_estimate, tiny, "all columns")
