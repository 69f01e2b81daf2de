"""The tables of a comparison as text: for a paper, for the terminal and for the page."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from deap_fs._errors import check_choice
from deap_fs._text import counted, printable
from deap_fs.comparison import (
    LEVEL,
    Compared,
    count_wins,
    friedman_test,
    higher_is_better,
    mean_ranks,
    paired_tests,
    summarize,
)

PAPER_TABLES = ("summary", "wilcoxon", "wins", "ranks")

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$@#!:]|(?<=www)\.")
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    # After a line's end, a bracket or a star would be read as an argument.
    **{letter: f"{{{letter}}}" for letter in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


class Cell(NamedTuple):
    text: str
    bold: bool = False


@dataclass(frozen=True)
class TextTable:
    """The first `n_labels` columns hold names, and the others numbers."""

    caption: str
    heads: list[str]
    rows: list[list[Cell]]
    n_labels: int = 1


def text_table(result: Compared, name: str, measure: str | None = None) -> TextTable:
    check_choice("table", name, PAPER_TABLES)
    layouts = {"summary": _means, "wilcoxon": _tests, "wins": _wins, "ranks": _ranks}
    return layouts[name](result, measure or result.measure)


def details(result: Compared, table: str) -> TextTable:
    """Give each search's means on one table."""
    means = summarize(result.runs[result.runs["table"] == table])
    measures = ["test_error", "size", "train_error", "test_hypervolume", "train_hypervolume"]
    if result.measure == "test_error":
        measures = measures[:3]
    columns = [_cells(means, measure) for measure in measures]
    spent = [Cell(f"{count:,.0f}") for count in means["evaluations_mean"]]
    rows = [list(row) for row in zip(map(Cell, means["search"]), *columns, spent, strict=True)]
    heads = ["search", *map(in_words, measures), "evaluations"]
    return TextTable("Mean ± standard deviation over the seeds; the best is bold.", heads, rows)


def in_words(measure: str) -> str:
    return measure.replace("train_", "training ").replace("_", " ")


def as_markdown(table: TextTable) -> str:
    def line(cells: Iterable[Cell]) -> str:
        texts = ((_MARKDOWN.sub(r"\\\g<0>", printable(text)), bold) for text, bold in cells)
        return f"| {' | '.join(f'**{text}**' if bold else text for text, bold in texts)} |"

    rule = "|" + "---|" * table.n_labels + "--:|" * (len(table.heads) - table.n_labels)
    lines = [table.caption, "", line(map(Cell, table.heads)), rule, *map(line, table.rows)]
    return "\n".join(lines) + "\n"


def as_latex(table: TextTable) -> str:
    """Write a `table` with the rules of the package booktabs."""

    def escaped(text: str) -> str:
        return "".join(_LATEX.get(letter, letter) for letter in printable(text))

    def line(cells: Iterable[Cell]) -> str:
        texts = (rf"\textbf{{{escaped(text)}}}" if bold else escaped(text) for text, bold in cells)
        return " & ".join(texts) + r" \\"

    alignment = "l" * table.n_labels + "r" * (len(table.heads) - table.n_labels)
    lines = [
        *(r"\begin{table}", r"\centering", rf"\caption{{{escaped(table.caption)}}}"),
        *(rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(map(Cell, table.heads))),
        *(r"\midrule", *map(line, table.rows), r"\bottomrule", r"\end{tabular}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def _means(result: Compared, measure: str) -> TextTable:
    higher_is_better(measure)
    means, rows = summarize(result.runs), []
    for table in result.table_names:
        part = means[means["table"] == table]
        cells = dict(zip(part["search"], _cells(part, measure), strict=True))
        rows.append([Cell(table), *(cells.get(one, Cell("failed")) for one in result.searches)])
    caption = (
        f"{in_words(measure).capitalize()}: mean ± standard deviation over "
        f"{counted(result.method['seeds'], 'seed')}. The best mean of each table is bold."
    )
    return TextTable(caption, ["table", *result.searches], rows)


def _tests(result: Compared, measure: str) -> TextTable:
    rows = [
        [
            *map(Cell, (test.table, test.search, test.against, f"{test.difference:z.3g}")),
            Cell(_p_value(test.p_value)),
            Cell(_p_value(test.p_holm), test.outcome != "tie"),
            Cell(test.outcome),
        ]
        for test in paired_tests(result.runs, measure).itertuples()
    ]
    caption = (
        f"Paired Wilcoxon tests of {in_words(measure)}, with Holm's correction within each table."
    )
    heads = ["table", "search", "against", "difference", "p", "corrected p", "outcome"]
    return TextTable(caption, heads, rows, n_labels=3)


def _wins(result: Compared, measure: str) -> TextTable:
    counts = {
        (row.search, row.against): f"{row.wins}/{row.ties}/{row.losses}"
        for row in count_wins(result.runs, measure).itertuples()
    }
    rows = [
        [Cell(one), *(Cell(counts.get((one, other), "")) for other in result.searches)]
        for one in result.searches
    ]
    caption = (
        f"Wins/ties/losses in {in_words(measure)} of each row against each column, over "
        f"{counted(len(result.tables), 'table')} (paired Wilcoxon tests with Holm's correction, "
        f"at {LEVEL:.0%})."
    )
    return TextTable(caption, ["search", *result.searches], rows)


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
    return TextTable(caption, ["search", "mean rank"], rows)


def _cells(summary: pd.DataFrame, measure: str) -> list[Cell]:
    """Write the means and deviations of one table, all to the same number of decimals."""
    means, spreads = summary[f"{measure}_mean"], summary[f"{measure}_std"]
    largest = means.abs().max()
    decimals = 2 - math.floor(math.log10(largest)) if 0 < largest < math.inf else 3
    form = f"z.{max(decimals, 0)}f" if -6 < decimals < 7 else ".2e"
    form = ".1f" if measure == "size" else form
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


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def plan_of(result: Compared) -> str:
    method, n = result.method, len(result.searches)
    limits = [counted(method["max_evaluations"], "evaluation")] if method["max_evaluations"] else []
    if method["max_seconds"] is not None:
        limits.append(f"{method['max_seconds']:g} s")
    return (
        f"{n} search{'es' if n > 1 else ''} on {counted(len(result.tables), 'table')}, with "
        f"{counted(method['seeds'], 'seed')} and at most {' or '.join(limits)} a run."
    )


def facts_of(table: Mapping[str, Any]) -> str:
    groups = f" in {counted(table['groups'], 'group')}" if table["groups"] else ""
    return (
        f"{counted(table['rows'], 'row')}{groups}, {counted(table['columns'], 'column')}. "
        f"The error is {table['error']}, with {table['model']['fitness'].partition('(')[0]}."
    )
