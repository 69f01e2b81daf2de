"""Case-based retrieval as a scikit-learn classifier."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, suggestion
from deap_fs.models._case_answers import Answer, answer
from deap_fs.models._case_file import load_case_base, save_case_base
from deap_fs.models._case_index import Retrieval, index_columns
from deap_fs.models._case_store import CaseStore
from deap_fs.models._estimator import TableEstimator
from deap_fs.models._weights import as_weights
from deap_fs.tables import Floats, Table, as_pandas


@shared_docs
class CaseBase(ClassifierMixin, TableEstimator):
    """Store solved cases (rows), and retrieve those most similar to a new case (a query).

    Retrieval has two stages. First a C4.5 tree, called the index, leads the query to a leaf. Then
    the cases in that leaf are ranked by weighted distance. Print a fitted case base to see its
    index.

    If a query has a missing value or an unknown category where the tree splits, it stops there,
    and all cases below that node are ranked. A stored case with a missing value follows the
    largest branch. If cases are equally near, the earliest is taken. If classes have equal votes,
    the first of them in `classes_` wins.

    Parameters
    ----------
    index_features : sequence of str, or mask, default=None
        The columns that the index may split on. A mask is given in column order or by name. If
        None, all columns. An empty list means no index, so every case is ranked.
    weights : sequence, mapping or Series, or a list of these, default=None
        One non-negative number for each column, in column order or by name. Each column is
        multiplied by its weight. With several sets of weights, each set retrieves its own cases,
        and all of those vote. If None, all weights are equal.
    n_neighbors : int, default=1
        The number of cases that each set of weights retrieves.
    {min_cases} {min_candidates} {metric} {scale}

    Attributes
    ----------
    {classes_}
    n_nodes_ : int
        The number of nodes in the index.
    tested_features_ : list of str
        The columns that the index splits on.
    needed_features_ : list of str
        The columns that a query must have: those in the index or with a non-zero weight.
    {features_in_}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> (answer,) = CaseBase(n_neighbors=3).fit(X[1:], y[1:]).retrieve(X[:1])
    >>> answer.prediction, answer.path
    (0, ('petal width (cm) <= 0.6',))
    >>> [case.row for case in answer.cases]
    [17, 27, 40]
    """

    def __init__(
        self,
        *,
        index_features: Any = None,
        weights: Any = None,
        n_neighbors: int = 1,
        min_cases: int = 2,
        min_candidates: int = 1,
        metric: str = "euclidean",
        scale: str | None = "standard",
    ) -> None:
        self.index_features = index_features
        self.weights = weights
        self.n_neighbors = n_neighbors
        self.min_cases = min_cases
        self.min_candidates = min_candidates
        self.metric = metric
        self.scale = scale

    def fit(self, X: Any, y: Any) -> Self:
        """Store the cases, and build the index.

        Parameters
        ----------
        {X} {y_classes}

        Returns
        -------
        {returns_self}
        """
        X, y = as_pandas(X), as_pandas(y)
        settings = Retrieval(
            self.n_neighbors, self.min_cases, self.min_candidates, self.metric, self.scale
        )
        cases = self._read_cases(X, y)
        names, is_frame = cases.table.schema.names, isinstance(X, pd.DataFrame)
        columns = index_columns(
            names if self.index_features is None else self.index_features, names
        )
        weights, row_labels = (
            _weight_sets(self.weights, names),
            X.index.tolist() if is_frame else None,
        )
        naming = (
            "text" if hasattr(self, "feature_names_in_") else "labels" if is_frame else "positions"
        )
        return self._hold(CaseStore(cases, columns, weights, settings, row_labels), naming)

    def retrieve(self, X: Any, n_neighbors: int | None = None) -> list[Answer]:
        """Find the most similar stored cases for each query.

        Parameters
        ----------
        {X_queries}
        n_neighbors : int, default=None
            The number of cases to retrieve and to vote. If None, the fitted number is used.

        Returns
        -------
        answers : list of Answer
            One for each query, with its `prediction`, the retrieved `cases`, the `path` of
            conditions through the index, and `n_candidates`, the number of cases ranked. Each case
            has `position`, `row`, `label`, `votes`, `distance`, `similarity` and `shares`.
        """
        queries, settings = self._read_queries(X), self._store.settings
        if n_neighbors is not None:
            settings = replace(settings, n_neighbors=n_neighbors)
            settings.check_rows(self._store.cases.n_rows)
        return answer(self._store, queries, settings)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the retrieved cases' votes.

        Parameters
        ----------
        {X_queries}

        Returns
        -------
        {returns_probabilities}
        """
        queries = self._read_queries(X)
        return self._store.probabilities(queries)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class with the most votes among the retrieved cases.

        Parameters
        ----------
        {X_queries}

        Returns
        -------
        {returns_labels}
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the case base. If saving fails, an earlier one in the same folder is not damaged.

        Parameters
        ----------
        path : str or path-like
            The folder in which to write `case_base.json`. It is created if it does not exist.
        """
        check_is_fitted(self)
        save_case_base(self._store, self._naming, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Load a saved case base.

        Parameters
        ----------
        path : str or path-like
            A folder written by `save` or by `deap-fs index`.

        Returns
        -------
        case_base : CaseBase
            The fitted case base.

        Raises
        ------
        ValueError
            If the file is damaged, or is in a newer format than this release can read.
        """
        store, naming = load_case_base(path)
        names = store.cases.table.schema.names
        case_base = cls(
            index_features=[names[column] for column in store.index_columns],
            weights=(store.weights if len(store.weights) > 1 else store.weights[0]).tolist(),
            **asdict(store.settings),
        )
        case_base._schema, case_base.n_features_in_ = store.cases.table.schema, len(names)
        if naming == "text":
            case_base.feature_names_in_ = np.array(names, dtype=object)
        return case_base._hold(store, naming)

    def __str__(self) -> str:
        if not hasattr(self, "_store"):
            return repr(self)
        return self._store.index.tree.describe(self._schema, self._store.cases.target.declared)

    def _hold(self, store: CaseStore, naming: str) -> Self:
        self._store, self._naming, names = store, naming, self._schema.names
        self.classes_ = np.asarray(store.cases.target.classes)
        self.n_nodes_ = store.index.tree.n_nodes
        self.tested_features_ = [names[column] for column in store.index.tree.tested]
        self.needed_features_ = [names[column] for column in store.needed]
        return self

    def _read_queries(self, X: Any) -> Table:
        check_is_fitted(self)
        X = as_pandas(X)
        if not isinstance(X, pd.DataFrame) or self._naming == "positions":
            return self._read_table(X)
        given = list(map(str, X.columns))
        counts, position = Counter(given), {name: place for place, name in enumerate(given)}
        for name in self.needed_features_:
            if not counts[name]:
                hint = suggestion(name, counts.keys() - set(self._schema.names))
                raise InputError(
                    f"The queries lack the column {name!r}, which the case base needs; "
                    f"add it, with empty cells if its values are unknown.{hint}"
                )
            if counts[name] > 1:
                raise InputError(f"Several columns are called {name!r}; give each its own name.")
        values, needed = np.full((len(X), len(self._schema.names)), np.nan), self._store.needed
        if len(X):
            cells = X.iloc[:, [position[name] for name in self.needed_features_]]
            values[:, needed] = self._schema.take(needed).read(cells).values
        return Table(self._schema, values)


def _weight_sets(weights: Any, names: tuple[str, ...]) -> Floats:
    """Return `weights[set, column]` for one set or several."""
    if isinstance(weights, pd.DataFrame):
        weights = [row for _, row in weights.iterrows()]
    first = next(iter(weights), None) if isinstance(weights, Sequence | np.ndarray) else None
    several = isinstance(first, Sequence | Mapping | np.ndarray | pd.Series)
    sets = weights if several and not isinstance(first, str) else [weights]
    return np.array([as_weights(one, names) for one in sets])
