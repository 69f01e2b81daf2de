"""A case base's answers as JSON, text and CSV. `names` are the queries' identifiers."""

import datetime
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from deap_fs._text import counted, printable
from deap_fs.casebase import Answer, Match
from deap_fs.report._document import FORMAT
from deap_fs.report._spreadsheet import as_csv

_MAX_NAMED = 5


def answers_as_json(answers: Iterable[Answer], names: Sequence[str] | None) -> Iterator[str]:
    """Give one JSON document in pieces, with a line for each query."""
    yield f'{{"format": {FORMAT}, "queries": ['
    for number, one in enumerate(answers, 1):
        query = {
            "query": number,
            "id": names[number - 1] if names else None,
            "prediction": plain_label(one.prediction),
            "spread": one.spread,
            "doubts": one.doubts,
            "path": one.path,
            "candidates": one.n_candidates,
            "columns": one.columns,
            "cases": [
                {
                    "row": plain_label(case.row),
                    "id": case.identifier,
                    "label": plain_label(case.label),
                    "similarity": case.similarity,
                    "distance": case.distance,
                    "votes": case.votes,
                    "shares": case.shares,
                    "values": _plain_values(case.values),
                    "matched": _plain_values(case.matched),
                    "differs": {
                        name: {"query": plain_label(asked), "case": plain_label(stored)}
                        for name, (asked, stored) in case.differs.items()
                    },
                }
                for case in one.cases
            ],
        }
        yield f"{',' * (number > 1)}\n{json.dumps(query, allow_nan=False)}"
    yield "\n]}\n"


def answers_as_text(
    answers: Iterable[Answer], names: Sequence[str] | None, n_needed: int
) -> Iterator[str]:
    """Plain lines, since laying out a table for each of thousands of queries takes minutes."""
    for number, one in enumerate(answers, 1):
        rows = [str(case.row) for case in one.cases]
        cases = [
            case.identifier or f"row {row:>{max(map(len, rows))}}"
            for row, case in zip(rows, one.cases, strict=True)
        ]
        labels = [str(plain_label(case.label)) for case in one.cases]
        case_width, label_width = max(map(len, cases)), max(map(len, labels))
        voted = any(case.votes > 1 for case in one.cases)
        lines = [
            f"Query {number}{f' ({names[number - 1]})' if names else ''}: {_prediction(one)}",
            f"  Path: {'; '.join(one.path) or 'no tests'} "
            f"({counted(one.n_candidates, 'case')} ranked)",
        ]
        if len(one.columns) < n_needed:
            lines.append(
                f"  Matched on {len(one.columns):,} of {counted(n_needed, 'column')}: "
                f"{_first_few(list(one.columns), len(one.columns), ', ') or 'none'}"
            )
        for name, label, case in zip(cases, labels, one.cases, strict=True):
            lines.append(
                f"  {name:<{case_width}}  {label:<{label_width}}  similarity "
                f"{case.similarity:.3f}{f'  votes {case.votes}' * voted}"
            )
            lines += [f"    {kind}: {text}" for kind, text in _reasons(case).items() if text]
        yield "\n" * (number > 1) + "\n".join(map(printable, lines)) + "\n"


def answers_as_csv(
    answers: Iterable[Answer], names: Sequence[str] | None, heading: str | None
) -> bytes:
    """Give a row for each query. A case without an identifier is named by its row."""
    rows, reasons = [], []
    for one in answers:
        row = {"prediction": plain_label(one.prediction)}
        if one.spread is not None:
            row["spread"] = one.spread
        row["doubts"] = "; ".join(one.doubts)
        for rank, case in enumerate(one.cases, 1):
            row[f"case_{rank}"] = case.identifier or plain_label(case.row)
            row[f"label_{rank}"] = plain_label(case.label)
            row[f"similarity_{rank}"] = case.similarity
        rows.append(row)
        reasons.append(
            {
                f"{kind}_{rank}": text
                for rank, case in enumerate(one.cases, 1)
                for kind, text in _reasons(case).items()
            }
        )
    table = pd.concat([pd.DataFrame(part, dtype=object) for part in (rows, reasons)], axis=1)
    table.insert(0, "query", range(1, len(table) + 1))
    if names:
        table.insert(1, "id" if heading in table else heading, names)
    return as_csv(table)


def _prediction(one: Answer) -> str:
    text = str(plain_label(one.prediction))
    if one.spread is not None:
        digits = max(6, len(f"{abs(one.prediction):.0f}"))
        text = f"{one.prediction:.{min(digits, 15)}g} (spread {float(f'{one.spread:.3g}'):g})"
    return f"{text}  DOUBTFUL: {' and '.join(one.doubts)}" if one.doubts else text


def _reasons(case: Match) -> dict[str, str]:
    """Name the columns that make up most of the distance, and the weightiest that are equal."""
    differs, matched = case.differs, case.matched
    unlike = (
        f"{name} {_word(stored)}, not {_word(asked)} ({case.shares.get(name, 0):.0%})"
        for name, (asked, stored) in differs.items()
    )
    alike = (f"{name} {_word(value)}" for name, value in matched.items())
    return {"differs": _first_few(unlike, len(differs)), "matched": _first_few(alike, len(matched))}


def _first_few(parts: Iterable[str], count: int, separator: str = "; ") -> str:
    more = [f"and {count - _MAX_NAMED:,} more"] * (count > _MAX_NAMED)
    return separator.join([*islice(parts, _MAX_NAMED), *more])


def _word(value: Any) -> str:
    return "blank" if value is None else str(plain_label(value))


def _plain_values(values: dict[str, Any]) -> dict[str, Any]:
    return {name: plain_label(value) for name, value in values.items()}


def plain_label(label: Any) -> Any:
    """Spell a label for JSON. One empty cell turns a column's 1 into 1.0, which is turned back."""
    if isinstance(label, float) and math.isfinite(label):
        return int(label) if label.is_integer() and abs(label) < 2**53 else label
    if type(label) is datetime.datetime:
        return label.isoformat(" ").removesuffix(" 00:00:00")
    return label if isinstance(label, str | int | None) else str(label)
