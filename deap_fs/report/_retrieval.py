"""A tuned case base, and its answers, as JSON data and for the terminal."""

import heapq
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console

from deap_fs._text import counted, printable
from deap_fs.models import Answer, Match
from deap_fs.report._document import FORMAT, common_document
from deap_fs.report._terminal import listed, print_weights, say, say_estimate, say_remarks
from deap_fs.study import Indexing

_TUNED = {
    "indexed": "The index was tuned first, then the weights on the cases that it returns",
    "separate": "The index and the weights were tuned separately",
    "joint": "The index and the weights were tuned together",
    "none": "Nothing was tuned",
}
_MAX_SHARES, _ENOUGH_EXPLAINED = 3, 0.8


def indexing_document(
    result: Indexing, target: str, dropped: int, columns: list[str]
) -> dict[str, Any]:
    selected, tested = set(result.selected), set(result.tested)
    features = [
        {"weight": weight, "selected": name in selected, "tested": name in tested}
        for name, weight in zip(result.names, result.weights.tolist(), strict=True)
    ]
    return {
        **common_document(result, target, dropped, features),
        "columns": columns,
        "selected": result.selected,
        "tested": result.tested,
        "nodes": result.store.index.tree.n_nodes,
        "estimate": result.estimate and result.estimate.as_dict("selected"),
    }


def print_indexing(console: Console, result: Indexing, heading: str) -> None:
    method, selected, tested = result.method, result.selected, result.tested
    say(console, heading, "bold")
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    say(console, f"{_TUNED[method['tune']]}; {audit}; seed {method['seed']}.")
    print_weights(console, result, result.weights)
    count = f"{len(selected):,} of {len(result.names):,}"
    say(console, f"Selected for the index, {count}: {listed(selected)}.")
    size = counted(result.store.index.tree.n_nodes, "node")
    say(console, f"Really tested by its {size}: {listed(tested) or 'none'}.", "bold")
    voters = f" under each of {method['voters']} sets of weights" * (method["voters"] > 1)
    least = min(max(method["min_candidates"], method["n_neighbors"]), result.rows)
    say(
        console,
        f"A query retrieves {counted(method['n_neighbors'], 'case')}{voters}, out of at least "
        f"{least:,} that the index returns.",
    )
    say_estimate(console, result.estimate, "plain nearest neighbours")
    say_remarks(console, result)


def answers_as_json(answers: Iterable[Answer]) -> Iterator[str]:
    """Give one JSON document in pieces, with a line for each query."""
    yield f'{{"format": {FORMAT}, "queries": ['
    for number, one in enumerate(answers, 1):
        query = {
            "query": number,
            "prediction": _plain(one.prediction),
            "path": one.path,
            "candidates": one.n_candidates,
            "cases": [
                {
                    "row": _plain(case.row),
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


def answers_as_text(answers: Iterable[Answer]) -> Iterator[str]:
    """Plain lines, since laying out a table for each of thousands of queries takes minutes."""
    for number, one in enumerate(answers, 1):
        rows = [str(case.row) for case in one.cases]
        labels = [str(_plain(case.label)) for case in one.cases]
        row_width, label_width = max(map(len, rows)), max(map(len, labels))
        voted = any(case.votes > 1 for case in one.cases)
        lines = [
            f"Query {number}: {_plain(one.prediction)}",
            f"  Path: {'; '.join(one.path) or 'no tests'} "
            f"({counted(one.n_candidates, 'case')} ranked)",
            *(
                f"  row {row:>{row_width}}  {label:<{label_width}}  similarity "
                f"{case.similarity:.3f}  {f'votes {case.votes}  ' * voted}{_reason(case)}"
                for row, label, case in zip(rows, labels, one.cases, strict=True)
            ),
        ]
        yield "\n" * (number > 1) + "\n".join(map(printable, lines)) + "\n"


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
