"""Running a search again and again, until its budget is spent."""

import contextlib
from dataclasses import replace
from typing import Any

from deap import base, tools

from deap_fs._toolboxes import evaluator_of, stream_of
from deap_fs.algorithms import Population
from deap_fs.evaluation import BudgetSpent, signature
from deap_fs.study import SEARCHES, Searcher, call_own_search

PATIENCE = 200
"""A search has converged when this many candidates in a row are ones that it has tried before.

It gets more if that is less than five generations, or two passes over the genes.
"""

MAX_IDLE_STARTS = 10

_SET_THEIR_OWN_START = (
    *("forward", "backward", "floating-forward", "floating-backward"),
    *("guided", "exhaustive"),
)


def spend_budget(searcher: Searcher, toolbox: base.Toolbox, stats: Any) -> tuple[int, str]:
    """Give the number of starts, and why there were no more. The toolbox's ledger has the rest."""
    ledger, registered = evaluator_of(toolbox).ledger, dict(vars(toolbox))
    assert ledger is not None
    budget = ledger.budget
    n_features, size = evaluator_of(toolbox).fitness.n_features, searcher.population_size
    budget.max_revisits = max(PATIENCE, 5 * size, 2 * n_features)
    if stats is not None:
        searcher = replace(searcher, params={**searcher.params, "stats": stats})
    ledger.start()
    starts = idle = 0
    while idle < MAX_IDLE_STARTS:
        before, population = ledger.evaluations, toolbox.population(n=size)
        given = set(map(signature, population))
        _start(searcher, population, toolbox, starts)
        starts += 1
        if budget.stopped in ("max_evaluations", "max_seconds"):
            return starts, budget.stopped
        if not budget.evaluations_left:
            return starts, "max_evaluations"
        if searcher.search in _SET_THEIR_OWN_START or not ledger.evaluations:
            return starts, "finished"
        # A loop that sticks on its first population would otherwise pass for a random search.
        at_random = sum(budget.numbers.get(genes, 0) > before for genes in given)
        stuck = budget.stopped and callable(searcher.search)
        idle = 0 if ledger.evaluations - before > (at_random if stuck else 0) else idle + 1
        budget.forget_revisits()
        # The search may have decorated an operator, and would do so once more.
        for name, operator in registered.items():
            setattr(toolbox, name, operator)
    return starts, "revisits"


def _start(searcher: Searcher, population: Population, toolbox: base.Toolbox, start: int) -> None:
    if isinstance(searcher.search, str):
        with contextlib.suppress(BudgetSpent):
            SEARCHES[searcher.search](population, toolbox, **searcher.params)
        return
    many = len(population[0].fitness.weights) > 1
    hall = tools.ParetoFront() if many else tools.HallOfFame(1)
    stream_of(toolbox).restart_numpy(start)
    call_own_search(searcher.search, population, toolbox, searcher.params, halloffame=hall)
