"""A comparison as JSON data, as CSV, in the terminal and as a folder of files."""

import json
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from rich.console import Console
from rich.text import Text

from deap_fs._errors import check_choice
from deap_fs._text import printable
from deap_fs.comparison import (
    Compared,
    count_wins,
    friedman_test,
    mean_ranks,
    paired_tests,
    summarize,
)
from deap_fs.report._comparison_tables import (
    PAPER_TABLES,
    TextTable,
    as_latex,
    as_markdown,
    details,
    facts_of,
    plan_of,
    text_table,
)
from deap_fs.report._spreadsheet import as_csv
from deap_fs.report._terminal import print_table, say

COMPARISON_FORMAT = 1
COMPARISON_PAGE = "report.html"
FRAMES = ("runs", "fronts", "history", "failures", *PAPER_TABLES)
COMPARISON_FILES = (*(f"{name}.csv" for name in FRAMES), "tables.md", "tables.tex", COMPARISON_PAGE)


def frame_of(result: Compared, name: str, measure: str | None = None) -> pd.DataFrame:
    check_choice("table", name, FRAMES)
    tests = {"wilcoxon": paired_tests, "wins": count_wins, "ranks": mean_ranks}
    if name in tests:
        return tests[name](result.runs, measure or result.measure)
    return summarize(result.runs) if name == "summary" else getattr(result, name)


def comparison_csv(result: Compared, name: str, measure: str | None = None) -> bytes:
    """A list of features becomes JSON, which no name can break out of."""
    frame = frame_of(result, name, measure)
    if "features" in frame:
        frame = frame.assign(
            features=frame["features"].map(partial(json.dumps, ensure_ascii=False))
        )
    return as_csv(frame)


def comparison_document(result: Compared) -> dict[str, Any]:
    """Fields may be added in a later release, but never changed or removed."""
    shown = [name for name in FRAMES if name != "history"]
    return {
        "format": COMPARISON_FORMAT,
        "method": result.method,
        "tables": result.tables,
        "measure": result.measure,
        **{name: list(map(_plain, frame_of(result, name).to_dict("records"))) for name in shown},
        "friedman": _plain(friedman_test(result.runs, result.measure)),
        "warnings": result.warnings,
        "notes": result.notes,
    }


def comparison_files(result: Compared, command: str | None = None) -> dict[str, bytes]:
    from deap_fs.report._comparison_page import render_comparison

    tables = [text_table(result, "summary"), text_table(result, "summary", "size")]
    tables += [text_table(result, name) for name in ("wins", "ranks", "wilcoxon")]
    texts = {
        "tables.md": "\n".join(map(as_markdown, tables)),
        "tables.tex": "\n".join(["% Needs \\usepackage{booktabs}.\n", *map(as_latex, tables)]),
        COMPARISON_PAGE: render_comparison(result, command),
    }
    files = {f"{name}.csv": comparison_csv(result, name) for name in FRAMES}
    return files | {name: text.encode() for name, text in texts.items()}


def print_comparison(console: Console, result: Compared) -> None:
    say(console, plan_of(result), "bold")
    for facts in result.tables:
        if (table := details(result, facts["name"])).rows:
            say(console)
            say(console, f"{facts['name']}: {facts_of(facts)}", "bold")
            _print(console, table, caption=False)
    if result.runs["search"].nunique() > 1:
        _print(console, text_table(result, "wins"))
        if len(result.tables) > 1:
            _print(console, text_table(result, "ranks"))
    for note in result.notes:
        say(console, note)
    for warning in result.warnings:
        say(console, f"Warning: {warning}", "bold red")


def _print(console: Console, table: TextTable, caption: bool = True) -> None:
    if caption:
        say(console, table.caption)
    heads = [table.heads[0], *(f">{head}" for head in table.heads[1:])]
    rows = (
        [Text(printable(text), "bold" if bold else "") for text, bold in row] for row in table.rows
    )
    print_table(console, heads, rows)


def _plain(record: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no NaN."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in record.items()
    }
