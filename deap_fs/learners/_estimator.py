"""Learners around the user's own scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring

from deap_fs.fitness import EstimatorFitness, Fitness, fit_clone, outputs_of, with_scorer
from deap_fs.learners._describe import describe
from deap_fs.learners._learner import Learner, Predictor, TablePredictor
from deap_fs.tables import Cases, Encoder, Floats, Indices, Split, Table, Target, take


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """The estimator gets columns of `X` as the user gave them."""

    cases: Cases
    estimator: Any
    scoring: Any
    X: Any
    compiled = built_in = False

    def fitness(self, rows: Indices, columns: Indices, splits: Sequence[Split]) -> Fitness:
        X, y = take(self.X, rows, columns), self.cases.target.take(rows)
        return EstimatorFitness._on(self.estimator, X, y, self.scoring, splits)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        X, target = take(self.X, columns=columns), self.cases.target
        train = target.take(rows)
        model = fit_clone(self.estimator, take(X, rows), train.labels, train.weights)
        return _EstimatorPredictor(model, X, target)

    def guess_error(self, rows: Indices) -> float:
        target = self.cases.target.take(rows)
        dummy = DummyClassifier() if target.n_classes else DummyRegressor()
        X = np.zeros((len(rows), 1))
        try:
            score = check_scoring(dummy, self.scoring)(
                dummy.fit(X, target.labels), X, target.labels
            )
        except (AttributeError, TypeError, ValueError):  # A scorer that needs the real estimator.
            return 1.0
        # A negated loss is perfect at 0, and any other score at 1.
        return float(np.nan_to_num(-score if score < -1e-9 else max(1 - score, 0), nan=1.0))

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

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        X, donated = take(self.X, rows), take(self.X, rows[donors])
        stack = [outputs_of(self.model, X, self.target)]
        for column in range(X.shape[1]):
            changed = X.copy()
            if isinstance(X, pd.DataFrame):
                changed.isetitem(column, donated.iloc[:, column].array)
            else:
                changed[:, column] = donated[:, column]
            stack.append(outputs_of(self.model, changed, self.target))
        return np.array(stack)


@dataclass(frozen=True)
class WeightedEstimatorLearner(EstimatorLearner):
    """The estimator gets what `FeatureWeighter.transform` gives: standardised, weighted columns."""

    def fitness(self, rows: Indices, columns: Indices, splits: Sequence[Split]) -> Fitness:
        return _WeightedEstimatorFitness(self, self.cases.take(rows, columns), splits)

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        train = self.cases.take(rows, columns)
        encoder = Encoder.fit(train.table, "standard")
        factors = 1.0 if weights is None else np.repeat(weights, np.diff(encoder.starts))
        points = encoder.transform(train.table) * factors
        model = fit_clone(self.estimator, points, train.target.labels, train.target.weights)

        def outputs(table: Table) -> Floats:
            return outputs_of(model, encoder.transform(table) * factors, train.target)

        return TablePredictor(self.cases.table, columns, outputs)


class _WeightedEstimatorFitness(Fitness):
    _takes_weights = True

    def __init__(self, learner: EstimatorLearner, cases: Cases, splits: Sequence[Split]) -> None:
        self.feature_names = cases.table.schema.names
        self._estimator, self._scorer = with_scorer(learner.estimator, learner.scoring)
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
        X, known, new = (
            points * np.repeat(weights, widths),
            self._target.take(train),
            self._target.take(test),
        )
        model = fit_clone(self._estimator, X[train], known.labels, known.weights)
        given = {} if new.weights is None else {"sample_weight": new.weights}
        return self._scorer(model, X[test], new.labels, **given)
