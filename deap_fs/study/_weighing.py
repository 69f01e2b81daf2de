"""The recipes for weights, as tasks that depend on their arguments and the seed alone."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from deap import tools

from deap_fs._toolboxes import wire
from deap_fs.evaluation._constraints import Constraints
from deap_fs.evaluation._evaluator import Objectives
from deap_fs.filters._relieff import relieff_scores
from deap_fs.filters._value_difference import wvdm_contributions
from deap_fs.fitness._base import Fitness
from deap_fs.models._folds import LeaveOut
from deap_fs.study._estimator_learners import WeightedEstimatorLearner
from deap_fs.study._folds import N_FOLDS, Folds
from deap_fs.study._learners import MOST_SEARCH_ROWS, Learner, PairLearner, make_learner
from deap_fs.study._problem import Problem
from deap_fs.study._resampling import CHARGE, search_once
from deap_fs.study._searches import PRESETS, Searcher, check_runs, make_searcher
from deap_fs.study._workers import Workers
from deap_fs.tables._cases import Cases
from deap_fs.tables._errors import InputError, check_choice
from deap_fs.tables._splits import as_seed, subsample
from deap_fs.tables._table import Floats, Indices
from deap_fs.tools._individuals import Weights, in_use

METHODS = ("ga", "relieff", "wvdm")
N_DESCENTS = 20

_START_NOISE = 0.15
_MUTATED_SHARE = 0.15
_MOST_PAPER_ROWS = 1000
_MOST_FILTER_ROWS = 2000
_RELIEFF_NEIGHBORS = 10


@dataclass(frozen=True)
class WeightRecipe:
    """`learner` scores the candidates; `judge` is the model that the weights are meant for."""

    learner: Learner
    judge: Learner
    searcher: Searcher
    methods: tuple[str, ...]
    paper: bool
    n_runs: int
    audit: bool
    scoring: Any

    @property
    def most_rows(self) -> int:
        return _MOST_PAPER_ROWS if self.paper else MOST_SEARCH_ROWS

    def settings(self) -> dict[str, Any]:
        """Describe what shapes the answer. A filter has no search, and no fitness to guide one."""
        evolves, learner = "ga" in self.methods, self.learner.settings()
        if not evolves and self.learner is not self.judge:
            learner = {name: learner[name] for name in ("scoring", "scale")}
        return {
            "methods": list(self.methods),
            **(self.searcher.settings() if evolves else {}),
            **learner,
            "n_neighbors": self.judge.settings().get("n_neighbors"),
            "preset": "paper" if self.paper else "audited",
            **({"runs": self.n_runs} if evolves else {}),
        }


def make_weight_recipe(
    cases: Cases,
    *,
    methods: Sequence[str] = ("ga",),
    preset: str = "audited",
    estimator: Any = None,
    fitness: str | None = None,
    scoring: Any = None,
    n_neighbors: int = 1,
    search: Any = "ga",
    search_params: Mapping[str, Any] | None = None,
    budget: tuple[int | None, float | None] = (None, None),
    runs: int | None = None,
    audit: bool | None = None,
) -> WeightRecipe:
    check_choice("preset", preset, PRESETS)
    paper = preset == "paper"
    for method in methods:
        check_choice("method", method, METHODS)
    if not callable(search):
        check_choice("For weights, search", search, ("ga",))
    if runs is not None:
        check_runs(runs)
    learner: Learner
    if estimator is None:
        fitness = fitness or ("knn" if paper else "pnn")
        check_choice("For weights, fitness", fitness, ("pnn", "knn"))
        neighbors = {"n_neighbors": n_neighbors}
        judge = make_learner(cases, "knn", paper, None, neighbors)
        learner = make_learner(
            cases, fitness, paper, scoring, neighbors if fitness == "knn" else {}
        )
    elif "wvdm" in methods:
        raise InputError("The method 'wvdm' is a distance for neighbours and takes no estimator.")
    else:
        learner = judge = WeightedEstimatorLearner(cases, estimator, scoring, None)
    small = {} if paper or callable(search) else {"population_size": 20, "ngen": 20, "cxpb": 0.9}
    searcher = make_searcher(search, paper, {**small, **(search_params or {})}, *budget)
    methods = tuple(dict.fromkeys(methods))
    audit = not paper or len(methods) > 1 if audit is None else audit
    n_runs = int(runs or (1 if paper else 8))
    return WeightRecipe(learner, judge, searcher, methods, paper, n_runs, audit, scoring)


@dataclass(frozen=True)
class Weighing:
    problem: Problem
    folds: Folds
    recipe: WeightRecipe

    def __post_init__(self) -> None:
        n_neighbors = self.recipe.judge.settings().get("n_neighbors") or 1
        fewest = min(len(self.folds.training_rows(part)) for part in range(len(self.folds.parts)))
        if n_neighbors > fewest:
            raise InputError(
                f"n_neighbors is {n_neighbors}, but a split has only {fewest} training rows."
            )

    def screen(self, part: int) -> Indices:
        rows, rng = self.folds.parts[part][0], self.folds.rng("strength", part)
        return self.problem.screen(self.problem.strength(rows, rng))

    def descend(self, number: int, part: int, columns: Indices) -> Floats:
        rng, learner = self.folds.rng("descend", number), self.recipe.learner
        rows, splits = self.folds.resample(part, self.recipe.most_rows, 2, rng)
        fitness = learner.fitness(rows, columns, splits[1:])
        charge = CHARGE * learner.guess_error(rows)
        searcher = make_searcher("bitwise", paper=False)
        best, _ = search_once(
            searcher, fitness, Constraints.none(len(columns)), charge, as_seed(rng)
        )
        return in_use(best).astype(float)

    def evolve(self, number: int, part: int, columns: Indices, frequencies: Floats) -> Floats:
        """One small GA on its own halves, starting near the frequencies of the descents."""
        rng = self.folds.rng("evolve", number)
        rows, splits = self.folds.resample(part, self.recipe.most_rows, 2, rng)
        toolbox = _toolbox(self.recipe.learner.fitness(rows, columns, splits[1:]), rng)
        toolbox.register("individual", _near, frequencies, rng)
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("mate", tools.cxUniform, indpb=0.5)
        toolbox.register("mutate", toolbox.mutate, indpb=_MUTATED_SHARE)
        weights = np.zeros(self.problem.cases.n_features)
        weights[columns] = np.abs(self.recipe.searcher.run(toolbox).hall[0])
        return weights

    def evolve_as_published(self, number: int, part: int, workers: Workers | None = None) -> Floats:
        """The second paper's GA, leaving out one group, or one row, at a time."""
        rng, learner = self.folds.rng("evolve", number), self.recipe.learner
        rows, splits = self.folds.resample(part, self.recipe.most_rows, N_FOLDS, rng)
        cv = LeaveOut(self.folds.judged(rows)[1]) if isinstance(learner, PairLearner) else splits
        fitness = learner.fitness(rows, np.arange(self.problem.cases.n_features), cv)
        toolbox = _toolbox(fitness, rng, workers and workers.pool)
        with workers.keeping(toolbox._evaluator) if workers else contextlib.nullcontext():
            return np.abs(self.recipe.searcher.run(toolbox).hall[0])

    def relieff(self, part: int) -> Floats:
        """A score weights the squared difference, so its root scales the column."""
        scores = relieff_scores(self._filtered(part), _RELIEFF_NEIGHBORS)
        return np.sqrt(np.maximum(scores, 0))

    def wvdm(self, part: int) -> Floats:
        return np.sqrt(wvdm_contributions(self._filtered(part)))

    def predict(self, _: str, part: int, method: str, weights: Floats) -> Floats:
        judge, columns = self.recipe.judge, np.flatnonzero(weights)
        if method == "wvdm" and isinstance(judge, PairLearner):
            judge = replace(judge, model=replace(judge.model, metric="wvdm"))
            weights = np.ones_like(weights)
        predictor = judge.predictor(self.folds.training_rows(part), columns, weights[columns])
        return predictor.predict(self.folds.parts[part][1])

    def _filtered(self, part: int) -> Cases:
        cases, rng = self.problem.cases, self.folds.rng("filter", part)
        return cases.take(subsample(cases, self.folds.parts[part][0], _MOST_FILTER_ROWS, rng))


def _toolbox(fitness: Fitness, rng: np.random.Generator, pool: Any = None) -> Any:
    return wire(fitness, True, Constraints.none(fitness.n_features), Objectives(), pool, rng)


def _near(frequencies: Floats, rng: np.random.Generator) -> Weights:
    return Weights(np.clip(rng.normal(frequencies, _START_NOISE), 0, 1).tolist())
