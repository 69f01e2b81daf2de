import io
import re
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from deap_fs.effects._gaps import Gaps
from deap_fs.evidence._estimate import Estimate
from deap_fs.report import print_selection, print_weighting
from deap_fs.report._terminal import say, say_estimate
from deap_fs.study import PathPoint
from tests.plots.invented import GOOD, numbered, selection, weighting, with_curve, with_roles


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
    assert table.count("1.000  ambiguous") + table.count("<0.001  ambiguous") == 5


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


def test_an_error_is_not_negated_and_keeps_its_digits():
    tiny = Estimate("neg_mean_squared_error", -2.5e-6, (-3e-6, -2e-6), -4e-6, -9e-6)
    assert shown(say_estimate, tiny, "all columns", width=200).splitlines() == [
        "On held-out rows, mean squared error is 2.5e-06 (95% interval 2e-06 to 3e-06), against "
        "4e-06 with all columns and 9e-06 by guessing.",
        "For mean squared error, lower is better.",
    ]


def lines_of(result, details=False):
    text = shown(print_selection, result, "Heading", details, width=250)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip("─ ")]


def test_the_warnings_and_the_advice_come_first():
    lines = lines_of(with_roles(warnings=["Odd."]))
    assert lines[:3] == ["Heading", "Warning: Odd.", "Keep 3 of 6 columns, but mind the warning."]
    assert [re.sub(r" \([^)]*\):", ":", line) for line in lines[3:6] + lines[8:11]] == [
        "Confirmed: f.",
        "Confirmed as one of a set: e.",
        "Not confirmed: c.",
        "Drop 3 columns.",
        "Covered: d (by e); b (by f, e).",
        "No evidence: a.",
    ]
    assert "The positive class is 'yes'." in lines[7]
    assert "e d 0.002 -0.010 to 0.014" in lines


def test_a_kept_column_has_its_direction_and_its_effect():
    lines = lines_of(with_roles())
    start = lines.index("column loss direction odds ratio for")
    assert lines[start + 1 : start + 4] == [
        "f 0.200 3.00 (2.10 to 4.30) male against female",
        "e 0.050 up, but down given the others 2.00 (1.60 to 2.50)",
        "c 0.001 up given the others",
    ]
    assert "how the chance of 'yes' moves" in lines[start + 4]


def test_a_column_that_works_through_its_gaps_is_named_with_the_answer():
    result = with_roles()
    effects = replace(result.effects, gaps={5: Gaps(103, 0.96, 0.05, "yes")})
    assert lines_of(replace(result, effects=effects))[5].startswith(
        "f works through its gaps: 96% of the 103 rows without it are marked 'yes', against 5% "
    )


def test_the_other_vocabularies_are_behind_the_details():
    hidden = r"useful|useless|ambiguous|unproven|redundant|replaceable|stability|q-value|%  "
    assert not re.search(hidden, " ".join(lines_of(with_curve())))
    assert "f 100% <0.001 <0.001 <0.001 useful yes" in lines_of(with_curve(), details=True)


def test_the_paper_leads_with_its_verdicts():
    result = selection("abcdefghij", estimate=None, p_values=None)
    lines = lines_of(replace(result, method={**result.method, "preset": "paper"}))
    assert [line.split()[0] for line in lines[3:7]] == ["Useful", "Ambiguous", "Useless", "Kept"]


def test_the_table_of_sizes_names_the_columns_and_says_which_do_equally_well():
    lines = lines_of(with_curve())
    start = lines.index("size accuracy loss 95% interval columns")
    assert lines[start + 1 : start + 6] == [
        "1 0.680 0.200 0.180 to 0.220 f",
        "2 0.780 0.100 0.080 to 0.120 f, e",
        "3 0.850 0.030 0.010 to 0.050 f, e, d",
        "kept: 4 0.870 0.010 -0.010 to 0.030 f, e, d, c",
        "6 0.880 all",
    ]
    assert lines[start + 6].startswith("Sizes 4 to 6 predict equally well")


def test_a_larger_size_is_named_by_how_it_differs_from_the_row_above():
    path = [PathPoint(tuple(names), 0.9) for names in ("abcdef", "abcdeghijklm")]
    assert "12 0.900 also g, h, i, j, k, l, m; without f" in lines_of(
        selection("abcdefghijklmn", path=path)
    )


@pytest.mark.parametrize(
    ("losses", "sentence"),
    [
        ((0.2, 0.01, 0.03, 0.01, 0), "Sizes 2 and 4 to 6 predict equally well"),
        ((0.2, 0.1, -0.01, -0.05, -0.04), "Sizes 4 to 5 predict equally well"),
        ((0.2, 0.1, 0.1, 0.05, 0.04), "Every size but 6 predicts clearly worse."),
    ],
)
def test_no_size_that_is_clearly_worse_is_said_to_do_as_well(losses, sentence):
    assert sentence in " ".join(lines_of(with_curve(losses)))


@pytest.mark.parametrize(
    ("loss", "headline", "sentence"),
    [
        (0.01, "Keep 4", "loses 0.010 (-0.010 to 0.030), which is within the margin of error."),
        (0.05, "all columns do better", "loses 0.050 (0.030 to 0.070), which is beyond the margin"),
        (-0.03, "Keep 4", "gains 0.030 (0.010 to 0.050), which is beyond the margin"),
    ],
)
def test_the_margin_of_error_is_that_of_the_paired_loss(loss, headline, sentence):
    """In each case the estimate's own interval holds the score of all columns."""
    lines = lines_of(with_curve((0.2, 0.1, 0.1, loss, 0)))
    assert headline in lines[1]
    assert sentence in " ".join(lines)


def test_a_size_below_the_answers_interval_does_not_do_as_well_however_wide_its_own():
    assert "Sizes 2 to 6 predict" in " ".join(lines_of(with_curve(margin=0.3)))


def test_a_ratio_keeps_its_digits_beside_a_huge_limit():
    result = with_roles()
    figures = {"effect": np.full(6, 338.2), "low": np.full(6, 0.0123), "high": np.full(6, 2.3e11)}
    lines = lines_of(replace(result, effects=replace(result.effects, **figures)))
    assert "c 0.001 up given the others 338 (0.012 to 2.3e+11)" in lines


def test_without_a_paired_loss_nothing_is_said_of_a_margin():
    old = with_curve()
    path = [PathPoint(point.features, point.score) for point in old.path]
    text = " ".join(lines_of(replace(old, path=path, loss=None)))
    assert "margin" not in text
    assert "3 0.990 f, e, d" in text
    assert "the search's own" in text


def test_a_confirmed_column_that_had_no_room_is_the_first_to_add():
    assert "has an effect of its own: f." in " ".join(
        lines_of(with_roles(selected=np.arange(6) == 2))
    )


@pytest.mark.parametrize("width", [45, 60, 80, 120])
def test_with_roles_no_word_or_number_is_cut_at_any_width(width):
    text = shown(print_selection, with_curve(), "Heading", True, width=width)
    assert "…" not in text
    assert re.search(r"^e +0.050", text, re.MULTILINE)
    assert re.search(r"kept: 4 +0.870 +0.010", text)
    assert max(map(len, text.splitlines())) <= width


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "R²"), ("ascii", "R^2")])
def test_r2_is_spelled_as_the_terminal_can(encoding, name):
    result = weighting("ab", estimate=replace(GOOD, metric="r2"))
    assert f"rows, {name} is 0.900" in shown(print_weighting, result, "Heading", encoding=encoding)
