"""One table of a comparison: its splits, the fitness on the training rows, and the test error."""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option, about
from deap_fs.comparison._design import LEAVE_ONE_OUT, Design
from deap_fs.comparison._splits import outer_splits, with_given_splits
from deap_fs.fitness import Fitness, is_scored
from deap_fs.learners import Learner, ModelDefaults, make_learner
from deap_fs.scoring import SCORES, Score, choose_factors, find_score, with_factors
from deap_fs.study import Problem, check_for_study, make_problem
from deap_fs.tables import (
    Cases,
    Indices,
    LeaveOut,
    Split,
    Splits,
    random_folds,
    subsample,
    units,
    untouched,
)

MAX_PAIRED_ROWS = 2000
"""The PNN and the neighbours train on at most this many rows, as they compare all pairs."""

_DEFAULTS = ModelDefaults(vote_scoring="misclassification")
_IN_TIME_ORDER = (
    "The rows seem to be in time order or in batches, but they are split at random, so the test "
    "errors may be too low. Name the time with --time, or the batch with --group. In Python, give "
    "a table as (X, y, groups, time), with None for what it lacks."
)


@dataclass(frozen=True)
class ComparedTable:
    name: str
    problem: Problem
    learner: Learner
    score: Score
    doubts: tuple[str, ...]
    n_dropped: int  # The rows that had no target.

    def splits(self, design: Design, seed: int) -> list[Split]:
        return outer_splits(self.problem, design, _generator(seed))

    def trial(self, design: Design, seed: int, fold: int = 0) -> "Trial":
        """Divide the rows. The result does not depend on the other tables, or on any search."""
        cases, rng = self.problem.cases, _generator(seed)
        train, test = outer_splits(self.problem, design, rng)[fold]
        if self.learner.leaves_out:
            train = subsample(cases, train, MAX_PAIRED_ROWS, rng)
        seen = cases.take(train)
        if (n_units := int(units(seen).max()) + 1) < 2:
            raise InputError(
                "Too few rows or groups are left for training; change ",
                Option("test_size" if design.outer_cv is None else "outer_cv"),
                ".",
            )
        folds: Splits
        if design.cv == LEAVE_ONE_OUT:
            if cases.time is not None:
                raise InputError(
                    Option("cv"),
                    " 'loo' would train on later rows than it tests on; give a number.",
                )
            folds = LeaveOut(units(seen))
            folds = folds if self.learner.leaves_out else folds.listed()
        else:
            folds = random_folds(seen, min(int(design.cv), n_units), rng)
        fitness = self.learner.fitness(train, np.arange(cases.n_features), folds)
        return Trial(self, train, test, fitness)

    def facts(self, design: Design) -> dict[str, Any]:
        """Describe the table and its model in plain values."""
        cases = self.problem.cases
        return {
            "name": self.name,
            "rows": cases.n_rows,
            "columns": cases.n_features,
            "groups": None if cases.groups is None else int(units(cases).max()) + 1,
            "task": cases.target.task,
            "error": self.error_name,
            "skipped": list(self.problem.skipped),
            "model": self.learner.settings(),
            "in_time_order": cases.time is not None,
            "outer_folds": len(self.splits(design, 0)),
        }

    @property
    def error_name(self) -> str:
        name = self.score.name.removeprefix("neg_").replace("_", " ")
        return f"{self.score.perfect:g} - {name}" if self.score.perfect else name


@dataclass(frozen=True)
class Trial:
    """A table as one seed and fold divide it. Errors are distances from a perfect score."""

    table: ComparedTable
    train: Indices
    test: Indices
    fitness: Fitness

    @property
    def guess_error(self) -> float:
        return self.table.score.guess_error(self.table.problem.cases.target.take(self.train))

    def test_error(self, columns: Indices) -> float:
        """Fit the model on these columns of the training rows, and score it on the test rows."""
        learner, score = self.table.learner, self.table.score
        target = self.table.problem.cases.target
        if not len(columns):
            guess = target.take(self.train).guess()
            outputs = np.tile(guess, (len(self.test), 1))
            return score.perfect - score.value(target.take(self.test), outputs)
        if not learner.built_in:  # Its scorer may need the estimator itself.
            rows = np.concatenate([self.train, self.test])
            sides = np.arange(len(self.train)), np.arange(len(self.train), len(rows))
            error = learner.fitness(rows, columns, [sides])([1] * len(columns))
            return score.perfect + error if is_scored(error) else math.nan
        # The fitness will not do here: it chooses widths and thresholds on the rows it scores.
        outputs = learner.predictor(self.train, columns).predict(self.test)
        fitness: Any = self.fitness
        if score.needs_threshold and getattr(fitness, "chosen_score", None) is not None:
            inner = np.vstack(fitness.test_outputs(columns))
            outputs = with_factors(outputs, choose_factors(score, fitness.test_target, inner))
        return score.perfect - score.value(target.take(self.test), outputs)


def make_table(
    name: str,
    cases: Cases,
    rules: Mapping[str, Any],
    fitness: Any,
    scoring: Any,
    options: Mapping[str, Any],
    X: Any = None,
    n_dropped: int = 0,
    splits: Any = None,
) -> ComparedTable:
    """`fitness` is a name, or an estimator that gets the columns of `X` as they are."""
    problem = make_problem(cases, rules, skip=isinstance(fitness, str))
    target, doubts = problem.cases.target, _doubts(problem, cases)
    if splits is not None:
        problem = with_given_splits(problem, splits)
        if all(train.max() < test.min() for train, test in problem.splits):
            doubts = tuple(doubt for doubt in doubts if doubt != _IN_TIME_ORDER)
    table = partial(ComparedTable, name, problem, doubts=doubts, n_dropped=n_dropped)
    if isinstance(fitness, str):
        learner = make_learner(problem.cases, fitness, _DEFAULTS, scoring, options)
        used = learner.settings()["scoring"]
        own = scoring is None or (isinstance(scoring, str) and used in SCORES)
        return table(learner, find_score(used if own else scoring, target))
    from deap_fs.learners import EstimatorLearner

    if options:
        raise InputError("fitness_params do not go with an estimator; set them on the estimator.")
    scoring = scoring or ("accuracy" if target.n_classes else "r2")
    estimator = EstimatorLearner(problem.cases, fitness, scoring, untouched(X))
    return table(estimator, find_score(scoring, target))


def _doubts(problem: Problem, cases: Cases) -> tuple[str, ...]:
    """A study would leave copied rows out. A comparison keeps them, as published ones do."""
    checked = check_for_study(problem, cases, audits=True)
    doubts = [_IN_TIME_ORDER if "--time" in doubt else doubt for doubt in checked.doubts]
    if checked.n_copies and cases.groups is None:
        doubts.append(
            f"{checked.n_copies:,} of the {cases.n_rows:,} rows repeat an earlier row. A copy of a "
            "test row can be trained on, so the test errors may be too low; remove the copies."
        )
    return tuple(dict.fromkeys(doubts))


def naming(table: str) -> contextlib.AbstractContextManager[None]:
    """Say which table a complaint about the input is about."""
    return about(f"Table {table!r}")


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, *b"compare"])
