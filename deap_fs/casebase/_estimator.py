"""Case-based retrieval as a scikit-learn estimator."""

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, suggestion
from deap_fs.casebase._answers import Answer, answer
from deap_fs.casebase._doubts import doubts_in_words, find_doubts
from deap_fs.casebase._file import (
    case_base_digest,
    changing_case_base,
    load_case_base,
    save_case_base,
)
from deap_fs.casebase._growth import NewCases, add_cases
from deap_fs.casebase._index import Retrieval, case_task, index_columns
from deap_fs.casebase._store import CaseStore
from deap_fs.models import TableEstimator, as_weights
from deap_fs.tables import (
    Floats,
    Table,
    as_frame,
    as_pandas,
    as_target,
    index_doubt,
    quantity_doubt,
)


@shared_docs
class CaseBase(ClassifierMixin, TableEstimator):
    """Store solved cases (rows), and retrieve those most similar to a new case (a query).

    Retrieval has two stages. First a tree, called the index, leads the query to a leaf. Then the
    cases in that leaf are ranked by weighted distance. For classes, the index is a C4.5 tree and
    the retrieved cases vote. For a numeric target, it is a regression tree and their mean is the
    prediction. Print a fitted case base to see its index.

    If a query has a missing value or an unknown category where the tree splits, it stops there,
    and all cases below that node are ranked. A stored case with a missing value follows the
    largest branch. If cases are equally near, the earliest is taken. If classes have equal votes,
    the first of them in `classes_` wins.

    A query that is mostly blank, or farther from every case than the cases are from their nearest
    neighbours, is answered with a warning.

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
    task : {"classification", "regression"}, default=None
        The kind of target. If None, it is "regression" if `y` holds fractions, or more than 30
        scattered whole numbers that seldom recur. Set it for counts, ratings or prices.

    Attributes
    ----------
    {classes_}
        Defined only for classification.
    n_cases_ : int
        The number of stored cases.
    addition_ : Addition
        Defined after `add`: `n_added`, `n_cases`, the `skipped` identifiers, and how well the new
        cases were answered before they were stored: the `score` in `metric` beside the `baseline`
        of a constant answer, and `n_doubtful`. `retune` lists the reasons to tune again, if any.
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

    # These defaults also serve a case base that release 1 pickled.
    task: str | None = None
    _fitted_task: str | None = None
    _origin: tuple[str, str | None] | None = None  # The folder that it came from, and its state.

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
        task: str | None = None,
    ) -> None:
        self.index_features = index_features
        self.weights = weights
        self.n_neighbors = n_neighbors
        self.min_cases = min_cases
        self.min_candidates = min_candidates
        self.metric = metric
        self.scale = scale
        self.task = task

    def fit(self, X: Any, y: Any) -> Self:
        """Store the cases, and build the index.

        Parameters
        ----------
        {X}
            If the index of a DataFrame is unique, and has a name or holds text, its labels are the
            cases' identifiers.
        {y}

        Returns
        -------
        {returns_self}
        """
        X, y = as_pandas(X), as_pandas(y)
        settings = Retrieval(
            self.n_neighbors, self.min_cases, self.min_candidates, self.metric, self.scale
        )
        self._fitted_task, self._origin = case_task(y, self.task), None
        self.__dict__.pop("addition_", None)
        cases = self._read_cases(X, y)
        amounts = None if self.task else quantity_doubt(cases.target)
        for doubt in filter(None, [*self._doubts, amounts]):
            warnings.warn(doubt, stacklevel=2)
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
        identifiers = _identifiers(X) if is_frame and X.index.is_unique else None
        store = CaseStore(cases, columns, weights, settings, row_labels, identifiers=identifiers)
        return self._hold(store, naming)

    def add(self, X: Any, y: Any, skip_known: bool = False) -> Self:
        """Store more solved cases, keeping the index's columns and the weights.

        The new cases are answered first, and `addition_` tells how well. Then the scaling and the
        tree are learnt again, so the answers equal those of a case base fitted on all the cases.
        A warning says when the columns and weights should be tuned again. If adding fails, the
        case base is unchanged.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
            The new cases. If `fit` was given a DataFrame, the columns of a DataFrame are matched by
            name; those that have a weight or that the index may use are required. If its index has
            a name or holds text, its labels are the cases' identifiers. New categories and classes
            are allowed.
        y : array-like of shape (n_rows,)
            The class or the number of each new case.
        skip_known : bool, default=False
            If True, cases whose identifier is stored already are left out. If False, they raise an
            error.

        Returns
        -------
        self : object
            The case base with the new cases.
        """
        check_is_fitted(self)
        store, is_frame = self._store, isinstance(X, pd.DataFrame)
        if is_frame and self._naming != "positions":
            self._places(X, [self._schema.names[column] for column in store.tuned], "new cases")
            frame = X.set_axis(list(map(str, X.columns)), axis=1)
            frame = frame.loc[:, ~frame.columns.duplicated()].reindex(columns=self._schema.names)
        else:
            self._read_table(X)
            frame = as_frame(X)
        outcomes = pd.Series(as_target(y, store.cases.target.task).labels)
        if len(outcomes) != len(frame):
            raise InputError(f"X has {len(frame)} rows, but y has {len(outcomes)}.")
        if doubt := index_doubt(X, y):
            warnings.warn(doubt, stacklevel=2)
        names = (_identifiers(X), X.index.tolist()) if is_frame else (None, None)
        store, addition = add_cases(store, NewCases(frame, outcomes, *names), skip_known)
        if addition.retune:
            reasons = "; ".join(addition.retune)
            warnings.warn(f"Retuning the case base is due: {reasons}.", stacklevel=2)
        self.addition_ = addition
        return self._hold(store, self._naming)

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
            conditions through the index, `n_candidates` (the number of cases ranked), the `spread`
            of a numeric prediction, and the `doubts` about it. Each case has `position`, `row`,
            `identifier`, `label`, `votes`, `distance`, `similarity` and `shares`.
        """
        queries, settings = self._read_queries(X), self._store.settings
        if n_neighbors is not None:
            settings = replace(settings, n_neighbors=n_neighbors)
            settings.check_rows(self._store.cases.n_rows)
        answers = answer(self._store, queries, settings)
        if doubts := doubts_in_words([one.doubts for one in answers]):
            warnings.warn(doubts, stacklevel=2)
        return answers

    @available_if(lambda self: not self._predicts_numbers())
    @shared_docs
    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the retrieved cases' votes.

        Parameters
        ----------
        {X_queries}

        Returns
        -------
        {returns_probabilities}
        """
        return self._outputs(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class with the most votes among the retrieved cases, or their mean.

        Parameters
        ----------
        {X_queries}

        Returns
        -------
        y : ndarray of shape (n_queries,)
            The predicted class labels or numbers.
        """
        outputs, classes = self._outputs(X), self._store.cases.target.classes
        return outputs[:, 0] if classes is None else classes[outputs.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions for solved cases.

        Parameters
        ----------
        {X_queries} {y}
        sample_weight : array-like of shape (n_queries,), default=None
            How much each query counts.

        Returns
        -------
        score : float
            The accuracy for classes, or R² for numbers.
        """
        predicted = self.predict(X)
        measure = accuracy_score if self._store.cases.target.n_classes else r2_score
        return float(measure(y, predicted, sample_weight=sample_weight))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the case base. If saving fails, an earlier one in the same folder is not damaged.

        Parameters
        ----------
        path : str or path-like
            The folder in which to write `case_base.json`. It is created if it does not exist.

        Raises
        ------
        ValueError
            If the case base was loaded from this folder, and another program has changed it since.
        """
        check_is_fitted(self)
        folder = os.path.realpath(path)
        if self._origin is None or self._origin[0] != folder:
            save_case_base(self._store, self._naming, path)
            return
        with changing_case_base(path):
            if case_base_digest(path) not in (None, self._origin[1]):
                raise InputError(
                    f"The case base in {path} has changed since it was loaded, and saving would "
                    "lose its new cases; load it again and repeat the addition."
                )
            save_case_base(self._store, self._naming, path)
            self._origin = folder, case_base_digest(path)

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
        origin = os.path.realpath(path), case_base_digest(path)
        store, naming = load_case_base(path)
        names = store.cases.table.schema.names
        case_base = cls(
            index_features=[names[column] for column in store.index_columns],
            weights=(store.weights if len(store.weights) > 1 else store.weights[0]).tolist(),
            task=None if store.cases.target.n_classes else "regression",
            **asdict(store.settings),
        )
        case_base._origin, case_base.n_features_in_ = origin, len(names)
        if naming == "text":
            case_base.feature_names_in_ = np.array(names, dtype=object)
        return case_base._hold(store, naming)

    def __str__(self) -> str:
        if not hasattr(self, "_store"):
            return repr(self)
        return self._store.index.tree.describe(self._schema, self._store.cases.target.declared)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._predicts_numbers():
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        # Without a task, a continuous target is not refused, as a classifier's validation would.
        tags.no_validation = self.task is None
        return tags

    def _predicts_numbers(self) -> bool:
        return (self.task or self._fitted_task) == "regression"

    def _outputs(self, X: Any) -> Floats:
        queries = self._read_queries(X)
        found = self._store.find(queries, self._store.settings)
        if doubts := doubts_in_words(find_doubts(self._store, queries, found)):
            warnings.warn(doubts, stacklevel=3)
        return self._store.outputs(found)

    def _hold(self, store: CaseStore, naming: str) -> Self:
        self._store, self._naming, self._schema = store, naming, store.cases.table.schema
        names = self._schema.names
        self.__dict__.pop("classes_", None)
        if store.cases.target.classes is not None:
            self.classes_ = store.cases.target.classes
        self.n_cases_ = store.cases.n_rows
        self.n_nodes_ = store.index.tree.n_nodes
        self.tested_features_ = [names[column] for column in store.index.tree.tested]
        self.needed_features_ = [names[column] for column in store.needed]
        return self

    def _read_queries(self, X: Any) -> Table:
        check_is_fitted(self)
        X = as_pandas(X)
        if not isinstance(X, pd.DataFrame) or self._naming == "positions":
            return self._read_table(X)
        places = self._places(X, self.needed_features_, "queries")
        values, needed = np.full((len(X), len(self._schema.names)), np.nan), self._store.needed
        if len(X):
            values[:, needed] = self._schema.take(needed).read(X.iloc[:, places]).values
        return Table(self._schema, values)

    def _places(self, X: pd.DataFrame, names: list[str], rows: str) -> list[int]:
        """Find columns by name. `rows` says what the rows are, for a message."""
        given = list(map(str, X.columns))
        counts, position = Counter(given), {name: place for place, name in enumerate(given)}
        for name in names:
            if not counts[name]:
                hint = suggestion(name, counts.keys() - set(self._schema.names))
                raise InputError(
                    f"The {rows} lack the column {name!r}, which the case base needs; "
                    f"add it, with empty cells if its values are unknown.{hint}"
                )
            if counts[name] > 1:
                raise InputError(f"Several columns are called {name!r}; give each its own name.")
        return [position[name] for name in names]


def _identifiers(X: pd.DataFrame) -> list[str] | None:
    """An index of numbers without a name only counts the rows."""
    is_named = X.index.name is not None or X.index.inferred_type == "string"
    return list(map(str, X.index)) if is_named else None


def _weight_sets(weights: Any, names: tuple[str, ...]) -> Floats:
    """Return `weights[set, column]` for one set or several."""
    if isinstance(weights, pd.DataFrame):
        weights = [row for _, row in weights.iterrows()]
    first = next(iter(weights), None) if isinstance(weights, Sequence | np.ndarray) else None
    several = isinstance(first, Sequence | Mapping | np.ndarray | pd.Series)
    sets = weights if several and not isinstance(first, str) else [weights]
    return np.array([as_weights(one, names) for one in sets])
