"""The settings of `index`."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from deap_fs._errors import check_choice, check_count, check_range
from deap_fs.casebase import Retrieval
from deap_fs.fitness import MAX_GROUPS_LEFT_OUT, SCORINGS
from deap_fs.study._preset_audited import AUDITED
from deap_fs.study._problem import Problem
from deap_fs.study._searches import Searcher, make_searcher
from deap_fs.study._study import Recipe
from deap_fs.tables import Cases, units
from deap_fs.tasks import Workload, recorded_settings

TUNINGS = ("indexed", "separate", "joint", "none")

MAX_TUNING_ROWS, MAX_TUNED_COLUMNS, MAX_VOTERS = 1000, 64, 100

_NEIGHBORS = {"classification": 3, "regression": 5}
"""A mean of few numbers is noisier than a vote."""

_CANDIDATE_SHARE = 0.25

_MIN_RUNS = 3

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

    unchecked = "The case base is unchecked."

    def workload(self, problem: Problem, n_folds: int) -> Workload:
        return Workload(True, min(problem.cases.n_rows, MAX_TUNING_ROWS) ** 2 / 2, 0)

    @property
    def n_runs(self) -> int:
        """The number of GAs on weights. A voter is the mean of some, which is steadier than one."""
        return max(self.n_voters, 1 if self.tune == "joint" else _MIN_RUNS)

    def settings(self) -> dict[str, Any]:
        search = {**self.searcher.settings(), "scoring": self.scoring, "runs": self.n_runs}
        return {
            "tune": self.tune,
            **asdict(self.retrieval),
            "voters": self.n_voters,
            **({} if self.tune == "none" else search),
            **({"folds_of_groups": True} if self.folds_of_groups else {}),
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
    checkpoint: Any = None,
) -> IndexRecipe:
    check_choice("tune", tune, TUNINGS)
    check_choice("scoring", scoring, SCORINGS)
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
    searcher = make_searcher("ga", AUDITED, {**small, **(search_params or {})})
    # Leaving out each group costs a tree for each, so the default tuning takes folds of groups.
    # A run that release 1 began goes on as it was.
    recorded = recorded_settings(checkpoint)
    in_folds = tune == "indexed" and _has_plain_groups(cases)
    in_folds = in_folds and (not recorded or "folds_of_groups" in recorded)
    return IndexRecipe(
        tune, retrieval, scoring, searcher, 1 if tune == "none" else voters, in_folds
    )


def leaves_groups_out(cases: Cases, recipe: IndexRecipe) -> bool:
    """Does tuning leave out one group at a time, as the paper does, rather than a few folds?"""
    n_groups = units(cases).max() + 1
    cells = n_groups * min(cases.n_rows, MAX_TUNING_ROWS) * min(cases.n_features, MAX_TUNED_COLUMNS)
    few = n_groups <= MAX_GROUPS_LEFT_OUT and cells <= _MAX_CELLS_LEFT_OUT
    return not recipe.folds_of_groups and _has_plain_groups(cases) and bool(few)


def _has_plain_groups(cases: Cases) -> bool:
    return cases.groups is not None and cases.time is None
