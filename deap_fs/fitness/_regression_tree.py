"""Scoring the columns of a case base's index, for a numeric target."""

import numpy as np

from deap_fs.casebase import Retrieval
from deap_fs.fitness._base import Fitness
from deap_fs.models import RegressionGrower, as_singles
from deap_fs.tables import Cases, Floats, Indices, Split


class RegressionTreeFitness(Fitness):
    """The held-out squared error of the index's own means, as a share of the target's variance."""

    def __init__(self, cases: Cases, splits: list[Split], settings: Retrieval) -> None:
        self.feature_names = cases.table.schema.names
        self._variance = float(cases.target.values.var()) or 1.0
        self._folds = [
            (
                RegressionGrower(cases.take(train), settings.min_cases, settings.min_split),
                as_singles(cases.table.take(test)),
                cases.target.values[test],
            )
            for train, test in splits
        ]

    def _measure(self, genes: Floats) -> Floats:
        return np.array([self._error(np.flatnonzero(mask)) for mask in genes]).reshape(-1, 1)

    def _error(self, columns: Indices) -> float:
        errors = [
            np.mean((grower.tree(columns).means(values) - truth) ** 2)
            for grower, values, truth in self._folds
        ]
        return float(np.mean(errors)) / self._variance
