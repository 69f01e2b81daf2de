"""A case base's answers as JSON, text and CSV. `names` are the queries' identifiers."""

import heapq
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from deap_fs._text import counted, printable
from deap_fs.casebase import Answer, Match
from deap_fs.report._document import FORMAT
from deap_fs.report._spreadsheet import as_csv

_MAX_SHARES, _ENOUGH_EXPLAINED = 3, 0.8


def answers_as_json(answers: Iterable[Answer], names: Sequence[str] | None) -> Iterator[str]:
    """Give one JSON document in pieces, with a line for each query."""
    yield f'{{"format": {FORMAT}, "queries": ['
    for number, one in enumerate(answers, 1):
        query = {
            "query": number,
            "id": names[number - 1] if names else None,
            "prediction": _plain(one.prediction),
            "spread": one.spread,
            "doubts": one.doubts,
            "path": one.path,
            "candidates": one.n_candidates,
            "cases": [
                {
                    "row": _plain(case.row),
                    "id": case.identifier,
                    "label": _plain(case.label),
                    "similarity": case.similarity,
                    "distance": case.distance,
                    "votes": case.votes,
                    "shares": case.shares,
                }
                for case in one.cases
            ],
        }
        yield f"{',' * (number > 1)}\n{json.dumps(query, allow_nan=False)}"
    yield "\n]}\n"


def answers_as_text(answers: Iterable[Answer], names: Sequence[str] | None) -> Iterator[str]:
    """Plain lines, since laying out a table for each of thousands of queries takes minutes."""
    for number, one in enumerate(answers, 1):
        rows = [str(case.row) for case in one.cases]
        cases = [
            case.identifier or f"row {row:>{max(map(len, rows))}}"
            for row, case in zip(rows, one.cases, strict=True)
        ]
        labels = [str(_plain(case.label)) for case in one.cases]
        case_width, label_width = max(map(len, cases)), max(map(len, labels))
        voted = any(case.votes > 1 for case in one.cases)
        lines = [
            f"Query {number}{f' ({names[number - 1]})' if names else ''}: {_prediction(one)}",
            f"  Path: {'; '.join(one.path) or 'no tests'} "
            f"({counted(one.n_candidates, 'case')} ranked)",
            *(
                f"  {name:<{case_width}}  {label:<{label_width}}  similarity "
                f"{case.similarity:.3f}  {f'votes {case.votes}  ' * voted}{_reason(case)}"
                for name, label, case in zip(cases, labels, one.cases, strict=True)
            ),
        ]
        yield "\n" * (number > 1) + "\n".join(map(printable, lines)) + "\n"


def answers_as_csv(
    answers: Iterable[Answer], names: Sequence[str] | None, heading: str | None
) -> bytes:
    """Give a row for each query. A case without an identifier is named by its row."""
    rows = []
    for one in answers:
        row = {"prediction": _plain(one.prediction)}
        if one.spread is not None:
            row["spread"] = one.spread
        row["doubts"] = "; ".join(one.doubts)
        for rank, case in enumerate(one.cases, 1):
            row[f"case_{rank}"] = case.identifier or _plain(case.row)
            row[f"label_{rank}"] = _plain(case.label)
            row[f"similarity_{rank}"] = case.similarity
        rows.append(row)
    table = pd.DataFrame(rows, dtype=object)
    table.insert(0, "query", range(1, len(table) + 1))
    if names:
        table.insert(1, "id" if heading in table else heading, names)
    return as_csv(table)


def _prediction(one: Answer) -> str:
    text = str(_plain(one.prediction))
    if one.spread is not None:
        digits = max(6, len(f"{abs(one.prediction):.0f}"))
        text = f"{one.prediction:.{min(digits, 15)}g} (spread {float(f'{one.spread:.3g}'):g})"
    return f"{text}  DOUBTFUL: {' and '.join(one.doubts)}" if one.doubts else text


def _reason(case: Match) -> str:
    """Name the few columns that make up most of the distance."""
    parts, explained = [], 0.0
    for name in heapq.nlargest(_MAX_SHARES, case.shares, key=case.shares.__getitem__):
        if case.shares[name] and explained < _ENOUGH_EXPLAINED:
            parts.append(f"{name} ({case.shares[name]:.0%})")
            explained += case.shares[name]
    return f"differs in {', '.join(parts)}" if parts else "no difference"


def _plain(label: Any) -> Any:
    """Spell a label for JSON. One empty cell turns a column's 1 into 1.0, which is turned back."""
    if isinstance(label, float) and math.isfinite(label):
        return int(label) if label.is_integer() and abs(label) < 2**53 else label
    return label if isinstance(label, str | int | None) else str(label)
