"""The tasks of `weigh`. Unless a task has a `part`, its number is that of its part."""

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from deap_fs._toolboxes import evaluator_of
from deap_fs.evaluation import Constraints
from deap_fs.filters import wvdm_contributions
from deap_fs.learners import PairLearner, responses
from deap_fs.study._searches import make_searcher, search_once
from deap_fs.study._study import Study
from deap_fs.study._weight_search import as_column_weights, evolve, near, plain_toolbox, relieff_of
from deap_fs.study.select._tasks import RankAlone
from deap_fs.study.weigh._recipe import WeighRecipe
from deap_fs.tables import N_FOLDS, Floats, Indices, LeaveOut, as_seed, subsample
from deap_fs.tasks import Task, Workers
from deap_fs.tools import Weights, in_use

_MAX_FILTER_ROWS = 2000


@dataclass(frozen=True)
class Screen(Task[Indices]):
    """Give the columns that a part's searches may use."""

    name = "screen"

    def run(self, study: Study[WeighRecipe]) -> Indices:
        return study.problem.screen(RankAlone(self.number).run(study))


@dataclass(frozen=True)
class Descend(Task[Floats]):
    """One bitwise descent on its own random halves. A chosen column gets the weight 1."""

    name = "descend"
    part: int
    columns: Indices

    def run(self, study: Study[WeighRecipe]) -> Floats:
        learner, preset, rng = (
            study.recipe.learner,
            study.recipe.preset,
            study.folds.rng("descend", self.number),
        )
        rows, splits = study.folds.resample(self.part, preset.weights.max_rows, 2, rng)
        fitness = learner.fitness(rows, self.columns, splits[-1:])
        searcher, rules = make_searcher("bitwise", preset), Constraints.none(len(self.columns))
        penalty = preset.penalty_share * learner.guess_error(rows)
        return in_use(search_once(searcher, fitness, rules, penalty, as_seed(rng))[0]).astype(float)


@dataclass(frozen=True)
class Evolve(Task[Floats]):
    """One short GA on its own random halves, starting near the frequencies of the descents."""

    name = "evolve"
    part: int
    columns: Indices
    frequencies: Floats

    def run(self, study: Study[WeighRecipe]) -> Floats:
        recipe, rng = study.recipe, study.folds.rng("evolve", self.number)
        rows, splits = study.folds.resample(self.part, recipe.preset.weights.max_rows, 2, rng)
        fitness = recipe.learner.fitness(rows, self.columns, splits[-1:])
        genes = evolve(recipe.searcher, fitness, lambda: Weights(near(self.frequencies, rng)), rng)
        weights = np.zeros(study.problem.cases.n_features)
        weights[self.columns] = np.abs(genes)
        return weights


@dataclass(frozen=True)
class EvolveAsPublished(Task[Floats]):
    """The second paper's GA, which leaves out one group, or one row, at a time."""

    name = "evolve_as_published"
    part: int

    def run(self, study: Study[WeighRecipe], workers: Workers | None = None) -> Floats:
        recipe, rng = study.recipe, study.folds.rng("evolve", self.number)
        rows, splits = study.folds.resample(self.part, recipe.preset.weights.max_rows, N_FOLDS, rng)
        leaves_out = recipe.learner.leaves_out and study.problem.cases.time is None
        cv = LeaveOut(study.folds.target_of(rows)[1]) if leaves_out else splits
        fitness = recipe.learner.fitness(rows, np.arange(study.problem.cases.n_features), cv)
        toolbox = plain_toolbox(fitness, rng, workers and workers.pool)
        with workers.saving_cache(evaluator_of(toolbox)) if workers else contextlib.nullcontext():
            return np.abs(recipe.searcher.run(toolbox).hall[0])


@dataclass(frozen=True)
class Filter(Task[Floats]):
    """Give the weights of the method "relieff" or "wvdm"."""

    method: str

    @property
    def key(self) -> str:
        return f"{self.method} {self.number}"

    def run(self, study: Study[WeighRecipe]) -> Floats:
        cases, rng = study.problem.cases, study.folds.rng("filter", self.number)
        rows = subsample(cases, study.folds.parts[self.number][0], _MAX_FILTER_ROWS, rng)
        scores = relieff_of if self.method == "relieff" else wvdm_contributions
        return as_column_weights(scores(cases.take(rows)))


@dataclass(frozen=True)
class PredictWeighted(Task[Floats]):
    """Predict a fold's held-out rows with the weights that a method found in it."""

    method: str
    weights: Floats

    @property
    def key(self) -> str:
        return f"predict {self.method} {self.number}"

    def run(self, study: Study[WeighRecipe]) -> Floats:
        judge, weights, columns = study.recipe.judge, self.weights, np.flatnonzero(self.weights)
        if self.method == "wvdm" and isinstance(judge, PairLearner):
            judge = replace(judge, model=replace(judge.model, metric="wvdm"))
            weights = np.ones_like(weights)
        rows = study.folds.training_rows(self.number)
        predictor = judge.predictor(rows, columns, weights[columns])
        return responses(predictor, study.folds.parts[self.number][1])
