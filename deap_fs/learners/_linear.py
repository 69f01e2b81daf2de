"""The learner of ridge regression, linear or additive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs.fitness import Fitness, LinearFitness
from deap_fs.learners._learner import (
    FittedPredictor,
    Learner,
    ModelDefaults,
    Predictor,
    Refit,
    TablePredictor,
)
from deap_fs.models import (
    Alpha,
    Calibration,
    CoxModel,
    CoxRefits,
    Knots,
    RidgeRefits,
    check_alpha,
    check_knots,
    fit_ridge,
)
from deap_fs.scoring import SCORES, Score, find_score
from deap_fs.tables import Cases, Floats, Indices, Split, inner_folds
from deap_fs.targets import Quantity, Target

_MAX_CALIBRATION_ROWS = 5000


@dataclass(frozen=True)
class LinearLearner(Learner):
    cases: Cases
    knots: Knots
    alpha: Alpha
    score: Score | None = None
    proposes: bool = False

    @property
    def on_residuals(self) -> bool:
        """Least squares costs nothing for each row, and is close to one step of Cox's fit."""
        return self.proposes and self.cases.target.risk_sets is not None

    @property
    def compiled(self) -> bool:
        return self.score is None or self.score.compiled

    def fitness(self, rows: Indices, columns: Indices, splits: Sequence[Split]) -> LinearFitness:
        cases = self.cases.take(rows, columns)
        cases = replace(cases, target=self._searched(cases.target))
        return LinearFitness.from_cases(cases, splits, self.knots, self.alpha, True, self.score)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        cases = self.cases.take(rows, columns)
        if cases.target.risk_sets is not None:
            cox = CoxModel.fit(cases, self.knots, self.alpha, True)
            return TablePredictor(self.cases.table, columns, cox.predict)
        model = fit_ridge(cases, self.knots, self.alpha, True, cases.target.weights)
        if not cases.target.n_classes:
            return TablePredictor(self.cases.table, columns, model.predict)
        # Outputs for the training rows are too good, so the probabilities come from inner folds.
        folds = inner_folds(cases, np.random.default_rng(0), _MAX_CALIBRATION_ROWS)
        inner = LinearFitness.from_cases(cases, folds, self.knots, self.alpha, True)
        raw = np.vstack(inner.scorer.outputs(np.arange(len(columns))))
        calibration = Calibration.fit(inner.test_target, raw)
        return TablePredictor(
            self.cases.table, columns, lambda table: calibration.probabilities(model.predict(table))
        )

    def refitter(self, rows: Indices, columns: Indices, held_out: Indices) -> Refit:
        cases, new = self.cases.take(rows, columns), self.cases.table.take(held_out, columns)
        refits = RidgeRefits if cases.target.risk_sets is None else CoxRefits
        outputs = refits(cases, new, self.knots, self.alpha)
        return lambda subset: outputs(np.searchsorted(columns, subset))

    def guess_error(self, rows: Indices) -> float:
        return self._score.guess_error(self._searched(self.cases.target.take(rows)))

    def for_proposals(self) -> Learner:
        return replace(self, proposes=True)

    def run_predictor(
        self, rows: Indices, columns: Indices, searched: tuple[Fitness, Indices] | None = None
    ) -> Predictor:
        if not self.proposes or self.on_residuals:
            return self.predictor(rows, columns)
        cases = self.cases.take(rows, columns)
        model = RidgeRefits(cases, cases.table, self.knots, self.alpha).fit(np.arange(len(columns)))
        return FittedPredictor(self.cases.table, columns, model.predict, model.scrambled)

    def settings(self) -> dict[str, Any]:
        return {
            "fitness": "linear" if self.knots is None else "additive",
            "scoring": self._score.name,
            "alpha": self.alpha,
            "knots": self.knots,
        }

    @property
    def _score(self) -> Score:
        target = self.cases.target
        squares = self.on_residuals or target.risk_sets is None
        return self.score or SCORES["squared_error" if squares else target.own_score]

    def _searched(self, target: Target) -> Target:
        if not self.on_residuals:
            return target
        return Quantity(target.residuals()[:, 0], weights=target.weights)


def linear_learner(
    cases: Cases,
    defaults: ModelDefaults,
    scoring: Any,
    options: dict[str, Any],
    knots: Knots = None,
) -> Learner:
    knots, alpha = options.pop("knots", knots), options.pop("alpha", defaults.alpha)
    check_knots(knots)
    check_alpha(alpha)
    own = scoring is None or (scoring == "squared_error" and cases.target.risk_sets is None)
    return LinearLearner(cases, knots, alpha, None if own else find_score(scoring, cases.target))
