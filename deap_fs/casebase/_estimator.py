"""Case-based retrieval as a scikit-learn estimator."""

import os
import warnings
from dataclasses import asdict, replace
from pathlib import Path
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
from deap_fs._errors import InputError
from deap_fs.casebase._answers import Answer, answer
from deap_fs.casebase._arguments import (
    as_records,
    identifiers_of,
    labels_of,
    weight_sets,
    with_stored_labels,
    with_stored_names,
)
from deap_fs.casebase._doubts import doubts_in_words, find_doubts
from deap_fs.casebase._file import (
    case_base_digest,
    changing_case_base,
    load_case_base,
    replace_case_base,
    save_case_base,
)
from deap_fs.casebase._growth import NewCases, add_cases
from deap_fs.casebase._index import Retrieval, case_task, index_columns
from deap_fs.casebase._queries import Queries
from deap_fs.casebase._store import CaseStore, Found
from deap_fs.casebase._values import duration_units
from deap_fs.models import TableEstimator
from deap_fs.tables import (
    Floats,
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

    A query is matched on the columns that it gives: blank and absent ones are left out of the
    distance. If it has a blank or an unknown category where the tree splits, it stops there, and
    all cases below that node are ranked. A stored case with a missing value follows the largest
    branch. If cases are equally near, the earliest is taken. If classes have equal votes, the first
    of them in `classes_` wins.

    A query that is mostly blank, has an unknown category, or is farther from every case than the
    cases are from their nearest neighbours, is answered with a warning.

    To tune the index and the weights as well, use `index_cases`.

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
        `new_classes` are those that no case had, and `lookalikes` those that may be misspelt.
    n_nodes_ : int
        The number of nodes in the index.
    tested_features_ : list of str
        The columns that the index splits on.
    needed_features_ : list of str
        The columns that a query is matched on: those in the index or with a non-zero weight.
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
    >>> query = {"petal length (cm)": 4.2, "petal width (cm)": 1.45, "sepal length (cm)": 5.9}
    >>> nearest = CaseBase().fit(X, y).retrieve(query)[0].cases[0]
    >>> nearest.matched
    {'sepal length (cm)': 5.9, 'petal length (cm)': 4.2}
    >>> nearest.differs
    {'petal width (cm)': Difference(query=1.45, case=1.5)}
    """

    # These defaults also serve a case base that release 1 pickled.
    task: str | None = None
    _fitted_task: str | None = None
    _origin: tuple[str, str | None] | None = None  # The folder that it came from, and its state.
    _saved: frozenset[str | None] = frozenset()  # The states that it wrote to other folders.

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
        self._fitted_task, self._origin, self._saved = case_task(y, self.task), None, frozenset()
        for outdated in ("addition_", "estimate_", "skipped_", "notes_"):
            self.__dict__.pop(outdated, None)
        cases = self._read_cases(X, y)
        amounts = None if self.task else quantity_doubt(cases.target)
        for doubt in filter(None, [*self._doubts, amounts]):
            warnings.warn(doubt, stacklevel=2)
        names = cases.table.schema.names
        columns = index_columns(
            names if self.index_features is None else self.index_features, names
        )
        naming, row_labels, identifiers, dates = labels_of(X)
        weights = weight_sets(self.weights, names)
        store = CaseStore(
            cases, columns, weights, settings, row_labels, None, identifiers, None, dates
        )
        store.durations = duration_units(X)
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
            are allowed. Labels are matched with the stored ones as those of a query are.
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
        X, store = as_pandas(X), self._store
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame and self._naming != "positions":
            frame = with_stored_names(X, store)
        else:
            self._read_table(X)
            frame = as_frame(X).set_axis(self._schema.names, axis=1)
        frame, doubts = store.reader.with_numbers(with_stored_labels(frame, store))
        for warning in doubts:
            warnings.warn(warning, stacklevel=2)
        outcomes = pd.Series(as_target(y, store.cases.target.task).labels)
        if len(outcomes) != len(frame):
            raise InputError(f"X has {len(frame)} rows, but y has {len(outcomes)}.")
        if doubt := index_doubt(X, y):
            warnings.warn(doubt, stacklevel=2)
        names = (identifiers_of(X), X.index.tolist()) if is_frame else (None, None)
        store, addition = add_cases(store, NewCases(frame, outcomes, *names), skip_known)
        for warning in addition.warnings("Retuning the case base is due: {}."):
            warnings.warn(warning, stacklevel=2)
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
            of a numeric prediction, the `doubts` about it, and the `columns` that it was matched
            on. Each case has `position`, `row`, `identifier`, `label`, `votes`, `distance`,
            `similarity` and `shares`; its stored `values`; the values in which it `matched` the
            query; and `differs`, with the `query`'s and the `case`'s value in each other column.
        """
        queries, settings = self._read_queries(X), self._store.settings
        if n_neighbors is not None:
            settings = replace(settings, n_neighbors=n_neighbors)
            settings.check_rows(self._store.cases.n_rows)
        answers = list(answer(self._store, queries, settings))
        _warn(queries, [one.doubts for one in answers], stacklevel=3)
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
        found = self._find(X)
        return self._store.outputs(found)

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
        found = self._find(X)
        return self._store.predictions(found)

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

        If the folder holds another case base that has added cases or cannot be read, that is kept
        under a name such as `case_base.old1.json`, with a warning.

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
            if self._saved and case_base_digest(path) in self._saved:
                save_case_base(self._store, self._naming, path)
            elif kept := replace_case_base(self._store, self._naming, Path(path)):
                warnings.warn(
                    f"The case base that was in {path} may hold added cases, so it was kept "
                    f"as {kept.name}; delete that file if you do not need it.",
                    stacklevel=2,
                )
            self._saved |= {case_base_digest(path)}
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
        case_base = case_base_of(*load_case_base(path), kind=cls)
        case_base._origin = origin
        return case_base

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

    def _find(self, X: Any) -> Found:
        queries, store = self._read_queries(X), self._store
        found = store.find(queries.table, store.settings)
        _warn(queries, find_doubts(store, queries.table, found), stacklevel=4)
        return found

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

    def _read_queries(self, X: Any) -> Queries:
        if not hasattr(self, "_store"):  # Asking scikit-learn takes a tenth of a query's time.
            check_is_fitted(self, "n_cases_")
        reader, positions = self._store.reader, self._naming == "positions"
        if (records := as_records(X, self._schema.names if positions else None)) is not None:
            return reader.read_records(records)
        if isinstance(X := as_pandas(X), pd.DataFrame) and not positions:
            return reader.read_frame(X)
        frame = as_frame(X)
        self._check_columns(X)
        return reader.read_frame(frame, self._schema.names)


def case_base_of(store: CaseStore, naming: str, kind: Any = CaseBase) -> Any:
    """Give the fitted estimator around a store, with the parameters that would fit it again."""
    names = store.cases.table.schema.names
    case_base = kind(
        index_features=[names[column] for column in store.index_columns],
        weights=(store.weights if len(store.weights) > 1 else store.weights[0]).tolist(),
        task=None if store.cases.target.n_classes else "regression",
        **asdict(store.settings),
    )
    case_base.n_features_in_ = len(names)
    if naming == "text":
        case_base.feature_names_in_ = np.array(names, dtype=object)
    return case_base._hold(store, naming)


def _warn(queries: Queries, doubts: list[tuple[str, ...]], stacklevel: int) -> None:
    for warning in filter(None, [*queries.warnings, doubts_in_words(doubts)]):
        warnings.warn(warning, stacklevel=stacklevel)
