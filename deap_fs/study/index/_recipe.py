"""The settings of `index`."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from deap_fs._errors import check_choice, check_count, check_range, check_settings_dict
from deap_fs.casebase import Retrieval
from deap_fs.fitness import MAX_GROUPS_LEFT_OUT, SCORINGS
from deap_fs.study._preset_audited import AUDITED
from deap_fs.study._problem import Problem
from deap_fs.study._searches import Searcher, make_searcher
from deap_fs.study._study import Recipe
from deap_fs.tables import N_FOLDS, Cases, Folds, as_target, units
from deap_fs.tasks import Workload, recorded_settings

TUNINGS = ("indexed", "separate", "joint", "none")

MAX_TUNING_ROWS, MAX_TUNED_COLUMNS, MAX_VOTERS = 1000, 64, 100

LEFT_OUT, AS_AVERAGE = "left out", "as average"
"""How the blanks of a held-out row count. Releases 1 and 2 took them for the average."""

_NEIGHBORS = {"classification": 3, "regression": 5}
"""A mean of few numbers is noisier than a vote."""

_CANDIDATE_SHARE = 0.25

_MIN_RUNS = 3

_MIN_ROWS_A_CODE, _USUAL_ROWS_A_CODE = 3, 5

_MAX_CELLS_LEFT_OUT = 1_000_000
"""Leaving out each group keeps a copy of the table, and grows a tree, for each."""


@dataclass(frozen=True)
class IndexRecipe(Recipe):
    tune: str
    retrieval: Retrieval
    scoring: str
    searcher: Searcher
    n_voters: int
    folds_of_groups: bool = False
    blanks: str | None = None  # None if the table has none.
    audit: bool = True
    max_seconds: float | None = None  # Of all the searches together.

    unchecked = "The case base is unchecked."

    def n_folds(self, cases: Cases) -> int:
        return N_FOLDS if self.audit else 0

    def prepared(self, folds: Folds) -> Self:
        """Every search gets the same time, so that the audit repeats what gave the answer."""
        if self.max_seconds is None:
            return self
        n_searches = len(folds.parts) * (self.n_runs + (self.tune != "joint"))
        searcher = replace(self.searcher, max_seconds=self.max_seconds / n_searches)
        return replace(self, searcher=searcher)

    def workload(self, problem: Problem, n_folds: int) -> Workload:
        return Workload(True, min(problem.cases.n_rows, MAX_TUNING_ROWS) ** 2 / 2, 0)

    @property
    def n_runs(self) -> int:
        """The number of GAs on weights. A voter is the mean of some, which is steadier than one."""
        return max(self.n_voters, 1 if self.tune == "joint" else _MIN_RUNS)

    @property
    def fills_blanks(self) -> bool:
        return self.blanks == AS_AVERAGE

    @property
    def caveats(self) -> list[str]:
        """What to tell of an older run, whose stored result stays as it was."""
        return self.fills_blanks * [
            "This folder was begun when a query's blank counted as the average, and its tuning and "
            "audit go on in that way. To leave blanks out of them, choose another folder."
        ]

    def settings(self) -> dict[str, Any]:
        search = {**self.searcher.settings(), "scoring": self.scoring, "runs": self.n_runs}
        if self.max_seconds is not None:
            search["max_seconds"] = self.max_seconds
        return {
            "tune": self.tune,
            **asdict(self.retrieval),
            "voters": self.n_voters,
            **({} if self.tune == "none" else search),
            **({"folds_of_groups": True} if self.folds_of_groups else {}),
            **({"blanks": LEFT_OUT} if self.blanks == LEFT_OUT else {}),
        }


def make_index_recipe(
    cases: Cases,
    *,
    tune: str = "indexed",
    n_neighbors: int | None = None,
    min_cases: int = 2,
    min_candidates: int | None = None,
    metric: str = "euclidean",
    scoring: str = "ranking",
    voters: int = 1,
    search_params: Mapping[str, Any] | None = None,
    audit: bool = True,
    max_seconds: float | None = None,
    checkpoint: Any = None,
) -> IndexRecipe:
    check_choice("tune", tune, TUNINGS)
    check_choice("scoring", scoring, SCORINGS)
    check_choice("audit", audit, (True, False))
    check_settings_dict("search_params", search_params)
    check_count("voters", voters)
    check_range("voters", voters, 1, MAX_VOTERS)
    retrieval = Retrieval(
        _NEIGHBORS[cases.target.task] if n_neighbors is None else n_neighbors,
        min_cases,
        math.ceil(_CANDIDATE_SHARE * cases.n_rows) if min_candidates is None else min_candidates,
        metric,
    )
    retrieval.check_rows(cases.n_rows)
    if not cases.target.n_classes:
        check_choice("metric", metric, ["euclidean"], "For a numeric target, ")
    small = {"population_size": 20, "ngen": 12, "cxpb": 0.9}
    searcher = make_searcher("ga", AUDITED, {**small, **(search_params or {})}, None, max_seconds)
    # Leaving out each group costs a tree for each, so the default tuning takes folds of groups.
    # A run that an earlier release began goes on as it was.
    recorded = recorded_settings(checkpoint)
    in_folds = tune == "indexed" and _has_plain_groups(cases)
    in_folds = in_folds and (not recorded or "folds_of_groups" in recorded)
    blanks = None
    if np.isnan(cases.table.values).any():
        blanks = recorded.get("blanks", AS_AVERAGE) if recorded else LEFT_OUT
    n_voters = 1 if tune == "none" else voters
    return IndexRecipe(
        tune, retrieval, scoring, searcher, n_voters, in_folds, blanks, audit, max_seconds
    )


def guess_index_task(y: Any) -> tuple[str, str | None]:
    """Many whole numbers are codes if each recurs; a quantity thins out at its ends.

    Give the task and, if that is not what `select` would take it for, a note.
    """
    if (target := as_target(y)).n_classes:
        return "classification", None
    values, counts = np.unique(target.values, return_counts=True)
    recur = counts.min() >= _MIN_ROWS_A_CODE and counts.mean() >= _USUAL_ROWS_A_CODE
    if not recur or (values != np.round(values)).any():
        return "regression", None
    return "classification", (
        f"The target's {len(values):,} whole numbers are taken for classes; for a quantity, set "
        "--task (task= in Python) to regression."
    )


def leaves_groups_out(cases: Cases, recipe: IndexRecipe) -> bool:
    """Does tuning leave out one group at a time, as the paper does, rather than a few folds?"""
    n_groups = units(cases).max() + 1
    cells = n_groups * min(cases.n_rows, MAX_TUNING_ROWS) * min(cases.n_features, MAX_TUNED_COLUMNS)
    few = n_groups <= MAX_GROUPS_LEFT_OUT and cells <= _MAX_CELLS_LEFT_OUT
    return not recipe.folds_of_groups and _has_plain_groups(cases) and bool(few)


def _has_plain_groups(cases: Cases) -> bool:
    return cases.groups is not None and cases.time is None
