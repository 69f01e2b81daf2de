"""One search on all the rows, without an audit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs.learners import describe
from deap_fs.study._memory import check_memory
from deap_fs.study._problem import Problem, digest
from deap_fs.study._searches import Found, check_searchable, search_once
from deap_fs.study._select_recipe import SelectRecipe
from deap_fs.tables import N_FOLDS, Folds, Indices, LeaveOut, list_or_leave_out, list_splits
from deap_fs.tasks import Resources, Workload, open_workers
from deap_fs.tools import populationStatistics

MAX_SINGLE_SEARCH_ROWS = 2000
"""Without a `cv` of the user's, a built-in fitness sees a subsample of at most this many rows."""


@dataclass(frozen=True)
class Single:
    best: Any
    found: Found
    rows: Indices


def search_all_rows(
    problem: Problem, recipe: SelectRecipe, cv: Any, resources: Resources, random_state: Any
) -> Single:
    cases, learner, searcher = problem.cases, recipe.learner, recipe.searcher
    check_searchable(problem, searcher, screens=False)
    check_memory(cases, 1)
    lister = list_or_leave_out if learner.leaves_out else list_splits
    rows = np.arange(cases.n_rows)
    splits = None if cv is None else lister(replace(cases, groups=problem.given_groups), cv, None)
    max_rows = MAX_SINGLE_SEARCH_ROWS if cv is None and learner.compiled else cases.n_rows
    # A descent has one candidate at a time, so there is nothing to share out.
    shares = searcher.search != "bitwise"
    workload = Workload(
        learner.compiled or not shares, min(max_rows, len(rows)) ** 2 / 4 * shares, 0
    )

    def identity() -> dict[str, Any]:
        parts = (
            [splits.units] if isinstance(splits, LeaveOut) else [s for p in splits or () for s in p]
        )
        listed = digest(*(describe(part).encode() for part in parts))
        return {**problem.identity(), **recipe.settings(), "cv": listed}

    with open_workers(resources, workload, random_state, identity) as workers:
        if splits is None:
            folds = Folds.draw(cases, workers.seed, 0)
            rows, splits = folds.resample(0, max_rows, N_FOLDS, folds.rng("single", 0))
        fitness = learner.fitness(rows, np.arange(cases.n_features), splits)
        best, found = search_once(
            searcher,
            fitness,
            problem.constraints,
            recipe.penalty or 0.0,
            workers.seed,
            workers,
            populationStatistics(),
        )
    return Single(best, found, rows)
