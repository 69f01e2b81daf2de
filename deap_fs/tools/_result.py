"""What a toolbox with a budget has recorded."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs.evaluation import Entry, Evaluator
from deap_fs.tools._individuals import Mask, Weights


@dataclass(frozen=True)
class SearchResult:
    """The best of all that was evaluated on a toolbox.

    Attributes
    ----------
    best : individual or None
        The allowed individual with the lowest error; of several, the one with the fewest columns.
    front : list of individuals
        Those that no other dominates, by rising error. With one objective, the trade-off is
        between the error and the number of columns.
    evaluations : int
        The number of different chromosomes that were tried.
    history : list of (int, float)
        The number of the evaluation and the error, for each fall of the lowest error.
    stopped : {"max_evaluations", "max_seconds", "revisits"} or None
        Why the toolbox refuses to evaluate any more, if it does.
    """

    best: Any
    front: list[Any]
    evaluations: int
    history: list[tuple[int, float]]
    stopped: str | None


def search_result(evaluator: Evaluator) -> SearchResult:
    """Give the best individuals so far, the number of evaluations, and why the search stopped."""
    if (ledger := evaluator.ledger) is None:
        raise InputError(
            "Only a toolbox with a budget keeps a result; give it max_evaluations or max_seconds."
        )

    def individual(entry: Entry) -> Any:
        n_objectives = len(entry.values)
        made: Any = (
            Weights(np.frombuffer(entry.genes).tolist(), n_objectives)
            if evaluator.weights
            else Mask(entry.genes, n_objectives)
        )
        made.fitness.values = entry.values
        return made

    return SearchResult(
        best=individual(ledger.best) if ledger.best else None,
        front=[individual(entry) for entry in ledger.front],
        evaluations=ledger.evaluations,
        history=list(ledger.history),
        stopped=ledger.budget.stopped,
    )
