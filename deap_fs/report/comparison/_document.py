"""A comparison as JSON data, as CSV and in the terminal."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich.console import Console
from rich.text import Text

from deap_fs._errors import check_choice
from deap_fs._text import printable
from deap_fs.comparison import (
    Compared,
    friedman_test,
    mean_ranks,
)
from deap_fs.report._spreadsheet import as_csv
from deap_fs.report._terminal import print_table, say
from deap_fs.report.comparison._tables import PAPER_TABLES, details, text_table
from deap_fs.report.comparison._typeset import TextTable
from deap_fs.report.comparison._words import (
    facts_of,
    front_definitions,
    headline,
    methods_paragraph,
    plan_of,
    verdicts,
)

COMPARISON_FORMAT = 1
COMPARISON_PAGE = "report.html"
_COURSES = ("history", "hypervolumes", "logbooks")
"""These have many rows for each run, so the JSON leaves them out."""

FRAMES = ("runs", "fronts", *_COURSES, "failures", *PAPER_TABLES)
COMPARISON_FILES = (*(f"{name}.csv" for name in FRAMES), "tables.md", "tables.tex", COMPARISON_PAGE)


def frame_of(result: Compared, name: str, measure: str | None = None) -> pd.DataFrame:
    check_choice("table", name, FRAMES)
    if name == "ranks":
        return mean_ranks(result.runs, measure or result.measure)
    tests = {"wilcoxon": result.tests, "wins": result.wins}
    return tests[name](measure) if name in tests else getattr(result, name).copy()


def comparison_csv(result: Compared, name: str, measure: str | None = None) -> bytes:
    """A list, such as of features, becomes JSON, which no name can break out of."""
    frame = frame_of(result, name, measure)
    for column in frame.columns[frame.dtypes.map(pd.api.types.is_object_dtype)]:
        frame[column] = frame[column].map(
            lambda cell: json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
        )
    return as_csv(frame)


def comparison_document(result: Compared) -> dict[str, Any]:
    """Fields may be added in a later release, but never changed or removed."""
    frames = {name: frame_of(result, name) for name in FRAMES if name not in _COURSES}
    frames |= {f"size_{name}": frame_of(result, name, "size") for name in ("wilcoxon", "wins")}
    return {
        "format": COMPARISON_FORMAT,
        "method": result.method,
        "tables": result.tables,
        "measure": result.measure,
        **{name: list(map(_plain, frame.to_dict("records"))) for name, frame in frames.items()},
        "friedman": _plain(friedman_test(result.runs, result.measure)),
        "warnings": result.warnings,
        "notes": result.notes,
        "headline": headline(result),
        "verdicts": verdicts(result),
        "methods_paragraph": methods_paragraph(result),
    }


def print_comparison(console: Console, result: Compared) -> None:
    say(console, plan_of(result), "bold")
    said = verdicts(result)
    for facts in result.tables:
        if (table := details(result, facts["name"])).rows:
            say(console)
            say(console, f"{facts['name']}: {facts_of(facts)}", "bold")
            _print(console, table, caption=False)
            say(console, said[facts["name"]])
    say(console)
    if len(result.method["objectives"]) > 1:
        say(console, front_definitions(result))
    if result.runs["search"].nunique() > 1:
        for measure in (result.measure, "size"):
            _print(console, text_table(result, "wins", measure))
        if len(result.tables) > 1:
            _print(console, text_table(result, "ranks"))
        say(console, f"{headline(result)}.", "bold")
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
