"""The tasks of a selection study. Each depends on its arguments and the seed alone."""

import contextlib
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs._toolboxes import wire
from deap_fs.evaluation._constraints import Bits, Constraints
from deap_fs.evaluation._evaluator import Objectives
from deap_fs.filters._single_column import max_t_p_values
from deap_fs.fitness._base import Fitness
from deap_fs.study._folds import N_FOLDS, Folds
from deap_fs.study._frequencies import prefixes
from deap_fs.study._learners import Learner
from deap_fs.study._problem import MOST_RANKED_ROWS, Problem
from deap_fs.study._scramble import scramble
from deap_fs.study._searches import Found, Searcher
from deap_fs.study._workers import Workers
from deap_fs.tables._splits import as_seed, subsample
from deap_fs.tables._table import Floats, Indices
from deap_fs.tools._individuals import in_use

CHARGE = 0.004
"""Each column costs this share of the constant guess's error."""

MOST_SCRAMBLED_ROWS = 1000
_MOST_SIZES = 60
# In the guess's error over √rows. A smaller lead is mostly the luck that the search sought out.
_CLEAR_LEAD = 2.0


def search_once(
    searcher: Searcher,
    fitness: Fitness,
    constraints: Constraints,
    penalty: float,
    seed: int,
    workers: Workers | None = None,
    stats: Any = None,
) -> tuple[Any, Found]:
    """Give a search's answer. A search that runs alone gets the `workers` to itself."""
    # A front shows the trade between error and size, so there the charge only picks from it.
    front = len(searcher.objectives) > 1
    objectives = Objectives(searcher.objectives, 0.0 if front else penalty)
    toolbox = wire(fitness, False, constraints, objectives, workers.pool if workers else None, seed)
    with workers.keeping(toolbox._evaluator) if workers else contextlib.nullcontext():
        found = searcher.run(toolbox, stats)
    if not front:
        return found.hall[0], found
    return min(found.hall, key=lambda one: np.dot(one.fitness.values, (1, penalty))), found


@dataclass(frozen=True)
class Resampling:
    """`penalty` is the charge for a column, or None for `CHARGE` of the guess's error."""

    problem: Problem
    folds: Folds
    learner: Learner
    searcher: Searcher
    penalty: float | None
    most_rows: int

    def strength(self, part: int) -> Floats:
        return self.problem.strength(self.folds.parts[part][0], self.folds.rng("strength", part))

    def run(
        self, number: int, part: int, columns: Indices, workers: Workers | None = None
    ) -> dict[str, Any]:
        """Search on random halves of a part's training rows, and test on its held-out ones."""
        rng = self.folds.rng("run", number)
        rows, splits = self.folds.resample(part, self.most_rows, 2, rng)
        fitness = self.learner.fitness(rows, columns, splits[1:])
        rules = self.problem.constraints.take(columns)
        best, _ = search_once(
            self.searcher, fitness, rules, self._charge(rows), as_seed(rng), workers
        )
        chosen = columns[in_use(best)]
        if part == self.folds.n_folds:
            return {"chosen": chosen}
        held_out = self.scrambled_rows(part)
        predictor = self.learner.predictor(rows, chosen)
        credits = scramble(predictor, held_out, *self.folds.judged(held_out), rng)
        return {"chosen": chosen, "credits": credits}

    def scrambled_rows(self, part: int) -> Indices:
        rng = self.folds.rng("scramble", part)
        return subsample(self.problem.cases, self.folds.parts[part][1], MOST_SCRAMBLED_ROWS, rng)

    def cut(self, part: int, answers: Bits, strength: Floats) -> dict[str, Any]:
        """Cut the ranking where the charged error is lowest, and predict the held-out rows.

        `answers` are the masks of the part's runs. Columns that work only together are found by
        few runs, so frequency hides them: if one answer is far better than every cut, its columns
        go to the head of the ranking.
        """
        rng = self.folds.rng("cut", part)
        rows, splits = self.folds.resample(part, self.most_rows, N_FOLDS, rng)

        def measure(masks: Bits) -> tuple[Floats, Floats]:
            columns = np.flatnonzero(masks.any(axis=0))
            errors = self.learner.fitness(rows, columns, splits)._measure_masks(masks[:, columns])
            charges = self._charge(rows) * masks.sum(axis=1)
            return errors[:, 0], np.nan_to_num(errors[:, 0], nan=np.inf) + charges

        frequencies = answers.mean(axis=0)
        masks = self._candidates(frequencies, strength)
        errors, charged = measure(np.vstack([masks, answers[:_MOST_SIZES]]))
        charged, rivals = np.split(charged, [len(masks)])
        lead = _CLEAR_LEAD * self.learner.guess_error(rows) / np.sqrt(len(rows))
        if rivals.min() < charged.min() - lead:
            masks = self._candidates(frequencies + answers[rivals.argmin()], strength)
            errors, charged = measure(masks)
        chosen = np.flatnonzero(masks[charged.argmin()])
        cut = {"chosen": chosen, "sizes": masks.sum(axis=1), "errors": errors[: len(masks)]}
        if part < self.folds.n_folds:
            cut["outputs"] = self.predict(part, chosen)
        return cut

    def predict(self, part: int, columns: Indices) -> Floats:
        predictor = self.learner.predictor(self.folds.training_rows(part), columns)
        return predictor.predict(self.folds.parts[part][1])

    def single_columns(self, _: int) -> Floats:
        cases, rng = self.problem.cases, self.folds.rng("single", 0)
        if cases.n_rows > MOST_RANKED_ROWS:
            cases = cases.take(subsample(cases, np.arange(cases.n_rows), MOST_RANKED_ROWS, rng))
        return max_t_p_values(cases, rng)

    def front(self, part: int, columns: Indices) -> list[Any]:
        """Give the errors and the columns of one front, from folds of all the rows."""
        rng = self.folds.rng("front", part)
        rows, splits = self.folds.resample(part, self.most_rows, N_FOLDS, rng)
        fitness = self.learner.fitness(rows, columns, splits)
        rules = self.problem.constraints.take(columns)
        _, found = search_once(self.searcher, fitness, rules, 0.0, as_seed(rng))
        points = {one.fitness.values: columns[in_use(one)] for one in found.hall}
        return [[values[0], points[values]] for values in sorted(points, reverse=True)]

    def _charge(self, rows: Indices) -> float:
        return CHARGE * self.learner.guess_error(rows) if self.penalty is None else self.penalty

    def _candidates(self, frequencies: Floats, strength: Floats) -> Bits:
        ranked = prefixes(frequencies, strength, self.problem.constraints)
        first, _ = next(ranked)
        masks = [first, *(mask for mask, _ in itertools.takewhile(lambda p: p[1] > 0, ranked))]
        # Small subsets differ most, so of a long ranking they are all tried and the rest thinned.
        if len(masks) <= _MOST_SIZES:
            return np.array(masks)
        half = _MOST_SIZES // 2
        later = np.unique(np.geomspace(half + 1, len(masks), half).round().astype(int)) - 1
        return np.array(masks[:half] + [masks[index] for index in later])
