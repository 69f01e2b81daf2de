"""Nearest neighbours with a weight for each column."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_count
from deap_fs.models._distance import fit_space, rescaled, row_blocks, squared_distances
from deap_fs.models._estimator import TableEstimator
from deap_fs.models._weights import as_weights
from deap_fs.tables import Floats, Indices


@shared_docs
class WeightedNeighborsClassifier(ClassifierMixin, TableEstimator):
    """Classify by a vote of the nearest rows, with a weight for each column.

    If rows are equally near, the earliest is taken. If classes have equal votes, the first of them
    in `classes_` wins.

    Parameters
    ----------
    n_neighbors : int, default=1
        The number of rows that vote.
    weights : sequence, mapping or Series, default=None
        One non-negative number for each column, in column order or by name. Each column is
        multiplied by its weight, so 0 leaves it out. If None, all weights are equal.
    {metric} {scale}

    Attributes
    ----------
    {classes_} {features_in_}

    Examples
    --------
    >>> import pandas as pd
    >>> from deap_fs import WeightedNeighborsClassifier
    >>> X = pd.DataFrame({"dose": [1, 2, 8, 9], "coat": ["film", "none", "film", "none"]})
    >>> model = WeightedNeighborsClassifier(weights={"dose": 1.0, "coat": 0.2})
    >>> model = model.fit(X, ["lactose", "lactose", "starch", "starch"])
    >>> model.predict(pd.DataFrame({"dose": [7], "coat": ["none"]})).tolist()
    ['starch']
    """

    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        weights: Any = None,
        metric: str = "euclidean",
        scale: str | None = "standard",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.scale = scale

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the distance metric, and store the training rows.

        Parameters
        ----------
        {X} {y_classes}

        Returns
        -------
        {returns_self}
        """
        check_count("n_neighbors", self.n_neighbors)
        cases = self._read_cases(X, y)
        if self.n_neighbors > cases.n_rows:
            raise InputError(
                f"n_neighbors is {self.n_neighbors}, but X has only {cases.n_rows} sample(s); "
                "ask for fewer neighbours."
            )
        self._weights = rescaled(as_weights(self.weights, cases.table.schema.names))
        self._space = fit_space(cases, self.metric, self.scale)
        self._points = self._space.transform(cases.table)
        self._codes = cases.target.values
        self.classes_ = np.asarray(cases.target.classes)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the neighbours' votes.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        {returns_probabilities}
        """
        table = self._read_table(X)
        queries = self._space.transform(table)
        votes = np.zeros((len(queries), len(self.classes_)))
        for block in row_blocks(len(queries), len(self._points)):
            distances = squared_distances(
                queries[block], self._points, self._space.starts, self._weights
            )
            voters = _nearest(distances, self.n_neighbors)
            np.add.at(votes[block], (np.arange(len(voters))[:, None], self._codes[voters]), 1)
        return votes / self.n_neighbors

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class with the most votes.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        {returns_labels}
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


def _nearest(distances: Floats, k: int) -> Indices:
    """Return `points[query, k]`: the nearest, in no order, taking the earliest of equals."""
    if k == 1:
        return distances.argmin(axis=1)[:, None]
    limit = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
    nearer, tied = distances < limit, distances == limit
    room = k - nearer.sum(axis=1, keepdims=True)
    return np.nonzero(nearer | (tied & (tied.cumsum(axis=1) <= room)))[1].reshape(-1, k)
