"""C4.5 as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from deap_fs._docs import shared_docs
from deap_fs.models._c45_tree import Grower, blanks_as_missing, check_settings
from deap_fs.models._estimator import TableEstimator
from deap_fs.tables import Floats


@shared_docs
class C45Classifier(ClassifierMixin, TableEstimator):
    """Quinlan's C4.5 decision tree, release 8, with its default options.

    Splits are chosen by gain ratio. A nominal column has one branch for each declared category,
    and a row with a missing value is shared among the branches. Pruning uses a pessimistic error
    estimate, and may replace a node with one of its subtrees. A category that was unknown in `fit`
    counts as missing. Print a fitted classifier to see its tree.

    As in C4.5, numbers are rounded to 32 bits, and values less than 1e-5 apart are never
    separated. Rescale any column of very small numbers.

    Parameters
    ----------
    {min_cases} {confidence}

    Attributes
    ----------
    {classes_}
        If `y` is categorical, the order of its categories breaks ties between classes.
    n_nodes_ : int
        The number of splits and leaves in the pruned tree, including empty leaves.
    unpruned_n_nodes_ : int
        The number of nodes before pruning.
    training_errors_ : int
        The number of training rows that the pruned tree misclassifies.
    unpruned_training_errors_ : int
        The number of training rows misclassified before pruning.
    estimated_error_ : float
        The pruned tree's pessimistic error estimate, as a fraction of the rows.
    tested_features_ : list of str
        The columns that the pruned tree splits on, in the order of `X`.
    {features_in_}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(C45Classifier(min_cases=8).fit(X, y))
    petal width (cm) <= 0.6: 0 (50)
    petal width (cm) > 0.6:
    |   petal width (cm) <= 1.7: 1 (54/5)
    |   petal width (cm) > 1.7: 2 (46/1)
    """

    def __init__(self, min_cases: int = 2, confidence: float = 0.25) -> None:
        self.min_cases = min_cases
        self.confidence = confidence

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the tree and prune it.

        Parameters
        ----------
        {X} {y_classes}

        Returns
        -------
        {returns_self}
        """
        check_settings(self.min_cases, self.confidence)
        cases = blanks_as_missing(self._read_cases(X, y))
        self._schema = cases.table.schema
        grower = Grower(cases, self.min_cases, self.confidence)
        unpruned = grower.unpruned(np.arange(cases.n_features))
        self._tree, self._declared = grower.prune(unpruned), cases.target.declared
        self.classes_ = np.asarray(cases.target.classes)
        self.n_nodes_, self.unpruned_n_nodes_ = self._tree.n_nodes, unpruned.n_nodes
        self.training_errors_, self.unpruned_training_errors_ = (
            int((tree.predict(cases.table) != cases.target.values).sum())
            for tree in (self._tree, unpruned)
        )
        self.estimated_error_ = self._tree.estimated_error
        self.tested_features_ = [self._schema.names[column] for column in self._tree.tested]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the most probable class of each row.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        {returns_labels}
        """
        table = self._read_table(X)
        return self.classes_[self._tree.predict(table)]

    def predict_proba(self, X: Any) -> Floats:
        """Return the class proportions in the leaves that each row reaches.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        {returns_probabilities}
        """
        table = self._read_table(X)
        return self._tree.probabilities(table)

    def __str__(self) -> str:
        if not hasattr(self, "_tree"):
            return repr(self)
        return self._tree.describe(self._schema, self._declared)
