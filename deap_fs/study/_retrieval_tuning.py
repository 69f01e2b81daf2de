"""The ways of tuning a case base, as tasks that depend on their arguments and the seed alone."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from deap import base, tools

from deap_fs._toolboxes import wire
from deap_fs.evaluation._constraints import Constraints
from deap_fs.evaluation._evaluator import Objectives
from deap_fs.filters._relieff import relieff_scores
from deap_fs.fitness._base import Fitness
from deap_fs.fitness._c45 import C45Fitness
from deap_fs.fitness._retrieval import MOST_GROUPS_LEFT_OUT, SCORINGS, RetrievalFitness
from deap_fs.models._case_index import Retrieval
from deap_fs.models._case_store import CaseStore
from deap_fs.study._folds import N_FOLDS, Folds
from deap_fs.study._problem import Problem
from deap_fs.study._searches import Searcher, make_searcher
from deap_fs.tables._cases import Cases
from deap_fs.tables._errors import check_choice, check_count, check_range
from deap_fs.tables._splits import Split, units
from deap_fs.tables._table import Floats, Indices
from deap_fs.tools._individuals import Mask, Weights

TUNINGS = ("indexed", "separate", "joint", "none")
MOST_ROWS, MOST_COLUMNS, MOST_VOTERS = 1000, 64, 100
NO_INDEX = np.arange(0)

_NEIGHBORS = 3
_CANDIDATE_SHARE = 0.25
_FEWEST_RUNS = 3
_MOST_CELLS_LEFT_OUT = 1_000_000
"""Leaving out each group keeps a copy of the table, and grows a tree, for each."""

_RELIEFF_NEIGHBORS = 10
_START_NOISE = 0.15
_START_DENSITY = 0.8
_MUTATED_SHARE = 0.15


@dataclass(frozen=True)
class RetrievalRecipe:
    tune: str
    retrieval: Retrieval
    scoring: str
    searcher: Searcher
    n_voters: int

    @property
    def n_runs(self) -> int:
        """The number of GAs on weights. A voter is the mean of some, which is steadier than one."""
        return max(self.n_voters, 1 if self.tune == "joint" else _FEWEST_RUNS)

    def settings(self) -> dict[str, Any]:
        search = {**self.searcher.settings(), "scoring": self.scoring, "runs": self.n_runs}
        return {
            "tune": self.tune,
            **asdict(self.retrieval),
            "voters": self.n_voters,
            **({} if self.tune == "none" else search),
        }


def make_retrieval_recipe(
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
) -> RetrievalRecipe:
    check_choice("tune", tune, TUNINGS)
    check_choice("scoring", scoring, SCORINGS)
    check_count("voters", voters)
    check_range("voters", voters, 1, MOST_VOTERS)
    retrieval = Retrieval(
        _NEIGHBORS if n_neighbors is None else n_neighbors,
        min_cases,
        math.ceil(_CANDIDATE_SHARE * cases.n_rows) if min_candidates is None else min_candidates,
        metric,
    )
    retrieval.check_rows(cases.n_rows)
    small = {"population_size": 20, "ngen": 12, "cxpb": 0.9}
    searcher = make_searcher("ga", False, {**small, **(search_params or {})})
    return RetrievalRecipe(tune, retrieval, scoring, searcher, 1 if tune == "none" else voters)


def leaves_groups_out(cases: Cases) -> bool:
    """Does tuning leave out one group at a time? Otherwise it takes a few random folds."""
    n_groups = units(cases).max() + 1
    cells = n_groups * min(cases.n_rows, MOST_ROWS) * min(cases.n_features, MOST_COLUMNS)
    few = n_groups <= MOST_GROUPS_LEFT_OUT and cells <= _MOST_CELLS_LEFT_OUT
    return cases.groups is not None and bool(few)


@dataclass(frozen=True)
class Tuning:
    """`columns` are those that `screen` kept; `start`, `mask` and the results run over them."""

    problem: Problem
    folds: Folds
    recipe: RetrievalRecipe

    def screen(self, part: int) -> list[Any]:
        """Give the columns to tune, and the weights near which a search starts."""
        rng = self.folds.rng("screen", part)
        columns = self.problem.screen(self.problem.strength(self.folds.parts[part][0], rng))
        rows, _ = self.folds.resample(part, MOST_ROWS, 2, rng)
        scores = relieff_scores(self.problem.cases.take(rows, columns), _RELIEFF_NEIGHBORS)
        kept = np.sort(np.argsort(-scores, kind="stable")[:MOST_COLUMNS])
        # A score weights the squared difference, so its root scales the column.
        start = np.sqrt(np.maximum(scores[kept], 0))
        return [columns[kept], start / start.max() if start.any() else np.ones_like(start)]

    def index(self, part: int, columns: Indices) -> Indices:
        """Select the index's features: by C4.5's own estimate or, with groups, on unseen ones."""
        rng = self.folds.rng("index", part)
        cases, splits, settings = self._sample(part, columns, rng)
        fitness = C45Fitness._on(
            cases, None if cases.groups is None else splits, settings.min_cases
        )
        toolbox = _toolbox(fitness, rng)
        toolbox.register("individual", lambda: Mask(map(int, _dense(len(columns), rng))))
        return np.flatnonzero(self.recipe.searcher.run(toolbox).hall[0])

    def weights(
        self, number: int, part: int, columns: Indices, start: Floats, mask: Indices
    ) -> Floats:
        """Tune the weights on the cases that an index on `mask` returns."""
        rng = self.folds.rng("weights", number)
        fitness = RetrievalFitness._on(*self._sample(part, columns, rng), mask, self.recipe.scoring)
        toolbox = _toolbox(fitness, rng)
        toolbox.register("individual", lambda: Weights(_near(start, rng)))
        return np.abs(self.recipe.searcher.run(toolbox).hall[0])

    def both(self, part: int, columns: Indices, start: Floats) -> list[Any]:
        """Tune the index's features and the weights on one chromosome."""
        rng = self.folds.rng("both", part)
        fitness = RetrievalFitness._on(*self._sample(part, columns, rng), None, self.recipe.scoring)
        toolbox = _toolbox(fitness, rng)
        toolbox.register("individual", lambda: Weights(_dense(len(start), rng) + _near(start, rng)))
        return list(fitness._decode(np.array(self.recipe.searcher.run(toolbox).hall[0])))

    def predict(self, part: int, index_columns: Indices, weights: Floats) -> list[Floats]:
        """Give the votes on a part's held-out rows: the case base's, and plain neighbours'."""
        cases, rows = self.problem.cases, self.folds.training_rows(part)
        train, queries = cases.take(rows), cases.table.take(self.folds.parts[part][1])
        settings = self._scaled(part, len(rows), len(rows))
        plain = NO_INDEX, np.ones((1, cases.n_features)), Retrieval(settings.n_neighbors)
        return [
            CaseStore(train, *model).probabilities(queries)
            for model in ((index_columns, weights, settings), plain)
        ]

    def _sample(
        self, part: int, columns: Indices, rng: np.random.Generator
    ) -> tuple[Cases, list[Split], Retrieval]:
        n_folds = MOST_GROUPS_LEFT_OUT if leaves_groups_out(self.problem.cases) else N_FOLDS
        rows, splits = self.folds.resample(part, MOST_ROWS, n_folds, rng)
        settings = self._scaled(part, len(rows), min(len(train) for train, _ in splits))
        return self.problem.cases.take(rows, columns), splits, settings

    def _scaled(self, part: int, n_drawn: int, n_stored: int) -> Retrieval:
        """On a subsample, the index should return the same share of the cases."""
        settings, n_rows = self.recipe.retrieval, len(self.folds.parts[part][0])
        return replace(
            settings,
            n_neighbors=min(settings.n_neighbors, n_stored),
            min_candidates=math.ceil(min(settings.min_candidates, n_rows) * n_drawn / n_rows),
        )


def _toolbox(fitness: Fitness, rng: np.random.Generator) -> base.Toolbox:
    rules = Constraints.none(fitness.n_features)
    toolbox = wire(fitness, fitness._takes_weights, rules, Objectives(), None, rng)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    if fitness._takes_weights:
        toolbox.register("mutate", toolbox.mutate, indpb=_MUTATED_SHARE)
    return toolbox


def _dense(n_columns: int, rng: np.random.Generator) -> list[float]:
    """A short search cannot find every column that a tree needs, so most start in."""
    return (1.0 * (rng.random(n_columns) < _START_DENSITY)).tolist()


def _near(start: Floats, rng: np.random.Generator) -> list[float]:
    return np.clip(rng.normal(start, _START_NOISE), 0, 1).tolist()
