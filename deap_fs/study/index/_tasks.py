"""The tasks of `index`. Unless a task has a `part`, its number is that of its part.

`columns` are those that `ScreenByRelieff` kept. Masks and weights run over them.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deap_fs.casebase import CaseStore, Retrieval
from deap_fs.fitness import (
    MAX_GROUPS_LEFT_OUT,
    C45Fitness,
    Fitness,
    RegressionTreeFitness,
    RetrievalFitness,
)
from deap_fs.study._study import Study
from deap_fs.study._weight_search import as_column_weights, evolve, near, relieff_of
from deap_fs.study.index._recipe import (
    MAX_TUNED_COLUMNS,
    MAX_TUNING_ROWS,
    IndexRecipe,
    leaves_groups_out,
)
from deap_fs.tables import N_FOLDS, Cases, Floats, Indices, Split
from deap_fs.tasks import Task
from deap_fs.tools import Mask, Weights

NO_INDEX = np.arange(0)
_START_DENSITY = 0.8


class Screened(NamedTuple):
    columns: Indices
    start: Floats  # The weights near which a search starts.


class Tuned(NamedTuple):
    index_columns: Indices
    weights: Floats


class Votes(NamedTuple):
    case_base: Floats
    plain_neighbors: Floats


@dataclass(frozen=True)
class ScreenByRelieff(Task[Screened]):
    name, returns = "screen", Screened

    def run(self, study: Study[IndexRecipe]) -> Screened:
        problem, rng = study.problem, _rng(study, "screen", self.number)
        columns = problem.screen(problem.strength(study.folds.parts[self.number][0], rng))
        rows, _ = study.folds.resample(self.number, MAX_TUNING_ROWS, 2, rng)
        scores = relieff_of(problem.cases.take(rows, columns))
        kept = np.sort(np.argsort(-scores, kind="stable")[:MAX_TUNED_COLUMNS])
        start = as_column_weights(scores[kept])
        return Screened(columns[kept], start / start.max() if start.any() else np.ones_like(start))


@dataclass(frozen=True)
class TuneIndex(Task[Indices]):
    """Select the index's columns: by C4.5's own estimate where that is valid, else on folds."""

    name = "index"
    columns: Indices

    def run(self, study: Study[IndexRecipe]) -> Indices:
        rng, n = _rng(study, "index", self.number), len(self.columns)
        # Trees on two halves cost as much as the one tree that C4.5's own estimate needs.
        halves = study.recipe.folds_of_groups and study.problem.cases.target.n_classes
        n_folds = 2 if halves else N_FOLDS
        cases, splits, settings = _sample(study, self.number, self.columns, rng, n_folds)
        fitness: Fitness
        if cases.target.n_classes:
            independent = cases.groups is None and cases.time is None
            fitness = C45Fitness.from_cases(
                cases, None if independent else splits, settings.min_cases
            )
        else:
            fitness = RegressionTreeFitness(cases, splits, settings)
        genes = evolve(study.recipe.searcher, fitness, lambda: Mask(map(int, _dense(n, rng))), rng)
        return np.flatnonzero(genes)


@dataclass(frozen=True)
class TuneWeights(Task[Floats]):
    """Tune the weights on the cases that an index on `index_columns` returns."""

    name = "weights"
    part: int
    screened: Screened
    index_columns: Indices

    def run(self, study: Study[IndexRecipe]) -> Floats:
        (columns, start), rng = (
            self.screened,
            _rng(study, "weights", self.number, study.recipe.n_runs),
        )
        sample = _sample(study, self.part, columns, rng)
        fitness = _fitness(study.recipe, sample, self.index_columns)
        return np.abs(
            evolve(study.recipe.searcher, fitness, lambda: Weights(near(start, rng)), rng)
        )


@dataclass(frozen=True)
class TuneBoth(Task[Tuned]):
    """Tune the index's columns and the weights on one chromosome."""

    name, returns = "both", Tuned
    screened: Screened

    def run(self, study: Study[IndexRecipe]) -> Tuned:
        (columns, start), rng = self.screened, _rng(study, "both", self.number)
        sample = _sample(study, self.number, columns, rng)
        fitness = _fitness(study.recipe, sample, None)

        def individual() -> Weights:
            return Weights(_dense(len(start), rng) + near(start, rng))

        return Tuned(*fitness.decode(evolve(study.recipe.searcher, fitness, individual, rng)))


@dataclass(frozen=True)
class Vote(Task[Votes]):
    """Answer a fold's held-out rows with its tuned case base, and with plain neighbours."""

    name, returns = "predict", Votes
    tuned: Tuned

    def run(self, study: Study[IndexRecipe]) -> Votes:
        cases, rows = study.problem.cases, study.folds.training_rows(self.number)
        train, queries = cases.take(rows), cases.table.take(study.folds.parts[self.number][1])
        settings = _scaled(study, self.number, len(rows), len(rows))
        plain = NO_INDEX, np.ones((1, cases.n_features)), Retrieval(settings.n_neighbors)
        models = (*self.tuned, settings), plain
        stores = (CaseStore(train, *model) for model in models)
        return Votes(*(store.predict(queries, study.recipe.fills_blanks) for store in stores))


def _rng(study: Study[IndexRecipe], step: str, number: int, a_part: int = 1) -> np.random.Generator:
    """Count the folds of an audit that was not asked for, so that it would change no weight."""
    return study.folds.rng(step, number + (0 if study.recipe.audit else N_FOLDS * a_part))


def _fitness(
    recipe: IndexRecipe, sample: tuple[Cases, list[Split], Retrieval], index: Indices | None
) -> RetrievalFitness:
    return RetrievalFitness.from_cases(*sample, index, recipe.scoring, recipe.fills_blanks)


def _sample(
    study: Study[IndexRecipe],
    part: int,
    columns: Indices,
    rng: np.random.Generator,
    n_folds: int = N_FOLDS,
) -> tuple[Cases, list[Split], Retrieval]:
    if leaves_groups_out(study.problem.cases, study.recipe):
        n_folds = MAX_GROUPS_LEFT_OUT
    rows, splits = study.folds.resample(part, MAX_TUNING_ROWS, n_folds, rng)
    settings = _scaled(study, part, len(rows), min(len(train) for train, _ in splits))
    return study.problem.cases.take(rows, columns), splits, settings


def _scaled(study: Study[IndexRecipe], part: int, n_drawn: int, n_stored: int) -> Retrieval:
    """On a subsample, the index should return the same share of the cases."""
    settings, n_rows = study.recipe.retrieval, len(study.folds.parts[part][0])
    return replace(
        settings,
        n_neighbors=min(settings.n_neighbors, n_stored),
        min_candidates=math.ceil(min(settings.min_candidates, n_rows) * n_drawn / n_rows),
    )


def _dense(n_columns: int, rng: np.random.Generator) -> list[float]:
    """A short search cannot find every column that a tree needs, so most start in."""
    return (1.0 * (rng.random(n_columns) < _START_DENSITY)).tolist()
