"""Learners: each makes a fitness for given rows, and a fitted predictor for given rows and genes.

Rows and columns are positions in the learner's own cases; splits are positions in those rows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from deap_fs.fitness._base import Fitness
from deap_fs.fitness._c45 import C45Fitness, check_classes
from deap_fs.fitness._pairs import PairFitness, find_scoring
from deap_fs.kernels._pairs import CROSS_ENTROPY, MISCLASSIFICATION
from deap_fs.models._c45_tree import check_settings, grow_tree
from deap_fs.models._distance import METRICS
from deap_fs.models._folds import LeaveOut, PairModel, PairPredictor, class_weights
from deap_fs.models._pnn import check_sigma
from deap_fs.tables._cases import Cases
from deap_fs.tables._encoding import SCALES
from deap_fs.tables._errors import InputError, check_choice, check_count
from deap_fs.tables._splits import Split, random_halves, subsample, units
from deap_fs.tables._table import Floats, Indices, Table

MOST_SEARCH_ROWS = 800
"""A resample has at most this many rows, since its cost grows with their square."""


class Predictor(Protocol):
    def predict(self, rows: Indices) -> Floats:
        """Give `[row, class]` probabilities, or `[row, 1]` predictions."""

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        """Stack the predictions, then those with each column in turn from `rows[donors]`."""


class Learner(Protocol):
    @property
    def compiled(self) -> bool:
        """Does it run free of the GIL, so that threads help?"""

    def fitness(self, rows: Indices, columns: Indices, splits: Any) -> Fitness: ...

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor: ...

    def guess_error(self, rows: Indices) -> float:
        """How far the best constant guess is from perfect, in the units of the fitness."""

    def settings(self) -> dict[str, Any]:
        """Describe the learner in plain values."""


@dataclass(frozen=True)
class PairLearner:
    cases: Cases
    model: PairModel
    scoring: str
    sigma: float | str = "per-subset"
    compiled = True

    def fitness(
        self, rows: Indices, columns: Indices, splits: Sequence[Split] | LeaveOut
    ) -> PairFitness:
        cases = self.cases.take(rows, columns)
        return PairFitness._on(cases, splits, self.model, self.scoring, self.sigma)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        genes = np.ones(len(columns)) if weights is None else weights
        sigma, rung = None, 0
        if not self.model.n_neighbors:
            sample = subsample(self.cases, rows, MOST_SEARCH_ROWS, np.random.default_rng(0))
            unit = units(self.cases.take(sample, columns[:1]))
            fitness = self.fitness(
                sample, columns, LeaveOut(unit if unit.any() else unit.argsort())
            )
            sigma, rung = fitness._sigma, fitness._rung(genes)
        fitted = self.model.predictor(self.cases.take(rows, columns), genes, sigma, rung)
        return _PairPredictor(self.cases.table, columns, fitted)

    def with_sigma_found(self, rng: np.random.Generator, most_rows: int) -> "PairLearner":
        """Find sigma once, on all columns and one split, for every run to come."""
        rows = subsample(self.cases, np.arange(self.cases.n_rows), most_rows, rng)
        split = random_halves(self.cases.take(rows), rng)
        sigma = self.fitness(rows, np.arange(self.cases.n_features), [split])._sigma
        return replace(self, sigma=float(f"{sigma:.4g}"))

    def guess_error(self, rows: Indices) -> float:
        target = self.cases.target.take(rows)
        scoring = find_scoring(self.scoring, target.task)
        if not target.n_classes:
            return 1.0 if scoring.balance else float(target.values.var())
        shares = np.unique(target.values, return_counts=True)[1] / len(rows)
        if scoring.loss == MISCLASSIFICATION:
            return float(1 - (1 / len(shares) if scoring.balance else shares.max()))
        return float(
            -shares @ np.log(shares) if scoring.loss == CROSS_ENTROPY else 1 - shares @ shares
        )

    def settings(self) -> dict[str, Any]:
        model, common = self.model, {"scoring": self.scoring, "scale": self.model.scale}
        if model.n_neighbors:
            return {
                "fitness": "knn",
                "n_neighbors": model.n_neighbors,
                "metric": model.metric,
                **common,
            }
        priors = model.priors if isinstance(model.priors, str) else repr(dict(model.priors))
        return {"fitness": "pnn", "sigma": self.sigma, "priors": priors, **common}


@dataclass(frozen=True)
class _PairPredictor:
    table: Table
    columns: Indices
    fitted: PairPredictor

    def predict(self, rows: Indices) -> Floats:
        return self.fitted(self.table.take(rows, self.columns))

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        return self.fitted.scrambled(self.table.take(rows, self.columns), donors)


@dataclass(frozen=True)
class TreeLearner:
    """With `estimated`, the fitness is the second paper's: C4.5's estimate on the training rows."""

    cases: Cases
    min_cases: int
    estimated: bool
    compiled = True

    def fitness(self, rows: Indices, columns: Indices, splits: list[Split]) -> Fitness:
        cases = self.cases.take(rows, columns)
        return C45Fitness._on(cases, None if self.estimated else splits, self.min_cases)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        tree = grow_tree(self.cases.take(rows, columns), self.min_cases)
        return TablePredictor(self.cases.table, columns, tree.probabilities)

    def guess_error(self, rows: Indices) -> float:
        return float(1 - np.bincount(self.cases.target.values[rows]).max() / len(rows))

    def settings(self) -> dict[str, Any]:
        scoring = "estimated_error" if self.estimated else "misclassification"
        return {"fitness": "c45", "min_cases": self.min_cases, "scoring": scoring}


@dataclass(frozen=True)
class TablePredictor:
    table: Table
    columns: Indices
    outputs: Callable[[Table], Floats]

    def predict(self, rows: Indices) -> Floats:
        return self.outputs(self.table.take(rows, self.columns))

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        table = self.table.take(rows, self.columns)
        stack = [self.outputs(table)]
        for column in range(len(self.columns)):
            values = table.values.copy()
            values[:, column] = values[donors, column]
            stack.append(self.outputs(Table(table.schema, values)))
        return np.array(stack)


def _pnn(cases: Cases, paper: bool, scoring: Any, options: dict[str, Any]) -> Learner:
    sigma = options.pop("sigma", "once" if paper else "per-subset")
    check_sigma(sigma, ("once", "per-subset"))
    priors = options.pop("priors", "equal" if paper else "empirical")
    class_weights(cases.target, priors)
    model = PairModel(scale=_scale(paper, options), priors=priors)
    return _pair_learner(cases, model, scoring or "squared_error", sigma)


def _knn(cases: Cases, paper: bool, scoring: Any, options: dict[str, Any]) -> Learner:
    n_neighbors = options.pop("n_neighbors", 1 if paper else min(5, max(1, cases.n_rows // 10)))
    check_count("n_neighbors", n_neighbors)
    metric = options.pop("metric", "euclidean")
    check_choice("metric", metric, METRICS)
    # The squared error of the votes changes in finer steps than their majority does.
    usual = "misclassification" if paper and cases.target.n_classes else "squared_error"
    model = PairModel(int(n_neighbors), _scale(paper, options), metric)
    return _pair_learner(cases, model, scoring or usual, "per-subset")


def _c45(cases: Cases, paper: bool, scoring: Any, options: dict[str, Any]) -> Learner:
    if not cases.target.n_classes:
        raise InputError(
            "C4.5 predicts classes, but the target is continuous; choose another fitness or, "
            "if its values are labels, set task to classification."
        )
    check_classes(cases)
    check_choice("For the fitness 'c45', scoring", scoring, (None, "misclassification", "accuracy"))
    min_cases = options.pop("min_cases", 2)
    check_settings(min_cases)
    return TreeLearner(cases, int(min_cases), estimated=paper)


FITNESSES = {"pnn": _pnn, "knn": _knn, "c45": _c45}


def make_learner(
    cases: Cases, fitness: str, paper: bool, scoring: Any, options: Mapping[str, Any]
) -> Learner:
    """Build a learner by name. `paper` chooses the papers' defaults for what `options` omits."""
    check_choice("fitness", fitness, FITNESSES)
    unused = dict(options)
    learner = FITNESSES[fitness](cases, paper, scoring, unused)
    if unused:
        raise InputError(f"The fitness {fitness!r} has no setting {next(iter(unused))!r}.")
    return learner


def _scale(paper: bool, options: dict[str, Any]) -> str | None:
    scale = options.pop("scale", "minmax" if paper else "standard")
    check_choice("scale", scale, SCALES)
    return scale


def _pair_learner(cases: Cases, model: PairModel, scoring: str, sigma: float | str) -> PairLearner:
    find_scoring(scoring, cases.target.task)
    return PairLearner(cases, model, scoring, sigma)
