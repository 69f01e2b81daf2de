"""The tasks of `select`. Unless a task has a `part`, its number is that of its part."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from deap_fs.evidence import (
    COLUMN_TESTS,
    MAX_RELATED_ROWS,
    SCRAMBLES,
    Observed,
    Run,
    majority,
    scramble,
)
from deap_fs.learners import Predictor, responses
from deap_fs.models import Scan
from deap_fs.screening import ColumnScan, Depth, Relatedness, relatedness
from deap_fs.study._searches import search_once
from deap_fs.study._study import Study
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.tables import N_FOLDS, Floats, Indices, as_seed, subsample
from deap_fs.tasks import Task, Workers
from deap_fs.tools import in_use

MAX_SCRAMBLED_ROWS = 1000
MAX_SCANNED_ROWS = 1000
"""The rows of an additive run. Its time grows with them, and the curve sees all rows anyway."""
_MAX_SCANNED_COLUMNS = 30


@dataclass(frozen=True)
class RankAlone(Task[Floats]):
    """Score each column alone, on a part's training rows."""

    name = "strength"

    def run(self, study: Study[Any]) -> Floats:
        rows, _ = study.folds.parts[self.number]
        rng = study.folds.rng("strength", self.number)
        if study.recipe.preset.scans_pairs:
            return study.problem.scan(rows, rng).strength
        return study.problem.strength(rows, rng)


@dataclass(frozen=True)
class ScanColumns(Task[ColumnScan]):
    """Score each column alone and in pairs, on a part's training rows."""

    name, returns = "scan", ColumnScan

    def run(self, study: Study[Any]) -> ColumnScan:
        rows, _ = study.folds.parts[self.number]
        return study.problem.scan(rows, study.folds.rng("strength", self.number))


@dataclass(frozen=True)
class SearchHalves(Task[Run]):
    """One run: search on random halves of a part's training rows, and test on its held-out ones."""

    name, returns = "run", Run
    part: int
    columns: Indices

    def run(self, study: Study[SelectRecipe], workers: Workers | None = None) -> Run:
        folds, recipe, rng = study.folds, study.recipe, study.folds.rng("run", self.number)
        rows, splits = folds.resample(self.part, recipe.preset.max_rows, 2, rng)
        fitness = recipe.learner.fitness(rows, self.columns, splits[-1:])
        rules, penalty = study.problem.constraints.take(self.columns), recipe.penalty_on(rows)
        best, _ = search_once(recipe.searcher, fitness, rules, penalty, as_seed(rng), workers)
        used = np.flatnonzero(in_use(best))
        model = partial(recipe.learner.run_predictor, rows, searched=(fitness, used))
        return _tested(study, model, self.part, self.columns[used], rng)


@dataclass(frozen=True)
class ScanHalf(Task[Run]):
    """One run of the additive model: forward steps on a random half of a part's training rows."""

    name, returns = "run", Run
    part: int
    columns: Indices

    def run(self, study: Study[SelectRecipe], workers: Workers | None = None) -> Run:
        folds, learner, rng = (
            study.folds,
            study.recipe.additive,
            study.folds.rng("run", self.number),
        )
        assert learner is not None
        rows, splits = folds.resample(self.part, 2 * MAX_SCANNED_ROWS, 2, rng)
        rows = rows[splits[0][0]]
        cases, rules = (
            folds.cases.take(rows, self.columns),
            study.problem.constraints.take(self.columns),
        )
        scan = Scan(cases, "auto", True, cases.target.weights)
        penalty = study.recipe.preset.penalty_share * learner.guess_error(rows)
        order, votes = scan.order(_MAX_SCANNED_COLUMNS, penalty), np.zeros(len(self.columns))
        votes[order] = np.linspace(1, 0.5, len(order))  # The constraints may drop the last ones.
        chosen = self.columns[majority(votes, scan.additions(()), rules)]
        return _tested(study, partial(learner.run_predictor, rows), self.part, chosen, rng)


def _tested(
    study: Study[SelectRecipe],
    model: Callable[[Indices], Predictor],
    part: int,
    chosen: Indices,
    rng: np.random.Generator,
) -> Run:
    """Scramble each chosen column among the part's held-out rows, if it has any."""
    folds = study.folds
    if part == folds.n_folds or study.problem.why_no_scrambling:
        return Run(chosen)
    held_out = subsample(
        folds.cases, folds.parts[part][1], MAX_SCRAMBLED_ROWS, folds.rng("scramble", part)
    )
    # Credits are averaged over a fold's runs, so those may share its scrambles.
    repeats = SCRAMBLES
    if study.recipe.judging:
        repeats = math.ceil(SCRAMBLES * folds.n_folds / max(study.recipe.n_runs, folds.n_folds))
    return Run(chosen, scramble(model(chosen), held_out, *folds.target_of(held_out), rng, repeats))


@dataclass(frozen=True)
class PredictHeldOut(Task[Floats]):
    """Fit the model on some columns of a fold's training rows, and predict its held-out rows."""

    name = "predict"
    columns: Indices

    def run(self, study: Study[SelectRecipe]) -> Floats:
        rows = study.folds.training_rows(self.number)
        predictor = study.recipe.learner.predictor(rows, self.columns)
        return responses(predictor, study.folds.parts[self.number][1])


class PredictFromCovariates(PredictHeldOut):
    name = "covariates"


@dataclass(frozen=True)
class Relate(Task[Relatedness]):
    """Test each column alone, on all the rows."""

    name, returns = "relate", Relatedness

    def run(self, study: Study[SelectRecipe]) -> Relatedness:
        cases, rng = study.problem.cases, study.folds.rng("relate", self.number)
        rows = subsample(cases, np.arange(cases.n_rows), MAX_RELATED_ROWS, rng)
        depth: Depth = "full" if study.recipe.preset.scans_pairs else "shapes"
        return relatedness(cases.take(rows), rng, study.problem.covariates, depth)


@dataclass(frozen=True)
class RunColumnTest(Task[Floats]):
    """Give the p-values of one of the `COLUMN_TESTS`."""

    test: str
    runs_by_fold: list[list[Run]]
    related: Relatedness

    @property
    def key(self) -> str:
        return f"{self.test} {self.number}"

    def run(self, study: Study[SelectRecipe]) -> Floats:
        observed = Observed(
            study.problem.cases, study.problem.covariates, self.runs_by_fold, self.related
        )
        return COLUMN_TESTS[self.test](observed, study.folds.rng("single", 0))


@dataclass(frozen=True)
class DrawFront(Task[list[tuple[float, Indices]]]):
    """Give the error and the columns of each point of one front, from folds of all the rows."""

    name = "front"
    columns: Indices

    def run(self, study: Study[SelectRecipe]) -> list[tuple[float, Indices]]:
        recipe, rng = study.recipe, study.folds.rng("front", self.number)
        rows, splits = study.folds.resample(self.number, recipe.preset.max_rows, N_FOLDS, rng)
        fitness = recipe.learner.fitness(rows, self.columns, splits)
        rules = study.problem.constraints.take(self.columns)
        _, found = search_once(recipe.searcher, fitness, rules, 0.0, as_seed(rng))
        points = {one.fitness.values: self.columns[in_use(one)] for one in found.hall}
        return [(values[0], points[values]) for values in sorted(points, reverse=True)]
