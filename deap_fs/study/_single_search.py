"""One search on all the rows, without an audit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option
from deap_fs.learners import describe
from deap_fs.study._memory import check_memory
from deap_fs.study._problem import Problem, digest, looks_ahead
from deap_fs.study._searches import Found, check_searchable, search_once
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.tables import (
    N_FOLDS,
    Folds,
    Indices,
    LeaveOut,
    Splits,
    check_learnable,
    list_or_leave_out,
    list_splits,
)
from deap_fs.tasks import Resources, Workload, open_workers
from deap_fs.tools import populationStatistics

MAX_SINGLE_SEARCH_ROWS = 2000
"""Without a `cv` of the user's, a built-in fitness sees a subsample of at most this many rows."""


@dataclass(frozen=True)
class Single:
    best: Any
    found: Found
    doubts: list[str]


def search_all_rows(
    problem: Problem, recipe: SelectRecipe, cv: Any, resources: Resources, random_state: Any
) -> Single:
    cases, learner, searcher = problem.cases, recipe.learner, recipe.searcher
    check_searchable(problem, searcher, screens=False)
    if learner.built_in:
        check_memory(cases, 1)
    lister = list_or_leave_out if learner.leaves_out else list_splits
    weights, doubts = cases.target.weights, []
    rows = np.arange(cases.n_rows) if weights is None else np.flatnonzero(weights)
    splits = None if cv is None else lister(replace(cases, groups=problem.given_groups), cv, None)
    if splits is not None and looks_ahead(cases, splits):
        doubts.append(
            "cv trains on rows that are later than those it tests on, so time has no effect. "
            "To train on the past, give a number of folds or leave cv out."
        )
    if len(rows) < cases.n_rows:
        check_learnable(cases.target.take(rows))
        splits = splits and _within(splits, rows)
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
        # The checkpoint knows an unread table among the user's own objects.
        read = cases.take(columns=np.arange(0)) if cases.table.is_unread else cases
        return {**replace(problem, cases=read).identity(), **recipe.settings(), "cv": listed}

    with open_workers(resources, workload, random_state, identity) as workers:
        if splits is None:
            folds = Folds.draw(cases.take(rows, np.arange(0)), workers.seed, 0)
            sample, splits = folds.resample(0, max_rows, N_FOLDS, folds.rng("single", 0))
            if len(sample) < len(rows):
                doubts.append(
                    f"The search saw a subsample of {len(sample):,} rows; give cv to use all."
                )
            rows = rows[sample]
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
    return Single(best, found, doubts)


def _within(splits: Splits, rows: Indices) -> Splits:
    """Give the splits as positions in these rows, without the others."""
    if isinstance(splits, LeaveOut):
        return LeaveOut(pd.factorize(splits.units[rows])[0])
    sides = [[np.searchsorted(rows, side[np.isin(side, rows)]) for side in pair] for pair in splits]
    if kept := [(train, test) for train, test in sides if len(train) and len(test)]:
        return kept
    raise InputError(Option("sample_weight"), " is zero on one whole side of every split of cv.")
