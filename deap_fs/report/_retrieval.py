"""A tuned case base, as JSON data and for the terminal."""

from typing import Any

from rich.console import Console

from deap_fs._text import counted
from deap_fs.report._document import common_document
from deap_fs.report._terminal import listed, print_weights, say, say_estimate, say_remarks
from deap_fs.study import Indexing

_TUNED = {
    "indexed": "The index was tuned first, then the weights on the cases that it returns",
    "separate": "The index and the weights were tuned separately",
    "joint": "The index and the weights were tuned together",
    "none": "Nothing was tuned",
}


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
    least = min(max(method["min_candidates"], method["n_neighbors"]), result.store.cases.n_rows)
    say(
        console,
        f"A query retrieves {counted(method['n_neighbors'], 'case')}{voters}, out of at least "
        f"{least:,} that the index returns.",
    )
    say_estimate(console, result.estimate, "plain nearest neighbours")
    say_remarks(console, result)
