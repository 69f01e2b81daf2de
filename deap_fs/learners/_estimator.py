"""Learners around the user's own scikit-learn estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from deap_fs.fitness import (
    EstimatorFitness,
    Fitness,
    PassedOn,
    outputs_of,
    responses_of,
    with_scorer,
)
from deap_fs.learners._describe import describe
from deap_fs.learners._learner import Learner, Predictor, TablePredictor
from deap_fs.scoring import SCORES
from deap_fs.tables import Cases, Encoder, Floats, Indices, Split, Table, Target, take, with_column
from deap_fs.targets import Survival


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """The estimator gets columns of `X` as the user gave them."""

    cases: Cases
    estimator: Any
    scoring: Any
    X: Any
    passed: PassedOn = field(default_factory=PassedOn)
    compiled = built_in = False

    def fitness(self, rows: Indices, columns: Indices, splits: Sequence[Split]) -> Fitness:
        X, y = take(self.X, rows, columns), self.cases.target.take(rows)
        return EstimatorFitness.from_cases(
            self.estimator, X, y, self.scoring, splits, self.passed.take(rows)
        )

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        X, target = take(self.X, columns=columns), self.cases.target
        model = self.passed.predictor(self.estimator, take(X, rows), target, rows)
        return _EstimatorPredictor(model, X, target)

    def guess_error(self, rows: Indices) -> float:
        target = self.cases.target.take(rows)
        if isinstance(target, Survival):
            return SCORES[target.usual_scores[0]].guess_error(target)
        dummy = DummyClassifier() if target.n_classes else DummyRegressor()
        X = np.zeros((len(rows), 1))
        try:
            scorer = with_scorer(dummy, self.scoring, target)[1]
            score = scorer(dummy.fit(X, target.labels), X, target.labels)
        except (AttributeError, TypeError, ValueError):  # A scorer that needs the real estimator.
            return 1.0
        # A negated loss is perfect at 0, and any other score at 1.
        is_loss = getattr(scorer, "_sign", 1) < 0 or score < -1e-9
        return float(np.nan_to_num(abs(score) if is_loss else max(1 - score, 0), nan=1.0))

    def settings(self) -> dict[str, Any]:
        scoring = None if self.scoring is None else describe(self.scoring)
        return {"fitness": describe(self.estimator), "scoring": scoring}


@dataclass(frozen=True)
class _EstimatorPredictor:
    model: Any
    X: Any
    target: Target

    def predict(self, rows: Indices) -> Floats:
        return outputs_of(self.model, take(self.X, rows), self.target)

    def respond(self, rows: Indices) -> Floats:
        return responses_of(self.model, take(self.X, rows), self.target)

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        X, donated = take(self.X, rows), take(self.X, rows[donors])
        stack = [outputs_of(self.model, X, self.target)]
        for column in range(X.shape[1]):
            stack.append(outputs_of(self.model, with_column(X, column, donated), self.target))
        return np.array(stack)


@dataclass(frozen=True)
class WeightedEstimatorLearner(EstimatorLearner):
    """The estimator gets what `FeatureWeighter.transform` gives: standardised, weighted columns."""

    def fitness(self, rows: Indices, columns: Indices, splits: Sequence[Split]) -> Fitness:
        return _WeightedEstimatorFitness(self, rows, columns, splits)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        train = self.cases.take(rows, columns)
        encoder = Encoder.fit(train.table, "standard")
        factors = 1.0 if weights is None else np.repeat(weights, np.diff(encoder.starts))
        points = encoder.transform(train.table) * factors
        model = self.passed.fit(self.estimator, points, self.cases.target, rows)

        def points_of(table: Table) -> Floats:
            return encoder.transform(table) * factors

        return _WeightedPredictor(
            self.cases.table,
            columns,
            lambda table: outputs_of(model, points_of(table), train.target),
            lambda table: responses_of(model, points_of(table), train.target),
        )


@dataclass(frozen=True)
class _WeightedPredictor(TablePredictor):
    responses: Callable[[Table], Floats]

    def respond(self, rows: Indices) -> Floats:
        return self.responses(self.table.take(rows, self.columns))


class _WeightedEstimatorFitness(Fitness):
    takes_weights = True

    def __init__(
        self, learner: EstimatorLearner, rows: Indices, columns: Indices, splits: Sequence[Split]
    ) -> None:
        cases, self._passed = learner.cases.take(rows, columns), learner.passed.take(rows)
        self.feature_names = cases.table.schema.names
        self._estimator, self._scorer = with_scorer(
            learner.estimator, learner.scoring, cases.target
        )
        self._target = cases.target
        encoders = [Encoder.fit(cases.table.take(train), "standard") for train, _ in splits]
        self._folds = [
            (encoder.transform(cases.table), np.diff(encoder.starts), train, test)
            for encoder, (train, test) in zip(encoders, splits, strict=True)
        ]

    def _measure(self, genes: Floats) -> Floats:
        return np.array(
            [[-np.mean([self._score(w, *fold) for fold in self._folds])] for w in genes]
        )

    def _score(
        self, weights: Floats, points: Floats, widths: Indices, train: Indices, test: Indices
    ) -> float:
        X = points * np.repeat(weights, widths)
        model = self._passed.fit(self._estimator, X[train], self._target, train)
        return self._passed.score(self._scorer, model, X[test], self._target, test)
