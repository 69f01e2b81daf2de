"""The learner of the PNN and of nearest neighbours."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs._errors import check_choice, check_count
from deap_fs.fitness import Fitness, PairFitness, is_too_large_to_square
from deap_fs.learners._learner import FittedPredictor, Learner, ModelDefaults, Predictor, Refit
from deap_fs.models import METRICS, PairModel, check_sigma, class_weights
from deap_fs.scoring import SCORES, Score, find_score
from deap_fs.tables import (
    SCALES,
    Cases,
    Floats,
    Indices,
    LeaveOut,
    Splits,
    inner_folds,
    random_halves,
    subsample,
    units,
)

MAX_SEARCH_ROWS = 800
"""A resample has at most this many rows, since its cost grows with their square."""


@dataclass(frozen=True)
class PairLearner(Learner):
    cases: Cases
    model: PairModel
    score: Score
    sigma: float | str = "per-subset"
    shares_sigma: bool = False
    proposes: bool = False
    leaves_out = True

    @property
    def compiled(self) -> bool:
        return self.score.compiled

    def fitness(self, rows: Indices, columns: Indices, splits: Splits) -> PairFitness:
        cases = self.cases.take(rows, columns)
        return PairFitness.from_cases(cases, splits, self.model, self.score, self.sigma)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        genes = np.ones(len(columns)) if weights is None else weights
        tuner = self._tuner(rows, columns)
        sigma, rung = (tuner.fixed_sigma, tuner.best_rung(genes)) if tuner else (None, 0)
        fitted = self.model.predictor(self.cases.take(rows, columns), genes, sigma, rung)
        return FittedPredictor(self.cases.table, columns, fitted, fitted.scrambled)

    def for_proposals(self) -> Learner:
        return replace(self, proposes=True)

    def run_predictor(
        self, rows: Indices, columns: Indices, searched: tuple[Fitness, Indices] | None = None
    ) -> Predictor:
        if not self.proposes or searched is None or not isinstance(searched[0], PairFitness):
            return self.predictor(rows, columns)
        fitness, genes = searched[0], np.zeros(searched[0].n_features)
        genes[searched[1]] = 1
        sigma, rung = fitness.fixed_sigma, fitness.best_rung(genes)
        fitted = self.model.predictor(
            self.cases.take(rows, columns), genes[searched[1]], sigma, rung
        )
        return FittedPredictor(self.cases.table, columns, fitted, fitted.scrambled)

    def refitter(self, rows: Indices, columns: Indices, held_out: Indices) -> Refit:
        tuner = self._tuner(rows, columns)
        sigma = tuner.fixed_sigma if tuner else None
        fitted = self.model.predictor(self.cases.take(rows, columns), np.ones(len(columns)), sigma)
        outputs = fitted.refits(self.cases.table.take(held_out, columns))

        def refit(subset: Indices) -> Floats:
            genes = np.zeros(len(columns))
            genes[np.searchsorted(columns, subset)] = 1
            return outputs(genes, tuner.best_rung(genes) if tuner else 0)

        return refit

    def _tuner(self, rows: Indices, columns: Indices) -> PairFitness | None:
        """Give the fitness that chooses the kernel's width. The neighbours have none."""
        if self.model.n_neighbors:
            return None
        sample = subsample(self.cases, rows, MAX_SEARCH_ROWS, np.random.default_rng(0))
        part = self.cases.take(sample, columns[:1])
        unit = units(part)
        splits: Splits = LeaveOut(unit if unit.any() else unit.argsort())
        if self.cases.time is not None:
            splits = inner_folds(part, np.random.default_rng(0), MAX_SEARCH_ROWS)
        # One row has no variance, so R² cannot choose the width; its squared error does.
        score = SCORES["squared_error"] if self.score.balance == "variance" else self.score
        cases = self.cases.take(sample, columns)
        if is_too_large_to_square(target := cases.target):  # The width is the same in any unit.
            smaller = replace(target, values=target.values / np.ptp(target.values))
            cases = replace(cases, target=smaller)
        return PairFitness.from_cases(cases, splits, self.model, score, self.sigma)

    def prepared(self, rng: np.random.Generator, max_rows: int) -> Learner:
        """Find a shared sigma, on all columns and one split."""
        if not self.shares_sigma or self.sigma != "once":
            return self
        rows = subsample(self.cases, np.arange(self.cases.n_rows), max_rows, rng)
        split = random_halves(self.cases.take(rows), rng)
        sigma = self.fitness(rows, np.arange(self.cases.n_features), [split]).fixed_sigma
        return replace(self, sigma=float(f"{sigma:.4g}"))

    def guess_error(self, rows: Indices) -> float:
        return self.score.guess_error(self.cases.target.take(rows))

    def settings(self) -> dict[str, Any]:
        model, common = self.model, {"scoring": self.score.name, "scale": self.model.scale}
        if model.n_neighbors:
            return {
                "fitness": "knn",
                "n_neighbors": model.n_neighbors,
                "metric": model.metric,
                **common,
            }
        priors = model.priors if isinstance(model.priors, str) else repr(dict(model.priors))
        return {"fitness": "pnn", "sigma": self.sigma, "priors": priors, **common}


def pnn_learner(
    cases: Cases, defaults: ModelDefaults, scoring: Any, options: dict[str, Any]
) -> Learner:
    sigma = options.pop("sigma", defaults.sigma)
    check_sigma(sigma, ("once", "per-subset"))
    priors = options.pop("priors", defaults.priors)
    class_weights(cases.target, priors)
    model = PairModel(scale=_scale(defaults, options), priors=priors, robust=defaults.robust)
    score = find_score(scoring or "squared_error", cases.target)
    return PairLearner(cases, model, score, sigma, defaults.shares_sigma)


def neighbors_learner(
    cases: Cases, defaults: ModelDefaults, scoring: Any, options: dict[str, Any]
) -> Learner:
    n_neighbors = options.pop(
        "n_neighbors", defaults.n_neighbors or min(5, max(1, cases.n_rows // 10))
    )
    check_count("n_neighbors", n_neighbors)
    metric = options.pop("metric", "euclidean")
    check_choice("metric", metric, METRICS)
    usual = defaults.vote_scoring if cases.target.n_classes else "squared_error"
    model = PairModel(int(n_neighbors), _scale(defaults, options), metric, robust=defaults.robust)
    return PairLearner(cases, model, find_score(scoring or usual, cases.target))


def _scale(defaults: ModelDefaults, options: dict[str, Any]) -> str | None:
    scale = options.pop("scale", defaults.scale)
    check_choice("scale", scale, SCALES)
    return scale
