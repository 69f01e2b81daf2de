"""The tables of a comparison as text: for a paper, for the terminal and for the page."""

import math
from collections import Counter

import pandas as pd

from deap_fs._errors import check_choice
from deap_fs._text import capitalized, counted, p_text
from deap_fs.comparison import (
    LEVEL,
    Compared,
    friedman_test,
    higher_is_better,
    mean_ranks,
    tables_needed,
)
from deap_fs.report.comparison._typeset import Cell, TextTable

PAPER_TABLES = ("summary", "wilcoxon", "wins", "ranks")

_MARKS = {"win": "+", "tie": "≈", "loss": "−"}
_IGD = (
    "IGD is the mean distance from the pooled front of all entrants on a split to a run's front, "
    "on the hypervolume's scale."
)
FRONT_MEANINGS = {
    "test_hypervolume": "In the test hypervolume, the usual one, the test rows pick the best of a "
    "front's subsets, so it flatters.",
    "chosen_hypervolume": "The chosen hypervolume takes the test error of the subset that training "
    "chose within each limit.",
    "train_hypervolume": "",
    "test_igd": _IGD,
    "train_igd": _IGD,
}


def text_table(result: Compared, name: str, measure: str | None = None) -> TextTable:
    check_choice("table", name, PAPER_TABLES)
    layouts = {"summary": _means, "wilcoxon": _tests, "wins": _wins, "ranks": _ranks}
    return layouts[name](result, measure or result.measure)


def shown_measures(result: Compared) -> list[str]:
    """List the measures that have a table of means, the main one first."""
    of_fronts = FRONT_MEANINGS if len(result.method["objectives"]) > 1 else ()
    return list(dict.fromkeys([result.measure, "test_error", "size", *of_fronts]))


def paper_tables(result: Compared) -> list[TextTable]:
    means = [text_table(result, "summary", measure) for measure in shown_measures(result)]
    tested = [(name, one) for name in ("wins", "ranks", "wilcoxon") for one in (None, "size")]
    return means + [text_table(result, *one) for one in tested]


def details(result: Compared, table: str) -> TextTable:
    """Give each search's means on one table."""
    means = result.summary[result.summary["table"] == table]
    measures = ["test_error", "size", "train_error"]
    measures += list(FRONT_MEANINGS)[:2] if len(result.method["objectives"]) > 1 else ()
    columns = [_cells(means, measure) for measure in measures]
    spent = [Cell(f"{count:,.0f}" if count else "") for count in means["evaluations_mean"]]
    rows = [list(row) for row in zip(map(Cell, means["search"]), *columns, spent, strict=True)]
    heads = ["search", *map(in_words, measures), "evaluations"]
    return TextTable("Mean ± standard deviation over the seeds; the best is bold.", heads, rows)


def tests_on(result: Compared, table: str, measure: str) -> TextTable:
    """Give the paired tests of one table, without its name."""
    whole = _tests(result, measure)
    rows = [row[1:] for row in whole.rows if row[0].text == table]
    return TextTable(whole.caption, whole.heads[1:], rows, whole.n_labels - 1)


def in_words(measure: str) -> str:
    return measure.replace("train_", "training ").replace("_", " ").replace("igd", "IGD")


def hypervolume_definition(result: Compared) -> str:
    box = result.method["hypervolume"]
    point = f"({', '.join(f'{value:g}' for value in box['reference_point'])})"
    others = " and ".join(box["objectives"][1:])
    if box["form"] == "plain":
        share = ", with the size as a share of the columns," * ("size" in box["objectives"])
        return (
            f"The hypervolume is of the plain error and {others}{share} up to the reference point "
            f"{point}."
        )
    return (
        f"For the hypervolume, the error is divided by that of a constant guess, and {others} by "
        f"the value with all columns. It is the share of the box from 0 to {point} that a front "
        "dominates."
    )


def number_form(values: pd.Series, measure: str = "") -> str:
    """Give the format that shows three digits of the largest value."""
    largest = values.abs().max()
    decimals = 2 - math.floor(math.log10(largest)) if 0 < largest < math.inf else 3
    form = f"z.{max(decimals, 0)}f" if -6 < decimals < 7 else ".2e"
    return "z.1f" if measure == "size" else form


def _means(result: Compared, measure: str) -> TextTable:
    better = "higher" if higher_is_better(measure) else "lower"
    searches, rows = list(dict.fromkeys([*result.searches, result.all_columns])), []
    tests = [] if result.control is None else list(result.tests(measure).itertuples())
    marks = {(test.table, test.search): f" {_MARKS[test.outcome]}" for test in tests}
    for table in result.table_names:
        part = result.summary[result.summary["table"] == table]
        cells = {
            search: Cell(cell.text + marks.get((table, search), ""), cell.bold)
            for search, cell in zip(part["search"], _cells(part, measure), strict=True)
        }
        rows.append([Cell(table), *(cells.get(one, Cell("failed")) for one in searches)])
    caption = (
        f"{capitalized(in_words(measure))} ({better} is better): mean ± standard deviation over "
        f"{counted(result.method['seeds'], 'seed')}. The best mean of each table is bold "
        f"({result.all_columns}: no selection)."
    )
    if result.control is not None:
        counts = Counter((test.search, test.outcome) for test in tests)
        tested = set(result.searches) - {result.control}
        totals = (
            "/".join(str(counts[one, o]) for o in _MARKS) * (one in tested) for one in searches
        )
        rows.append([Cell("/".join(_MARKS.values())), *map(Cell, totals)])
        caption += (
            f" + is significantly better than {result.control}, − significantly worse, and ≈ "
            f"neither (paired Wilcoxon tests with Holm's correction, at {LEVEL:.0%})."
        )
    if measure in FRONT_MEANINGS:
        scale = f" {hypervolume_definition(result)}" * measure.endswith("hypervolume")
        caption = f"{caption}{scale} {FRONT_MEANINGS[measure]}".rstrip()
    return TextTable(caption, ["table", *searches], rows)


def _tests(result: Compared, measure: str) -> TextTable:
    tests, tables = result.tests(measure), result.summary.groupby("table")[f"{measure}_mean"]
    forms = {table: number_form(means, measure) for table, means in tables}
    rows = [
        [
            *map(Cell, (test.table, test.search, test.against)),
            Cell(test.outcome, test.outcome != "tie"),
            Cell(format(test.difference, "+" + forms[test.table]).replace("-", "−")),
            *(Cell(p_text(p)) for p in (test.p_holm, test.p_value)),
        ]
        for test in tests.itertuples()
    ]
    caption = (
        f"Paired Wilcoxon tests of {in_words(measure)}, with Holm's correction within each table. "
        f"A {'positive' if higher_is_better(measure) else 'negative'} difference is better for the "
        "search than for the one that it is tested against."
    )
    heads = ["table", "search", "against", "outcome", "difference", "corrected p", "p"]
    return TextTable(caption, heads, rows, n_labels=3)


def _wins(result: Compared, measure: str) -> TextTable:
    counts = {
        (row.search, row.against): f"{row.wins}/{row.ties}/{row.losses}"
        for row in result.wins(measure).itertuples()
    }
    rows = [
        [
            Cell(one),
            *(
                Cell(counts.get((one, other), ""))
                for other in result.searches
                if other != result.control
            ),
        ]
        for one in result.searches
        if result.control in (None, one)
    ]
    caption = (
        f"Wins/ties/losses in {in_words(measure)} of each row against each column, over "
        f"{counted(len(result.tables), 'table')} (paired Wilcoxon tests with Holm's correction, "
        f"at {LEVEL:.0%})."
    )
    return TextTable(
        caption, ["search", *(one for one in result.searches if one != result.control)], rows
    )


def _ranks(result: Compared, measure: str) -> TextTable:
    ranks, test = mean_ranks(result.runs, measure), friedman_test(result.runs, measure)
    rows = [
        [Cell(search), Cell(f"{rank:.2f}", rank == ranks["rank"].min())]
        for search, rank in zip(ranks["search"], ranks["rank"], strict=True)
    ]
    n_tables = max(ranks["tables"], default=0)
    caption = f"Mean rank of {in_words(measure)} over {counted(n_tables, 'table')}; 1 is best."
    if not math.isnan(test["p_value"]):
        caption += (
            f" Friedman's test: p = {test['p_value']:.3g}. Nemenyi's critical difference: "
            f"{test['critical_difference']:.2f}."
        )
    if len(ranks) > 1 and n_tables < (needed := tables_needed(len(ranks))):
        caption += f" It takes at least {needed} tables to find a difference in rank."
    return TextTable(caption, ["search", "mean rank"], rows)


def _cells(summary: pd.DataFrame, measure: str) -> list[Cell]:
    """Write the means and deviations of one table, all to the same number of decimals."""
    means, spreads = summary[f"{measure}_mean"], summary[f"{measure}_std"]
    form = number_form(means, measure)
    best = means.max() if higher_is_better(measure) else means.min()
    return [
        Cell("none")
        if math.isnan(mean)
        else Cell(
            format(mean, form) + ("" if math.isnan(spread) else f" ± {spread:{form}}"),
            len(means) > 1 and math.isclose(mean, best),
        )
        for mean, spread in zip(means, spreads, strict=True)
    ]
